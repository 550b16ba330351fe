"""Sets of objects with two bounds, packed into one int64.

Bit i says that object i is certainly in the set, and bit 32 + i that it is possibly in. So `&` and `|`
intersect and unite both bounds at once. A set whose bounds are equal is *clear*.
"""

from collections.abc import Iterable

import numpy as np

MOST_OBJECTS = 31  # the sign bit stays free
UNDEFINED = -1
"""In place of an object, a number, a word or a truth value that is doubtful or does not exist."""

_HALF = 32
_LOW_HALF = (1 << _HALF) - 1
_BITS_SET = np.unpackbits(np.arange(1 << 16, dtype=np.uint16).view(np.uint8)).reshape(-1, 16).sum(1, int)


def bits(indices: Iterable[int]) -> int:
    mask = 0
    for index in indices:
        mask |= 1 << index
    return mask


def members(mask: int) -> list[int]:
    """The objects that are certainly in a set."""
    mask &= _LOW_HALF
    return [index for index in range(mask.bit_length()) if mask >> index & 1]


def pack(flags: np.ndarray) -> np.ndarray:
    """Plain bit masks (...) from booleans (..., objects)."""
    return flags @ (1 << np.arange(flags.shape[-1], dtype=np.int64))


def bounded(certain: np.ndarray, possible: np.ndarray) -> np.ndarray:
    """Sets from the plain bit masks of their bounds."""
    return certain | (certain | possible) << _HALF


def exactly(mask: np.ndarray) -> np.ndarray:
    return bounded(mask, mask)


def certain(sets: np.ndarray) -> np.ndarray:
    return sets & _LOW_HALF


def possible(sets: np.ndarray) -> np.ndarray:
    return sets >> _HALF


def is_clear(sets: np.ndarray) -> np.ndarray:
    return certain(sets) == possible(sets)


def only(objects: np.ndarray) -> np.ndarray:
    """The clear set of each single object; empty for an undefined one."""
    return np.where(objects >= 0, (1 + (1 << _HALF)) << np.maximum(objects, 0), 0)


def size(sets: np.ndarray) -> np.ndarray:
    """How many objects are certainly in each set."""
    return _BITS_SET[sets & 0xFFFF] + _BITS_SET[sets >> 16 & 0xFFFF]


def first(mask: np.ndarray) -> np.ndarray:
    """The lowest object of each plain bit mask, or UNDEFINED."""
    return np.frexp(mask & -mask)[1].astype(np.int64) - 1
