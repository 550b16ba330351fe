"""The audit that a dataset keeps in its audit folder, and the gallery's page of it."""

from pathlib import Path
from typing import Any

import orjson

from question_gen.audit import audit, tables, write_plots
from question_gen.audit.measure import Report
from question_gen.record import file_digest
from romclevr.gallery.stamped import check_replaceable, digest
from vqa_core.dataset import Dataset
from vqa_core.files import write_json
from vqa_core.records import SPLITS

_FOLDER = "audit"
_OPENING = b'{\n  "made_from": '  # tells our audit.json from one that a user saved there


def stored_audit(dataset: Dataset) -> Report | None:
    """The stored report, if it and its plots are there and are of the questions as they are now."""
    path = _report_path(dataset)
    try:
        report = orjson.loads(path.read_bytes())
        is_current = report["made_from"] == _questions_digest(dataset)
        return (
            report if is_current and all(path.with_name(name).exists() for name in report["plots"]) else None
        )
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        return None


def write_audit(dataset: Dataset) -> Report:
    """Bring audit.json and its plots up to date. The caller holds the dataset's lock."""
    if stored := stored_audit(dataset):
        return stored
    path = _report_path(dataset)
    check_replaceable(path, _OPENING)
    report = {"made_from": _questions_digest(dataset), **audit(dataset)}
    path.unlink(missing_ok=True)  # so that a kill cannot leave new plots beside an old report
    report["plots"] = [plot.name for plot in write_plots(report, path.parent)]
    write_json(path, report, indent=True)
    return report


def needs_audit(dataset: Dataset) -> bool:
    return all(dataset.questions_path(split).is_file() for split in SPLITS) and not stored_audit(dataset)


def audit_files(dataset: Dataset) -> list[Path]:
    return [_report_path(dataset), *sorted(_report_path(dataset).parent.glob("*.png"))]


def audit_summary(dataset: Dataset) -> dict[str, Any] | None:
    """What the page shows: headline figures as (value, caption), the plots' addresses, and the tables."""
    report = stored_audit(dataset)
    if not report or not report["questions"]:
        return None
    entropy = min(each["entropy"] for each in report["types"].values())
    figures = [
        (f"{report['spatial_share']:.0%}", "of the questions are spatial"),
        (f"{entropy:.3f}", "answer entropy in the least even type (1 is even)"),
        (f"{report['views']['sufficiency']['1']:.1%}", "of the time, one view is enough"),
        (f"{report['views']['no_single_view']:.1%}", "of the questions need several views"),
    ]
    if report["text_only"]:
        split, scores = list(report["text_only"].items())[-1]
        guess, common = scores["model"]["overall"], scores["most_common_answer"]["overall"]
        figures.append(
            (f"{guess:.1%}", f"for a text-only model on {split}; the most common answer gets {common:.1%}")
        )
    return {
        "figures": figures,
        "plots": [f"../{_FOLDER}/{name}" for name in report["plots"]],
        "text": tables(report),
    }


def _report_path(dataset: Dataset) -> Path:
    return dataset.root / _FOLDER / "audit.json"


def _questions_digest(dataset: Dataset) -> str:
    questions = [file_digest(dataset.questions_path(split)) for split in SPLITS]
    return digest([orjson.dumps([dataset.manifest["fingerprint"], dataset.manifest["scenes"], questions])])
