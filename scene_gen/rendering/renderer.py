"""From a scene to its images."""

from pathlib import Path

import numpy as np

from object_db.catalog import Catalog
from scene_gen.rendering.backend import Backend
from scene_gen.rendering.ground import LitGround
from scene_gen.rendering.object_light import shade
from scene_gen.rendering.quality import RECIPES, REFERENCE, Recipe
from scene_gen.rendering.session import Session
from scene_gen.rendering.settings import RenderSettings
from scene_gen.rendering.surfaces import Placed, sample_surfaces
from scene_gen.rendering.textures import filtered_texture, to_srgb
from scene_gen.rendering.windows import Window
from vqa_core.records import Camera, Light, Scene, SpotLight

TILE_PIXELS = 384  # along a side; bounds memory at any resolution

_TILE_OVERLAP = 8  # pixels, so that smoothing crosses the joins
# Cycles needs textures only to tint the light that bounces off objects. Where one is black, no path could
# measure the light that falls there, so they are lifted a little.
_BOUNCE_TEXTURE = {"side": 64, "darkest": 24}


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
        """One sRGB image (H, W, 3) uint8 a camera. Raises BlenderError, after which it can be called again."""
        session = self._session
        models = [self._models[item["model"]] for item in scene["objects"]]
        if self._quality == "reference":
            session.stage(scene, models, [model.texture_path for model in models])
            return [
                to_srgb(session.shoot(camera, REFERENCE)["color"][..., :3]) for camera in scene["cameras"]
            ]

        recipe = RECIPES[self._quality]
        scene = {**scene, "lights": _evened(scene["lights"])}
        session.stage(scene, models, [filtered_texture(model, **_BOUNCE_TEXTURE) for model in models])
        poses = (item["object_to_world"] for item in scene["objects"])
        objects = [Placed(model, pose) for model, pose in zip(models, poses, strict=True)]
        corners = np.concatenate([item.prism for item in objects])
        ground = LitGround(session, scene, corners, recipe)
        images = []
        for camera in scene["cameras"]:
            image = ground.seen_by(camera)
            occupied = Window.around(corners, camera).grown(1).within(Window.whole(camera))
            for tile in occupied.tiles(TILE_PIXELS):
                layer = self._object_layer(objects, camera, tile, occupied, recipe)
                image[:, *tile.slices] = layer[:3] + (1 - layer[3]) * image[:, *tile.slices]
            images.append(np.dstack(list(to_srgb(image))))
        return images

    def close(self) -> None:
        self._session.close()

    def _object_layer(
        self, objects: list[Placed], camera: Camera, tile: Window, occupied: Window, recipe: Recipe
    ) -> np.ndarray:
        """Premultiplied linear RGBA (4, h, w) of the objects in one tile."""
        window = tile.grown(_TILE_OVERLAP).within(occupied)
        # The pixel filter reaches one pixel further.
        cropped = window.grown(1).crop(camera)
        samples = sample_surfaces(objects, cropped, recipe.surface_points)
        layer = samples.to_pixels(shade(self._session, cropped, samples, recipe))
        top, left = tile.top - window.top, tile.left - window.left
        return layer[:, top : tile.bottom - window.top, left : tile.right - window.left]


def _evened(lights: list[Light]) -> list[Light]:
    """The same light, from a number of lamps that is a power of two: the brightest are split in half.

    A path samples one lamp, chosen by a sequence that is even over each 2, 4, 8... paths. Each lamp then gets
    exactly its share of them, and most of the noise cancels.
    """
    spots = [light for light in lights if light["type"] == "spot"]
    while len(spots).bit_count() > 1:
        spots.sort(key=lambda spot: spot["power_watts"])
        half: SpotLight = {**spots[-1], "power_watts": spots[-1]["power_watts"] / 2}
        spots[-1:] = half, half
    return [*(light for light in lights if light["type"] != "spot"), *spots]
