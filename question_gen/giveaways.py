"""Rules out questions that give their own answer away, in their words or to someone who knows the catalog.

The second kind is found by running the program on the catalog instead of a scene: "the banana" can only
be yellow, and nothing else can be "the same kind of object as the banana".
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations

import numpy as np

from question_gen.job import Job
from question_gen.search import Fillings
from question_gen.templates.model import Node, Template
from vqa_core.programs.facts import (
    RELATION,
    VIEW,
    Labelled,
    Vocabulary,
    clear_label,
    stated_words,
    word_flags,
)
from vqa_core.programs.functions import BOOL, INTEGER, OBJECT, SET

FEWEST_ANSWERS = 3
"""The catalog must leave a query at least this many answers, or all that its attribute has."""


def _phrase(text: str) -> str:
    return " ".join(["", *re.findall(r"\w+", text.lower()), ""])


@lru_cache(maxsize=256)
def _mentions(words: tuple[str, ...], answers: tuple[str, ...]) -> np.ndarray:
    """(words + 1, answers) booleans: "golf ball" mentions "ball". The last row is for an unused slot."""
    phrases = list(map(_phrase, answers))
    rows = [[answer in word for answer in phrases] for word in map(_phrase, (*words, ""))]
    return np.array(rows, bool).reshape(len(words) + 1, len(answers))


def says_its_answer(job: Job, template: Template, found: Fillings) -> np.ndarray:
    if template.answer_kind == BOOL:
        return np.zeros(len(found.scene), bool)
    answers = tuple(job.answer_texts(template))
    said = _mentions((template.fixed_text,), answers)[0, found.answer]
    for slot, words in zip(template.slots, found.words, strict=True):
        if not slot.fixed:
            said |= _mentions(tuple(job.vocabulary[slot.kind]), answers)[words, found.answer]
    return said


def repeats_a_word(job: Job, template: Template, found: Fillings) -> np.ndarray:
    """Such as "the orange-colored orange"."""
    repeats = np.zeros(len(found.scene), bool)
    for description in template.descriptions:
        for adjective, noun in combinations(description.slots, 2):
            nouns, adjectives = (
                tuple(job.vocabulary[template.slots[slot].kind]) for slot in (noun, adjective)
            )
            if (table := _mentions(nouns, adjectives)).any():
                repeats |= table[found.words[noun], found.words[adjective]] & (found.words[adjective] >= 0)
    return repeats


@dataclass(frozen=True)
class _Prior:
    """What the words alone say of a set or an object, as booleans (rows or 1, kinds of model)."""

    may: np.ndarray  # could be in it
    must: np.ndarray  # would be in it, if the scene had one
    described: np.ndarray  # could be in it, were it not for the relations
    plain: bool = False  # whether it is just a description


class Catalog:
    """The kinds of model: those that no word tells apart are one."""

    def __init__(self, models: Sequence[Labelled], vocabulary: Vocabulary, hypernyms: frozenset[str]) -> None:
        attributes = [kind for kind in vocabulary if kind not in (RELATION, VIEW)]
        groups: dict[str, list[Labelled]] = {}
        for model in models:
            key = [(stated_words(model, name), clear_label(model, name, hypernyms)) for name in attributes]
            groups.setdefault(repr(key), []).append(model)
        kinds = [group[0] for group in groups.values()]
        self._all = np.ones((1, len(kinds)), bool)
        self._having: dict[str, np.ndarray] = {}  # (words + 1, kinds), for filters
        self._answers: dict[str, np.ndarray] = {}  # (kinds, words), for queries
        self._links: dict[str, tuple[np.ndarray, np.ndarray]] = {}  # (kinds, kinds): may hold, may fail
        for name in attributes:
            words = vocabulary[name]
            self._having[f"filter_{name}"] = np.vstack([word_flags(kinds, name, words)[1].T, self._all])
            clear = [clear_label(kind, name, hypernyms) for kind in kinds]
            answers = np.array([[word == own for word in words] for own in clear], np.float32)
            self._answers[f"query_{name}"] = answers
            self._links[f"same_{name}"] = answers @ answers.T, 1 - answers @ answers.T
        heights = [[model["size"][2] for model in group] for group in groups.values()]
        can_top = np.less.outer(list(map(min, heights)), list(map(max, heights))).astype(np.float32)
        self._links |= {"taller": (can_top, can_top.T), "shorter": (can_top.T, can_top)}

    def leak(self, template: Template, words: np.ndarray) -> np.ndarray:
        """(rows,): how much the catalog adds to the chance of a blind guess; 1 if the question is unfit.

        It is 0 for a fit count or yes-or-no question, whose chances only the scenes can tell.
        """
        is_open = np.ones(words.shape[1], bool)
        priors: list[_Prior] = []
        anchors: list[_Prior] = []
        for node in template.nodes:
            inputs = [priors[source] for source in node.inputs]
            priors.append(self._prior(node, words, inputs))
            is_open &= self._step_is_open(node, inputs, anchors)
            if node.function.output == OBJECT:
                anchors.append(priors[-1])
        query = template.nodes[-1].function.name
        if query not in self._answers:
            return np.where(is_open, 0.0, 1.0)
        options = self._open_answers(query, priors[-1])
        for step in template.set_steps(template.nodes[template.subject].inputs[0]):
            if template.nodes[step].function.name == "union":  # the narrower side is right half the time
                for side in template.nodes[step].inputs:
                    options = np.minimum(options, 2 * self._open_answers(query, priors[side]))
        blind = 1 / max(self._answers[query].any(axis=0).sum(), 1)
        return np.where(is_open, 1 / np.maximum(options, 1) - blind, 1.0)

    def _open_answers(self, query: str, thing: _Prior) -> np.ndarray:
        return (thing.may.astype(np.float32) @ self._answers[query] > 0).sum(axis=1)

    def _prior(self, node: Node, words: np.ndarray, inputs: list[_Prior]) -> _Prior:
        name = node.function.name
        if name == "scene":
            return _Prior(self._all, self._all, self._all, plain=True)
        first = inputs[0]
        if name in self._having:
            having = self._having[name][words[node.slots[0]]]
            return _Prior(first.may & having, first.must & having, first.described & having, first.plain)
        if name in ("intersect", "union"):
            join, second = np.logical_and if name == "intersect" else np.logical_or, inputs[1]
            bounds = (
                join(first.may, second.may),
                join(first.must, second.must),
                join(first.described, second.described),
            )
            return _Prior(*bounds, first.plain and second.plain)
        if node.function.output != SET:
            return first
        others = first.may if node.function.inputs[0] == SET else self._all
        for kind, anchor in zip(node.function.inputs, inputs, strict=True):
            if kind == OBJECT and anchor.plain:  # "the banana" says that there is no other banana
                others = others & ~anchor.may
        if name not in self._links:
            return _Prior(others, ~self._all, others)
        may_hold, may_fail = (first.may.astype(np.float32) @ link > 0 for link in self._links[name])
        return _Prior(others & may_hold, others & ~may_fail & ~first.may, others)

    def _step_is_open(self, node: Node, inputs: list[_Prior], anchors: list[_Prior]) -> np.ndarray | bool:
        name = node.function.name
        if name in self._answers:
            needed = max(min(FEWEST_ANSWERS, self._answers[name].any(axis=0).sum()), 2)
            return self._open_answers(name, inputs[0]) >= needed
        if name in ("exist", "count"):
            members = inputs[0]
            is_open = members.may.any(axis=1) & (
                members.plain or (members.described & ~members.must).any(axis=1)
            )
            for anchor in anchors if name == "exist" else ():
                is_open = is_open & (anchor.may & ~members.must).any(axis=1)
            return is_open
        if name == "contains":
            members, thing = inputs
            return (thing.may & members.may).any(axis=1) & (thing.may & ~members.must).any(axis=1)
        if name == "union" or node.function.inputs == (INTEGER, INTEGER):
            first, second = inputs  # neither may hold all of the other, as fruit does apples
            return (first.may & ~second.must).any(axis=1) & (second.may & ~first.must).any(axis=1)
        return True
