"""Makes a scene's record from nothing but the settings, the seed, and its split and index."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from scene_gen.lights import LightSettings, sample_lighting
from scene_gen.placement import Layout, Rule
from scene_gen.rig import grid_cameras
from scene_gen.selection import ModelPool
from scene_gen.settings import SceneSettings
from scene_gen.shapes import transformed
from scene_gen.stage import Stage
from scene_gen.stances import Stance, any_stable, upright
from scene_gen.visibility import View
from vqa_core.dataset import make_scene_id
from vqa_core.errors import UserError
from vqa_core.records import SPLITS, Box, Scene, SceneObject
from vqa_core.relations import relation_tables
from vqa_core.settings import VisibilitySettings

# Far more than the check before a run allows, so that a config which passed it does not fail midway.
_MOST_ATTEMPTS = 10_000
_DECIMALS = 6

Attempt = tuple[list[Stance], Layout, Rule | None]


def scene_rng(purpose: str, key: list[int]) -> np.random.Generator:
    """Each purpose has a stream of its own, so that changing the looks leaves the layout as it is."""
    return np.random.default_rng([("contents", "layout", "looks").index(purpose), *key])


class SceneSampler:
    def __init__(
        self, stage: Stage, settings: SceneSettings, visibility: VisibilitySettings, lights: LightSettings
    ) -> None:
        self.stage = stage
        self.settings = settings
        self.visibility = visibility
        self._lights = lights
        self._pools = {split: ModelPool(stage.models_for(split), stage.held_out) for split in SPLITS}

    def sample(self, seed: int, split: str, index: int) -> tuple[Scene, list[View]]:
        """The scene, with cameras on the counting grid, and what each of them sees."""
        key = [seed, SPLITS.index(split), index]
        rng = scene_rng("contents", key)
        count = int(rng.integers(self.settings.min_objects, self.settings.max_objects + 1))
        failures: Counter[Rule] = Counter()
        for stances, layout, failed in self.attempts(split, count, key):
            if failed is None:
                return self._record(make_scene_id(split, index), split, stances, layout, rng)
            failures[failed] += 1
            if failures.total() == _MOST_ATTEMPTS:
                break
        raise UserError(
            f"Scene {make_scene_id(split, index)} could not be laid out in {_MOST_ATTEMPTS:,} attempts. "
            f"Most failed on this rule: {failures.most_common(1)[0][0].value}."
        )

    def attempts(self, split: str, count: int, key: list[int]) -> Iterator[Attempt]:
        """Endless layouts of `count` objects, each with newly drawn models, and the rule that it failed."""
        stage, settings = self.stage, self.settings
        rng = scene_rng("layout", key)
        cameras = grid_cameras(settings, stage.floor, stage.height, self.visibility.grid_pixels, rng)
        views = [View(camera, stage.fixture) for camera in cameras]
        while True:
            models = self._pools[split].draw(count, rng)
            stances = [
                upright(model) if settings.poses == "upright" else any_stable(model, rng) for model in models
            ]
            stances.sort(key=_bulk, reverse=True)
            layout = Layout(views, stage.floor, settings, self.visibility, rng)
            yield stances, layout, layout.arrange(stances)

    def _record(
        self, scene_id: str, split: str, stances: list[Stance], layout: Layout, rng: np.random.Generator
    ) -> tuple[Scene, list[View]]:
        # Placement went by size, which an object's index must not give away.
        order = rng.permutation(len(stances))
        views = layout.views
        for view in views:
            silhouettes = view.silhouettes
            view.clear()
            for placed in order:
                view.add(silhouettes[placed])
        objects = [
            _describe(stances[placed], layout.poses[placed], i, views) for i, placed in enumerate(order)
        ]
        clear, unclear = relation_tables(
            [item["box"] for item in objects], views[0].camera, self.settings.relation_margin
        )
        lights, ground = sample_lighting(self._lights, self.stage.floor.radius, rng)
        for light in lights:
            if light["type"] == "spot":
                for key in ("position", "target"):
                    light[key] = np.add(light[key], self.stage.floor.center).round(_DECIMALS).tolist()
        scene: Scene = {
            "scene_id": scene_id,
            "split": split,
            "cameras": [view.camera for view in views],
            "lights": lights,
            "ground": ground,
            "objects": objects,
            "relationships": clear,
            "unclear_relationships": unclear,
        }
        if fixture := self.stage.fixture:
            scene["fixture"] = {"model": fixture.model.name, "object_to_world": fixture.pose.tolist()}
        return scene, views


def _bulk(stance: Stance) -> float:
    """Tall objects go down early because they hide others, and wide ones while there is still room."""
    width, length = sorted(stance.size[:2])
    return length * (width + 2 * stance.size[2])


def _describe(stance: Stance, pose: np.ndarray, index: int, views: list[View]) -> SceneObject:
    corners = transformed(stance.rested.prism, pose @ np.linalg.inv(stance.body_to_rested))
    low, high = corners.min(axis=0), corners.max(axis=0)
    box: Box = {
        "center": ((low + high) / 2).round(_DECIMALS).tolist(),
        "size": (high - low).round(_DECIMALS).tolist(),
    }
    return {
        **stance.model.labels,
        "3d_coords": box["center"],
        "object_to_world": pose.tolist(),
        "box": box,
        "visible_pixels": [int(view.visible_pixels[index]) for view in views],
        "unoccluded_pixels": [view.silhouettes[index].pixels for view in views],
        "occluders": [view.occluders(index) for view in views],
        "boxes_2d": [view.box_2d(index) for view in views],
    }
