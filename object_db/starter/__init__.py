"""The starter objects: described in `data/starter/*.yaml`, and prepared in the same way as scans."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from object_db import database
from object_db.database import Origin, Row
from object_db.formats.scan import Scan
from object_db.known_sets import as_row
from object_db.labelling import apply_labels
from object_db.prepare import prepare
from object_db.starter.paint import Painter
from object_db.starter.parts import build_part, placed
from object_db.surface import Surface, merge
from object_db.taxonomy import DATA, read_data
from vqa_core.progress import progress

CREDIT = "romclevr starter objects; Apache-2.0"
_METRES_PER_UNIT = 0.01
_LABEL_KEYS = ("class", "color", "unclear_colors", "unclear_classes")


def build_starter(root: Path) -> None:
    index, rows = database.empty_index(), dict[str, Row]()
    models = dict(described_models())
    with progress("Building the starter objects", len(models), "models") as advance:
        for name, model in models.items():
            index["prepared"][name] = prepare(Scan(build_surface(model), _METRES_PER_UNIT, "z"), root)
            index["origins"][name] = Origin(
                source="",
                path=name,
                archive=None,
                stamp="",
                metres_per_unit=None,
                up=None,
                shipped=None,
                rank=0,
            )
            rows[name] = as_row({key: model[key] for key in _LABEL_KEYS if key in model} | {"credit": CREDIT})
            advance(1)
    apply_labels(root, index, rows)
    database.write_index(root, index)


def described_models() -> Iterator[tuple[str, dict[str, Any]]]:
    """Each design once for each of its variants, whose keys replace the design's."""
    for path in sorted((DATA / "starter").glob("*.yaml")):
        for design_name, design in read_data(path).items():
            for variant in design["variants"]:
                model = {"class": design_name.replace("_", " "), **design}
                model |= variant if isinstance(variant, dict) else {"color": variant}
                yield f"{design_name}_{model['color']}".removesuffix("_none"), model


def build_surface(model: dict[str, Any]) -> Surface:
    """In centimetres."""
    painter = Painter(model)
    return placed(merge([build_part(part, painter.image(part)) for part in model["parts"]]), model)
