"""From a scene to its images."""

from pathlib import Path

import numpy as np

from object_db.catalog import Catalog
from scene_gen.rendering.backend import Backend
from scene_gen.rendering.process import BlenderProcess
from scene_gen.rendering.settings import RenderSettings
from vqa_core.cameras import camera_position
from vqa_core.records import Scene

_SAMPLES = {"draft": 2, "standard": 8, "high": 64, "reference": 1024}


class Renderer:
    def __init__(
        self,
        catalog: Catalog,
        settings: RenderSettings,
        backend: Backend,
        *,
        threads: int,
        worker_index: int,
        log_path: Path,
    ) -> None:
        self._catalog, self._settings, self._backend, self._log_path = catalog, settings, backend, log_path
        self._options = {"device": backend.device.lower(), "gpu_index": worker_index, "threads": threads}
        self._blender: BlenderProcess | None = None

    def render(self, scene: Scene) -> list[np.ndarray]:
        blender, self._blender = self._blender or self._backend.start(self._log_path), None
        denoise = blender.call("configure", **self._options)["has_denoiser"]
        models = [self._catalog.models[item["model"]] for item in scene["objects"]]
        objects = [
            {
                "mesh": str(m.mesh_path),
                "texture": str(m.texture_path),
                "object_to_world": o["object_to_world"],
            }
            for m, o in zip(models, scene["objects"], strict=True)
        ]
        extent = 1000 * max(float(np.linalg.norm(camera_position(camera))) for camera in scene["cameras"])
        blender.call("stage", objects=objects, lights=scene["lights"], ground=scene["ground"], extent=extent)
        cycles = {"samples": _SAMPLES[self._settings.quality], "use_denoising": denoise, "max_bounces": 3}
        cycles |= {"denoising_prefilter": "NONE", "denoising_quality": "FAST"}
        images = []
        for camera in scene["cameras"]:
            linear = blender.call("shoot", camera=camera, cycles=cycles, passes=["Combined"])["Combined"]
            linear = linear[..., :3].clip(0, 1)
            srgb = np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
            images.append((255 * srgb + 0.5).astype(np.uint8))
        self._blender = blender
        return images

    def close(self) -> None:
        if self._blender:
            self._blender.close()
        self._blender = None
