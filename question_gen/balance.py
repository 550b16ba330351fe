"""Chooses each scene's questions so that, over the whole split, the words say nothing of the answer.

A ledger of fixed size records, for each cue and answer, how many more questions have had that answer
than chance would give. A candidate costs what it would add to those surpluses, and the cheapest is taken.
Words that can only lead to a few answers ("what fruit") grow dear by themselves. The other aims (even
answers, types and templates; spatial share; view need) are prices too, which rise while they are missed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from question_gen.candidates import Candidates
from question_gen.cues import LEDGER_SIZE, Cues
from question_gen.job import Job, stable_hash

# Prices, in units of one cue's surplus of one question.
_ANSWER = 3.0  # for an answer that is ahead of the others of its type
_TYPE = 0.5  # for each question that a type is ahead
_TEMPLATE = 3.0  # for a template with e times its share
_STARVED = 1.0  # off, for each question that a template lacks of its least share
_SPATIAL, _MOST_SPATIAL = 0.1, 25.0  # for each spatial question too many
_VIEWS, _MOST_VIEWS = 0.1, 30.0  # for each question too easy for one view
_SAME_SUBJECT, _SAME_TEMPLATE, _SAME_TYPE = 1.0, 1.5, 0.3  # for each such question that the scene has already
_JITTER = 0.5

_LEAST_TEMPLATE_SHARE = 0.27  # of an even share
# An answer may lead the third most common of its type by this factor and this many. Past that, a scene goes short.
_ANSWER_LEAD, _ANSWER_SLACK = 1.2, 3


@dataclass
class Tally:
    """What a split has had so far."""

    scenes: int
    template_counts: np.ndarray
    offered_templates: np.ndarray  # booleans: whether any scene could have filled each
    answer_counts: np.ndarray  # (types, answers)


class Balance:
    def __init__(self, job: Job, cues: Sequence[Cues]) -> None:
        self._job = job
        self._rng = np.random.default_rng(stable_hash(job.seed, job.split, "balance"))
        self._cue_weights = [np.array(each.weights, np.float32)[:, None] for each in cues]
        self._surplus, self._prices = np.zeros((2, LEDGER_SIZE + 2 * job.most_answers), np.float32)
        self._type_of = np.array([job.types.index(template.type) for template in job.templates])
        self._spatial = np.array([template.spatial for template in job.templates])
        self._answer_ranges = [np.arange(len(job.answer_texts(template))) for template in job.templates]
        weights = np.array([template.weight for template in job.templates])
        self._share_of_type = weights / np.bincount(self._type_of, weights)[self._type_of]
        # Half a type at most goes to keeping its templates alive.
        even_share = weights / weights.sum()
        self._least_share = np.minimum(
            _LEAST_TEMPLATE_SHARE * even_share, self._share_of_type / len(job.types) / 2
        )

        shape = len(job.types), job.most_answers
        self.tally = Tally(0, np.zeros(len(weights)), np.zeros(len(weights), bool), np.zeros(shape))
        self._type_counts = np.zeros(len(job.types))
        self._offered = np.zeros(shape, bool)
        self._answer_prices = np.zeros(shape)
        self._spatial_excess = self._one_view_excess = self._several_views_lack = 0.0

    def choose(self, candidates: Candidates) -> list[int]:
        """The rows to ask, out of one scene's candidates."""
        self.tally.scenes += 1
        if not len(candidates.scene):
            return []
        types = self._type_of[candidates.template]
        self._offered[types, candidates.answer] = True
        self.tally.offered_templates[candidates.template] = True
        answer_cells = types * self._job.most_answers + candidates.answer
        ledger_cells = np.ascontiguousarray(candidates.places.T + candidates.answer)
        subjects = candidates.subject * len(self._job.types) + types
        costs = self._template_prices()[candidates.template] + self._view_prices(candidates.view_share)
        costs += _JITTER * self._rng.random(len(costs))
        # A type may run a little ahead, but does not fill in for one that the objects cannot support.
        type_limit = (self.tally.scenes * 1.02 / len(self._job.types) + 0.5) * self._job.quota
        type_prices = np.where(self._type_counts < type_limit, _TYPE * self._type_counts, np.inf)
        chosen = []
        for _ in range(self._job.quota):
            total = costs + (self._answer_prices + type_prices[:, None]).take(answer_cells)
            total += self._prices.take(ledger_cells).sum(axis=0)
            row = int(total.argmin())
            if total[row] == np.inf:
                break
            chosen.append(row)
            template, kind = candidates.template[row], types[row]
            self._record(template, candidates.answer[row], candidates.places[row], candidates.view_share[row])
            type_prices[kind] += _TYPE + _SAME_TYPE if self._type_counts[kind] < type_limit else np.inf
            costs[candidates.key == candidates.key[row]] = np.inf
            costs[candidates.template == template] += _SAME_TEMPLATE
            costs[subjects == subjects[row]] += _SAME_SUBJECT
        return chosen

    def _template_prices(self) -> np.ndarray:
        counts = self.tally.template_counts
        due = self._type_counts[self._type_of] * self._share_of_type
        lacking = np.maximum(self._least_share * counts.sum() - counts, 0)
        prices = _TEMPLATE * np.log((counts + 1) / (due + 1)) - _STARVED * lacking
        return prices + _SPATIAL * max(self._spatial_excess, 0) * self._spatial

    def _view_prices(self, view_share: np.ndarray) -> np.ndarray:
        return _VIEWS * (
            max(self._one_view_excess, 0) * view_share - max(self._several_views_lack, 0) * (view_share == 0)
        )

    def _record(self, template: int, answer: int, places: np.ndarray, view_share: float) -> None:
        kind, settings = self._type_of[template], self._job.settings
        answers, weights = self._answer_ranges[template], self._cue_weights[template]
        counts = self.tally.answer_counts[kind, : len(answers)]
        offered = self._offered[kind, : len(answers)]
        # Chance is how often each answer has really come, so an answer that never can does not look overdue.
        chance = counts + offered
        chance /= chance.sum()
        cells = places[: len(weights), None] + answers
        surplus = self._surplus[cells] - chance
        surplus[:, answer] += 1
        self._surplus[cells] = surplus
        # The price flattens out, so that a cue which cannot be evened out does not drown those that can.
        self._prices[cells] = weights * np.arcsinh(surplus)

        counts[answer] += 1
        self._type_counts[kind] += 1
        self.tally.template_counts[template] += 1
        third = np.sort(counts[offered])[-3:][0]
        prices = _ANSWER * np.arcsinh((counts - counts @ chance) / 4)
        prices[counts >= _ANSWER_LEAD * third + _ANSWER_SLACK] = np.inf
        self._answer_prices[kind, : len(answers)] = prices

        spatial = float(self._spatial[template]) - settings.spatial_share
        self._spatial_excess = _within(self._spatial_excess + spatial, _MOST_SPATIAL / _SPATIAL)
        one_view = view_share - settings.one_view_sufficiency
        self._one_view_excess = _within(self._one_view_excess + one_view, _MOST_VIEWS / _VIEWS)
        several = settings.several_views_share - (view_share == 0)
        self._several_views_lack = _within(self._several_views_lack + several, _MOST_VIEWS / _VIEWS / 3)


def _within(value: float, limit: float) -> float:
    """An aim that is out of reach must not come to outweigh the balance."""
    return min(max(value, -limit), limit)
