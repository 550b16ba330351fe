"""Textures filtered down in linear light, kept in the cache folder so that each size is made once."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
from PIL import Image

from object_db.catalog import Model
from vqa_core.cache import cache_dir
from vqa_core.files import atomic_file

_LEVELS = np.arange(256) / 255
_SRGB_TO_LINEAR = np.where(_LEVELS < 0.04045, _LEVELS / 12.92, ((_LEVELS + 0.055) / 1.055) ** 2.4).astype(
    "f4"
)

_STEPS = 16_383  # of linear light; a fifth of an 8-bit level where sRGB is steepest
_LINEAR = np.arange(_STEPS + 1) / _STEPS
_SRGB = np.where(_LINEAR < 0.0031308, 12.92 * _LINEAR, 1.055 * _LINEAR ** (1 / 2.4) - 0.055)
_LINEAR_TO_SRGB = np.rint(255 * _SRGB).astype(np.uint8)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """uint8 of the same shape. This is Blender's "Standard" view, which leaves hues as they are."""
    return _LINEAR_TO_SRGB.take((linear * _STEPS + 0.5).astype(np.intp), mode="clip")


def filtered_texture(model: Model, side: int, darkest: int = 0) -> Path:
    """A file of the model's texture, at most `side` texels each way, with no level under `darkest`."""
    path = cache_dir() / "textures-1" / f"{model.sha256[:32]}-{side}-{darkest}.png"
    if not path.is_file():
        with Image.open(model.texture_path) as image:
            size = min(image.width, side), min(image.height, side)
            channels = [_SRGB_TO_LINEAR.take(channel) for channel in image.convert("RGB").split()]
        small = np.dstack(
            [Image.fromarray(channel).resize(size, Image.Resampling.BOX) for channel in channels]
        )
        with atomic_file(path) as file:
            Image.fromarray(to_srgb(small).clip(darkest)).save(file, "PNG", compress_level=1)
    return path


def look_up_texture(path: Path, u: np.ndarray, v: np.ndarray) -> np.ndarray:
    """Linear RGB (3, S) at texture coordinates (S,)."""
    texels = _read_texels(path)
    height, width = texels.shape

    def decoded(index: np.ndarray) -> np.ndarray:
        return _SRGB_TO_LINEAR.take(texels.take(index, mode="clip").view(np.uint8).reshape(-1, 4).T[:3])

    return bilinear(decoded, (height, width), v * height - 0.5, u * width - 0.5)


def bilinear(
    fetch: Callable[[np.ndarray], np.ndarray], size: tuple[int, int], row: np.ndarray, column: np.ndarray
) -> np.ndarray:
    """(C, S), between the texels of an image. `fetch` gives the colours (C, S) at flat indices (S,)."""
    height, width = size
    row, column = row.clip(0, max(height - 1.001, 0)), column.clip(0, max(width - 1.001, 0))
    whole_row, whole_column = np.floor(row), np.floor(column)
    down, across = row - whole_row, column - whole_column
    index = whole_row.astype(np.intp) * width + whole_column.astype(np.intp)
    a, b, c, d = (fetch(index + step) for step in (0, 1, width, width + 1))
    upper, lower = a + (b - a) * across, c + (d - c) * across
    return upper + (lower - upper) * down


@lru_cache(maxsize=64)
def _read_texels(path: Path) -> np.ndarray:
    """(H, W) uint32 with row 0 at v = 0. Each texel's bytes are sRGB red, green and blue, and a spare."""
    with Image.open(path) as image:
        return np.asarray(image.convert("RGBA"))[::-1].copy().view(np.uint32)[..., 0]
