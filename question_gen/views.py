"""Which views a question needs.

A set of views is sufficient if the program, run on only the objects that one of them shows, is valid
and gives the true answer.
"""

from functools import lru_cache

import numpy as np

from question_gen.search import Fillings, replay
from question_gen.templates.model import Template
from vqa_core.programs import masks
from vqa_core.programs.facts import Facts
from vqa_core.programs.functions import Rows

ViewSet = tuple[int, ...]


def shown_objects(facts: Facts) -> np.ndarray:
    """Plain bit masks (scenes, views) of the objects that each view shows enough of."""
    return masks.pack(facts.visible_pixels >= facts.reading.visibility.hidden_below)


def _suffice(template: Template, facts: Facts, found: Fillings, shown: np.ndarray) -> np.ndarray:
    rows = Rows(facts, found.scene, facts.everything[found.scene] & masks.exactly(shown))
    outputs, defined = replay(template, rows, found.words)
    return defined & (outputs[-1] == found.answer)


def single_view_share(template: Template, facts: Facts, found: Fillings) -> np.ndarray:
    """(rows,): the share of the views that are sufficient alone."""
    return np.mean(
        [_suffice(template, facts, found, shown[found.scene]) for shown in facts.table(shown_objects).T],
        axis=0,
    )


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


def _view_sets_by_scene(facts: Facts) -> list[tuple[tuple[ViewSet, ...], tuple[int, ...]]]:
    return [tuple(zip(*_view_sets(shown), strict=True)) for shown in facts.table(shown_objects).tolist()]  # type: ignore[misc]


@lru_cache(maxsize=4096)
def _minimal(view_sets: tuple[ViewSet, ...], sufficient: tuple[bool, ...]) -> list[list[int]]:
    minimal: list[list[int]] = []
    for views, suffices in zip(view_sets, sufficient, strict=True):
        if suffices and not any(set(views).issuperset(smaller) for smaller in minimal):
            minimal.append(list(views))
    return minimal


def sufficient_views(template: Template, facts: Facts, found: Fillings) -> list[list[list[int]]]:
    """For each row, its minimal sufficient sets of views."""
    by_scene = facts.table(_view_sets_by_scene)
    options = [by_scene[scene] for scene in found.scene.tolist()]
    each_option = found.take(np.repeat(np.arange(len(options)), [len(shown) for _, shown in options]))
    shown = np.array([objects for _, shown in options for objects in shown])
    verdicts = iter(_suffice(template, facts, each_option, shown).tolist())
    return [_minimal(view_sets, tuple(next(verdicts) for _ in view_sets)) for view_sets, _ in options]
