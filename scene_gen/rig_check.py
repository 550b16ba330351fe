"""How much of the workspace a camera covers and, if it sees none, the likely mix-up in its pose."""

from collections.abc import Iterator
from itertools import product

import numpy as np
import shapely

from scene_gen.fixture import PlacedFixture
from scene_gen.floor import Floor
from scene_gen.shapes import transformed
from vqa_core.cameras import camera_position, project
from vqa_core.errors import UserError
from vqa_core.records import Camera

_POINTS_ACROSS = 60
_ABOVE_FLOOR_METRES = 0.003
_SMALLEST_SPAN = 0.04  # of the image's width; a workspace that looks smaller is too far off to be meant
_USUAL_SPAN = 0.4
_OPENGL_TO_OPENCV = np.diag([1.0, -1, -1, 1])
_ROS_BODY_TO_OPENCV = np.array([[0.0, -1, 0, 0], [0, 0, -1, 0], [1, 0, 0, 0], [0, 0, 0, 1]])
_Z_UP_TO_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, 1, 0], [0, -1, 0, 0], [0, 0, 0, 1]])
_Z_UP_TO_Z_DOWN = np.diag([1.0, -1, -1, 1])


def floor_points(floor: Floor) -> np.ndarray:
    """(N, 3): an even grid of world points over the floor."""
    steps = np.linspace(-floor.radius, floor.radius, _POINTS_ACROSS)
    x, y = (axis.ravel() for axis in np.meshgrid(steps, steps))
    inside = (
        np.hypot(x, y) <= floor.radius if floor.outline is None else shapely.contains_xy(floor.outline, x, y)
    )
    return np.stack([x, y, 0 * x], axis=1)[inside] + floor.center


def in_frame(camera: Camera, points: np.ndarray) -> np.ndarray:
    pixels, depths = project(camera, points)
    size = np.array([camera["width"], camera["height"]])
    return (depths > 0) & (np.abs(pixels + 0.5 - size / 2) <= size / 2).all(axis=-1)


def covered_points(camera: Camera, points: np.ndarray, fixture: PlacedFixture | None) -> np.ndarray:
    """(N,): which of the floor's points (N, 3) are in frame and not behind the fixture."""
    if fixture is None:
        return in_frame(camera, points)
    ends = np.vstack([camera_position(camera), np.add(points, (0, 0, _ABOVE_FLOOR_METRES))])
    origin, *targets = transformed(ends, np.linalg.inv(fixture.pose)).astype(np.float32)
    blocked = fixture.shape.distances(np.tile(origin, (len(points), 1)), targets - origin) < 1
    return in_frame(camera, points) & ~blocked


def check_cameras(cameras: list[Camera], floor: Floor) -> None:
    points = floor_points(floor)
    for camera in cameras:
        if fault := _fault(camera, points, floor):
            raise UserError(f"The camera '{camera['name']}' {fault}. {_likely_mix_up(camera, points, floor)}")
    if np.linalg.norm(cameras[0]["world_to_camera"][0][:2]) < np.sqrt(0.5):
        raise UserError(
            f"The camera '{cameras[0]['name']}' lies on its side, so the left of its image is no direction "
            "on the ground. Name another as the rig's reference_camera."
        )


def _fault(camera: Camera, points: np.ndarray, floor: Floor) -> str | None:
    position = camera_position(camera)
    place = "({:.3g}, {:.3g}, {:.3g})".format(*position.round(6) + 0.0)
    distance = np.linalg.norm(position - floor.center)
    if position[2] <= floor.center[2]:
        return f"stands at {place}, which is not above the workspace"
    if _span(camera, floor) < _SMALLEST_SPAN:
        return f"stands {distance:.4g} m from the workspace, which is a speck in its image"
    if not in_frame(camera, points).any():
        return f"stands at {place} and looks away from the workspace"
    return None


def _span(camera: Camera, floor: Floor) -> float:
    """About how much of the image's width the workspace takes up."""
    distance = float(np.linalg.norm(camera_position(camera) - floor.center))
    return 2 * floor.radius * camera["K"][0][0] / (camera["width"] * distance)


def _likely_mix_up(camera: Camera, points: np.ndarray, floor: Floor) -> str:
    """The fewest changes of convention under which the camera sees the workspace well."""
    best: tuple[float, list[str]] = (0.0, [])
    for changes, world_to_camera in _readings(np.array(camera["world_to_camera"])):
        other: Camera = {**camera, "world_to_camera": world_to_camera.tolist()}
        if changes and not _fault(other, points, floor):
            how_well = in_frame(other, points).mean() * min(_span(other, floor), _USUAL_SPAN)
            best = max(best, (how_well / 2 ** len(changes), changes))
    if best[1]:
        return f"It would see the workspace if {', and '.join(best[1])}."
    return (
        "world_to_camera must map world points (metres, z up, ground at z = 0) to OpenCV's camera axes "
        "(x right, y down, z forward). Check that, and scene.workspace."
    )


def _readings(given: np.ndarray) -> Iterator[tuple[list[str], np.ndarray]]:
    """Each way that the matrix may have been meant, with the world_to_camera that follows."""
    inverses = {"": given, "the matrix were inverted (it seems to be camera_to_world)": np.linalg.inv(given)}
    axes = {
        "": np.eye(4),
        "its axes were converted from OpenGL's or Blender's (negate rows 2 and 3)": _OPENGL_TO_OPENCV,
        "its axes were converted from a ROS link's (x forward) to the optical frame's": _ROS_BODY_TO_OPENCV,
    }
    worlds = {
        "": np.eye(4),
        "the world's axes were converted from y up to z up": _Z_UP_TO_Y_UP,
        "the world's axes were converted from z down, as on a calibration board, to z up": _Z_UP_TO_Z_DOWN,
    }
    units = {
        "": 1.0,
        "its units were converted from millimetres": 1e-3,
        "its units were converted from centimetres": 1e-2,
    }
    for changes in product(inverses, axes, worlds, units):
        matrix = axes[changes[1]] @ inverses[changes[0]] @ worlds[changes[2]]
        matrix[:3, 3] *= units[changes[3]]
        yield list(filter(None, changes)), matrix
