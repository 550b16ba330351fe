"""Finds question files that are missing, damaged or out of date, and questions that are wrong."""

from collections.abc import Iterator
from itertools import groupby, islice
from typing import Any

from question_gen import record as records
from question_gen.identity import question_id, scene_identity
from vqa_core.dataset import Dataset, split_and_index
from vqa_core.errors import UserError
from vqa_core.programs import Executor, ProgramError, attributes_of, dataset_reading
from vqa_core.records import SPLITS, Question

_MOST_PER_FILE = 20


def question_problems(dataset: Dataset) -> Iterator[str]:
    """One line for each problem, and at most some twenty for each file."""
    record = records.read_record(dataset)
    paths = {split: dataset.questions_path(split) for split in SPLITS}
    record_path = records.questions_folder(dataset) / records.RECORD_FILE
    if record is None and any(path.exists() for path in paths.values()):
        yield f"{record_path}: missing or damaged"
    elif record and not records.is_current(dataset, record):
        yield f"{record_path}: the questions were made for other scenes than the dataset now has"
    changed = records.changed_splits(dataset, record) if record else []
    for split, path in paths.items():
        if not path.is_file():
            yield f"{path}: missing"
            continue
        if split in changed:
            yield f"{path}: cut short or changed since it was written"
        try:
            yield from islice(
                (f"{path}: {problem}" for problem in _wrong_questions(dataset, split)), _MOST_PER_FILE
            )
        except UserError as error:
            yield str(error)
        except UnicodeDecodeError:
            yield f"{path}: not text"


def _scene_id(question: Any) -> str | None:
    whole = isinstance(question, dict) and question.keys() >= Question.__required_keys__
    return str(question["scene_id"]) if whole else None


def _wrong_questions(dataset: Dataset, split: str) -> Iterator[str]:
    reading, attributes = dataset_reading(dataset, doubt=True), attributes_of(dataset.manifest["models"])
    for scene_id, questions in groupby(dataset.questions(split), _scene_id):
        if scene_id is None:
            yield "a line is not a whole question"
            continue
        scene_split, index = split_and_index(scene_id)
        if scene_split != split or index >= dataset.manifest["scenes"][split]:
            yield f"has questions about {scene_id}, which is not in this split"
            continue
        scene = dataset.scene(scene_id)
        executor, identity = Executor(scene, reading, attributes), scene_identity(scene)
        for question in questions:
            name = f"question {question['question_id']} of {scene_id}"
            try:
                if (answer := executor.answer(question["program"])) != question["answer"]:
                    yield f"{name} has the answer '{question['answer']}', but its program gives '{answer}'"
            except ProgramError as error:
                yield f"{name} has no clear answer: {error}"
            if question["question_id"] != question_id(identity, question["program"], question["question"]):
                yield f"{name} has an id that does not match its scene, program and text"
