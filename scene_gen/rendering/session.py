"""Cycles as a function from a scene and a camera to pixels, whatever happens to the process behind it."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

import numpy as np

from object_db.catalog import Model
from scene_gen.rendering.backend import Backend
from scene_gen.rendering.process import BlenderProcess
from vqa_core.cameras import camera_position
from vqa_core.errors import UserError
from vqa_core.records import Camera, Scene

MOST_MEMORY_BYTES = 1_000_000_000  # past this, Blender is replaced between two scenes

_GROUND_EXTENT = 1_000  # in camera distances; the ground's edge then lies within a pixel of the horizon


class Session:
    """Starts Blender when it is first needed, and again after it has crashed, hung or grown large."""

    def __init__(self, backend: Backend, *, threads: int, worker_index: int, log_path: Path) -> None:
        self._backend, self._log_path = backend, log_path
        self._threads, self._worker_index = threads, worker_index
        self._blender: BlenderProcess | None = None
        self.has_denoiser = False  # known once a scene is staged

    def stage(self, scene: Scene, models: Sequence[Model], textures: Sequence[Path]) -> None:
        """Set up the scene, given the model and the texture file of each of its objects."""
        if self._blender is None or self._blender.closed or self._blender.memory_bytes() > MOST_MEMORY_BYTES:
            self.close()
            self._blender = self._backend.start(self._log_path, self._threads, self._worker_index)
            self.has_denoiser = self._blender.call(
                "configure",
                device=self._backend.device.lower(),
                gpu_index=self._worker_index,
                threads=self._threads,
            )["has_denoiser"]
        objects = [
            {
                "mesh": str(model.mesh_path),
                "texture": str(texture),
                "object_to_world": item["object_to_world"],
            }
            for item, model, texture in zip(scene["objects"], models, textures, strict=True)
        ]
        distance = max(float(np.linalg.norm(camera_position(camera))) for camera in scene["cameras"])
        extent = _GROUND_EXTENT * distance
        self._blender.call(
            "stage", objects=objects, lights=scene["lights"], ground=scene["ground"], extent=extent
        )

    def shoot(
        self,
        camera: Camera,
        cycles: Mapping[str, Any],
        passes: Sequence[str] = ("color",),
        show: Literal["all", "objects", "ground"] = "all",
    ) -> dict[str, np.ndarray]:
        """Linear passes (H, W, channels) of the staged scene, under these of Cycles' settings."""
        assert self._blender is not None
        if camera["K"][0][1] != 0:
            raise UserError(f"Camera '{camera['name']}' has skew, which Blender lacks. Set K[0][1] to 0.")
        return self._blender.call("shoot", camera=camera, cycles=cycles, passes=passes, show=show)

    def close(self) -> None:
        if self._blender is not None:
            self._blender.close()
