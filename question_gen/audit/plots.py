"""An audit as pictures."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from question_gen.audit.measure import Report
from vqa_core.errors import UserError
from vqa_core.files import atomic_file

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_SIGNATURE = "romclevr audit"  # in each file's metadata, to know it from a user's picture
_BLUE, _GRAY = "#3b6ea5", "#a9b0b8"
_MOST_BARS = 120


def write_plots(report: Report, folder: Path) -> list[Path]:
    """PNG files of whatever the report has figures for."""
    import matplotlib
    from matplotlib.figure import Figure

    drawings: dict[str, Callable[[Figure, Report], None]] = {}
    if report["questions"]:
        drawings |= {"answers": _answers, "templates": _templates, "views": _views}
    if report["text_only"]:
        drawings["text_only"] = _text_only
    paths = [folder / f"{name}.png" for name in drawings]
    for path in paths:
        if path.exists() and _SIGNATURE.encode() not in path.read_bytes()[:512]:
            raise UserError(
                f"{path} exists, and the audit did not write it. Name another folder for the plots."
            )
    style: Any = {
        "font.size": 9,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "text.parse_math": False,
    }
    for path, draw in zip(paths, drawings.values(), strict=True):
        with matplotlib.rc_context(style), atomic_file(path) as file:
            figure = Figure(layout="constrained")
            draw(figure, report)
            figure.savefig(file, format="png", dpi=110, metadata={"Software": _SIGNATURE})
    return paths


def _bars(axes: "Axes", counts: dict[str, int], title: str) -> None:
    shown = dict(list(counts.items())[:_MOST_BARS])
    axes.bar(range(len(shown)), list(shown.values()), color=_BLUE)
    axes.axhline(sum(counts.values()) / len(counts), color="black", linewidth=0.8, linestyle="--")
    axes.set_xticks(range(len(shown)), list(shown), rotation=90 if len(shown) > 12 else 0)
    axes.set(title=title, ylabel="questions", xlim=(-0.7, len(shown) - 0.3))


def _answers(figure: "Figure", report: Report) -> None:
    types = dict(list(report["types"].items())[:12])
    figure.set_size_inches(9, 0.6 + 1.9 * len(types))
    for axes, (kind, each) in zip(
        figure.subplots(len(types), squeeze=False)[:, 0], types.items(), strict=True
    ):
        _bars(axes, each["answers"], f"{kind}: entropy {each['entropy']:.3f} (dashed: even)")


def _templates(figure: "Figure", report: Report) -> None:
    figure.set_size_inches(min(max(0.15 * len(report["templates"]), 6), 18), 5)
    _bars(figure.subplots(), report["templates"], "Template use (dashed: even)")


def _views(figure: "Figure", report: Report) -> None:
    figure.set_size_inches(4.5, 3.2)
    axes, sufficiency = figure.subplots(), report["views"]["sufficiency"]
    axes.bar_label(
        axes.bar(list(sufficiency), [100 * share for share in sufficiency.values()], color=_BLUE), fmt="%.1f"
    )
    axes.set(title="Sets of views that give the answer", xlabel="views in the set", ylabel="%", ylim=(0, 108))


def _text_only(figure: "Figure", report: Report) -> None:
    split, scores = list(report["text_only"].items())[-1]
    names = [*scores["model"]["by_type"], "overall"]
    figure.set_size_inches(min(max(1.2 * len(names), 5), 18), 3.4)
    axes = figure.subplots()
    for scorer, label, color, shift in (
        ("most_common_answer", "most common answer", _GRAY, -0.2),
        ("model", "text-only model", _BLUE, 0.2),
    ):
        heights = [100 * share for share in (*scores[scorer]["by_type"].values(), scores[scorer]["overall"])]
        axes.bar_label(
            axes.bar([at + shift for at in range(len(names))], heights, 0.4, color=color, label=label),
            fmt="%.1f",
        )
    axes.set_xticks(range(len(names)), names)
    axes.set(title=f"Guessing from the words alone, on {split}", ylabel="% right")
    axes.margins(y=0.25)
    axes.legend(frameon=False, ncols=2)
