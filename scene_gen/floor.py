"""Where objects may stand: a disc on the ground, or a workspace's rectangle, less what a fixture takes up."""

from dataclasses import dataclass

import numpy as np
import shapely

from scene_gen.cell import Workspace
from scene_gen.fixture import PlacedFixture
from scene_gen.shapes import transformed
from vqa_core.errors import UserError

_LEVEL_METRES = 0.002  # what lies within this of the floor's height is floor
_BELOW_BOTTOM_METRES = 0.01  # a shelf's height is measured with a tape
_CLEARANCE_METRES = 0.002
_SOUNDINGS_ACROSS = 24


@dataclass(frozen=True)
class Floor:
    radius: float  # metres, of the disc round `center` that holds the whole floor
    center: tuple[float, float, float] = (0.0, 0.0, 0.0)  # on the floor's surface
    outline: shapely.Geometry | None = None  # relative to `center`; None for the whole disc
    headroom: float = np.inf  # metres

    def holds(self, footprints: np.ndarray) -> np.ndarray:
        """(K,): whether each convex polygon (K, P, 2), relative to `center`, lies within the outline."""
        shapely.prepare(self.outline)
        return shapely.contains(self.outline, shapely.polygons(footprints))


def bounded_floor(workspace: Workspace | None, fixture: PlacedFixture | None) -> Floor:
    """The floor of the workspace or, without one, within the fixture's own outline."""
    if workspace:
        outline = shapely.box(workspace.x[0], workspace.y[0], workspace.x[1], workspace.y[1])
    else:
        assert fixture
        outline = fixture.outline
    bottom, top = workspace.z if workspace and workspace.z else (0.0, np.inf)
    height = _surface_height(outline, bottom, top, fixture) if fixture else 0.0
    if not bottom - _BELOW_BOTTOM_METRES <= height < top:
        raise UserError(
            f"scene.workspace.z is [{bottom:g}, {top:g}], but objects there would rest at z = {height:g}. "
            "The ground is at z = 0: put the world's origin on the table, or add a fixture to stand on."
        )
    if fixture:
        outline = _free_part(outline, height, top, fixture)
    if outline.is_empty:
        raise UserError("scene.fixture leaves no level place in scene.workspace for objects to stand.")
    low, high = np.reshape(outline.bounds, (2, 2))
    center = ((low + high) / 2).round(6)
    return Floor(
        radius=round(float(np.linalg.norm(high - low)) / 2, 6),
        center=(float(center[0]), float(center[1]), height),
        outline=shapely.transform(outline, lambda points: points - center),
        headroom=top - height,
    )


def _surface_height(outline: shapely.Polygon, bottom: float, top: float, fixture: PlacedFixture) -> float:
    """The commonest height at which things dropped from `top` would land, above `bottom` if any do."""
    low, high = np.reshape(outline.bounds, (2, 2))
    shares = (np.arange(_SOUNDINGS_ACROSS) + 0.5) / _SOUNDINGS_ACROSS
    spots = low + np.stack(np.meshgrid(shares, shares), axis=-1).reshape(-1, 2) * (high - low)
    spots = spots[shapely.contains_xy(outline, spots)]
    start = min(top - _LEVEL_METRES, fixture.pose[2, 3] + fixture.shape.height + 1)
    origins = transformed(np.insert(spots, 2, start, axis=1), np.linalg.inv(fixture.pose)).astype(np.float32)
    drops = fixture.shape.distances(origins, np.tile(np.array([0, 0, -1], np.float32), (len(spots), 1)))
    heights = np.maximum(start - drops.astype(float), 0)
    if np.any(within := heights >= bottom - _BELOW_BOTTOM_METRES):
        heights = heights[within]
    alike = np.abs(heights[:, None] - heights) < _LEVEL_METRES / 2
    return round(float(heights[alike[alike.sum(axis=1).argmax()]].max()), 5)


def _free_part(area: shapely.Polygon, height: float, top: float, fixture: PlacedFixture) -> shapely.Geometry:
    """The part that has floor beneath it, and nothing of the fixture between there and `top`."""
    triangles = transformed(fixture.shape.vertices, fixture.pose)[fixture.shape.faces]  # (F, 3, 3)
    lowest, highest = triangles[..., 2].min(axis=1), triangles[..., 2].max(axis=1)

    def seen_from_above(chosen: np.ndarray) -> shapely.Geometry:
        hulls = shapely.convex_hull(shapely.multipoints(triangles[chosen, :, :2]))  # a wall is only a line
        return shapely.union_all(shapely.buffer(hulls, _CLEARANCE_METRES, quad_segs=2))

    if height > _LEVEL_METRES:
        # Closed up a little, so that the holes of a perforated floor do not count.
        level = seen_from_above((lowest > height - _LEVEL_METRES) & (highest < height + _LEVEL_METRES))
        area &= level.buffer(2 * _CLEARANCE_METRES).buffer(-3 * _CLEARANCE_METRES)
    return area - seen_from_above((highest >= height + _LEVEL_METRES) & (lowest < top - _LEVEL_METRES))
