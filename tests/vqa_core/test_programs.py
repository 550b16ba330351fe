import copy

import numpy as np
import pytest

from vqa_core.programs import Executor, ProgramError, Reading, masks, run_program

DOUBT = Reading(doubt=True, hypernyms=frozenset({"container", "food", "ball"}))


def thing(name, color, hypernyms=(), colors=(), classes=(), pixels=900):
    unclear = {"color": list(colors), "class": list(classes)}
    return {
        "class": name,
        "color": color,
        "hypernyms": list(hypernyms),
        "unclear": unclear,
        "visible_pixels": [pixels],
    }


SCENE = {
    "objects": [
        thing("box", "red", ["container"], colors=["yellow"], classes=["food"]),
        thing("mug", "blue", ["container"], classes=["cup"]),
        thing("banana", "yellow", ["food"]),
        thing("golf ball", "white", ["ball"]),
        thing("baseball", "white", ["ball"]),
    ],
    "relationships": {"left": [[], [0], [0], [0, 1, 2], [0, 1, 2, 3]]},
    "unclear_relationships": {"left": [[], [2], [1], [], []]},
}


def chain(text):
    """A program in which each step feeds the next: "filter_color:red, count"."""
    steps = [part.strip().split(":") for part in f"scene, {text}".split(",")]
    return [
        {"function": name, "inputs": [i - 1] * (i > 0), "value_inputs": values}
        for i, (name, *values) in enumerate(steps)
    ]


def test_every_step_has_an_output():
    program = chain("filter_class:golf ball, unique, relate:left, filter_class:container, count")
    assert run_program(program, SCENE) == [[0, 1, 2, 3, 4], [3], 3, [0, 1, 2], [0, 1], 2]


@pytest.mark.parametrize(
    ("text", "stated", "is_clear"),
    [
        ("filter_color:red, count", "1", True),
        ("filter_color:yellow, count", "1", False),  # the box is also yellow
        ("filter_color:purple, exist", "no", True),
        ("filter_class:cup, exist", "no", False),  # the mug is perhaps a cup
        ("filter_class:food, unique, query_color", "yellow", False),
        ("filter_class:box, unique, query_color", "red", False),
        ("filter_class:box, unique, query_class", "box", True),  # "food" is no rival to "box"
        ("filter_class:mug, unique, query_class", "mug", False),
        ("filter_class:mug, unique, relate:left, count", "1", False),
        ("filter_class:mug, unique, relate:left, filter_class:container, count", "1", True),
        ("filter_class:banana, unique, same_color, exist", "no", False),
        ("filter_class:baseball, unique, same_color, count", "1", True),
        ("filter_class:baseball, unique, same_class, exist", "no", False),  # to some, a ball is a ball
        ("filter_class:banana, unique, same_class, exist", "no", True),
    ],
)
def test_doubt(text, stated, is_clear):
    assert Executor(SCENE).answer(chain(text)) == stated
    if is_clear:
        assert Executor(SCENE, DOUBT).answer(chain(text)) == stated
    else:
        with pytest.raises(ProgramError):
            Executor(SCENE, DOUBT).answer(chain(text))


def test_a_barely_visible_object_is_doubtful():
    scene = copy.deepcopy(SCENE)
    scene["objects"][3]["visible_pixels"] = [120]
    assert Executor(scene, DOUBT).answer(chain("filter_color:blue, count")) == "1"
    with pytest.raises(ProgramError):
        Executor(scene, DOUBT).answer(chain("filter_color:white, count"))


@pytest.mark.parametrize(
    ("program", "message"),
    [
        ([], "not a list of steps"),
        (chain("unique"), "step 1: 'unique' does not find exactly one object"),
        (chain("cuont"), "Did you mean 'count'"),
        (chain("query_color"), r"takes \(object\), not \(set\)"),
        (chain("filter_color"), "takes 1 value"),
        (chain("filter_color:red, unique, relate:above"), "no relation 'above'"),
        ([{"function": "count", "inputs": [0], "value_inputs": []}], "earlier steps"),
        (["scene"], "a step is a mapping"),
    ],
)
def test_malformed_programs(program, message):
    with pytest.raises(ProgramError, match=message):
        run_program(program, SCENE)


def test_masks_agree_with_python_sets():
    flags = np.random.default_rng(0).random((2, 200, masks.MOST_OBJECTS)) < [[[0.1]], [[0.03]]]
    sets = masks.bounded(*masks.pack(flags))
    for row, packed in enumerate(sets.tolist()):
        certain, extra = (set(np.flatnonzero(bound[row])) for bound in flags)
        assert masks.members(packed) == sorted(certain)
        assert masks.size(sets)[row] == len(certain)
        assert masks.is_clear(sets)[row] == (extra <= certain)
        assert masks.first(masks.certain(sets))[row] == min(certain, default=masks.UNDEFINED)
