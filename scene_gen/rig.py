"""The ring of cameras round the stage."""

import math

import numpy as np

from scene_gen.settings import CameraSettings
from vqa_core.cameras import look_at
from vqa_core.records import Camera

_DECIMALS = 9
_TARGET_SHARE_OF_HEIGHT = 0.2  # most objects are far shorter than the tallest
_RIM_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_RIM = np.stack([np.cos(_RIM_ANGLES), np.sin(_RIM_ANGLES), 0 * _RIM_ANGLES], axis=1)


def stage_radius_at(height: float, radius: float, settings: CameraSettings) -> float:
    """The stage narrows with height, since what is higher is nearer the cameras and leaves the frame sooner."""
    elevation = math.radians(settings.elevation_degrees + settings.angle_jitter_degrees)
    return radius - height * math.sin(elevation) * math.sin(math.radians(settings.field_of_view_degrees) / 2)


def ring_camera(
    settings: CameraSettings,
    stage_size: tuple[float, float],
    pixels_across: int,
    view: int = 0,
    rng: np.random.Generator | None = None,
) -> Camera:
    """The camera of one view, framing a stage of `stage_size` (radius, height), jittered if given `rng`.

    View 0 stands on the -y side, so that +x is its right and +y is behind.
    """
    radius, height = stage_size
    turn, tilt, step_back = (0.0, 0.0, 0.0) if rng is None else rng.uniform([-1, -1, 0], 1)
    bearing = np.radians(360 * view / settings.views - 90 + turn * settings.angle_jitter_degrees)
    elevation = np.radians(settings.elevation_degrees + tilt * settings.angle_jitter_degrees)
    outwards = np.array(
        [*np.cos(elevation) * np.array([np.cos(bearing), np.sin(bearing)]), np.sin(elevation)]
    )
    target = np.array([0, 0, _TARGET_SHARE_OF_HEIGHT * height])

    half_view = np.tan(np.radians(settings.field_of_view_degrees) / 2)
    rims = np.concatenate([_RIM * stage_radius_at(z, radius, settings) + (0, 0, z) for z in (0, height)])
    local = (rims - target) @ look_at(target + outwards, target)[:3, :3].T
    distance = np.max(np.abs(local[:, :2]).max(axis=1) / half_view - local[:, 2])
    position = target + outwards * distance * (1 + step_back * settings.distance_jitter)

    focal, center = round(float(pixels_across / 2 / half_view), _DECIMALS), (pixels_across - 1) / 2
    return {
        "name": f"view {view + 1}",
        "width": pixels_across,
        "height": pixels_across,
        "K": [[focal, 0.0, center], [0.0, focal, center], [0.0, 0.0, 1.0]],
        "world_to_camera": look_at(position, target).round(_DECIMALS).tolist(),
    }
