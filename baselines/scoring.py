"""The accuracy of one prediction file. It needs neither torch nor Blender."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from baselines.breakdowns import OVERALL, Estimate, Group, Groups
from baselines.judging import Judgement, judge
from baselines.report.formats import Table, to_terminal

_REPLIES_SHOWN = 5


@dataclass(frozen=True)
class Score:
    judgement: Judgement
    scenes: int
    estimates: dict[Group, Estimate]

    @property
    def accuracy(self) -> float:
        """Overall, in per cent."""
        return self.estimates[OVERALL].value

    def to_json(self) -> dict[str, Any]:
        judgement = self.judgement
        summary: dict[str, Any] = {
            "model": judgement.info.model,
            "split": judgement.question_set.split,
            "form": judgement.info.form,
            **_plain(self.estimates[OVERALL]),
            "correct": sum(judgement.correct.values()),
            "scenes": self.scenes,
            "missing": judgement.missing,
            "failed": judgement.failed,
            "unreadable": len(judgement.unreadable),
            "unreadable_examples": _examples(judgement),
        }
        for (breakdown, value), estimate in self.estimates.items():
            if (breakdown, value) != OVERALL:
                summary.setdefault(f"by_{breakdown}", {})[value] = _plain(estimate)
        return summary

    def to_text(self) -> str:
        judgement = self.judgement
        rows = []
        for (breakdown, value), estimate in self.estimates.items():
            prefix = {"views_needed": "needs ", "occlusion": "occlusion: "}.get(breakdown, "")
            interval = "{:.1f} to {:.1f}".format(*estimate.interval) if estimate.interval else "-"
            rows.append([prefix + value, f"{estimate.value:.1f}", interval, f"{estimate.questions:,}"])
        notes = [*shortfalls(judgement), *(f"Unreadable: {reply!r}" for reply in _examples(judgement))]
        title = f"{judgement.info.model} on {describe(judgement, len(judgement.correct), self.scenes)}"
        return to_terminal(
            Table("score", title, ["Questions", "Accuracy %", "95% interval", "Number"], rows, notes)
        )


def score(questions: str | Path, predictions: str | Path, split: str | None = None) -> Score:
    """`questions` is a dataset, a folder of photographs or a file of questions."""
    judgement = judge(Path(predictions), Path(questions), split)
    groups = Groups(judgement.question_set, list(judgement.correct))
    scores = np.array([list(judgement.correct.values())], dtype=float)
    return Score(judgement, groups.scenes, groups.estimates(scores))


def describe(judgement: Judgement, questions: int, scenes: int) -> str:
    """Such as "ycb test: 200 of 4,500 questions, 10 scenes, circular"."""
    source = judgement.question_set
    part = f"{questions:,} of " if questions < len(source.questions) else ""
    name = " ".join(filter(None, [source.path.resolve().name, source.split]))
    form = "" if judgement.info.form == "open" else f", {judgement.info.form}"
    return f"{name}: {part}{len(source.questions):,} questions, {scenes:,} scene{'s' * (scenes != 1)}{form}"


def shortfalls(judgement: Judgement) -> list[str]:
    counts = {
        "missing, counted as wrong": judgement.missing,
        "unreadable, counted as wrong": len(judgement.unreadable),
        "failed, left out of the score": judgement.failed,
    }
    return [f"{count:,} {what}." for what, count in counts.items() if count]


def _examples(judgement: Judgement) -> list[str]:
    return [reply[:200] for reply in dict.fromkeys(judgement.unreadable)][:_REPLIES_SHOWN]


def _plain(estimate: Estimate) -> dict[str, Any]:
    return {"accuracy": estimate.value, "interval": estimate.interval, "questions": estimate.questions}
