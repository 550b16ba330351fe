"""Options for multiple choice, drawn so that each is as likely as the others to be the answer.

The rival answers stand round a circle, each on an arc as long as its chance of being right. One point falls
in the true answer's arc, and the others at even steps from it. Any of the answers so hit would have given
the same points as often, so the set says nothing about which is true (systematic sampling, in statistics).

Rivals come from the scene where they can, so that seeing what is present does not settle a question.
Otherwise they come from all the answers of that kind. Either way they fit the question's words:
"what is the yellow fruit" is never offered a hammer.
"""

import random
import re
import sys
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import Any, NamedTuple

from baselines import reply_rules
from baselines.reply_rules import NUMBER_WORDS
from object_db.colors import COLORS
from romclevr.ask.odds import Contest, Odds
from vqa_core.programs.execute import view_names
from vqa_core.programs.facts import clear_label, label, stated_words
from vqa_core.records import Manifest, ModelEntry, Scene, Step

MOST_OPTIONS = 4
_REMEMBERED_SETS = 4_096
_USUAL_ANSWERS = {reply_rules.NUMBER: ("0", "1", "2", "3"), reply_rules.COLOR: COLORS}

Weights = dict[str, float]
Family = tuple[str, str]  # a question's type and its kind of answer
Example = tuple[Mapping[str, Any], Scene | None]  # a question and its scene


class _Case(NamedTuple):
    """All that the options of one question depend on."""

    seed: str
    answer: str
    family: Family
    cues: tuple[str, ...] = ("",)
    possible: tuple[str, ...] = ()  # the answers that the words allow; empty if they allow any
    in_scene: tuple[str, ...] = ()  # of those, the ones that some object of the scene has


class _Catalog:
    """What a question's words say about its answer, to someone who knows the objects but not the scene.

    A set of models is a bit mask.
    """

    def __init__(self, manifest: Manifest) -> None:
        self._models = manifest["models"]
        self._indices = {model["model"]: index for index, model in enumerate(self._models)}
        self._hypernyms = frozenset(word for word, entry in manifest["taxonomy"].items() if not entry["leaf"])
        self._step = lru_cache(_REMEMBERED_SETS)(self._run)
        self.labels = lru_cache(_REMEMBERED_SETS)(self._labels)

    def in_scene(self, scene: Scene) -> int:
        return sum({1 << self._indices[thing["model"]] for thing in scene["objects"]})

    def fitting(self, program: Sequence[Step]) -> int:
        """The models that could enter the last step."""
        sets: list[int] = []
        for step in program:
            inputs = (sets[index] for index in step["inputs"])
            sets.append(self._step(step["function"], tuple(step["value_inputs"]), *inputs))
        return sets[-1]

    def _run(self, function: str, words: tuple[str, ...], *inputs: int) -> int:
        verb, _, attribute = function.partition("_")
        if verb == "filter" and attribute not in ("visible", "hidden"):
            return inputs[0] & self._where(lambda model: words[0] in stated_words(model, attribute))
        if verb == "same":
            return self._where(lambda model: label(model, attribute) in self.labels(inputs[0], attribute))
        if verb == "intersect":
            return inputs[0] & inputs[1]
        if verb == "union":
            return inputs[0] | inputs[1]
        narrows = verb in ("filter", "unique", "nearest", "farthest", "query", "count")
        return inputs[0] if narrows else (1 << len(self._models)) - 1

    def _where(self, holds: Callable[[ModelEntry], bool]) -> int:
        return sum(1 << index for index, model in enumerate(self._models) if holds(model))

    def _labels(self, models: int, attribute: str) -> frozenset[str]:
        chosen = (model for index, model in enumerate(self._models) if models >> index & 1)
        return frozenset(filter(None, (clear_label(model, attribute, self._hypernyms) for model in chosen)))


def _spread(weights: Weights, answer: str, count: int, rng: random.Random) -> list[str]:
    """The answers at `count` even steps round the circle, starting inside the true one."""
    circle = sorted(weights)
    rng.shuffle(circle)
    ends = list(accumulate(weights[word] for word in circle))
    start = ends[circle.index(answer)] - weights[answer] * rng.random()
    others = [(start + ends[-1] * step / count) % ends[-1] for step in range(1, count)]
    return [answer, *(circle[bisect_right(ends, point)] for point in others)]


def _option_count(weights: Weights) -> int:
    """As many as can be about equally likely. Padding with long shots would only flatter a guesser."""
    return max(2, min(MOST_OPTIONS, int(sum(weights.values()) / max(weights.values()) + 0.5)))


def _capped(weights: Weights, count: int) -> Weights:
    """No arc longer than a step, so that none is hit twice."""
    ordered = sorted(weights.values(), reverse=True)
    cap = min(sum(ordered[long:]) / (count - long) for long in range(count))
    return {word: min(weight, cap) for word, weight in weights.items()}


def _by_family(contests: Iterable[tuple[_Case, Sequence[str]]]) -> dict[Family, Odds]:
    families = defaultdict(list)
    for case, rivals in contests:
        families[case.family].append(Contest(case.cues, rivals, case.answer))
    return defaultdict(lambda: Odds([]), {family: Odds(each) for family, each in families.items()})


def _cues(question: Mapping[str, Any], split: str, models: int) -> tuple[str, ...]:
    """What a text-only model could go by. Each split has its own share of each answer.

    No cue may be so rare as to single out a question: odds that have learnt its answer by heart betray it.
    """
    program, template = question["program"], question.get("template")
    words = (
        f"{step['function']} {word} {'late' if number >= len(program) - 3 else 'early'}"
        for number, step in enumerate(program)
        for word in step["value_inputs"]
    )
    fit = models.bit_count()
    cues = ("", split, f"{template}", f"{template} {split}", f"{template} {fit.bit_length()}", f"{fit} fit")
    return tuple(map(sys.intern, (*cues, *dict.fromkeys(words))))


class Choices:
    """Draws options with the chances that some `examples` show. They are the same in each run."""

    def __init__(
        self, examples: Iterable[Example], reader: reply_rules.ReplyReader, manifest: Manifest | None
    ) -> None:
        self._reader, self._catalog = reader, _Catalog(manifest) if manifest else None
        cases = [self._case(*example) for example in examples]
        self._answers: dict[Family, set[str]] = defaultdict(set)
        for case in cases:
            self._answers[case.family].add(case.answer)
        self._scene_odds = _by_family((case, case.in_scene) for case in cases if len(case.in_scene) > 1)
        self._other_odds = _by_family(
            (case, self._rivals(case)) for case in cases if self._needs_others(case)
        )

    def options(self, question: Mapping[str, Any], scene: Scene | None) -> list[str]:
        """Two to four answers in a random order, one of them true; only the true one if it has no rival."""
        case = self._case(question, scene)
        options = sorted(set(self._from_scene(case) or self._from_others(case)))
        random.Random(f"order {case.seed}").shuffle(options)
        return options

    def _case(self, question: Mapping[str, Any], scene: Scene | None) -> _Case:
        answer, kind = question["answer"], self._reader.kind(question)
        case = _Case(question["question_id"], answer, (question.get("type", ""), kind))
        if kind == reply_rules.TRUTH:
            return case._replace(possible=("no", "yes"))
        if not (self._catalog and scene):
            return case
        models = self._catalog.fitting(question["program"])
        case = case._replace(cues=_cues(question, scene["split"], models))
        if kind in (reply_rules.VIEW, reply_rules.CAMERA):
            return case._replace(possible=tuple(view_names(scene["cameras"])))
        if kind == reply_rules.NUMBER:
            return case
        attribute = question["program"][-1]["function"].removeprefix("query_")
        text = f" {' '.join(re.findall(r'[^ ?,;.]+', question['question'].lower()))} "
        # No question holds its own answer, so a word that it holds would fool nobody.
        labels = self._catalog.labels(models, attribute)
        possible = tuple(sorted({word for word in labels if f" {word} " not in text} | {answer}))
        present = self._catalog.labels(models & self._catalog.in_scene(scene), attribute)
        in_scene = tuple(word for word in possible if word in present or word == answer)
        return case._replace(possible=possible, in_scene=in_scene)

    def _from_scene(self, case: _Case) -> list[str]:
        """Empty if an answer is hit twice: that would favour it, whichever is true."""
        if len(case.in_scene) < 2:
            return []
        weights = self._scene_odds[case.family].of(case.cues, case.in_scene)
        options = _spread(weights, case.answer, _option_count(weights), random.Random(f"scene {case.seed}"))
        return options if len(set(options)) == len(options) else []

    def _needs_others(self, case: _Case) -> bool:
        return case.family[1] != reply_rules.TRUTH and not self._from_scene(case)

    def _rivals(self, case: _Case) -> list[str]:
        words = set(case.possible)
        if len(words) < 2:
            words = {*self._answers[case.family], *_USUAL_ANSWERS.get(case.family[1], ())}
        if not self._catalog:  # a user's own answers may spell one thing in several ways
            asked = {"answer": case.answer}
            others = {self._reader.read(word, asked) or word: word for word in sorted(words)}
            words = {_spelled_like(case.answer, word) for read, word in others.items() if read != case.answer}
        return sorted({*words, case.answer})

    def _from_others(self, case: _Case) -> list[str]:
        if len(rivals := self._rivals(case)) <= 2:
            return rivals
        weights = self._other_odds[case.family].of(case.cues, rivals)
        count = _option_count(weights)
        return _spread(_capped(weights, count), case.answer, count, random.Random(f"others {case.seed}"))


def _spelled_like(model: str, word: str) -> str:
    """A user's "Three" would stand out among our digits."""
    if word.isdecimal() and model.lower() in NUMBER_WORDS:
        word = NUMBER_WORDS[int(word)] if int(word) < len(NUMBER_WORDS) else word
    return word.upper() if model.isupper() else word.capitalize() if model[:1].isupper() else word
