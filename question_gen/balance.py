"""Chooses each scene's questions so that, over the whole split, the words say nothing of the answer.

A ledger of fixed size records, for each cue and answer, how many more questions have had that answer
than chance would give. A candidate costs what it would add to those surpluses, and the cheapest is taken.
Words that can only lead to a few answers ("what fruit") grow dear by themselves. The other aims (even
answers, types and templates; spatial share; view need) are prices too, which rise while they are missed.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from question_gen.candidates import Candidates
from question_gen.cues import LEDGER_SIZE, Cues
from question_gen.job import Job, stable_hash

# Prices, in units of one cue's surplus of one question.
_LEAK = 400.0  # times what the catalog adds to the chance of guessing a query's answer...
_LEAK_WITH_VIEWS = 700.0  # ...and more where the prices of view need pull towards telling words
_ANSWER = 20.0  # for an answer that is ahead of the others of its type, divided by their number
_UNEVEN, _MOST_UNEVEN = 10.0, 150.0  # for an answer with e times its share...
_ENTROPY_SLACK = 0.018  # ...when its type's entropy is this far below 1. Further below, it stiffens.
_TYPE = 0.4  # for each question that a type is ahead...
_FEW_QUESTIONS = 1_500  # ...and more while each type is due fewer questions than this
_TEMPLATE = 3.0  # for a template with e times its share
_STARVED = 20.0  # off, for each question that a template lacks of its least share
_SPATIAL, _MOST_SPATIAL = 0.15, 50.0  # for each spatial question too many
_VIEWS, _MOST_VIEWS = 0.1, 40.0  # for each question that one view answers too often
_SAME_SUBJECT, _SAME_TEMPLATE, _SAME_TYPE = 1.0, 0.5, 0.3  # for each such question that the scene has
_JITTER = 0.5

_LEAST_TEMPLATE_SHARE = 0.25  # of an even share
# Past these leads, a scene goes short rather than be filled.
# An answer may lead the third most common by a few questions, and by a share for each rival that it has.
_ANSWER_SLACK, _LEAD_PER_RIVAL, _MOST_RIVALS = 3, 0.04, 10
_TYPE_LEAD, _TYPE_SLACK = 1.02, 4  # a factor and a number of scenes' questions, over an even share


@dataclass
class Tally:
    """What a split has had so far."""

    scenes: int
    template_counts: np.ndarray
    offered_templates: np.ndarray  # booleans: whether any scene could have filled each
    answer_counts: np.ndarray  # (types, answers)
    fillings: np.ndarray  # (templates, 2): the sound ones, and those of them that count too high


class _Aim:
    """A limit on the mean of some value. Its price rises for as long as the mean is over the limit."""

    def __init__(self, limit: float, gain: float, highest_price: float) -> None:
        self._limit, self._gain, self._highest_price = limit, gain, highest_price
        self._pressure = 0.0

    def record(self, value: float) -> None:
        # An aim that is out of reach must not come to outweigh the balance.
        pressure = self._pressure + self._gain * (value - self._limit)
        self._pressure = min(max(pressure, -self._highest_price), self._highest_price)

    def prices(self, values: np.ndarray) -> np.ndarray:
        return max(self._pressure, 0.0) * values


class Balance:
    def __init__(self, job: Job, cues: Sequence[Cues]) -> None:
        self._job = job
        self._rng = np.random.default_rng(stable_hash(job.seed, job.split, "balance"))
        self._cue_weights = [np.array(each.weights, np.float32)[:, None] for each in cues]
        self._surplus, self._prices = np.zeros((2, LEDGER_SIZE + 2 * job.most_answers), np.float32)
        self._type_of = np.array([job.types.index(template.type) for template in job.templates])
        self._is_spatial = np.array([template.spatial for template in job.templates])
        self._answer_ranges = [np.arange(len(job.answer_texts(template))) for template in job.templates]
        weights = np.array([template.weight for template in job.templates])
        self._share_of_type = weights / np.bincount(self._type_of, weights)[self._type_of]
        half_of_type = self._share_of_type / len(job.types) / 2
        self._least_share = np.minimum(_LEAST_TEMPLATE_SHARE * weights / weights.sum(), half_of_type)

        shape = len(job.types), job.most_answers
        counts = np.zeros(len(weights))
        self.tally = Tally(0, counts, counts > 0, np.zeros(shape), np.zeros((len(weights), 2), int))
        self._type_counts = np.zeros(len(job.types))
        self._offered = np.zeros(shape, bool)
        self._answer_prices = np.zeros(shape)
        self._spatial = _Aim(job.settings.spatial_share, _SPATIAL, _MOST_SPATIAL)
        self._one_view = _Aim(job.settings.one_view_sufficiency, _VIEWS, _MOST_VIEWS)
        self._any_one_view = _Aim(1 - job.settings.several_views_share, _VIEWS, _MOST_VIEWS / 3)

    def choose(self, candidates: Candidates) -> list[int]:
        """The rows to ask, out of one scene's candidates."""
        job, tally = self._job, self.tally
        tally.scenes += 1
        types = self._type_of[candidates.template]
        self._offered[types, candidates.answer] = tally.offered_templates[candidates.template] = True
        answer_cells = types * job.most_answers + candidates.answer
        ledger_cells = candidates.places + candidates.answer[:, None]
        type_starts = np.searchsorted(types, np.arange(len(job.types) + 1)).tolist()
        costs = self._opening_costs(candidates)

        slack = min(0.5 + tally.scenes / 8, _TYPE_SLACK)
        type_limit = (_TYPE_LEAD * tally.scenes / len(job.types) + slack) * job.quota
        type_step = _TYPE * max(_FEW_QUESTIONS / (tally.scenes * job.quota / len(job.types)), 1)
        type_prices = np.where(self._type_counts < type_limit, type_step * self._type_counts, np.inf)
        answer_prices = self._answer_prices.ravel()

        def total_costs(rows: slice) -> np.ndarray:
            cues = self._prices.take(ledger_cells[rows]).sum(axis=1)
            return costs[rows] + cues + answer_prices[answer_cells[rows]] + type_prices[types[rows]]

        totals = total_costs(slice(None))
        chosen: list[int] = []
        while len(chosen) < len(totals) and totals[row := int(totals.argmin())] < np.inf:
            chosen.append(row)
            self._record(candidates, row)
            if len(chosen) == job.quota:
                break
            kind = types[row]
            type_prices[kind] += type_step + _SAME_TYPE if self._type_counts[kind] < type_limit else np.inf
            repeats = candidates.key == candidates.key[row]
            costs[repeats] = totals[repeats] = np.inf
            rivals = slice(type_starts[kind], type_starts[kind + 1])  # no other type's prices have changed
            costs[rivals] += _SAME_TEMPLATE * (candidates.template[rivals] == candidates.template[row])
            costs[rivals] += _SAME_SUBJECT * (candidates.subject[rivals] == candidates.subject[row])
            totals[rivals] = total_costs(rivals)
        return chosen

    def _opening_costs(self, candidates: Candidates) -> np.ndarray:
        """The prices that are set once for each scene."""
        counts = self.tally.template_counts
        due = self._type_counts[self._type_of] * self._share_of_type
        lacking = np.maximum(self._least_share * counts.sum() - counts, 0)
        by_template = _TEMPLATE * np.log((counts + 1) / (due + 1)) - _STARVED * lacking
        by_template += self._spatial.prices(self._is_spatial)
        return (
            by_template[candidates.template]
            + (_LEAK_WITH_VIEWS if self._job.needs_views else _LEAK) * candidates.leak
            + self._one_view.prices(candidates.view_share)
            + self._any_one_view.prices(candidates.view_share > 0)
            + _JITTER * self._rng.random(len(candidates.template))
        )

    def _record(self, candidates: Candidates, row: int) -> None:
        template, answer = candidates.template[row], candidates.answer[row]
        kind, answers, weights = (
            self._type_of[template],
            self._answer_ranges[template],
            self._cue_weights[template],
        )
        counts, offered = self.tally.answer_counts[kind, : len(answers)], self._offered[kind, : len(answers)]
        # Chance is how often each answer has really come, so that one which never can does not look overdue.
        chance = counts + offered
        chance /= chance.sum()
        cells = candidates.places[row, : len(weights), None] + answers
        surplus = self._surplus[cells] - chance
        surplus[:, answer] += 1
        self._surplus[cells] = surplus
        # The price flattens out, so that a cue which cannot be evened out does not drown those that can.
        self._prices[cells] = weights * np.arcsinh(surplus)

        counts[answer] += 1
        self._type_counts[kind] += 1
        self.tally.template_counts[template] += 1
        self._answer_prices[kind, : len(answers)] = _answer_prices(counts, offered, chance)
        view_share = float(candidates.view_share[row])
        self._spatial.record(bool(self._is_spatial[template]))
        self._one_view.record(view_share)
        self._any_one_view.record(view_share > 0)


def _answer_prices(counts: np.ndarray, offered: np.ndarray, chance: np.ndarray) -> np.ndarray:
    shares = chance[offered]
    unevenness = 1 + float(shares @ np.log(shares)) / math.log(max(len(shares), 2))
    stiffness = min(_UNEVEN * (unevenness / _ENTROPY_SLACK) ** 4, _MOST_UNEVEN)
    usual = float(counts @ chance)
    prices = _ANSWER / len(shares) * np.arcsinh((counts - usual) / 4) + stiffness * np.log(
        (counts + 4) / (usual + 4)
    )
    third_most = sorted(counts[offered].tolist())[-3:][0] if len(shares) > 1 else 0
    lead = 1 + _LEAD_PER_RIVAL * min(len(shares) - 1, _MOST_RIVALS)
    prices[counts >= lead * third_most + _ANSWER_SLACK] = np.inf
    return prices
