import re
from itertools import product
from random import Random

import inflect
import pytest
import yaml

from question_gen.generate import check_templates, regenerate
from question_gen.settings import QuestionSettings
from question_gen.templates import load_templates
from question_gen.templates.text import parse_text, with_article
from question_gen.verify import question_problems
from vqa_core.errors import UserError
from vqa_core.files import write_json
from vqa_core.programs.facts import vocabulary_of

DEFAULT_FUNCTIONS = {
    *("scene", "filter_color", "filter_class", "relate", "unique", "same_color", "same_class"),
    *("intersect", "union", "exist", "count", "query_color", "query_class"),
}
SOUND = {
    "name": "mine",
    "program": "count(all(X, relate(the(A), R)))",
    "text": "How many {plural X} are {R} {the A}?",
}


@pytest.fixture
def load(made_up):
    vocabulary = vocabulary_of(made_up.models(), ["class", "color", "material"])
    vocabulary |= {"relation": ["left", "right", "front", "behind"], "view": ["1", "2"]}
    return lambda *sources: load_templates(map(str, sources), vocabulary, made_up.taxonomy())


def shapes(template):
    """The program of each combination of forms, without its words."""
    for forms in product(*(set(description.forms) for description in template.descriptions)):
        words = ["word"] * len(template.slots)
        for description, form in zip(template.descriptions, forms, strict=True):
            for slot, part in zip(description.slots, form, strict=True):
                words[slot] = part or None
        yield tuple((step["function"], *step["inputs"]) for step in template.program(words))


def test_the_default_pack_has_78_distinct_structures(load):
    templates = load("default")
    owners = {}
    for template in templates:
        for shape in shapes(template):
            owners.setdefault(shape, set()).add(template.name)
    assert len({name for names in owners.values() if len(names) == 1 for name in names}) >= 78
    assert {node.function.name for template in templates for node in template.nodes} == DEFAULT_FUNCTIONS
    assert all(len(template.wordings) >= 2 for template in templates)
    relations = {(t.type, sum(node.function.name == "relate" for node in t.nodes)) for t in templates}
    assert relations == set(product(("exist", "count", "query_color", "query_class"), range(4)))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"program": "count(all(X)"}, "Check its brackets"),
        ({"program": "count(the(A))"}, "'count' takes (set), not (object)"),
        ({"program": "all(X)"}, "is no answer"),
        ({"program": "count(relate(the(A)))"}, "takes (object, relation)"),
        ({"program": "count(relate(the(A), 'above'))"}, "no relation 'above'"),
        ({"program": "count(filter_visible(scene, 3))"}, "no view '3'"),
        ({"program": "count(filter_weight(scene, W))"}, "unknown function 'filter_weight'"),
        ({"program": "__import__('os').system('true')"}, "stands where a call"),
        ({"program": "count(" * 150 + "scene" + ")" * 150}, "takes (set)"),
        ({"text": "How many {plural X} are {R} {the B}?"}, "describes no object as B"),
        ({"text": "How many {plural X} are [{R}] {the A}?"}, "does not always say {R}"),
        ({"text": "How many {plural X} are {R} {the A?"}, "stray '{'"),
        ({"text": "How [many {plural X} are {R} {the A}?"}, "does not close"),
        ({"text": "How many {some X} are {R} {the A}?"}, "is no blank"),
        ({"text": []}, "text"),
        ({"describe": {"X": ["colr"]}}, "Did you mean 'color'"),
        ({"describe": {"Z": ["color"]}}, "does not use"),
        ({"txt": "?"}, "Did you mean 'text'"),
    ],
)
def test_a_mistake_is_reported_with_its_file_and_name(load, tmp_path, change, message):
    (tmp_path / "own.yaml").write_text(yaml.safe_dump({"templates": [SOUND | change]}))
    with pytest.raises(UserError, match=f"own.yaml, template 'mine'.*{re.escape(message)}"):
        load(tmp_path)


def test_mistakes_in_whole_files(load, tmp_path):
    path = tmp_path / "own.yaml"
    for content, message in [
        ({"templates": [SOUND, SOUND]}, "of that name already"),
        ({"format_version": 2, "templates": [SOUND]}, "Upgrade"),
        (
            [SOUND, {"name": "b", "type": "count", "program": "exist(scene)", "text": "?"}],
            "cannot share the type",
        ),
        (None, "templates"),
    ]:
        path.write_text(yaml.safe_dump(content))
        with pytest.raises(UserError, match=message):
            load(path)
    with pytest.raises(UserError, match="Did you mean 'extended'"):
        load("extnded")


def test_a_users_attribute_needs_no_change_to_the_engine(small, naive, tmp_path, capsys):
    templates = [
        {"name": "made_of", "program": "query_material(the(X))", "text": "What is {the X} made of?"},
        {
            "name": "count_material",
            "program": "count(all(X, relate(the(A), left)))",
            "describe": {"X": "material, Colour material class"},
            "text": "How many {plural X} are to the left of {the A}?",
        },
        {
            "name": "never",
            "program": "query_color(unique(filter_class(scene, 'banana')))",
            "text": "What color is the banana?",
        },
    ]
    (tmp_path / "own.yaml").write_text(yaml.safe_dump(templates))
    regenerate(small, {"templates": [str(tmp_path / "own.yaml")]}, seed=0, workers=1)
    assert re.search(r"1 of 3 templates found no .*: never", capsys.readouterr().err)
    questions = list(small.questions())
    assert {question["type"] for question in questions} == {"query_material", "count"}
    for question in questions:
        assert naive.answer(question["program"], small.scene(question["scene_id"])) == question["answer"]
    assert any(re.search("many (metal|plastic|wood) objects", question["question"]) for question in questions)


def test_notices_say_what_a_catalog_cannot_support(made_up):
    def notices(colors):
        names = ["cup", "bottle", "hammer", "clamp", "candle"]
        models = [made_up.model(names[n % 5], color, n) for n, color in enumerate(colors)]
        return "\n".join(check_templates(QuestionSettings(), made_up.taxonomy(), models))

    assert "no query_color questions" in notices(["white"] * 40)
    mostly_white = notices(["white"] * 36 + ["red", "red", "blue", "green"])
    assert "36 of the 40 models have the color 'white'" in mostly_white
    assert "query_class questions have only 5 possible answers" in mostly_white
    assert check_templates(QuestionSettings(), made_up.taxonomy(), made_up.models()) == []


def test_choices_and_optional_words():
    text = parse_text("[is|are] there [[very] big] <x> ?", "<>", lambda name: lambda *_: name.upper())
    rng = Random(0)
    endings = ("X?", "big X?", "very big X?")
    assert {text([], rng) for _ in range(200)} == {
        f"{verb} there {end}" for verb in ("Is", "Are") for end in endings
    }


def test_articles_agree_with_inflect():
    words = "orange-colored utensil umbrella hourglass hammer eraser unopened unicorn yellow euro urn"
    assert [with_article(word) for word in words.split()] == list(map(inflect.engine().a, words.split()))


def test_questions_use_the_cameras_names(made_up, tmp_path):
    dataset = made_up.dataset(tmp_path, (3, 0, 0), views=2)
    for scene in dataset.scenes():
        scene["cameras"][0]["name"], scene["cameras"][1]["name"] = "wrist", "top view"
        write_json(dataset.scene_dir(scene["scene_id"]) / "scene.json", scene)
    regenerate(dataset, {"templates": "extended"}, seed=0, workers=1)
    questions = list(dataset.questions())
    assert {each["answer"] for each in questions if each["type"] == "query_view"} == {"wrist", "top view"}
    named = re.findall(r"the \w+ view(?: view)?|view \d", " ".join(each["question"] for each in questions))
    assert set(named) == {"the wrist view", "the top view"}
    assert list(question_problems(dataset)) == []
