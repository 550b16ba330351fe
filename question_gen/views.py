"""Which views a question needs.

A set of views is sufficient if the program, run on only the objects that one of them shows, is valid
and gives the true answer. It also holds every view that the question names.
"""

from functools import lru_cache, reduce
from operator import or_

import numpy as np

from question_gen.search import Fillings, replay
from question_gen.templates.model import Template
from vqa_core.programs import masks
from vqa_core.programs.facts import VIEW, Facts
from vqa_core.programs.functions import Rows

ViewSet = tuple[int, ...]


def shown_objects(facts: Facts) -> np.ndarray:
    """Plain bit masks (scenes, views) of the objects that each view shows enough of."""
    return masks.pack(facts.visible_pixels >= facts.reading.visibility.hidden_below)


def _suffice(template: Template, facts: Facts, found: Fillings, shown: np.ndarray) -> np.ndarray:
    rows = Rows(facts, found.scene, facts.everything[found.scene] & masks.exactly(shown))
    outputs, defined = replay(template, rows, found.words)
    return defined & (outputs[-1] == found.answer)


def _named_views(template: Template, found: Fillings) -> np.ndarray:
    """(the template's view slots, rows)."""
    return found.words[[index for index, slot in enumerate(template.slots) if slot.kind == VIEW]]


def single_view_share(template: Template, facts: Facts, found: Fillings) -> np.ndarray:
    """(rows,): the share of the views that are sufficient alone."""
    named = _named_views(template, found)
    alone = [
        _suffice(template, facts, found, shown[found.scene]) & (named == view).all(axis=0)
        for view, shown in enumerate(facts.table(shown_objects).T)
    ]
    return np.mean(alone, axis=0)


def _view_sets(shown: list[int]) -> list[tuple[ViewSet, int]]:
    """The sets in which every view adds an object, smallest first, each with what it shows."""
    level: list[tuple[ViewSet, int]] = [((view,), objects) for view, objects in enumerate(shown)]
    found = list(level)
    while level:
        known = dict(level)
        level = []
        for views, objects in known.items():
            for view in range(views[-1] + 1, len(shown)):
                grown, union = (*views, view), objects | shown[view]
                if all(known.get(grown[:at] + grown[at + 1 :], union) != union for at in range(len(grown))):
                    level.append((grown, union))
        found += level
    return found


@lru_cache(maxsize=1024)
def _options(shown: tuple[int, ...], named: ViewSet) -> tuple[tuple[ViewSet, ...], tuple[int, ...]]:
    """The sets worth trying that hold the named views, smallest first, and what each shows."""
    given = reduce(or_, (shown[view] for view in named), 0)
    sets = {
        tuple(sorted({*views, *named})): objects
        for views, objects in _view_sets([objects | given for objects in shown])
    }
    in_order = tuple(sorted(sets, key=lambda views: (len(views), views)))
    return in_order, tuple(sets[views] for views in in_order)


@lru_cache(maxsize=4096)
def _minimal(view_sets: tuple[ViewSet, ...], sufficient: tuple[bool, ...]) -> list[list[int]]:
    minimal: list[list[int]] = []
    for views, suffices in zip(view_sets, sufficient, strict=True):
        if suffices and not any(set(views).issuperset(smaller) for smaller in minimal):
            minimal.append(list(views))
    return minimal


def sufficient_views(template: Template, facts: Facts, found: Fillings) -> list[list[list[int]]]:
    """For each row, its minimal sufficient sets of views."""
    by_row = facts.table(shown_objects)[found.scene].tolist(), _named_views(template, found).T.tolist()
    options = [_options(tuple(shown), tuple(named)) for shown, named in zip(*by_row, strict=True)]
    each_option = found.take(np.repeat(np.arange(len(options)), [len(shown) for _, shown in options]))
    shown = np.array([objects for _, shown in options for objects in shown])
    verdicts = iter(_suffice(template, facts, each_option, shown).tolist())
    return [_minimal(view_sets, tuple(next(verdicts) for _ in view_sets)) for view_sets, _ in options]
