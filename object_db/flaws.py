"""The cleaning step: finding the loose fragments and large holes of an incomplete scan."""

import numpy as np
from scipy.ndimage import label

from object_db.rays import Tracer, toward_viewer
from object_db.surface import Surface, area_vectors, components, next_corner, shared_edges, sum_by_group

INCOMPLETE = "incomplete scan"
_DUST_SHARE = 0.005  # of the area: loose pieces that add up to less are swept away, not reported
_GRID_CELLS = 48  # pieces within about a cell of each other are parts of one object
_SURFACE_SAMPLES = 60_000
_LEAST_HOLE_SHARE = 0.02
_MOST_INSIDE_FROM_ABOVE = 0.05
_MOST_INSIDE_FROM_BELOW = 0.5


def without_dust(surface: Surface) -> tuple[Surface, str | None]:
    """The surface less its specks of scanner noise, and the flaw if larger pieces lie apart from it."""
    faces = surface.faces
    piece = components(len(surface.vertices), faces[:, :2].ravel(), faces[:, 1:].ravel())
    if piece.max() == 0:
        return surface, None
    areas = np.linalg.norm(area_vectors(surface.vertices, faces), axis=1)
    group = _touching(surface, piece, areas)[piece[faces[:, 0]]]
    shares = np.bincount(group, areas) / areas.sum()
    loose = 1 - shares.max()
    if loose < _DUST_SHARE:
        # A far speck coarsens the grid, so what is left is looked at again.
        return (
            without_dust(surface.with_faces(group == shares.argmax())) if np.ptp(group) else (surface, None)
        )
    count = len(np.unique(group)) - 1
    pieces = "a loose fragment holds" if count == 1 else f"{count} loose fragments hold"
    return surface, f"{INCOMPLETE}: {pieces} {loose:.1%} of its surface"


def _touching(surface: Surface, piece_of_vertex: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """A label for each connected piece, shared by pieces that touch, as a handle does its mug."""
    random = np.random.default_rng(0)
    sampled = surface.faces[random.choice(len(areas), _SURFACE_SAMPLES, p=areas / areas.sum())]
    weights = random.dirichlet(np.ones(3), _SURFACE_SAMPLES)
    points = np.vstack([surface.vertices, np.einsum("nc,nck->nk", weights, surface.vertices[sampled])])
    points -= points.min(0)
    cells = tuple((points * (_GRID_CELLS / points.max())).astype(int).T)
    grid = np.zeros((_GRID_CELLS + 1,) * 3, bool)
    grid[cells] = True
    blobs, blob_count = label(grid, np.ones((3, 3, 3)))
    pieces = piece_of_vertex.max() + 1
    piece_of_point = np.r_[piece_of_vertex, piece_of_vertex[sampled[:, 0]]]
    return components(pieces + blob_count + 1, piece_of_point, pieces + blobs[cells])[:pieces]


def find_holes(surface: Surface, tracer: Tracer) -> str | None:
    """The flaw, if the surface has openings through which a good part of its inside shows."""
    areas = area_vectors(surface.vertices, surface.faces)
    if _open_area(surface) < _LEAST_HOLE_SHARE * np.linalg.norm(areas, axis=1).sum():
        return None
    above, below = (_backs_seen(tracer, areas, elevation) for elevation in (25, -40))
    if above > _MOST_INSIDE_FROM_ABOVE:
        return f"{INCOMPLETE}: its inside shows through holes ({above:.0%} of what cameras see)"
    if below > _MOST_INSIDE_FROM_BELOW:
        return f"{INCOMPLETE}: its underside is one large hole ({below:.0%} of the view from below)"
    return None


def _open_area(surface: Surface) -> float:
    """The area that the rims of all holes span."""
    on_rim = np.ones(surface.faces.size, bool)
    on_rim[np.concatenate(shared_edges(surface.faces))] = False
    edges = np.flatnonzero(on_rim)
    if len(edges) == 0:
        return 0.0
    start, end = surface.faces.ravel()[edges], surface.faces.ravel()[next_corner(edges)]
    rim = components(len(surface.vertices), start, end)[start]
    spans = sum_by_group(rim, np.cross(surface.vertices[start], surface.vertices[end]) / 2)
    return float(np.linalg.norm(spans, axis=1).sum())


def _backs_seen(tracer: Tracer, areas: np.ndarray, elevation: float) -> float:
    directions = [toward_viewer(azimuth, elevation) for azimuth in range(10, 360, 45)]
    backs = np.concatenate([areas[tracer.view(toward, 48).faces] @ toward < 0 for toward in directions])
    return float(backs.mean()) if len(backs) else 0.0
