"""The light that falls on objects: traced by Cycles at a few samples, then smoothed along their surfaces.

With the textures taken out, light varies slowly, so its noise can be averaged away without blurring them.
"""

import numpy as np

from scene_gen.rendering.quality import COARSEST_FOCAL, SPARSE_PATHS, Recipe
from scene_gen.rendering.session import Session
from scene_gen.rendering.surfaces import Samples
from vqa_core.cameras import resized
from vqa_core.records import Camera

_PASSES = "color", "normal", "depth", "diffuse_direct", "diffuse_indirect", "diffuse_color", "glossy_color"
_NOWHERE = -1e3  # the depth feature of a pixel that shows no object
_DEPTH_TOLERANCE = 12.0  # in widths of a pixel
_SMOOTHING_STEPS = 1, 2, 4  # in pixels
_STRICTER = 1.6  # each round of smoothing reaches further, and so minds normals this much more
_NEIGHBOUR_WEIGHT = 0.75
_SAME_SURFACE = 0.5  # the squared distance between features up to which a sample takes its own pixel's light


def shade(session: Session, camera: Camera, samples: Samples, recipe: Recipe) -> np.ndarray:
    """The linear colour (3, S) of each sample."""
    scale = recipe.light_scale * min(max(COARSEST_FOCAL / camera["K"][0][0], 1), 2)
    width, height = (max(round(side * scale), 2) for side in samples.size[::-1])
    grid = resized(camera, width, height)
    cycles = SPARSE_PATHS | {"samples": recipe.light_samples, "use_denoising": False}
    passes = session.shoot(grid, cycles, _PASSES, show="objects")
    planes = {name: np.ascontiguousarray(pixels.transpose(2, 0, 1)) for name, pixels in passes.items()}

    covered = planes["color"][3] > 0.5
    focal = grid["K"][0][0]
    features = _features(planes["normal"], np.where(covered, planes["depth"][0], 1), focal, recipe)
    features[3, ~covered] = _NOWHERE
    light, guide = _split(planes), features.copy()
    for step in _SMOOTHING_STEPS:
        light = _smoothed(light, guide, step)
        guide[:3] *= _STRICTER
    # Parts so thin that Cycles met none of them are lit as the average surface is.
    average = light[:, covered].mean(axis=1) if covered.any() else np.array([1, 1, 1, 0, 0, 0])
    light[:, ~covered] = average[:, None]

    x, y = samples.positions()
    columns = ((x + 0.5) * (width / camera["width"])).astype(np.intp)
    rows = ((y + 0.5) * (height / camera["height"])).astype(np.intp)
    matches = _match(features, _features(samples.normal, samples.depth, focal, recipe), rows, columns)
    at_samples = light.reshape(6, -1).take(matches, axis=1)
    return samples.albedo * at_samples[:3] + at_samples[3:]


def _features(normal: np.ndarray, depth: np.ndarray, focal: float, recipe: Recipe) -> np.ndarray:
    """(4, ...), scaled so that points well over 1 apart may be lit differently."""
    depth_in_pixels = np.log(depth) * np.float32(focal)
    return np.concatenate([normal / recipe.normal_tolerance, depth_in_pixels[None] / _DEPTH_TOLERANCE])


def _split(planes: dict[str, np.ndarray]) -> np.ndarray:
    """(6, H, W): the RGB light that the albedo multiplies, then the RGB sheen that adds to it."""
    diffuse = planes["diffuse_direct"] + planes["diffuse_indirect"]
    sheen = planes["color"][:3] - diffuse * planes["diffuse_color"]
    return np.concatenate([diffuse * (1 - planes["glossy_color"]), sheen])


def _smoothed(light: np.ndarray, features: np.ndarray, step: int) -> np.ndarray:
    """One level of an edge-avoiding a-trous filter (Dammertz et al. 2010), along rows and then columns."""
    for axis in (2, 1):
        before, after = ((slice(None),) * axis + (part,) for part in (slice(None, -step), slice(step, None)))
        difference = features[before] - features[after]
        distance = np.einsum("fyx,fyx->yx", difference, difference)
        weight = _NEIGHBOUR_WEIGHT * np.exp(-np.minimum(distance, 30))[None]
        total, weights = light.copy(), np.ones_like(light[:1])
        for here, there in ((before, after), (after, before)):
            total[here] += weight * light[there]
            weights[here] += weight
        light = total / weights
    return light


def _match(features: np.ndarray, wanted: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """(S,): the flat index of each sample's pixel or, across an edge, of the neighbour most like it."""
    _, height, width = features.shape

    def distances(index: np.ndarray, to: np.ndarray) -> np.ndarray:
        difference = features.reshape(4, -1).take(index, axis=1) - to
        return np.einsum("f...,f...->...", difference, difference)

    matches = rows * width + columns
    astray = np.flatnonzero(distances(matches, wanted) > _SAME_SURFACE)
    down, across = np.mgrid[-1:2, -1:2].reshape(2, 9, 1)
    around = (rows[astray] + down).clip(0, height - 1) * width + (columns[astray] + across).clip(0, width - 1)
    best = distances(around, wanted[:, None, astray]).argmin(axis=0)
    matches[astray] = around[best, np.arange(len(astray))]
    return matches
