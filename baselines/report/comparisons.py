"""Finds prediction files, and sorts them into comparisons: rows that answered the very same questions."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np

from baselines.breakdowns import Estimate, Group, Groups
from baselines.judging import Judgement, judge
from baselines.predictions import PredictionInfo, read_info
from baselines.question_sets import QuestionSet, load_questions
from baselines.scoring import describe, shortfalls
from vqa_core.errors import UserError


@dataclass(frozen=True)
class Row:
    """One model, over its seeds."""

    label: str
    info: PredictionInfo
    scores: np.ndarray  # (seeds, questions); 1 is right
    estimates: dict[Group, Estimate]


@dataclass(frozen=True)
class Comparison:
    title: str
    question_set: QuestionSet
    form: str
    groups: Groups
    rows: list[Row]
    notes: list[str]


def compare(paths: Sequence[Path], questions: Path | None, split: str | None) -> list[Comparison]:
    """A file also appears beside those that answered only some of its questions, scored on just those."""
    load = cache(load_questions)
    judgements = [judge(file, questions, split, load) for file in _prediction_files(paths, split)]
    sets: dict[tuple[Path, str, frozenset[str]], Judgement] = {}
    for judgement in judgements:
        sets.setdefault((*_source(judgement), judgement.asked), judgement)
    return [
        _comparison(first, [j for j in judgements if _source(j) == _source(first) and j.asked >= ids])
        for (*_, ids), first in sorted(sets.items(), key=lambda item: -len(item[0][2]))
    ]


def _source(judgement: Judgement) -> tuple[Path, str]:
    return judgement.question_set.path.resolve(), judgement.info.form


def _prediction_files(paths: Sequence[Path], split: str | None) -> list[Path]:
    """In a folder, at any depth, the described files of one split. A file that is named always counts."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = [path]
        if path.is_dir():
            described = (
                meta.with_name(meta.name.removesuffix(".meta.json")) for meta in path.rglob("*.meta.json")
            )
            infos = {file: read_info(file) for file in sorted(described) if file.is_file()}
            found = [file for file, info in infos.items() if info and info.split in (None, split or "test")]
            if not found:
                raise UserError(
                    f"{path} holds no predictions for the {split or 'test'} split. "
                    "`romclevr train` writes them when a run ends; a prediction file can be named directly."
                )
        files |= {file.resolve(): file for file in found}
    return list(files.values())


def _comparison(first: Judgement, judgements: list[Judgement]) -> Comparison:
    answered = [question for question in first.correct if all(question in j.correct for j in judgements)]
    if not answered:
        raise UserError(
            f"Each question of {first.file} failed in one of the files. Ask again, or name fewer."
        )
    groups, rows, notes = Groups(first.question_set, answered), [], []
    if failed := len(first.asked) - len(answered):
        notes.append(f"{failed:,} question(s) with a failed request are left out of every row.")
    for seeds in _over_seeds(judgements):
        info = seeds[0].info
        scores = np.array(
            [[seed.correct[question] for question in groups.ids] for seed in seeds], dtype=float
        )
        rows.append((Row(info.model, info, scores, groups.estimates(scores)), seeds[0].file))
        notes += [f"{seed.file}: {shortfall}" for seed in seeds for shortfall in shortfalls(seed)]
    rows.sort(key=lambda pair: (not pair[0].info.blind, pair[0].label, pair[0].info.resolution or 0))
    title = describe(first, len(groups.ids), groups.scenes)
    return Comparison(title, first.question_set, first.info.form, groups, list(_told_apart(rows)), notes)


def identity(info: PredictionInfo) -> str:
    """All that makes a model what it is, whatever its seed and questions."""
    return info.model_dump_json(exclude={"seed", "questions", "question_ids", "shuffled"})


def _over_seeds(judgements: list[Judgement]) -> list[list[Judgement]]:
    """A second file of the same model and seed is a copy, which must not pass for another seed."""
    models: dict[tuple[object, ...], dict[int | None, Judgement]] = {}
    for judgement in judgements:
        info = judgement.info
        key = (identity(info), info.shuffled, judgement.file if info.seed is None else None)
        if models.setdefault(key, {}).setdefault(info.seed, judgement).correct != judgement.correct:
            models[(*key, judgement.file)] = {info.seed: judgement}
    return [list(seeds.values()) for seeds in models.values()]


def _told_apart(rows: list[tuple[Row, Path]]) -> Iterator[Row]:
    def key(row: Row) -> tuple[str, int | None, bool]:
        return row.label, row.info.resolution, row.info.shuffled

    counts = Counter(key(row) for row, _ in rows)
    for row, file in rows:
        yield (
            row
            if counts[key(row)] == 1
            else replace(row, label=f"{row.label} ({file.parent.name}/{file.name})")
        )
