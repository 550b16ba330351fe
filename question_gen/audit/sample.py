"""The questions that an audit reads."""

from dataclasses import dataclass
from itertools import islice, takewhile

from vqa_core.dataset import Dataset, split_and_index
from vqa_core.errors import UserError

_QUESTIONS_PER_SCENE = 40  # with more than this, fewer scenes are read


@dataclass(frozen=True, slots=True)
class Item:
    """A question without its program, which would take most of the memory."""

    scene_id: str
    text: str
    answer: str
    type: str
    spatial: bool
    template: str
    sufficient_views: tuple[tuple[int, ...], ...]


def read_items(dataset: Dataset, split: str, most_scenes: int) -> tuple[list[Item], int]:
    """The questions of a split's first scenes, and the number of those scenes."""
    scenes = min(dataset.manifest["scenes"][split], most_scenes)
    most_questions = most_scenes * _QUESTIONS_PER_SCENE
    try:
        questions = takewhile(
            lambda each: split_and_index(each["scene_id"])[1] < scenes, dataset.questions(split)
        )
        items = [
            Item(
                each["scene_id"],
                each["question"],
                each["answer"],
                each["type"],
                each["spatial"],
                each["template"],
                tuple(map(tuple, each["sufficient_views"])),
            )
            for each in islice(questions, most_questions)
        ]
    except (KeyError, TypeError, UnicodeDecodeError) as error:
        raise UserError(
            f"{dataset.questions_path(split)} has a line that is not a whole question. "
            f"`{dataset.resume_command}` writes it again."
        ) from error
    if len(items) == most_questions:
        scenes = split_and_index(items[-1].scene_id)[1] + 1
    return items, scenes
