"""What lies under several points of each pixel, and its colour before lighting.

Edges and textures need many samples, but no light paths. A ray from here costs a fifth of one of Cycles'.
"""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

import numpy as np

from object_db.catalog import Model
from scene_gen.rendering.textures import filtered_texture, look_up_texture
from scene_gen.rendering.windows import Window
from scene_gen.shapes import Shape, load_shape, transformed
from vqa_core.cameras import camera_position, projection_matrix
from vqa_core.records import Camera

# Points in a pixel: the step of the lattice that spreads them best. No two share a row or a column.
_LATTICE_STEPS = {1: 0, 5: 2, 13: 5, 21: 8}
_FILTER_WIDTH = 3.0  # pixels; Cycles' default Blackman-Harris filter, which it calls 1.5 wide
_TEXTURE_SIDES = 64, 128, 256, 512, 1024


class Placed:
    """A model where it stands in a scene."""

    def __init__(self, model: Model, object_to_world: list[list[float]]) -> None:
        self.model = model
        self.pose = np.array(object_to_world, float)
        self.shape: Shape = load_shape(model.mesh_path, model.sha256)
        self.prism = transformed(self.shape.prism, self.pose)  # (P, 3) in the world; encloses the mesh


@dataclass(frozen=True)
class Samples:
    """The S points of a camera's image that show an object."""

    offsets: np.ndarray  # (N, 2): x and y of each of a pixel's N points, from its centre
    size: tuple[int, int]  # the image's height and width
    index: np.ndarray  # (S,), flat in (N, height, width)
    depth: np.ndarray  # (S,), in metres along the camera's z
    normal: np.ndarray  # (3, S), in the world, on the side that the camera sees
    albedo: np.ndarray  # (3, S), linear RGB

    def positions(self) -> tuple[np.ndarray, np.ndarray]:
        """x (S,) and y (S,), in pixels."""
        x, y = _grid(self.offsets, Window(0, 0, self.size[1], self.size[0]))
        return tuple(axis.ravel().take(self.index) for axis in np.broadcast_arrays(x, y))

    def to_pixels(self, color: np.ndarray) -> np.ndarray:
        """From each sample's colour (3, S), premultiplied RGBA (4, H - 2, W - 2): all but the outer pixels."""
        height, width = self.size
        points = np.zeros((4, len(self.offsets) * height * width), np.float32)
        for channel, values in zip(points, [*color, 1], strict=True):
            channel[self.index] = values
        shares = _filter_weights(self.offsets) @ points.reshape(4, len(self.offsets), -1)
        shares = shares.reshape(4, 3, 3, height, width)
        return sum(shares[:, y, x, y : height - 2 + y, x : width - 2 + x] for y, x in np.ndindex(3, 3))


def sample_surfaces(objects: list[Placed], camera: Camera, points_per_pixel: int) -> Samples:
    offsets = _lattice(points_per_pixel)
    size = camera["height"], camera["width"]
    nearest = np.full((points_per_pixel, *size), np.inf, np.float32)
    flat_index = np.arange(nearest.size).reshape(nearest.shape)
    casts = []
    for item in objects:
        window = Window.around(item.prism, camera)
        if not window.empty:
            hits = _cast(item, camera, *_grid(offsets, window))
            region = slice(None), *window.slices
            depth = np.where(hits["primID"] < 0, np.float32(np.inf), hits["tfar"]).reshape(
                nearest[region].shape
            )
            np.minimum(nearest[region], depth, out=nearest[region])
            casts.append((item, hits, region, depth))

    parts = [(np.zeros(0, int), np.zeros(0, np.float32), *np.zeros((2, 3, 0), np.float32))]
    for item, hits, region, depth in casts:
        seen = np.flatnonzero((depth == nearest[region]) & (depth < np.inf))
        if len(seen):
            distance = np.linalg.norm(item.prism.mean(axis=0) - camera_position(camera))
            points_per_metre = np.sqrt(points_per_pixel) * camera["K"][0][0] / distance
            normal, albedo = _look_up(item, hits, seen, points_per_metre)
            parts.append((flat_index[region].take(seen), depth.take(seen), normal, albedo))
    return Samples(offsets, size, *(np.concatenate(part, axis=-1) for part in zip(*parts, strict=True)))


def _lattice(count: int) -> np.ndarray:
    x = (np.arange(count) - count // 2) / count
    return np.stack([x, (x * _LATTICE_STEPS[count] + 0.5) % 1 - 0.5], axis=1).astype(np.float32)


def _grid(offsets: np.ndarray, window: Window) -> tuple[np.ndarray, np.ndarray]:
    """x (N, 1, W) and y (N, H, 1) of the points in a window."""
    x = np.arange(window.left, window.right, dtype=np.float32) + offsets[:, 0, None, None]
    return x, np.arange(window.top, window.bottom, dtype=np.float32)[:, None] + offsets[:, 1, None, None]


def _filter_weights(offsets: np.ndarray) -> np.ndarray:
    """(9, N): how much each point of each of the 3 x 3 pixels round a pixel adds to it."""
    phase = 2 * np.pi / _FILTER_WIDTH * (np.arange(-1, 2)[:, None, None] + offsets)
    along = 0.35875 + 0.48829 * np.cos(phase) + 0.14128 * np.cos(2 * phase) + 0.01168 * np.cos(3 * phase)
    weights = (along[:, None, :, 1] * along[None, :, :, 0]).reshape(9, -1)
    return (weights / weights.sum()).astype(np.float32)


def _cast(item: Placed, camera: Camera, x: np.ndarray, y: np.ndarray) -> dict[str, np.ndarray]:
    """Embree's hits, and the rays' directions in the model's frame, scaled so that their lengths are depths."""
    world_to_model = np.linalg.inv(item.pose)
    pixel_to_ray = (world_to_model[:3, :3] @ np.linalg.inv(projection_matrix(camera)[:, :3])).astype(
        np.float32
    )
    rays = np.stack([x * per_x + (y * per_y + start) for per_x, per_y, start in pixel_to_ray], axis=-1)
    rays = rays.reshape(-1, 3)
    origin = transformed(camera_position(camera), world_to_model).astype(np.float32)
    return {"rays": rays, **item.shape.bvh.run(np.tile(origin, (len(rays), 1)), rays, output=1)}


def _look_up(
    item: Placed, hits: dict[str, np.ndarray], seen: np.ndarray, points_per_metre: float
) -> tuple[np.ndarray, np.ndarray]:
    """The normals (3, S) and albedos (3, S) of some of the hits."""
    faces, uv_per_metre = _face_table(item.model.mesh_path, item.shape)
    face = faces.take(hits["primID"].take(seen), axis=2)
    blended = face[0] + face[1] * hits["u"].take(seen) + face[2] * hits["v"].take(seen)
    (u, v), normal = blended[:2], blended[2:]
    from_behind = np.einsum("sx,sx->s", hits["Ng"].take(seen, axis=0), hits["rays"].take(seen, axis=0))
    length = np.sqrt(np.einsum("xs,xs->s", normal, normal) + 1e-12)
    normal = item.pose[:3, :3].astype(np.float32) @ normal / np.copysign(length, -from_behind)

    # One or two texels from a sample to the next: more would alias, fewer would blur.
    side = next(
        (side for side in _TEXTURE_SIDES if side * uv_per_metre >= points_per_metre), _TEXTURE_SIDES[-1]
    )
    return normal, look_up_texture(filtered_texture(item.model, side), u, v)


@lru_cache(maxsize=128)
def _face_table(mesh_path: Path, shape: Shape) -> tuple[np.ndarray, float]:
    """(3, 5, F): uv and normal at each face's first corner, then their change along its two edges.

    Also the texture's mean scale on the mesh.
    """
    with np.load(mesh_path) as mesh:
        table = np.concatenate([mesh["uv"], mesh["normals"]], axis=2).transpose(1, 2, 0).copy()
    table[1:] -= table[0]
    uv_area = np.abs(table[1, 0] * table[2, 1] - table[1, 1] * table[2, 0]).sum() / 2
    return table, float(np.sqrt(uv_area / shape.surface_area)) + 1e-9
