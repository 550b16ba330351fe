"""Fits the placement area and the cameras to a catalog, and says which models cannot take part."""

from dataclasses import dataclass
from math import isqrt

import numpy as np

from object_db.catalog import Catalog, Model
from scene_gen.rig import ring_camera
from scene_gen.settings import SceneSettings
from scene_gen.shapes import load_shape, upright_pose
from scene_gen.visibility import View
from vqa_core.errors import UserError, suggest
from vqa_core.records import Camera
from vqa_core.settings import VisibilitySettings

_FILLED_SHARE = 0.5  # of the stage, by the footprint boxes of a full scene
_FULL_SCENE_OBJECTS = 10  # or max_objects, if that is more
_TYPICAL_PERCENTILE = 90  # sizes are capped here, so that one giant does not shrink everything else
_LONGEST_IN_RADII = 1.5
_TALLEST_IN_RADII = 1.5
_TRIAL_YAWS = np.radians([0, 45, 90, 135])
# A convex body shows a quarter of its surface. One with this many times the threshold needs no rays,
# even if it is hollow.
_SURELY_SEEN = 14


@dataclass(frozen=True)
class Stage:
    """The disc that objects stand on, and the models that may."""

    radius: float  # metres
    height: float  # metres; the cameras keep this much above the disc in frame
    models: list[Model]
    held_out: frozenset[str]  # models that occur only in val and test
    excluded: dict[str, str]  # model name: why it stays out of scenes

    def models_for(self, split: str) -> list[Model]:
        return [model for model in self.models if split != "train" or model.name not in self.held_out]


def exclusions(catalog: Catalog, settings: SceneSettings, visibility: VisibilitySettings) -> dict[str, str]:
    """For each model that stays out of scenes, the reason."""
    return _fit(catalog, settings, visibility)[2]


def fit_stage(catalog: Catalog, settings: SceneSettings, visibility: VisibilitySettings) -> Stage:
    radius, height, excluded = _fit(catalog, settings, visibility)
    models = [model for model in catalog.models.values() if model.name not in excluded]
    if not models:
        example = "".join(f" ({name}: {reason})" for name, reason in list(excluded.items())[:1])
        raise UserError(
            f"No model in {catalog.root} can be placed in scenes{example}. "
            f"`romclevr objects list --db {catalog.root}` gives each one's reason."
        )
    return Stage(radius, height, models, _held_out(models, excluded, settings), excluded)


def _fit(
    catalog: Catalog, settings: SceneSettings, visibility: VisibilitySettings
) -> tuple[float, float, dict[str, str]]:
    """The stage's radius and height, and the models that stay out."""
    excluded = {model.name: model.reason for model in catalog.models.values() if model.reason}
    candidates = [model for model in catalog.models.values() if not model.reason]
    if not candidates:
        return 0.0, 0.0, excluded
    radius = settings.stage_radius or _fitting_radius(np.array([m.size for m in candidates]), settings)
    for model in candidates:
        if max(model.size[:2]) > _LONGEST_IN_RADII * radius or model.size[2] > _TALLEST_IN_RADII * radius:
            excluded[model.name] = (
                f"too large: {max(model.size):.2f} m, on a stage of radius {radius:.2f} m (scene.stage_radius)"
            )
    candidates = [model for model in candidates if model.name not in excluded]
    height = max((model.size[2] for model in candidates), default=0.0)
    camera = ring_camera(settings.cameras, (radius, height), isqrt(visibility.grid_pixels))
    return radius, height, excluded | _too_small(candidates, camera, visibility.seen_from)


def _fitting_radius(sizes: np.ndarray, settings: SceneSettings) -> float:
    """Room for a full scene of typical models, given their sizes (N, 3)."""
    areas = sizes[:, 0] * sizes[:, 1]
    mean_area = np.minimum(areas, np.percentile(areas, _TYPICAL_PERCENTILE, method="lower")).mean()
    covered = max(settings.max_objects, _FULL_SCENE_OBJECTS) * mean_area
    typical_length = np.percentile(sizes.max(axis=1), _TYPICAL_PERCENTILE, method="lower")
    return float(f"{max(np.sqrt(covered / _FILLED_SHARE / np.pi), typical_length):.3g}")


def _too_small(models: list[Model], camera: Camera, seen_from: int) -> dict[str, str]:
    """The models that are not clearly seen, however they turn, alone in the middle of the stage."""
    view = View(camera)
    pixels_per_square_metre = (camera["K"][0][0] / np.linalg.norm(view.position)) ** 2
    reasons = {}
    for model in models:
        shape = load_shape(model.mesh_path, model.sha256)
        if shape.surface_area * pixels_per_square_metre > _SURELY_SEEN * seen_from:
            continue
        pixels = max(view.cast(shape, upright_pose(0, 0, yaw)).pixels for yaw in _TRIAL_YAWS)
        if pixels < seen_from:
            reasons[model.name] = f"too small: shows {pixels} pixels, and every object must show {seen_from}"
    return reasons


def _held_out(models: list[Model], excluded: dict[str, str], settings: SceneSettings) -> frozenset[str]:
    names = {model.name for model in models}
    for name in settings.held_out_models:
        if name not in names:
            cause = (
                f"stays out of scenes ({excluded[name]})."
                if name in excluded
                else f"is unknown. {suggest(name, names)}"
            )
            raise UserError(f"scene.held_out_models: the model '{name}' {cause}")
    held_out = set(settings.held_out_models)
    for pair in settings.held_out_pairs:
        class_name, color = pair.class_name.strip().lower(), pair.color.strip().lower()
        of_class = [m for m in models if class_name in (m.class_name, *m.hypernyms, *m.unclear["class"])]
        if not any(model.color == color for model in of_class):
            pairs = {f"{m.color} {word}" for m in models if m.color for word in (m.class_name, *m.hypernyms)}
            wanted = f"{color} {class_name}"
            raise UserError(f"scene.held_out_pairs: no usable model is a {wanted}. {suggest(wanted, pairs)}")
        # A model that people might call a red cup would leak the pair into train.
        held_out |= {model.name for model in of_class if color in (model.color, *model.unclear["color"])}
    if held_out == names:
        raise UserError("scene.held_out_models and held_out_pairs leave no model for train.")
    return frozenset(held_out)
