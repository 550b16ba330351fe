"""Questions as arrays of numbers, in a vocabulary that comes from the train split alone."""

import re
from dataclasses import dataclass
from typing import Self

import numpy as np

from baselines.data.packing import SceneSplit
from vqa_core.dataset import Dataset
from vqa_core.errors import UserError

PADDING, START, END, UNKNOWN_WORD = range(4)
UNKNOWN_ANSWER = -100
"""For an answer that train lacks. No model can give it, and torch's cross-entropy passes over it."""

_SPECIAL_WORDS = ("<NULL>", "<START>", "<END>", "<UNK>")
_WORD = re.compile(r"\w+|[,;]")


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.lower())


@dataclass(frozen=True)
class Vocabulary:
    words: list[str]
    answers: list[str]
    types: list[str]

    @classmethod
    def from_train(cls, dataset: Dataset) -> Self:
        words, answers, types = set(), set(), set()
        for question in dataset.questions("train"):
            words.update(words_of(question["question"]))
            answers.add(question["answer"])
            types.add(question["type"])
        return cls([*_SPECIAL_WORDS, *sorted(words)], sorted(answers), sorted(types))


@dataclass(frozen=True)
class QuestionTable:
    ids: list[str]
    columns: dict[str, np.ndarray]
    """scene, answer and type are (questions,) numbers; words is (questions, longest), padded on the right."""

    @classmethod
    def read(cls, scenes: SceneSplit, vocabulary: Vocabulary) -> Self:
        """A type that train lacks gets the number after the last."""
        scene_number, word_number, answer_number, type_number = (
            {name: number for number, name in enumerate(names)}
            for names in (scenes.ids, vocabulary.words, vocabulary.answers, vocabulary.types)
        )
        path = scenes.dataset.questions_path(scenes.name)
        ids, labels, sentences = [], [], []
        for question in scenes.dataset.questions(scenes.name):
            if (scene := scene_number.get(question["scene_id"])) is None:
                raise UserError(f"{path} asks about {question['scene_id']}, which is no {scenes.name} scene.")
            ids.append(question["question_id"])
            answer = answer_number.get(question["answer"], UNKNOWN_ANSWER)
            labels.append((scene, answer, type_number.get(question["type"], len(type_number))))
            numbers = (word_number.get(word, UNKNOWN_WORD) for word in words_of(question["question"]))
            sentences.append((START, *numbers, END))
        if not ids:
            raise UserError(f"{path} holds no questions. Generate more scenes, with --scenes.")
        words = np.full((len(ids), max(map(len, sentences))), PADDING, dtype=np.int32)
        for row, sentence in zip(words, sentences, strict=True):
            row[: len(sentence)] = sentence
        columns = dict(zip(("scene", "answer", "type"), np.array(labels, dtype=np.int64).T, strict=True))
        return cls(ids, {**columns, "words": words})
