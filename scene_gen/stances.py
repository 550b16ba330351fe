"""The ways that a model can rest on a level surface."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from object_db.catalog import Model
from scene_gen.shapes import POSE_DECIMALS, Shape, load_shape, transformed, upright_pose

_DROPS = 30  # of each model, from fixed random orientations; the commoner a pose, the more of them end in it
_UPRIGHT_SHARE = 0.25  # things are often put down the right way up, which few drops end in
_STANCES_KEPT = 1024


@dataclass(frozen=True)
class Stance:
    model: Model
    body: Shape  # the prepared mesh, which rays are cast at
    rested: Shape  # the same in this stance, its box centred on the z axis and resting on z = 0
    body_to_rested: np.ndarray  # (4, 4)
    size: tuple[float, float, float]  # metres, in this stance

    def pose(self, x: float, y: float, z: float, yaw: float) -> np.ndarray:
        return (upright_pose(x, y, yaw, z) @ self.body_to_rested).round(POSE_DECIMALS)


def upright(model: Model) -> Stance:
    body = load_shape(model.mesh_path, model.sha256)
    return Stance(model, body, body, np.eye(4), model.size)


def any_stable(model: Model, rng: np.random.Generator) -> Stance:
    standing = upright(model)
    if rng.random() < _UPRIGHT_SHARE:
        return standing
    rested, body_to_rested = _dropped(standing.body, int(rng.integers(_DROPS)))
    return Stance(model, standing.body, rested, body_to_rested, tuple(np.ptp(rested.vertices, axis=0)))


@lru_cache(maxsize=_STANCES_KEPT)
def _dropped(body: Shape, drop: int) -> tuple[Shape, np.ndarray]:
    from scipy.spatial.transform import Rotation

    from object_db.pose import settling_rotation

    tumble = Rotation.from_quat(np.random.default_rng(drop).normal(size=4)).as_matrix()
    transform = np.eye(4)
    transform[:3, :3] = settling_rotation(body.vertices @ tumble.T) @ tumble
    turned = transformed(body.vertices, transform)
    low, high = turned.min(axis=0), turned.max(axis=0)
    transform[:3, 3] = -(low[0] + high[0]) / 2, -(low[1] + high[1]) / 2, -low[2]
    return Shape(transformed(body.vertices, transform).astype(np.float32), body.faces), transform
