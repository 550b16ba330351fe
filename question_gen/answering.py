"""`romclevr answer`: runs the programs of a question file, ours or CLEVR's."""

from collections.abc import Callable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

from question_gen.clevr import read_scenes
from vqa_core.dataset import Dataset
from vqa_core.errors import UserError
from vqa_core.files import read_json, read_jsonl
from vqa_core.programs import Executor, ProgramError, attributes_of, dataset_reading


def answer_questions(scenes: Path, questions: Path) -> Iterator[str | ProgramError]:
    """For each question in turn, its answer or the reason why it has none.

    `scenes` is a dataset's folder, a CLEVR scenes file, or one scene's file.
    """
    key, executor_for = _executors(scenes)
    executor_for = lru_cache(maxsize=1)(executor_for)
    for position, question in enumerate(_read_questions(questions)):
        where = f"{questions}, question {position}"
        if not isinstance(question, dict) or "program" not in question:
            raise UserError(f"{where} has no 'program'. (CLEVR's test questions come without programs.)")
        if not isinstance(question.get(key), int | str):
            raise UserError(f"{where} has no '{key}', by which its scene would be found in {scenes}.")
        try:
            yield executor_for(str(question[key])).answer(question["program"])
        except ProgramError as error:
            yield ProgramError(f"{where}: {error}")


def _read_questions(path: Path) -> Iterator[Any]:
    if path.suffix.lower() == ".jsonl":
        return read_jsonl(path)
    content = read_json(path)
    questions = content.get("questions") if isinstance(content, dict) else content
    if not isinstance(questions, list):
        raise UserError(f"{path} has no list of 'questions'.")
    return iter(questions)


def _executors(path: Path) -> tuple[str, Callable[[str], Executor]]:
    """The key by which a question names its scene, and a way to get that scene's executor."""
    if path.is_dir():
        dataset = Dataset(path)
        reading, attributes = dataset_reading(dataset), attributes_of(dataset.manifest["models"])
        return "scene_id", lambda scene_id: Executor(dataset.scene(scene_id), reading, attributes)
    _, scenes = read_scenes(path)
    key = "scene_id" if scenes and "scene_id" in scenes[0] else "image_index"
    by_key = {str(scene.get(key)): scene for scene in scenes}
    if len(by_key) < len(scenes):
        raise UserError(f"{path} has several scenes with one '{key}'. Give each split its own file.")

    def executor_for(name: str) -> Executor:
        if name not in by_key:
            raise UserError(f"{path} has no scene with the {key} {name}. Are the two files of one split?")
        return Executor(by_key[name])

    return key, executor_for
