"""Looking at one model with Embree: for its colours, its holes, baked textures and the contact sheet."""

from dataclasses import dataclass

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene


@dataclass(frozen=True)
class Hits:
    rays: np.ndarray  # (N,) indices of the rays that hit
    faces: np.ndarray  # (N,)
    weights: np.ndarray  # (N, 3) barycentric
    distances: np.ndarray  # (N,)


def toward_viewer(azimuth_degrees: float, elevation_degrees: float) -> np.ndarray:
    azimuth, elevation = np.radians([azimuth_degrees, elevation_degrees])
    return np.array(
        [np.cos(azimuth) * np.cos(elevation), np.sin(azimuth) * np.cos(elevation), np.sin(elevation)]
    )


class Tracer:
    def __init__(self, vertices: np.ndarray, faces: np.ndarray) -> None:
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, np.array(vertices, np.float32), np.array(faces, np.int32))
        self._center = (vertices.min(0) + vertices.max(0)) / 2
        self.radius = float(np.linalg.norm(vertices - self._center, axis=1).max())

    def cast(self, origins: np.ndarray, directions: np.ndarray) -> Hits:
        directions = np.ascontiguousarray(np.broadcast_to(directions, origins.shape), np.float32)
        found = self._scene.run(np.ascontiguousarray(origins, np.float32), directions, output=1)
        rays = np.flatnonzero(found["primID"] >= 0)
        u, v = found["u"][rays], found["v"][rays]
        return Hits(rays, found["primID"][rays], np.stack([1 - u - v, u, v], axis=1), found["tfar"][rays])

    def view(self, toward: np.ndarray, pixels: int) -> Hits:
        """An upright orthographic picture of the whole model, from the direction `toward`, row by row."""
        right = np.array([-toward[1], toward[0], 0]) / np.hypot(toward[0], toward[1])
        steps = ((np.arange(pixels) + 0.5) / pixels * 2 - 1) * self.radius
        offsets = steps[None, :, None] * right - steps[:, None, None] * np.cross(toward, right)
        return self.cast(self._center + 2 * self.radius * toward + offsets.reshape(-1, 3), -toward)
