"""Combining what ships with the package, what was measured and what the user wrote into each model's labels."""

import hashlib
import os
from dataclasses import dataclass, field
from pathlib import Path

from object_db.colors import COLOR_SYNONYMS, COLORS, PAINTS
from object_db.database import Index, LabelFile, Labels, Prepared, Row
from object_db.known_sets import known_sets
from object_db.label_files import COLUMNS, append_rows, read_rows
from object_db.names import name_key, plain_word, word_list
from object_db.new_classes import define_class
from object_db.taxonomy import Vocabulary, curated_words
from vqa_core.errors import UserError, suggest

DEFAULT_LABELS_FILE = "labels.csv"
UNLABELLED = "unlabelled: it has no class yet"
_YES, _NO = ("yes", "y", "true", "1", "x"), ("no", "n", "false", "0")


@dataclass
class LabelReport:
    problems: dict[str, str] = field(default_factory=dict)  # by model: why its labels cannot be used
    flagged: dict[str, str] = field(default_factory=dict)  # incomplete scans that nobody has ruled on
    unlabelled: list[str] = field(default_factory=list)
    unknown_models: dict[str, str] = field(default_factory=dict)  # rows that name no model, with a hint
    new_classes: dict[str, list[str]] = field(default_factory=dict)  # with their hypernyms


def file_key(root: Path, path: Path) -> str:
    """Relative inside the database, so that the folder can be moved."""
    path, root = path.resolve(), root.resolve()
    return str(path.relative_to(root) if path.is_relative_to(root) else path)


def read_label_file(path: Path) -> LabelFile:
    return LabelFile(rows=read_rows(path), sha256=hashlib.sha256(path.read_bytes()).hexdigest())


def refresh_label_files(root: Path, index: Index) -> None:
    for key in index["label_files"]:
        if (root / key).is_file():
            index["label_files"][key] = read_label_file(root / key)


def offer_rows(root: Path, index: Index, path: Path) -> None:
    """Gives models a row to fill in. A file from elsewhere gains only the rows that need an answer."""
    key, users = file_key(root, path), _users_rows(index)
    present = index["label_files"][key]["rows"] if path.exists() else {}
    every_model = not path.exists() or key == DEFAULT_LABELS_FILE
    vocabulary, rows = Vocabulary(), []
    for name, prepared in sorted(index["prepared"].items()):
        shipped = _shipped_row(index, name)
        settled = "class" in shipped or "reason" in shipped
        if (
            name_key(name) in present
            or "class" in users.get(name_key(name), {})
            or (settled and not every_model)
        ):
            continue
        color, unclear = _base_colors(prepared, shipped)
        seen = (color or "none") + (f" (maybe {' or '.join(unclear)})" if unclear else "")
        hints = {"suggested_class": "" if settled else vocabulary.suggest(name), "measured_color": seen}
        rows.append({"model": name, "class": shipped.get("class", ""), **hints})
    if rows and (not path.exists() or os.access(path, os.W_OK)):
        append_rows(path, rows)
        kept = {} if key not in index["label_files"] else index["label_files"][key]["rows"]
        if not present and kept:  # the file was removed, and its labels are to outlive it
            index["label_files"] = {f"{key} (removed)": index["label_files"][key], **index["label_files"]}
        index["label_files"][key] = read_label_file(path)


def apply_labels(root: Path, index: Index, described: dict[str, Row] | None = None) -> LabelReport:
    """Fills in `index["labels"]` and the taxonomy. `described` stands in for shipped labels, by model."""
    report, vocabulary, users = LabelReport(), Vocabulary(), _users_rows(index)
    names = sorted(index["prepared"])
    shipped = described or {name: _shipped_row(index, name) for name in names}
    own = {name: users.pop(name_key(name), {}) for name in names}
    report.unknown_models = {row["model"]: suggest(row["model"], names) for row in users.values()}
    classes = _define_classes(vocabulary, {name: shipped[name] | own[name] for name in names}, report)
    for name in names:
        prepared = index["prepared"][name]
        try:
            labels = _labels(root, vocabulary, prepared, classes.get(name), shipped[name], own[name])
        except UserError as error:
            report.problems.setdefault(name, str(error))
            labels = _labels(root, vocabulary, prepared, None, shipped[name], {})
        if name in report.problems:
            labels["reason"] = f"its labels need correcting: {' '.join(report.problems[name].split())}"
        elif labels["reason"] == UNLABELLED:
            report.unlabelled.append(name)
        elif labels["reason"] and labels["reason"] == prepared["flaw"]:
            report.flagged[name] = labels["reason"]
        index["labels"][name] = labels
    _reconcile(index, vocabulary)
    new = sorted(set(classes.values()) - curated_words().keys())
    report.new_classes = {name: vocabulary.hypernyms(name) for name in new}
    return report


def _shipped_row(index: Index, name: str) -> Row:
    if not (shipped := index["origins"][name]["shipped"]):
        return {}
    known = known_sets()[shipped[0]]
    return {"credit": known.credit, **known.rows.get(shipped[1], {})}


def _users_rows(index: Index) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for file in index["label_files"].values():
        for key, row in file["rows"].items():
            rows[key] = rows.get(key, {}) | row
    return rows


def _define_classes(vocabulary: Vocabulary, rows: dict[str, Row], report: LabelReport) -> dict[str, str]:
    """A row that gives a parent or a synset defines its class for the rows that give only the word."""

    def only_a_word(name: str) -> bool:
        return "parent" not in rows[name] and ".n." not in rows[name]["class"].lower()

    classes = {}
    for name in sorted((name for name in rows if "class" in rows[name]), key=only_a_word):
        try:
            classes[name] = define_class(vocabulary, rows[name])
        except UserError as error:
            report.problems[name] = str(error)
    return classes


def _labels(
    root: Path, vocabulary: Vocabulary, prepared: Prepared, class_name: str | None, shipped: Row, own: Row
) -> Labels:
    row = shipped | own
    color, unclear_colors = _colors(prepared, shipped, own)
    doubts = [_known_class(vocabulary, word) for word in word_list(row.get("unclear_classes", ""))]
    return Labels(
        class_name=class_name,
        hypernyms=vocabulary.hypernyms(class_name) if class_name else [],
        color=color,
        attributes={key: plain_word(value) for key, value in sorted(own.items()) if key not in COLUMNS},
        unclear={
            "color": [word for word in COLORS if word in unclear_colors and word != color],
            "class": vocabulary.doubts(class_name, doubts) if class_name else [],
        },
        reason=_reason(prepared, class_name, shipped, own),
        credit=row.get("credit", ""),
        texture=_painted(root, color) if color and not prepared["colored"] else prepared["texture"],
    )


def _base_colors(prepared: Prepared, shipped: Row) -> tuple[str | None, list[str]]:
    if "color" not in shipped:
        return prepared["color"], prepared["unclear_colors"]
    return next(iter(word_list(shipped["color"])), None), word_list(shipped.get("unclear_colors", ""))


def _colors(prepared: Prepared, shipped: Row, own: Row) -> tuple[str | None, list[str]]:
    color, unclear = _base_colors(prepared, shipped)
    if "color" in own:
        shown = [*unclear, color] if color else unclear
        given = [_known_color(word) for word in word_list(own["color"].lower().replace(" and ", ","))]
        color = given[0] if len(given) == 1 else None  # "red, white" has no dominant colour
        # Doubts stand if the user chose among the colours seen, and fall if the user overruled them.
        unclear = given + (shown if set(given) <= set(shown) else [])
    if "unclear_colors" in own:
        unclear = [_known_color(word) for word in word_list(own["unclear_colors"])] + (
            [] if color else unclear
        )
    return color, unclear


def _known_color(word: str) -> str:
    if (color := COLOR_SYNONYMS.get(word, word)) not in COLORS:
        raise UserError(f"'{word}' is not one of the colour words. {suggest(word, COLORS)}")
    return color


def _known_class(vocabulary: Vocabulary, word: str) -> str:
    if not (name := vocabulary.lookup(word)):
        raise UserError(
            f"'{word}', under unclear_classes, is not a known class. {suggest(word, vocabulary.words)}"
        )
    return name


def _reason(prepared: Prepared, class_name: str | None, shipped: Row, own: Row) -> str | None:
    use = own.get("use", "no" if "reason" in own else shipped.get("use", "")).lower()
    if use in _NO:
        return own.get("reason", "left out by the labels file")
    if use and use not in _YES:
        raise UserError(f"'use' is yes, no or blank, not '{use}'.")
    objection = None if use else shipped.get("reason") or prepared["flaw"]
    return objection or (None if class_name else UNLABELLED)


def _painted(root: Path, color: str) -> str:
    """A mesh with no colour of its own is given the one that its labels name."""
    import numpy as np
    from PIL import ImageColor

    from object_db.prepare import save_texture

    return save_texture(np.full((8, 8, 3), ImageColor.getrgb(PAINTS[color]), np.uint8), root)


def _reconcile(index: Index, vocabulary: Vocabulary) -> None:
    """What depends on all the models together: the taxonomy, and doubt about attributes that some lack."""
    models = list(index["labels"].values())
    values: dict[str, set[str]] = {}
    for labels in models:
        for attribute, value in labels["attributes"].items():
            values.setdefault(attribute, set()).add(value)
    for labels in models:
        labels["unclear"] |= {
            key: sorted(values[key]) for key in sorted(values) if key not in labels["attributes"]
        }
    classes = {labels["class_name"] for labels in models if labels["class_name"]}
    others = {word for labels in models for word in labels["hypernyms"] + labels["unclear"]["class"]}
    index["taxonomy"] = vocabulary.taxonomy(classes, others)
