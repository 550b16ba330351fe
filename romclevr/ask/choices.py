"""Options for multiple choice, drawn so that each is as likely as the others to be the answer.

The rival answers stand round a circle, each on an arc as long as its chance of being right. One point falls
in the true answer's arc, and the others at even steps from it. Any of the answers so hit would have given
the same points as often, so the set says nothing about which is true (systematic sampling, in statistics).

Rivals come from the scene where they can, so that seeing what is present does not settle a question.
Otherwise they come from the answers to questions of that kind. Either way they fit the question's words:
"what is the yellow fruit" is never offered a hammer.
"""

import random
import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import lru_cache
from itertools import accumulate, islice
from typing import Any, NamedTuple

from baselines import reply_rules
from baselines.reply_rules import NUMBER_WORDS
from object_db.colors import COLORS
from vqa_core.programs.execute import view_words
from vqa_core.programs.facts import clear_label, label, stated_words
from vqa_core.records import Manifest, ModelEntry, Scene, Step

MOST_OPTIONS = 4
_SAMPLE_QUESTIONS = 40_000  # enough to know the chances, and a bound on memory
_PRIOR_QUESTIONS = 6  # what a type's answers count for, against those to questions of one description
_FITTING_ROUNDS = 12
_REMEMBERED_SETS = 4_096
_USUAL_ANSWERS = {reply_rules.NUMBER: ("0", "1", "2", "3"), reply_rules.COLOR: COLORS}

Weights = dict[str, float]


class _Case(NamedTuple):
    """All that the options of one question depend on."""

    seed: str
    answer: str
    family: tuple[str, str]  # the question's type and its kind of answer
    models: int  # those that fit the words for the thing asked about
    possible: tuple[str, ...]  # the answers that the words allow; empty if they allow any
    in_scene: tuple[str, ...]  # of those, the ones that some object of the scene has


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


def _fit_odds(cases: Sequence[_Case]) -> dict[tuple[Any, str], float]:
    """How much likelier each answer is than its rivals in a scene (Luce's choice model, by iteration)."""
    wins = Counter((case.family, case.answer) for case in cases)
    contests = Counter((case.family, case.in_scene) for case in cases)
    odds: dict[tuple[Any, str], float] = {}
    for _ in range(_FITTING_ROUNDS):
        exposure: dict[tuple[Any, str], float] = defaultdict(float)
        for (family, words), times in contests.items():
            share = times / sum(odds.get((family, word), 1.0) for word in words)
            for word in words:
                exposure[family, word] += share
        odds = {key: (wins[key] + 1) / (seen + 1) for key, seen in exposure.items()}
    return odds


class Choices:
    """The options of one split's questions. They depend on that split alone, and are the same in each run."""

    def __init__(
        self,
        questions: Iterable[tuple[Mapping[str, Any], Scene | None]],
        reader: reply_rules.ReplyReader,
        manifest: Manifest | None,
    ) -> None:
        self._reader, self._catalog = reader, _Catalog(manifest) if manifest else None
        cases = [self._case(*pair) for pair in islice(questions, _SAMPLE_QUESTIONS)]
        self._odds = _fit_odds([case for case in cases if len(case.in_scene) > 1])
        self._answers: dict[Any, Counter[str]] = defaultdict(Counter)
        for case in cases:
            if not self._from_scene(case):
                self._answers[case.family][case.answer] += 1
                self._answers[case.family, case.models][case.answer] += 1

    def options(self, question: Mapping[str, Any], scene: Scene | None) -> list[str]:
        """Two to four answers in a random order, one of them true; only the true one if it has no rival."""
        case = self._case(question, scene)
        options = sorted(set(self._from_scene(case) or self._from_answers(case)))
        random.Random(f"order {case.seed}").shuffle(options)
        return options

    def _case(self, question: Mapping[str, Any], scene: Scene | None) -> _Case:
        answer, kind = question["answer"], self._reader.kind(question)
        case = _Case(question["question_id"], answer, (question.get("type", ""), kind), 0, (), ())
        if kind == reply_rules.TRUTH:
            return case._replace(possible=("yes", "no"))
        if not (self._catalog and scene):
            return case
        if kind == reply_rules.VIEW:
            return case._replace(possible=tuple(view_words(len(scene["cameras"]))))
        models = self._catalog.fitting(question["program"])
        if kind == reply_rules.NUMBER:
            return case._replace(models=models)
        attribute = question["program"][-1]["function"].removeprefix("query_")
        text = f" {' '.join(re.findall(r'[^ ?,;.]+', question['question'].lower()))} "
        # No question holds its own answer, so a word that it holds would fool nobody.
        labels = self._catalog.labels(models, attribute)
        possible = tuple(sorted({word for word in labels if f" {word} " not in text} | {answer}))
        present = self._catalog.labels(models & self._catalog.in_scene(scene), attribute)
        in_scene = tuple(word for word in possible if word in present or word == answer)
        return case._replace(models=models, possible=possible, in_scene=in_scene)

    def _from_scene(self, case: _Case) -> list[str]:
        """Empty if an answer is hit twice: that would favour it, whichever is true."""
        if len(case.in_scene) < 2:
            return []
        weights = {word: self._odds.get((case.family, word), 1.0) for word in case.in_scene}
        options = _spread(weights, case.answer, _option_count(weights), random.Random(f"scene {case.seed}"))
        return options if len(set(options)) == len(options) else []

    def _from_answers(self, case: _Case) -> list[str]:
        of_type, of_words = (
            self._answers[case.family],
            self._answers.get((case.family, case.models), Counter()),
        )
        words = set(case.possible)
        if len(words) < 2:
            words = {*of_type, *_USUAL_ANSWERS.get(case.family[1], ())}
        if not self._catalog:  # a user's own answers may spell one thing in several ways
            asked = {"answer": case.answer}
            words = {
                _spelled_like(case.answer, w) for w in words if self._reader.read(w, asked) != case.answer
            }
        words.add(case.answer)
        if len(words) < 2:
            return [case.answer]
        prior = {word: of_type[word] + 0.5 for word in sorted(words)}
        scale = _PRIOR_QUESTIONS / sum(prior.values())
        weights = {word: of_words[word] + scale * weight for word, weight in prior.items()}
        count = _option_count(weights)
        return _spread(_capped(weights, count), case.answer, count, random.Random(f"answers {case.seed}"))


def _spelled_like(model: str, word: str) -> str:
    """A user's "Three" would stand out among our digits."""
    if word.isdecimal() and model.lower() in NUMBER_WORDS:
        word = NUMBER_WORDS[int(word)] if int(word) < len(NUMBER_WORDS) else word
    return word.upper() if model.isupper() else word.capitalize() if model[:1].isupper() else word
