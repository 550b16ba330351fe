"""The units and up axes that a mesh file may have."""

import math

from vqa_core.errors import UserError

METRES_PER_UNIT = {"m": 1.0, "cm": 0.01, "mm": 0.001, "in": 0.0254}
UP_AXES = {
    "x": (1, 0, 0),
    "y": (0, 1, 0),
    "z": (0, 0, 1),
    "-x": (-1, 0, 0),
    "-y": (0, -1, 0),
    "-z": (0, 0, -1),
}
SMALLEST_METRES = 0.005  # of an object's longest side
LARGEST_METRES = 1.5

_UNIT_NAMES = {"meter": "m", "centimeter": "cm", "millimeter": "mm", "inch": "in", "inche": "in"}


def parse_unit(text: str) -> float:
    """Metres in one unit, from a unit's name or from that number itself."""
    word = text.strip().lower().replace("metre", "meter").removesuffix("s")
    try:
        metres = METRES_PER_UNIT.get(_UNIT_NAMES.get(word, word)) or float(text)
    except ValueError:
        metres = math.nan
    if not 0 < metres < math.inf:
        raise UserError(
            f"Unknown unit '{text}'. Give {', '.join(METRES_PER_UNIT)}, or the metres in one unit."
        )
    return metres


def parse_up(text: str) -> str:
    axis = text.strip().lower().removeprefix("+")
    if axis not in UP_AXES:
        raise UserError(f"Unknown up axis '{text}'. Choose from: {', '.join(UP_AXES)}.")
    return axis
