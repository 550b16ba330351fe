"""What `romclevr objects import` and `romclevr objects list` print."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from object_db.catalog import Catalog

if TYPE_CHECKING:
    from object_db.importer import ImportReport

_NOTABLE_TURN_DEGREES = 15
_MOST_NAMES_SHOWN = 10


def model_rows(catalog: Catalog, reasons: Mapping[str, str]) -> list[dict[str, Any]]:
    """`reasons` says why each model that stays out of scenes does."""
    return [
        {
            "model": model.name,
            "class": model.class_name,
            "hypernyms": model.hypernyms,
            "color": model.color,
            "unclear": model.unclear,
            "attributes": model.attributes,
            "size": list(model.size),
            "textured": model.textured,
            "usable": model.name not in reasons,
            "reason": reasons.get(model.name),
            "credit": model.credit,
        }
        for model in catalog.models.values()
    ]


def centimetres(size: list[float] | tuple[float, ...]) -> str:
    return " x ".join(f"{side * 100:.1f}".removesuffix(".0") for side in size)


def model_table(rows: list[dict[str, Any]]) -> str:
    table = [("model", "class", "color", "size (cm)", "left out because")] + [
        (
            row["model"],
            row["class"] or "-",
            row["color"] or "-",
            centimetres(row["size"]),
            row["reason"] or "",
        )
        for row in rows
    ]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.ljust, cells, widths)).rstrip() for cells in table]
    usable = [row for row in rows if row["usable"]]
    classes = len({row["class"] for row in usable})
    return "\n".join(
        [
            *lines,
            f"{len(usable)} of {len(rows)} models are usable, in {classes} classes.",
        ]
    )


def import_summary(report: "ImportReport", db: Path) -> str:
    labels, file = report.labels, report.labels_file
    turned = {
        name: f"{degrees} degrees"
        for name, degrees in report.turned.items()
        if degrees >= _NOTABLE_TURN_DEGREES
    }
    kinds = {
        name: ", ".join(words) or "none; the parent column gives it one"
        for name, words in labels.classes.items()
    }
    sections = {
        "Turned to a stable pose (if a model lies on its side, import it again with --up)": turned,
        "Renamed, as another model has the name": report.renamed,
        "Your classes, with their hypernyms": kinds,
        "Labels that match no model": _first(labels.unknown_models),
        "Left out by their labels": {n: why for n, why in labels.left_out.items() if n in report.imported},
        f"Flagged and left out (to settle it, write yes or no under 'use' in {file})": labels.flagged,
        f"Labels to correct in {file}": labels.problems,
        "Failed": {failure.source: failure.cause for failure in report.failures},
    }
    lines = [
        f"{len(report.imported)} imported, {len(report.unchanged)} unchanged, {len(report.failures)} failed. "
        f"Models in {db}: {report.models}."
    ]
    if labels.unlabelled:
        lines.append(
            f"Unlabelled, and so not yet in scenes: {', '.join(_first(dict.fromkeys(labels.unlabelled, '')))}"
        )
        lines.append(f"  Fill in their classes in {file}")
    for title, entries in sections.items():
        if entries:
            lines += [
                f"{title}:",
                *(f"  {name}: {text}".removesuffix(": ") for name, text in entries.items()),
            ]
    return "\n".join(lines)


def _first(entries: dict[str, str]) -> dict[str, str]:
    more = {f"and {len(entries) - _MOST_NAMES_SHOWN} more": ""} if len(entries) > _MOST_NAMES_SHOWN else {}
    return dict(list(entries.items())[:_MOST_NAMES_SHOWN]) | more
