"""Bringing a mesh into the world's frame: metres, +Z up, standing on the ground, centred."""

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from object_db.surface import area_vectors, unit
from object_db.units import LARGEST_METRES, METRES_PER_UNIT, SMALLEST_METRES, UP_AXES
from vqa_core.errors import UserError

_TYPICAL_METRES = 0.13
# Scans are rough and their bases rounded, so points near the ground count as touching it.
_CONTACT = np.array([0.01, 0.01, 0.03])  # of the width, depth or height, whichever gives most
_TURNTABLE_METRES = 0.005
_LEAST_TIPPING_DEGREES = 2
_MOST_POSES_TRIED = 200


def require_plausible_size(extent: float, metres_per_unit: float) -> None:
    """`extent` is the longest side in the file's own numbers."""

    def plausible(scale: float) -> bool:
        return SMALLEST_METRES <= extent * scale <= LARGEST_METRES

    if plausible(metres_per_unit):
        return
    likely = [name for name, scale in METRES_PER_UNIT.items() if plausible(scale)]
    # Scanners and CAD programs write metric units far more often than inches.
    likely.sort(
        key=lambda name: abs(np.log(extent * METRES_PER_UNIT[name] / _TYPICAL_METRES)) + 2 * (name == "in")
    )
    options = [
        f"--unit {name} (making it {extent * METRES_PER_UNIT[name] * 100:.3g} cm)" for name in likely[:2]
    ]
    cure = (
        f"It probably needs {' or else '.join(options)}" if options else "Give --unit the metres in one unit"
    )
    raise UserError(
        f"it would be {extent * metres_per_unit:.3g} m long, and objects are {SMALLEST_METRES * 1000:g} mm "
        f"to {LARGEST_METRES:g} m. {cure}."
    )


def likely_up(vertices: np.ndarray) -> str:
    """For files that do not say: Z, unless the mesh stands on y = 0 and reaches well below z = 0."""
    _, y, z = vertices.min(0) / np.maximum(np.ptp(vertices, axis=0), 1e-12)
    return "y" if abs(y) < 0.01 and -0.75 < z < -0.25 else "z"


def upright(vertices: np.ndarray, up: str) -> np.ndarray:
    return vertices @ _rotation_to_z(np.array(UP_AXES[up], float)).round().T


def touches_ground(vertices: np.ndarray) -> bool:
    return bool(abs(vertices[:, 2].min()) < _TURNTABLE_METRES)


def grounded(vertices: np.ndarray) -> np.ndarray:
    low, high = vertices.min(0), vertices.max(0)
    return vertices - [*(low + high)[:2] / 2, low[2]]


def settled(vertices: np.ndarray) -> tuple[np.ndarray, float]:
    """The mesh in the stable pose nearest to the one it has, and the degrees that it was turned through."""
    rotation = settling_rotation(vertices)
    return vertices @ rotation.T, float(np.degrees(np.arccos(np.clip(rotation[2, 2], -1, 1))))


def settling_rotation(vertices: np.ndarray) -> np.ndarray:
    """The turn (3, 3) to the nearest stable pose: the identity, if the mesh already stands."""
    try:
        hull = ConvexHull(vertices)
    except QhullError as error:
        raise UserError("it is flat, with no thickness at all. Export the whole object.") from error
    corners = vertices[hull.simplices]
    inside = corners.mean((0, 1))
    volumes = np.abs(np.einsum("nk,nk->n", area_vectors(vertices, hull.simplices), corners[:, 0] - inside))
    # Scans may be open or hollow, so the mass is taken to fill the hull.
    center = np.average((corners.sum(1) + inside) / 4, axis=0, weights=volumes)
    points = vertices[hull.vertices] - center
    if _stands(points):
        return np.eye(3)
    downs = hull.equations[:, :3]
    heights = np.einsum("nk,nk->n", corners[:, 0] - center, downs)
    feet = center + heights[:, None] * downs
    turns = np.einsum(
        "nck,nk->nc", np.cross(np.roll(corners, -1, 1) - corners, feet[:, None] - corners), downs
    )
    balanced = np.flatnonzero((turns >= -1e-12).all(1) | (turns <= 1e-12).all(1))
    nearest_first = balanced[np.argsort(downs[balanced, 2], kind="stable")][:_MOST_POSES_TRIED]
    stable = (facet for facet in nearest_first if _stands(points @ _rotation_to_z(-downs[facet]).T))
    return _rotation_to_z(-downs[next(stable, heights.argmin())])


def _stands(points: np.ndarray) -> bool:
    """Whether the centre of mass, at the origin, lies well over the points that touch the ground."""
    lowest = points[:, 2].min()
    touching = points[points[:, 2] < lowest + (_CONTACT * np.ptp(points, axis=0)).max(), :2]
    try:
        margin = -ConvexHull(touching).equations[:, 2].max()
    except QhullError:  # a point or a line
        return False
    return bool(margin > -lowest * np.tan(np.radians(_LEAST_TIPPING_DEGREES)))


def _rotation_to_z(up: np.ndarray) -> np.ndarray:
    """The shortest rotation (3, 3) that takes the unit vector `up` to +Z."""
    if up[2] < -1 + 1e-9:
        return np.diag([1.0, -1.0, -1.0])
    cross = np.cross(np.eye(3), np.cross(unit(up), [0, 0, 1]))
    return np.eye(3) + cross + cross @ cross / (1 + up[2])
