"""How likely each of some rival answers is, given a question's cues: a conditional logit model."""

from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.sparse import csr_array

_PENALTY = 4.0  # on squared weights, so that a rare cue counts for little
_MOST_ITERATIONS = 40
_DECIMALS = 3  # so that the last bits of another machine's arithmetic seldom change an option


class Contest(NamedTuple):
    cues: Sequence[Hashable]
    rivals: Sequence[str]
    winner: str


def _numbered(things: Iterable[Hashable]) -> dict[Hashable, int]:
    return {thing: index for index, thing in enumerate(dict.fromkeys(things))}


def _incidence(rows: Sequence[Sequence[Hashable]], columns: dict[Hashable, int]) -> csr_array:
    indices = np.array([columns[thing] for row in rows for thing in row], int)
    starts = np.cumsum([0, *map(len, rows)])
    return csr_array((np.ones(len(indices)), indices, starts), shape=(len(rows), len(columns)))


class Odds:
    def __init__(self, contests: Sequence[Contest]) -> None:
        self._cues = _numbered(cue for contest in contests for cue in contest.cues)
        self._answers = _numbered(word for contest in contests for word in contest.rivals)
        self._weights = np.zeros((len(self._cues), len(self._answers)))
        if contests:
            self._weights = self._fitted(contests).round(_DECIMALS)

    def _fitted(self, contests: Sequence[Contest]) -> np.ndarray:
        cues = _incidence([contest.cues for contest in contests], self._cues)
        allowed = _incidence([contest.rivals for contest in contests], self._answers).toarray()
        won = np.arange(len(contests)), np.array([self._answers[contest.winner] for contest in contests])
        # Steps in proportion to how well a cue is known, so that a few of them suffice.
        scale = (cues.sum(axis=0) / 4 + _PENALTY)[:, None] ** -0.5

        def loss_and_gradient(flat: np.ndarray) -> tuple[float, np.ndarray]:
            weights = flat.reshape(self._weights.shape) * scale
            chances = np.exp(cues @ weights) * allowed  # (contests, answers)
            chances /= chances.sum(axis=1, keepdims=True)
            loss = _PENALTY * np.square(weights).sum() / 2 - np.log(chances[won]).sum()
            chances[won] -= 1
            return loss, ((cues.T @ chances + _PENALTY * weights) * scale).ravel()

        options = {"maxiter": _MOST_ITERATIONS, "maxcor": 5}
        fit = minimize(loss_and_gradient, self._weights.ravel(), jac=True, method="L-BFGS-B", options=options)
        return fit.x.reshape(self._weights.shape) * scale

    def of(self, cues: Sequence[Hashable], rivals: Sequence[str]) -> dict[str, float]:
        """In proportion to each rival's chance of being the answer."""
        scores = self._weights[[self._cues[cue] for cue in cues if cue in self._cues]].sum(axis=0)
        odds = np.exp(scores).tolist()
        return {word: odds[self._answers[word]] if word in self._answers else 1.0 for word in rivals}
