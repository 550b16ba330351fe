"""A scene's cameras: a ring round the stage, or the user's own rig."""

import math

import numpy as np

from scene_gen.cell import Jitter, RigCamera
from scene_gen.floor import Floor
from scene_gen.settings import CameraSettings, SceneSettings
from vqa_core.cameras import camera_position, look_at, on_grid
from vqa_core.records import Camera

_DECIMALS = 9
_TARGET_SHARE_OF_HEIGHT = 0.2  # most objects are far shorter than the tallest
_RIM_ANGLES = np.linspace(0, 2 * np.pi, 72, endpoint=False)
_RIM = np.stack([np.cos(_RIM_ANGLES), np.sin(_RIM_ANGLES), 0 * _RIM_ANGLES], axis=1)


def grid_cameras(
    settings: SceneSettings,
    floor: Floor,
    height: float,
    grid_pixels: int,
    rng: np.random.Generator | None = None,
) -> list[Camera]:
    """Each view's camera on the counting grid, jittered if given `rng`. A ring frames `height` metres."""
    if rig := settings.rig:
        return [
            on_grid(_rig_camera(camera, camera.jitter or rig.jitter, rng), grid_pixels)
            for camera in rig.views
        ]
    across = math.isqrt(grid_pixels)
    return [
        _ring_camera(settings.cameras, floor, height, across, view, rng) for view in range(settings.views)
    ]


def image_sizes(settings: SceneSettings, resolution: int) -> list[tuple[int, int]]:
    """Each view's width and height. The widest is `resolution` across, and the rest keep in proportion."""
    if settings.rig is None:
        return [(resolution, resolution)] * settings.views
    scale = resolution / max(camera.width for camera in settings.rig.cameras)
    return [(max(1, round(c.width * scale)), max(1, round(c.height * scale))) for c in settings.rig.views]


def _rig_camera(calibrated: RigCamera, jitter: Jitter, rng: np.random.Generator | None) -> Camera:
    camera: Camera = {
        "name": calibrated.name,
        "width": calibrated.width,
        "height": calibrated.height,
        "K": calibrated.k,
        "world_to_camera": calibrated.world_to_camera,
    }
    if rng is None or not (jitter.position or jitter.angle_degrees):
        return camera
    from scipy.spatial.transform import Rotation

    shift, turn = rng.uniform(-1, 1, (2, 3))
    moved = np.array(camera["world_to_camera"])
    moved[:3, :3] = (
        Rotation.from_rotvec(turn * jitter.angle_degrees, degrees=True).as_matrix() @ moved[:3, :3]
    )
    moved[:3, 3] = -moved[:3, :3] @ (camera_position(camera) + shift * jitter.position)
    return {**camera, "world_to_camera": moved.round(_DECIMALS).tolist()}


def stage_radius_at(height: float, radius: float, settings: CameraSettings) -> float:
    """The disc narrows with height: what is higher is nearer the cameras, and leaves the frame sooner."""
    elevation = math.radians(settings.elevation_degrees + settings.angle_jitter_degrees)
    return radius - height * math.sin(elevation) * math.sin(math.radians(settings.field_of_view_degrees) / 2)


def _ring_camera(
    settings: CameraSettings,
    floor: Floor,
    height: float,
    pixels_across: int,
    view: int,
    rng: np.random.Generator | None,
) -> Camera:
    """View 0 stands on the -y side, so that +x is its right and +y is behind."""
    turn, tilt, step_back = (0.0, 0.0, 0.0) if rng is None else rng.uniform([-1, -1, 0], 1)
    bearing = np.radians(360 * view / settings.views - 90 + turn * settings.angle_jitter_degrees)
    elevation = np.radians(settings.elevation_degrees + tilt * settings.angle_jitter_degrees)
    outwards = np.array(
        [*np.cos(elevation) * np.array([np.cos(bearing), np.sin(bearing)]), np.sin(elevation)]
    )
    target = np.array([0, 0, _TARGET_SHARE_OF_HEIGHT * height])

    half_view = np.tan(np.radians(settings.field_of_view_degrees) / 2)
    top_radius = floor.radius if floor.outline else stage_radius_at(height, floor.radius, settings)
    rims = np.concatenate([_RIM * floor.radius, _RIM * top_radius + (0, 0, height)])
    local = (rims - target) @ look_at(target + outwards, target)[:3, :3].T
    distance = np.max(np.abs(local[:, :2]).max(axis=1) / half_view - local[:, 2])
    position = target + outwards * distance * (1 + step_back * settings.distance_jitter)

    focal, center = round(float(pixels_across / 2 / half_view), _DECIMALS), (pixels_across - 1) / 2
    return {
        "name": f"view {view + 1}",
        "width": pixels_across,
        "height": pixels_across,
        "K": [[focal, 0.0, center], [0.0, focal, center], [0.0, 0.0, 1.0]],
        "world_to_camera": look_at(position + floor.center, target + floor.center).round(_DECIMALS).tolist(),
    }
