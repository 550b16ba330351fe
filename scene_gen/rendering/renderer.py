"""From a scene to its images."""

from pathlib import Path

import numpy as np

from object_db.catalog import Catalog
from scene_gen.rendering.backend import Backend
from scene_gen.rendering.ground import LitGround
from scene_gen.rendering.lattice import Lattice
from scene_gen.rendering.object_light import shade
from scene_gen.rendering.quality import RECIPES, REFERENCE, Recipe
from scene_gen.rendering.session import Session, solids
from scene_gen.rendering.settings import RenderSettings
from scene_gen.rendering.surfaces import Placed, sample_surfaces
from scene_gen.rendering.textures import to_srgb
from scene_gen.rendering.windows import Window
from vqa_core.records import Camera, Scene

TILE_PIXELS = 256  # along a side; bounds memory at any resolution

_TILE_OVERLAP = 8  # pixels, so that smoothing crosses the joins


class Renderer:
    """Renders scenes one at a time. A scene's images do not depend on what was rendered before it."""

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
        """`worker_index` spreads workers over GPUs. Blender's chatter is appended to `log_path`."""
        self._models, self._quality = catalog.models, settings.quality
        self._session = Session(backend, threads=threads, worker_index=worker_index, log_path=log_path)

    def render(self, scene: Scene) -> list[np.ndarray]:
        """One sRGB image (H, W, 3) uint8 a camera. After a BlenderError, it can be called again."""
        session, cameras = self._session, scene["cameras"]
        session.stage(scene, self._models, light_only=self._quality != "reference")
        if self._quality == "reference":
            return [to_srgb(session.shoot(camera, REFERENCE)["color"][..., :3]) for camera in cameras]
        recipe = RECIPES[self._quality]
        objects = [Placed(self._models[item["model"]], item["object_to_world"]) for item in solids(scene)]
        corners = np.concatenate([item.prism for item in objects])
        ground = LitGround(session, scene, corners, recipe)
        images = [np.empty((camera["height"], camera["width"], 3), np.uint8) for camera in cameras]
        for camera, image in zip(cameras, images, strict=True):
            whole = Window.whole(camera)
            occupied = Window.around(corners, camera).grown(1).within(whole)
            for tile in whole.tiles(TILE_PIXELS):
                linear = ground.seen_by(tile.crop(camera))
                if not (part := tile.within(occupied)).empty:
                    window = part.grown(_TILE_OVERLAP).within(occupied)
                    layer = self._object_layer(objects, camera, window, recipe)[:, *part.inside(window)]
                    behind = linear[:, *part.inside(tile)]
                    behind += layer[:3] - layer[3] * behind
                image[tile.slices] = np.dstack(list(to_srgb(linear)))
        return images

    def close(self) -> None:
        self._session.close()

    def _object_layer(
        self, objects: list[Placed], camera: Camera, window: Window, recipe: Recipe
    ) -> np.ndarray:
        """Premultiplied linear RGBA (4, h, w) of the objects in a window."""
        cropped = window.grown(1).crop(camera)  # the pixel filter reaches one pixel further
        samples = sample_surfaces(objects, cropped, Lattice(recipe.surface_points))
        color = shade(self._session, cropped, samples, recipe) if len(samples.index) else samples.albedo
        return samples.to_pixels(color)
