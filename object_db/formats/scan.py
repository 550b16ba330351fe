"""What a reader returns, and the few things that readers share."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from object_db.surface import Surface, swatch
from vqa_core.errors import UserError

WHITE = swatch((1, 1, 1))
UNPAINTED = swatch((0.55, 0.55, 0.55))  # stands for "the file gives no colour", and is compared by identity


@dataclass(frozen=True)
class Scan:
    surface: Surface
    metres_per_unit: float = 1.0
    up: str | None = None  # "y", "-z", ...; None where neither the format nor the file says
    on_turntable: bool = False  # if so, a mesh that touches z = 0 really stood that way
    flaw: str | None = None  # found while reading

    @property
    def colored(self) -> bool:
        return any(image is not UNPAINTED for image in self.surface.images)


def require_faces(path: Path, count: int) -> None:
    if count == 0:
        raise UserError(f"{path.name} has no faces: it is empty or a point cloud. Export a mesh.")


def no_uv_error(path: Path) -> UserError:
    return UserError(f"{path.name} names a texture but has no texture coordinates. Export it with UVs.")


def fan_triangles(corner_counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For polygons whose corners stand in one list: each triangle's corners (F, 3), and its polygon (F,)."""
    triangles = np.maximum(corner_counts - 2, 0)
    polygon = np.repeat(np.arange(len(corner_counts)), triangles)
    first = (np.cumsum(corner_counts) - corner_counts)[polygon]
    step = np.arange(len(polygon)) - (np.cumsum(triangles) - triangles)[polygon]
    return np.stack([first, first + step + 1, first + step + 2], axis=1), polygon


def linear_to_srgb(linear: np.ndarray) -> np.ndarray:
    linear = np.clip(linear, 0, 1)
    return np.where(linear < 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
