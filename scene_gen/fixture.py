"""A fixed mesh such as a tote or a shelf, prepared like a model and placed in the world."""

import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import shapely

from object_db.catalog import Model
from scene_gen.cell import Fixture
from scene_gen.shapes import Shape, load_shape, upright_pose
from vqa_core.cache import cache_dir
from vqa_core.errors import UserError

_LARGEST_METRES = 10
_SMALLEST_METRES = 0.02


@dataclass(frozen=True)
class PlacedFixture:
    model: Model
    pose: np.ndarray  # object_to_world (4, 4)

    @property
    def shape(self) -> Shape:
        return load_shape(self.model.mesh_path, self.model.sha256)

    @property
    def outline(self) -> shapely.Polygon:
        """Its convex outline in the world, seen from above."""
        return shapely.Polygon(self.shape.footprint @ self.pose[:2, :2].T + self.pose[:2, 3])


def load_fixture(settings: Fixture) -> PlacedFixture:
    x, y, z = settings.position
    return PlacedFixture(_prepared(settings), upright_pose(x, y, math.radians(settings.angle_degrees), z))


def _prepared(settings: Fixture) -> Model:
    # The importers are slow to load, and most runs have no fixture.
    from object_db import database, pose, prepare, units
    from object_db.assets import Assets
    from object_db.atlas import with_one_texture
    from object_db.formats import read_mesh
    from object_db.names import MESH_SUFFIXES
    from object_db.surface import swatch, welded

    path = Path(settings.mesh)
    if not path.is_file() or path.suffix.lower() not in MESH_SUFFIXES:
        raise UserError(f"scene.fixture.mesh: {path} is not a mesh file ({', '.join(MESH_SUFFIXES)}).")
    beside = [file for pattern in ("*", "*/*") for file in path.parent.glob(pattern) if file.is_file()]
    scan = read_mesh(path, Assets(beside))
    scale = units.parse_unit(settings.unit) if settings.unit else scan.metres_per_unit
    up = units.parse_up(settings.up) if settings.up else scan.up or "z"
    surface = welded(scan.surface)
    surface = replace(surface, vertices=pose.grounded(pose.upright(surface.vertices * scale, up)))
    size = np.ptp(surface.vertices, axis=0)
    if not _SMALLEST_METRES <= size.max() <= _LARGEST_METRES:
        raise UserError(
            f"{path} would be {size.max():g} m long. Give its unit in scene.fixture.unit, such as mm."
        )
    if settings.color:
        surface = replace(surface, images=[swatch(settings.color)] * len(surface.images), tint=None)
    surface = with_one_texture(surface)

    root = cache_dir().resolve() / "fixtures"
    mesh, texture = prepare.save_mesh(surface, root), prepare.save_texture(surface.images[0], root)
    return Model(
        name=f"fixture/{path.name}",  # no model's name has a slash
        class_name=None,
        hypernyms=[],
        color=None,
        attributes={},
        unclear={"color": [], "class": []},
        size=tuple(size.tolist()),
        textured=scan.colored,
        reason="a fixture",
        sha256=mesh[:32] + texture[:32],
        credit="",
        mesh_path=database.mesh_path(root, mesh),
        texture_path=database.texture_path(root, texture),
    )
