"""The simple solids that starter objects are made of. Each is a stack of rings, closed at both ends.

    turn: [[radius, z], ...]   a profile turned about z; `smooth` joins its points by a spline,
                               and `lobes: [count, depth]` ribs it
    ball: radius
    box: [x, y, z]             centred; `round` is the radius of its edges
    tube: [[x, y, z], ...]     a spline with a `radius`, or a list of radii along it
    slab: [[x, y], ...]        a convex outline with a `thickness` along z

Any part, and the whole model, then takes `scale`, `rotate` (degrees about x, y, z), `at` (a position, or a
list of them for copies) and `around` (that many copies about z), in this order.
"""

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.interpolate import Akima1DInterpolator, make_interp_spline
from scipy.spatial.transform import Rotation

from object_db.surface import Surface, area_vectors, merge, one_material, outward, unit

_SEGMENTS = 40
_TUBE_SEGMENTS = 14
_STEPS_PER_SPAN = 5

Part = dict[str, Any]


def build_part(part: Part, image: np.ndarray) -> Surface:
    (shape,) = part.keys() & _SHAPES.keys()
    rings, heights = _SHAPES[shape](part)
    vertices, faces, uv = _skin(rings, heights)
    surface = outward(one_material(vertices, faces, image, uv))
    if shape == "box":
        surface = one_material(vertices, surface.faces, image, _box_uv(vertices, surface.faces))
    return placed(surface, part)


def placed(surface: Surface, where: Part) -> Surface:
    turn = Rotation.from_euler("xyz", where.get("rotate", (0, 0, 0)), degrees=True)
    vertices = turn.apply(surface.vertices * where.get("scale", 1))
    spins = [
        Rotation.from_euler("z", a) for a in np.linspace(0, 2 * np.pi, where.get("around", 1), endpoint=False)
    ]
    positions = np.reshape(where.get("at", (0, 0, 0)), (-1, 3))
    return merge([replace(surface, vertices=spin.apply(vertices + at)) for at in positions for spin in spins])


def _circle(segments: int) -> tuple[np.ndarray, np.ndarray]:
    angles = np.linspace(0, 2 * np.pi, segments + 1)
    return angles, np.stack([np.cos(angles), np.sin(angles)], axis=1)


def _stack(outlines: np.ndarray, z: np.ndarray) -> np.ndarray:
    """Rings (R, S, 3) from outlines (R, S, 2) and their heights (R,)."""
    return np.dstack([outlines, np.broadcast_to(z[:, None], outlines.shape[:2])])


def _fine_steps(points: int) -> np.ndarray:
    return np.linspace(0, points - 1, (points - 1) * _STEPS_PER_SPAN + 1)


def _turn(part: Part) -> tuple[np.ndarray, np.ndarray]:
    profile = np.array(part["turn"], float)
    if part.get("smooth"):
        profile = Akima1DInterpolator(np.arange(len(profile)), profile)(_fine_steps(len(profile)))
    radius, z = profile.T
    lobes, depth = part.get("lobes", (0, 0))
    angles, circle = _circle(
        lobes * -(-max(_SEGMENTS, 6 * lobes) // lobes) if lobes else part.get("sides", _SEGMENTS)
    )
    circle *= 1 - depth * (1 - np.abs(np.sin(lobes * angles / 2)))[:, None]
    return _stack(radius.clip(0)[:, None, None] * circle, z), (z - z.min()) / np.ptp(z)


def _ball(part: Part) -> tuple[np.ndarray, np.ndarray]:
    segments = _SEGMENTS if part["ball"] > 1 else 12
    heights = np.linspace(0, 1, segments // 2 + 1)
    outlines = np.sin(heights * np.pi)[:, None, None] * _circle(segments)[1]
    return part["ball"] * _stack(outlines, -np.cos(heights * np.pi)), heights


def _box(part: Part) -> tuple[np.ndarray, np.ndarray]:
    radius = part.get("round", 0.15)
    core = np.array(part["box"]) / 2 - radius
    quarter = np.linspace(0, np.pi / 2, 5)
    angles = np.r_[(quarter + np.arange(4)[:, None] * np.pi / 2).ravel(), 0]
    corners = np.repeat([(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1)], 5, axis=0)[: len(angles)] * core[:2]
    tilts = np.r_[quarter - np.pi / 2, quarter]
    outlines = corners + radius * np.cos(tilts)[:, None, None] * np.stack(
        [np.cos(angles), np.sin(angles)], axis=1
    )
    return _stack(outlines, np.repeat([-1, 1], 5) * core[2] + radius * np.sin(tilts)), np.zeros(len(tilts))


def _tube(part: Part) -> tuple[np.ndarray, np.ndarray]:
    points = np.array(part["tube"], float)
    steps = _fine_steps(len(points))
    spline = make_interp_spline(np.arange(len(points)), points, k=min(2, len(points) - 1))
    tangents = unit(spline.derivative()(steps))
    side = np.eye(3)[np.ptp(points, axis=0).argmin()]  # paths are nearly flat, so this never lies along one
    across = unit(np.cross(tangents, side))
    axes = np.stack([across, np.cross(tangents, across)], axis=1)
    given = np.resize(part["radius"], len(points))
    radii = make_interp_spline(np.arange(len(points)), given, k=spline.k)(steps).clip(given.min())
    rings = spline(steps)[:, None] + radii[:, None, None] * (_circle(_TUBE_SEGMENTS)[1] @ axes)
    return rings, steps / steps[-1]


def _slab(part: Part) -> tuple[np.ndarray, np.ndarray]:
    outline = np.array([*part["slab"], part["slab"][0]], float)
    return _stack(np.stack([outline, outline]), np.array([-0.5, 0.5]) * part["thickness"]), np.array(
        [0.0, 1.0]
    )


_SHAPES = {"turn": _turn, "ball": _ball, "box": _box, "tube": _tube, "slab": _slab}


def _skin(rings: np.ndarray, heights: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertices, faces and uv of rings (R, S, 3) whose last point repeats the first."""
    if not np.allclose(rings[0], rings[-1]):  # unless it is a loop, such as a doughnut
        caps = np.broadcast_to(rings[[0, -1], :-1].mean(1, keepdims=True), (2, *rings.shape[1:]))
        rings, heights = np.vstack([caps[:1], rings, caps[1:]]), np.r_[heights[0], heights, heights[-1]]
    grid = np.arange(rings.size // 3).reshape(rings.shape[:2])
    a, b, c, d = grid[:-1, :-1], grid[:-1, 1:], grid[1:, 1:], grid[1:, :-1]
    vertices, faces = rings.reshape(-1, 3), np.stack([a, b, c, a, c, d], axis=-1).reshape(-1, 3)
    uv = np.stack(np.meshgrid(np.linspace(0, 1, rings.shape[1]), heights), axis=-1).reshape(-1, 2)
    return vertices, faces, uv[faces] * 0.99 + 0.005


def _box_uv(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """The picture is on the front and the back, and its left edge covers the rest."""
    x, _, z = np.moveaxis((vertices / np.ptp(vertices, axis=0))[faces], -1, 0)
    normals = area_vectors(vertices, faces)
    facing = np.abs(normals).argmax(1)[:, None]
    u = np.where(facing == 1, 0.5 - x * np.sign(normals[:, 1:2]), 0)
    return np.stack([u, z + 0.5], axis=-1) * 0.98 + 0.01
