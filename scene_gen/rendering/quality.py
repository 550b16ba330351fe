"""What each quality spends, and on what."""

from dataclasses import dataclass, replace
from typing import Any

from vqa_core.records import Scene

COARSEST_FOCAL = 300  # pixels; light is traced about this finely even for a smaller image

_EVEN_SAMPLING = {
    "use_adaptive_sampling": False,
    "use_light_tree": False,  # with so few lamps, it costs a third of the time and gains nothing
}

# Plain path tracing, with Cycles' defaults for everything else.
REFERENCE: dict[str, Any] = {**_EVEN_SAMPLING, "samples": 1024, "use_denoising": False, "seed": 1}

# For light that is smoothed afterwards.
SPARSE_PATHS: dict[str, Any] = {
    **_EVEN_SAMPLING,
    "filter_width": 0.01,  # every path goes through the pixel's centre, so that a pixel is one point
    "denoising_prefilter": "NONE",
    "denoising_quality": "FAST",
}


@dataclass(frozen=True)
class Recipe:
    surface_points: int  # in a pixel, for edges and textures
    light_scale: float  # the objects' light is traced on a grid this many times as fine as the image
    light_samples: int  # paths through each point of that grid
    normal_tolerance: float  # radians; light is shared between points whose normals differ by less
    ground_texel_pixels: float  # how many of the image's pixels one texel of the ground is wide
    ground_samples: int  # paths through each texel


RECIPES = {
    "draft": Recipe(
        1, light_scale=0.5, light_samples=1, normal_tolerance=0.6, ground_texel_pixels=4, ground_samples=4
    ),
    "standard": Recipe(
        5, light_scale=1, light_samples=2, normal_tolerance=0.28, ground_texel_pixels=1.8, ground_samples=4
    ),
    "high": Recipe(
        21, light_scale=3, light_samples=4, normal_tolerance=0.12, ground_texel_pixels=0.9, ground_samples=8
    ),
}
_PLAIN_SAMPLES = {"standard": 24, "high": 192}


def recipe_for(quality: str, scene: Scene) -> Recipe | None:
    """None where the shortcuts must stay off: smoothing would wipe out the shadows that fall on a fixture."""
    if quality == "reference" or ("fixture" in scene and quality in _PLAIN_SAMPLES):
        return None
    recipe = RECIPES[quality]
    kinds = [light["type"] for light in scene["lights"]]
    # The recipes are for up to four lamps. An environment's windows are far noisier than an even sky.
    more = 4 if "environment" in kinds or kinds.count("spot") > 8 else 2 if kinds.count("spot") > 4 else 1
    if quality == "draft":
        return recipe
    return replace(
        recipe, light_samples=more * recipe.light_samples, ground_samples=more * recipe.ground_samples
    )


def plain_settings(quality: str, *, has_denoiser: bool) -> dict[str, Any]:
    """Cycles' settings for an image that takes no shortcuts."""
    if quality == "reference":
        return REFERENCE
    settings = {"filter_width": 1.5, "denoising_prefilter": "FAST", "denoising_quality": "BALANCED"}
    return _EVEN_SAMPLING | settings | denoised(_PLAIN_SAMPLES[quality], has_denoiser=has_denoiser)


def denoised(samples: int, *, has_denoiser: bool) -> dict[str, Any]:
    """A Blender that has no denoiser makes up for it with more paths."""
    return {"samples": samples if has_denoiser else 16 * samples, "use_denoising": has_denoiser}
