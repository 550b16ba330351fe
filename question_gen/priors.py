"""Finds questions that logic answers, or someone who knows the catalog.

It runs the program on the catalog instead of a scene: "the banana" can only be yellow, and nothing else
can be "the same kind of object as the banana".
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from question_gen.chains import Chain, Referent, related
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
from vqa_core.programs.functions import INTEGER, OBJECT, SET

FEWEST_ANSWERS = 3
"""The catalog must leave a query at least this many answers, or all that its attribute has."""


@dataclass(frozen=True)
class _Prior:
    """What the words alone say of a set or an object, as booleans (rows or 1, kinds of model)."""

    may: np.ndarray  # could be in it
    must: np.ndarray  # would be in it, if the scene had one
    described: np.ndarray  # could be in it, were it not for the relations
    chain: Chain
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
        self._sides = vocabulary[RELATION]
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
            return _Prior(self._all, self._all, self._all, Chain(self._all), plain=True)
        first = inputs[0]
        if name in self._having:
            having = self._having[name][words[node.slots[0]]]
            bounds = first.may & having, first.must & having, first.described & having
            return _Prior(*bounds, first.chain.filtered(having), first.plain)
        if name in ("intersect", "union"):
            join, second = np.logical_and if name == "intersect" else np.logical_or, inputs[1]
            bounds = (
                join(first.may, second.may),
                join(first.must, second.must),
                join(first.described, second.described),
            )
            if name == "intersect":
                chain = first.chain.intersect(second.chain)
            else:
                chain = first.chain.union(second.chain, must=bounds[1])
            return _Prior(*bounds, chain, first.plain and second.plain)
        return self._related(node, words, inputs) if node.function.output == SET else first

    def _related(self, node: Node, words: np.ndarray, inputs: list[_Prior]) -> _Prior:
        """For a step that takes more than an object's own words to decide."""
        name, first = node.function.name, inputs[0]
        others = first.may if node.function.inputs[0] == SET else self._all
        for kind, anchor in zip(node.function.inputs, inputs, strict=True):
            if kind == OBJECT:  # "the banana" says that there is no other banana
                others = others & ~anchor.must
        may, must = others, ~self._all
        if name in self._links:
            may_hold, may_fail = (first.may.astype(np.float32) @ link > 0 for link in self._links[name])
            may, must = others & may_hold, others & ~may_fail & ~first.may
        if node.function.inputs != (OBJECT,):
            return _Prior(may, must, others, Chain(must))
        chain = related(node, words, self._sides, Referent(first.may, first.chain), must)
        return _Prior(chain.without_rivals(may), must, others, chain)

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
            return is_open & ~members.chain.has_a_member if name == "exist" else is_open
        if (answers := self._answers.get(name.replace("equal_", "query_"))) is not None:
            first, second = inputs  # two objects, so neither fits the words that single out the other
            ones, others = ((a.may & ~b.must) @ answers > 0 for a, b in ((first, second), (second, first)))
            return (ones & others).any(axis=1)
        if name == "contains":
            members, thing = inputs
            return (thing.may & members.may).any(axis=1) & (thing.may & ~members.must).any(axis=1)
        if name in ("union", "equal_object") or node.function.inputs == (INTEGER, INTEGER):
            first, second = inputs  # neither may hold all of the other, as fruit does apples
            is_open = (first.may & ~second.must).any(axis=1) & (second.may & ~first.must).any(axis=1)
            return is_open & (first.may & second.may).any(axis=1) if name == "equal_object" else is_open
        return True
