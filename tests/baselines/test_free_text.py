import itertools
import random

import pytest

from baselines.free_text import AnswerReader
from object_db.colors import COLORS

READER = AnswerReader(None, {"metal", "wood", "flux capacitor", "Rubik's cube", "overhead", "cam_2"})


def question(text, answer, last_step):
    return {"question": text, "answer": answer, "program": [{"function": last_step}]}


COUNT = question("How many red things are left of the mug or behind the can?", "3", "count")
EXIST = question("Is there a mug left of the banana?", "yes", "exist")
COLOR = question("What color is the thing left of the yellow banana?", "gray", "query_color")
CLASS = question("What is the thing behind the red bowl?", "mug", "query_class")
VIEW = question("In which view is the mug hidden?", "2", "query_hiding_view")
MATERIAL = question("What is the mug made of?", "metal", "query_material")


@pytest.mark.parametrize(
    ("asked", "answer", "replies"),
    [
        (
            COUNT,
            "3",
            ["3", "Three.", "There are three", " **3** ", "3.0", "\uff13", "Answer: 3", r"\boxed{3}"],
        ),
        (COUNT, "3", ["I count three (3).", "Across the 4 views there are 3.", "In view 2 I see three."]),
        (COUNT, "3", ["<think>2, or 4?</think>3", "One is red and two are hidden.\nThe answer is three."]),
        (COUNT, "3", ["Three red things are left of the mug or behind the can.", "<answer>3</answer>"]),
        (COUNT, "0", ["None.", "zero", "There are no red things there.", "0"]),
        (COUNT, "1", ["Only one.", "A single thing: the red one."]),
        (COUNT, "2", ["Answer: 2\nExplanation: view 1 shows one mug.", "Maybe 2."]),
        (EXIST, "yes", ["Yes, there is at least one mug."]),
        (CLASS, "mug", ["It is a mug, which is red."]),
        (COUNT, "13", ["13", "thirteen"]),
        (EXIST, "yes", ["Yes.", "YES", "True", "Yes, there is.", "Yes, but there is no bowl."]),
        (EXIST, "yes", ["There is a mug left of the banana."]),
        (EXIST, "no", ["No", "no.", "No, there isn't.", "There is no mug.", "There isn\u2019t a mug."]),
        (COLOR, "gray", ["Grey.", "It is dark gray", "silver", "gray/grey", "Well, it is gray."]),
        (COLOR, "gray", ["The thing left of the yellow banana is gray."]),
        (COLOR, "orange", ["Orange.", "It is an orange cup."]),
        (CLASS, "mug", ["Mug.", "a coffee mug", "Mugs", "I can see a mug.", "An orange mug."]),
        (CLASS, "mug", ["The thing behind the red bowl is a mug.", "It is a mug, which is a container."]),
        (CLASS, "orange", ["An orange."]),
        (CLASS, "can", ["A tin can", "can"]),
        (CLASS, "watering can", ["It is a watering can."]),
        (CLASS, "tennis ball", ["tennis-ball", "A yellow tennis ball."]),
        (CLASS, "ball", ["a ball"]),
        (CLASS, "flux capacitor", ["The Flux Capacitor!"]),
        (VIEW, "2", ["View 2", "2", "In the second image.", "Of the 4 views, view two."]),
        (VIEW | {"answer": "cam_2"}, "cam_2", ["Cam 2", "The mug is hidden in cam_2."]),
        (VIEW | {"answer": "cam_2"}, "overhead", ["The overhead view."]),
        (MATERIAL, "metal", ["Metal.", "The mug is made of metal."]),
    ],
)
def test_replies_that_give_one_answer(asked, answer, replies):
    assert {reply: READER.read(reply, asked) for reply in replies} == dict.fromkeys(replies, answer)


@pytest.mark.parametrize(
    ("asked", "replies"),
    [
        (COUNT, ["", "2 or 3", "3-4", "1 2 3 4 5", "At least 3", "more than three", "3+", "not 3", "red"]),
        (COUNT, ["Answer: 3\n\nAnswer: 2", "Answer: 3\nAnswer: 2", "3 or so", "No idea", "<think>3"]),
        (COUNT, ["The answer is 3. Or maybe 4.", "twenty-three", "No."]),
        (EXIST, ["Yes and no", "yes/no", "Yes. No.", "No way to tell", "I don't know", "There is a plate."]),
        (COUNT, ["No clue", "No response", "Error: no output", "I have no access to the scene", "-1"]),
        (COUNT, ["one, maybe a couple"]),
        (EXIST, ["No comment", "Yes. No wait, there is none."]),
        (COLOR, ["It is red, but it might be coral."]),
        (EXIST, ["not true", "yes no", "no yes", "I can't tell if yes"]),
        (COLOR, ["gray and white", "blue-gray", "gray or puce", "not gray", "puce and gray", "gray, puce"]),
        (COLOR, ["It isn't really gray", "gray, beige"]),
        (
            CLASS,
            ["mug or cup", "a mug and a gizmo", "gizmo, mug", "mug bowl can", "It is not a mug", "gizmo"],
        ),
        (CLASS, ["the red bowl or a mug", "mug\nplate", "Answer:\nmug\nplate"]),
        (VIEW, ["Views 2 and 3", "view 2, view 4"]),
        (MATERIAL, ["metal or wood", "wood, metal"]),
    ],
)
def test_replies_that_give_several_or_none_are_unreadable(asked, replies):
    assert {reply: READER.read(reply, asked) for reply in replies} == dict.fromkeys(replies)


def test_two_answers_are_never_credited_however_they_are_joined():
    kinds = [(COUNT, "0 1 two 3"), (EXIST, "yes no"), (COLOR, " ".join(COLORS)), (CLASS, "mug can bowl fork")]
    joints = [" or ", ", ", " and ", "/", "\n", ". ", " ", "; maybe ", " - ", " (or "]
    for (asked, words), joint, frame in itertools.product(kinds, joints, ["{}", "Answer: {}", "It is {}."]):
        for pair in itertools.permutations(words.split(), 2):
            reply = frame.format(joint.join(pair))
            assert READER.read(reply, asked) is None, reply


def test_the_true_answer_decides_the_spelling_but_not_the_reading():
    assert READER.read("gray", {"question": "Which colour?", "answer": "Grey"}) == "Grey"
    assert READER.read("3", {"question": "How many?", "answer": "three"}) == "three"
    assert READER.read("a rubiks cube", {"question": "What?", "answer": "Rubik's cube"}) == "Rubik's cube"
    assert {READER.read("It is red.", COLOR | {"answer": color}) for color in COLORS} == {"red"}


def test_a_users_own_answers_and_options_are_read():
    asked = {"question": "Is the mug left or right of the bowl?", "answer": "left"}
    reader = AnswerReader(None, {"left", "right"})
    assert reader.read("The mug is on the left.", asked) == "left"
    assert reader.read("Left or right.", asked) is None
    assert reader.read_choice("Neither.", asked, ["left", "right", "neither"]) == "neither"


def test_a_datasets_own_class_is_no_synonym_of_another():
    entry = {"leaf": True, "hypernyms": [], "synsets": [], "synonyms": []}
    reader = AnswerReader({"jug": entry | {"singular": "jug", "plural": "jugs"}}, {"jug", "pitcher"})
    assert reader.read("Two jugs.", CLASS | {"answer": "pitcher"}) == "jug"
    assert READER.read("A jug.", CLASS | {"answer": "pitcher"}) == "pitcher"


@pytest.mark.parametrize(
    ("chosen", "replies"),
    [
        ("mug", ["B", "b", "(B)", "B.", "B. mug", "Answer: B", "The answer is **B**.", "A mug", "I pick B"]),
        ("can", ["A", "a.", "A. can", "A is right", "A tin."]),
        (None, ["A or B", "A, B", "B. can", "E", "", "not B", "plate", "A. can\nB. mug", "B or a plate"]),
    ],
)
def test_multiple_choice(chosen, replies):
    read = {reply: READER.read_choice(reply, CLASS, ["can", "mug", "fork", "apple"]) for reply in replies}
    assert read == dict.fromkeys(replies, chosen)


def test_a_number_is_an_option_and_not_its_position():
    assert READER.read_choice("2", COUNT, ["2", "3", "0"]) == "2"
    assert READER.read_choice("B. 3", COUNT, ["2", "3", "0"]) == "3"
    assert READER.read_choice("B. no", EXIST, ["yes", "no"]) == "no"


def test_noise_and_runaway_replies_are_read_without_error():
    rng = random.Random(0)
    pieces = [
        "answer",
        ":",
        " ",
        "\n",
        "<think>",
        "no",
        "3",
        ".",
        "A",
        "or",
        "mug",
        "\u00bd",
        "*",
        "}",
        "\u0663",
    ]
    replies = ["".join(rng.choices(pieces, k=rng.randrange(12))) for _ in range(300)]
    for reply in [*replies, "answer: " * 2_000, "3 " * 10**6]:
        for asked in (COUNT, EXIST, COLOR, CLASS):
            assert isinstance(READER.read(reply, asked), str | None)
            assert READER.read_choice(reply, asked, ["3", "mug"]) in ("3", "mug", None)
