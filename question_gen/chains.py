"""What follows from a chain of relations by logic alone.

Whatever is behind the one red object behind the scissors is behind the scissors too, so it is not red.
And something is certainly in front of that red object: the scissors.

Kinds are booleans (rows or 1, kinds of model). A direction is a number for each row.
"""

from dataclasses import dataclass, replace

import numpy as np

from question_gen.job import stable_hash
from question_gen.templates.model import Node

_SIDES = ("left", "right", "front", "behind")  # opposites differ in their last bit...
_HEIGHTS = {"taller": -2, "shorter": -1}  # ...and so do these
_UNKNOWN = -4


@dataclass(frozen=True)
class Referent:
    may: np.ndarray  # the kinds that it could be
    chain: "Chain"  # of the set whose only member it is


Bearing = tuple[Referent, np.ndarray]
"""An anchor, and a direction from it."""


@dataclass(frozen=True)
class Chain:
    """What the words say of one set."""

    fits: np.ndarray  # an object of these kinds is a member...
    terms: tuple[Bearing, ...] = ()  # ...if it has all of these bearings
    bearings: tuple[Bearing, ...] = ()  # every member has these
    witnesses: tuple[tuple[np.ndarray, np.ndarray], ...] = ()  # rows with a known member, and its kinds

    def filtered(self, having: np.ndarray) -> "Chain":
        witnesses = tuple((rows & ~(may & ~having).any(axis=1), may) for rows, may in self.witnesses)
        return replace(self, fits=self.fits & having, witnesses=witnesses)

    def intersect(self, other: "Chain") -> "Chain":
        return Chain(self.fits & other.fits, self.terms + other.terms, self.bearings + other.bearings)

    def union(self, other: "Chain", must: np.ndarray) -> "Chain":
        witnesses = self.witnesses + other.witnesses
        if len(self.terms) == len(other.terms) == 1:  # of two anchors, one is left of the other
            (first, way), (second, other_way) = self.terms + other.terms
            both_fit = ~((second.may & ~self.fits) | (first.may & ~other.fits)).any(axis=1)
            witnesses += (((way == other_way) & both_fit, first.may | second.may),)
        return Chain(must, witnesses=witnesses)

    @property
    def has_a_member(self) -> np.ndarray:
        """(rows or 1,) booleans."""
        return _any([rows for rows, _ in self.witnesses])

    def without_rivals(self, kinds: np.ndarray) -> np.ndarray:
        """Less those of which a member would fit the words that single out an anchor."""
        for anchor, way in self.bearings:
            rows = way != _UNKNOWN
            for origin, needed in anchor.chain.terms:
                rows = rows & _any([own == needed for start, own in self.bearings if start is origin])
            kinds = kinds & ~(anchor.chain.fits & rows[:, None])
        return kinds


def _any(flags: list[np.ndarray]) -> np.ndarray:
    return np.any(np.broadcast_arrays(np.zeros(1, bool), *flags), axis=0)


def related(node: Node, words: np.ndarray, sides: list[str], anchor: Referent, must: np.ndarray) -> Chain:
    """For a relation to one anchor. `must` is the kinds that the catalog says are in it."""
    name, earlier = node.function.name, anchor.chain.bearings
    if name.startswith("same_"):  # its own opposite
        way = np.array([stable_hash(name)])
        return Chain(must, (), ((anchor, way),), tuple((own == way, start.may) for start, own in earlier))
    if name in _HEIGHTS:
        way = np.array([_HEIGHTS[name]])
    elif name in ("relate", "relate_in_view"):
        view = words[node.slots[1]] if name == "relate_in_view" else 0
        way = np.array(list(map(_SIDES.index, sides)))[words[node.slots[0]]] + len(_SIDES) * view
    else:
        return Chain(must)
    return Chain(
        fits=np.ones((1, must.shape[1]), bool),
        terms=((anchor, way),),
        bearings=((anchor, way), *((start, np.where(own == way, way, _UNKNOWN)) for start, own in earlier)),
        witnesses=tuple((own == way ^ 1, start.may) for start, own in earlier),
    )
