"""The pictures on starter objects.

A part has a `color`: `main` (the default; the model's colour, or its `shade`), `accent`, a colour word or
"#rrggbb". Its `paint` is a list of marks on a picture whose x runs round the part and whose y runs up, both
from 0 to 1. The picture is repeated `repeat` times round the part. Each mark has a `color` too.

    band: [y0, y1]              rect: [x0, y0, x1, y1]        oval: [x0, y0, x1, y1]
    text: [x0, y0, x1, y1]      the model's `text`, filling that box
    line: [[x, y], ...]         wave: [y, height]             both with a `width`
    specks: count               dots of a given `width`, scattered
    pentagons: degrees          the twelve patches of a soccer ball, this far from centre to side
"""

from functools import cache
from typing import Any

import numpy as np
from PIL import Image, ImageColor, ImageDraw, ImageFont

from object_db.colors import PAINTS
from object_db.surface import swatch, unit

_SIZE = (240, 200)  # with a row of plain colours, this fills an atlas of 256 pixels
_CANVAS = 400


class Painter:
    def __init__(self, model: dict[str, Any]) -> None:
        self._text = model.get("text", "")
        self._aliases = {"main": model.get("shade", model["color"]), "accent": model.get("accent", "white")}

    def image(self, part: dict[str, Any]) -> np.ndarray:
        if "paint" not in part:
            return _plain(self._rgb(part))
        canvas = Image.new("RGB", (_CANVAS, _CANVAS), self._rgb(part))
        for mark in part["paint"]:
            canvas.paste(self._rgb(mark), mask=self._stencil(mark).transpose(Image.Transpose.FLIP_TOP_BOTTOM))
        repeat = part.get("repeat", 1)
        tile = canvas.resize((_SIZE[0] // repeat, _SIZE[1]), Image.Resampling.BOX)
        return np.tile(np.asarray(tile), (1, repeat, 1))

    def _rgb(self, thing: dict[str, Any]) -> tuple[int, ...]:
        name = thing.get("color", "main")
        name = self._aliases.get(name, name)
        return ImageColor.getrgb(PAINTS.get(name, name))

    def _stencil(self, mark: dict[str, Any]) -> Image.Image:
        """White where the mark lies, with y running down."""
        if "pentagons" in mark:
            return _pentagons(mark["pentagons"])
        stencil = Image.new("L", (_CANVAS, _CANVAS))
        draw, width = ImageDraw.Draw(stencil), mark.get("width", 0.02)
        if "band" in mark:
            draw.rectangle(_pixels([0, mark["band"][0], 1, mark["band"][1]]), 255)
        elif "rect" in mark:
            draw.rectangle(_pixels(mark["rect"]), 255)
        elif "oval" in mark:
            draw.ellipse(_pixels(mark["oval"]), 255)
        elif "text" in mark:
            x0, y0, x1, y1 = _pixels(mark["text"])
            stencil.paste(_lettering(self._text).resize((x1 - x0, y1 - y0)), (x0, y0))
        elif "specks" in mark:
            for center in np.random.default_rng(mark["specks"]).random((mark["specks"], 2)):
                draw.ellipse(_pixels([center - width / 2, center + width / 2]), 255)
        else:
            points = mark.get("line") or _wave(*mark["wave"])
            draw.line(_pixels(points), 255, round(width * _CANVAS), joint="curve")
        return stencil


@cache
def _plain(rgb: tuple[int, ...]) -> np.ndarray:
    return swatch(np.array(rgb) / 255)


def _pixels(fractions: Any) -> list[int]:
    return np.rint(np.ravel(fractions) * _CANVAS).astype(int).tolist()


def _wave(y: float, height: float) -> np.ndarray:
    x = np.linspace(-0.05, 1.05, 67)
    return np.stack([x, y + height * np.tanh(1.3 * np.sin(2 * np.pi * x)) / np.tanh(1.3)], axis=1)


@cache
def _lettering(text: str) -> Image.Image:
    image = Image.new("L", (64 * len(text) + 16, 96))
    ImageDraw.Draw(image).text((8, 8), text, 255, ImageFont.load_default(56), stroke_width=2)
    return image.crop(image.getbbox()).transpose(Image.Transpose.FLIP_TOP_BOTTOM)


@cache
def _pentagons(degrees: float) -> Image.Image:
    """Round each corner of an icosahedron, the points that are less than `degrees` along all five edges."""
    golden = (1 + 5**0.5) / 2
    corners = unit(
        np.array([np.roll((0, a, b * golden), k) for a in (1, -1) for b in (1, -1) for k in range(3)])
    )
    around, up = np.meshgrid(np.linspace(0, 2 * np.pi, _CANVAS), np.linspace(0, np.pi, _CANVAS))
    points = np.stack([np.sin(up) * np.cos(around), np.sin(up) * np.sin(around), np.cos(up)], axis=-1)
    cosines = np.sort(points @ corners.T, axis=-1)
    nearest, second, apart = cosines[..., -1], cosines[..., -2], 1 / 5**0.5
    along_edge = (second - apart * nearest) / np.sqrt(1 - apart**2) / nearest
    return Image.fromarray(np.uint8(255) * (along_edge < np.tan(np.radians(degrees))))
