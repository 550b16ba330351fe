"""The functions that programs are made of. Each one runs on many rows at once, a row being one program.

A set is a two-bound mask (see `masks`). An object, a number, a word and a truth value are whole numbers,
and UNDEFINED if two readings between the bounds would give different ones.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from vqa_core.programs import geometry, masks
from vqa_core.programs.facts import RELATION, VIEW, Facts, kin, labels, relation_sets, same_sets, word_sets

# The types of outputs. A word's type is the name of its attribute, or VIEW.
SET, OBJECT, INTEGER, BOOL = "set", "object", "integer", "bool"


@dataclass(frozen=True)
class Rows:
    facts: Facts
    scene: np.ndarray  # (rows,): the index of each row's scene
    present: np.ndarray  # (rows,): the set of objects that each row may use

    @classmethod
    def whole(cls, facts: Facts, scene: np.ndarray) -> "Rows":
        return cls(facts, scene, facts.everything[scene])


@dataclass(frozen=True)
class Function:
    name: str
    inputs: tuple[str, ...]  # types
    values: tuple[str, ...]  # what each value input is a word of: an attribute, RELATION or VIEW
    output: str
    run: Callable[..., np.ndarray]  # (rows, *values, *inputs)
    spatial: bool = False

    @property
    def is_relation(self) -> bool:
        """Whether it leads from one or two objects to a set."""
        return self.output == SET and OBJECT in self.inputs


def _if_clear(sets: np.ndarray, result: np.ndarray) -> np.ndarray:
    return np.where(masks.is_clear(sets), result, masks.UNDEFINED)


def _unique(_: Rows, sets: np.ndarray) -> np.ndarray:
    certain = masks.certain(sets)
    return _if_clear(sets, np.where(certain & (certain - 1), masks.UNDEFINED, masks.first(certain)))


def _contains(_: Rows, sets: np.ndarray, objects: np.ndarray) -> np.ndarray:
    shared = sets & masks.only(objects)
    return _if_clear(shared, shared != 0)


def _extreme(direction: str, rows: Rows, sets: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """The members of a set, other than the anchor, that no other member beats."""
    sets = sets & ~masks.only(anchors)
    rivals = rows.facts.table(geometry.rival_sets, direction)[rows.scene, anchors] & sets[:, None]
    return sets & masks.bounded(
        masks.pack(masks.possible(rivals) == 0), masks.pack(masks.certain(rivals) == 0)
    )


def _filter(name: str, kind: str, *table: object, spatial: bool = False) -> Function:
    def run(rows: Rows, words: np.ndarray, sets: np.ndarray) -> np.ndarray:
        return sets & rows.facts.table(*table)[rows.scene, words]  # type: ignore[arg-type]

    return Function(name, (SET,), (kind,), SET, run, spatial)


def _relation(
    name: str, values: tuple[str, ...], *table: object, anchors: int = 1, spatial: bool = True
) -> Function:
    def run(rows: Rows, *indices: np.ndarray) -> np.ndarray:
        return rows.present & rows.facts.table(*table)[rows.scene, *indices]  # type: ignore[arg-type]

    return Function(name, (OBJECT,) * anchors, values, SET, run, spatial)


def _query(name: str, kind: str, *table: object, spatial: bool = False) -> Function:
    def run(rows: Rows, objects: np.ndarray) -> np.ndarray:
        return rows.facts.table(*table)[rows.scene, objects]  # type: ignore[arg-type]

    return Function(name, (OBJECT,), (), kind, run, spatial)


def _pairwise(name: str, kind: str, output: str, operation: np.ufunc) -> Function:
    return Function(
        name, (kind, kind), (), output, lambda _, a, b: operation(a, b).astype(np.int64, copy=False)
    )


def _equal_class(rows: Rows, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    reading = rows.facts.reading
    akin = kin(tuple(rows.facts.vocabulary["class"]), reading.hypernyms)[first, second]
    return np.where(first == second, 1, np.where(akin & reading.doubt, masks.UNDEFINED, 0))


def _equal(attribute: str) -> Function:
    function = _pairwise(f"equal_{attribute}", attribute, BOOL, np.equal)
    return replace(function, run=_equal_class) if attribute == "class" else function


_FIXED = (
    Function("scene", (), (), SET, lambda rows: rows.present),
    Function("unique", (SET,), (), OBJECT, _unique),
    Function("count", (SET,), (), INTEGER, lambda _, sets: _if_clear(sets, masks.size(sets))),
    Function("exist", (SET,), (), BOOL, lambda _, sets: _if_clear(sets, sets != 0)),
    Function("contains", (SET, OBJECT), (), BOOL, _contains),
    _pairwise("intersect", SET, SET, np.bitwise_and),
    _pairwise("union", SET, SET, np.bitwise_or),
    _pairwise("equal_object", OBJECT, BOOL, np.equal),
    _pairwise("equal_integer", INTEGER, BOOL, np.equal),
    _pairwise("less_than", INTEGER, BOOL, np.less),
    _pairwise("greater_than", INTEGER, BOOL, np.greater),
    _relation("relate", (RELATION,), relation_sets),
)
_GEOMETRIC = (
    _relation("relate_in_view", (RELATION, VIEW), geometry.view_relation_sets),
    _relation("occluders", (VIEW,), geometry.occluder_sets),
    _relation("taller", (), geometry.height_sets, "taller"),
    _relation("shorter", (), geometry.height_sets, "shorter"),
    _relation("between", (), geometry.between_sets, anchors=2),
    Function("nearest", (SET, OBJECT), (), SET, partial(_extreme, "nearer"), spatial=True),
    Function("farthest", (SET, OBJECT), (), SET, partial(_extreme, "farther"), spatial=True),
    _filter("filter_visible", VIEW, geometry.visible_sets, spatial=True),
    _filter("filter_hidden", VIEW, geometry.hidden_sets, spatial=True),
    _query("query_hiding_view", VIEW, geometry.hiding_views, spatial=True),
    _query("query_showing_view", VIEW, geometry.showing_views, spatial=True),
)


def functions_for(attributes: Iterable[str], *, geometric: bool = True) -> dict[str, Function]:
    """Every function by name. `geometric` adds those that need boxes, cameras and pixel counts."""
    functions = [
        function
        for attribute in attributes
        for function in (
            _filter(f"filter_{attribute}", attribute, word_sets, attribute),
            _relation(f"same_{attribute}", (), same_sets, attribute, spatial=False),
            _query(f"query_{attribute}", attribute, labels, attribute),
            _equal(attribute),
        )
    ]
    return {function.name: function for function in (*functions, *_FIXED, *(_GEOMETRIC if geometric else ()))}
