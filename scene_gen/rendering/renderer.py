"""From a scene to its images."""

from collections.abc import Callable
from pathlib import Path

import numpy as np

from object_db.catalog import Catalog
from scene_gen.rendering.backend import Backend
from scene_gen.rendering.ground import LitGround
from scene_gen.rendering.lattice import Lattice
from scene_gen.rendering.object_light import shade
from scene_gen.rendering.quality import Recipe, plain_settings, recipe_for
from scene_gen.rendering.session import Session, solids
from scene_gen.rendering.settings import RenderSettings
from scene_gen.rendering.surfaces import Placed, sample_surfaces
from scene_gen.rendering.textures import to_srgb
from scene_gen.rendering.windows import Window
from vqa_core.records import Camera, Scene

# A tile's side, and how far it overlaps its neighbours so that smoothing or denoising crosses the joins.
TILE_PIXELS, _TILE_OVERLAP = 256, 8
_PLAIN_TILE_PIXELS, _PLAIN_TILE_OVERLAP = 1280, 48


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
        recipe = recipe_for(self._quality, scene)
        self._session.stage(scene, self._models, light_only=recipe is not None)
        if recipe is None:
            return [_tiled(camera, _PLAIN_TILE_PIXELS, self._plain_tile) for camera in scene["cameras"]]
        objects = [Placed(self._models[item["model"]], item["object_to_world"]) for item in solids(scene)]
        corners = np.concatenate([item.prism for item in objects])
        ground = LitGround(self._session, scene, corners, recipe)

        def composed_tile(camera: Camera, tile: Window) -> np.ndarray:
            linear = ground.seen_by(tile.crop(camera))
            occupied = Window.around(corners, camera).grown(1).within(Window.whole(camera))
            if not (part := tile.within(occupied)).empty:
                window = part.grown(_TILE_OVERLAP).within(occupied)
                layer = self._object_layer(objects, camera, window, recipe)[:, *part.inside(window)]
                behind = linear[:, *part.inside(tile)]
                behind += layer[:3] - layer[3] * behind
            return linear

        return [_tiled(camera, TILE_PIXELS, composed_tile) for camera in scene["cameras"]]

    def close(self) -> None:
        self._session.close()

    def _plain_tile(self, camera: Camera, tile: Window) -> np.ndarray:
        window = tile.grown(_PLAIN_TILE_OVERLAP).within(Window.whole(camera))
        cycles = plain_settings(self._quality, has_denoiser=self._session.has_denoiser)
        color = self._session.shoot(window.crop(camera), cycles)["color"]
        return color[*tile.inside(window), :3].transpose(2, 0, 1)

    def _object_layer(
        self, objects: list[Placed], camera: Camera, window: Window, recipe: Recipe
    ) -> np.ndarray:
        """Premultiplied linear RGBA (4, h, w) of the objects in a window."""
        cropped = window.grown(1).crop(camera)  # the pixel filter reaches one pixel further
        samples = sample_surfaces(objects, cropped, Lattice(recipe.surface_points))
        color = shade(self._session, cropped, samples, recipe) if len(samples.index) else samples.albedo
        return samples.to_pixels(color)


def _tiled(camera: Camera, side: int, render_tile: Callable[[Camera, Window], np.ndarray]) -> np.ndarray:
    """The sRGB image (H, W, 3), from tiles of linear RGB (3, h, w). They bound memory at any resolution."""
    image = np.empty((camera["height"], camera["width"], 3), np.uint8)
    for tile in Window.whole(camera).tiles(side):
        image[tile.slices] = np.dstack(list(to_srgb(render_tile(camera, tile))))
    return image
