import json
import re
import shutil
from collections import Counter

import pytest

from vqa_core.programs import run_program


@pytest.fixture(scope="module")
def clevr(shared_data):
    return shared_data / "clevr"


@pytest.fixture(scope="module")
def scenes(clevr):
    return json.loads((clevr / "CLEVR_train_scenes_1000.json").read_text())


@pytest.mark.parametrize("name", ["closure_train_matched.json", "regenerated_train_matched.json"])
def test_answer_gives_every_stated_answer_and_step(clevr, scenes, command, name):
    questions = json.loads((clevr / name).read_text())["questions"]
    result = command(
        "romclevr", "answer", "--scenes", clevr / "CLEVR_train_scenes_1000.json", "--questions", clevr / name
    )
    spelled = [
        {"True": "yes", "False": "no"}.get(str(each["answer"]), str(each["answer"])) for each in questions
    ]
    assert not result.failure and result.out.splitlines() == spelled
    for question in questions:
        outputs = run_program(question["program"], scenes["scenes"][question["image_index"]])
        assert outputs == [step["_output"] for step in question["program"]]


def test_qgen_uses_every_template_evenly(clevr, scenes, command, naive, tmp_path):
    (tmp_path / "scenes.json").write_text(json.dumps(scenes | {"scenes": scenes["scenes"][100:190]}))
    out = tmp_path / "questions.json"
    assert not command(
        "qgen", tmp_path / "scenes.json", "--templates", clevr / "CLEVR_1.0_templates", "--out", out
    ).failure
    questions = json.loads(out.read_text())["questions"]
    assert [question["question_index"] for question in questions] == list(range(1800))
    families = Counter(
        (question["template_filename"], question["question_family_index"]) for question in questions
    )
    assert len(families) == 90 and min(families.values()) >= 15 and max(families.values()) <= 25
    for question in questions:
        scene = scenes["scenes"][question["image_index"]]
        assert question["image_filename"] == scene["image_filename"]
        assert naive.answer(question["program"], scene) == question["answer"]
        assert not re.search(r"[<>\[\]]|  | s\b|\ba object", question["question"])


def test_a_new_attribute_is_only_data(clevr, scenes, command, naive, tmp_path):
    metadata = json.loads((clevr / "metadata.json").read_text())
    metadata["types"]["Pattern"] = ["plain", "striped"]
    (tmp_path / "metadata.json").write_text(json.dumps(metadata))
    template = {
        "text": ["How many <P> <S>s are there?"],
        "nodes": [
            {"type": "scene", "inputs": []},
            {"type": "filter_count", "inputs": [0], "side_inputs": ["<P>", "<S>"]},
        ],
        "params": [{"type": "Pattern", "name": "<P>"}, {"type": "Shape", "name": "<S>"}],
    }
    (tmp_path / "templates").mkdir()
    (tmp_path / "templates/own.json").write_text(json.dumps([template]))
    arguments = (
        "qgen",
        tmp_path / "scenes.json",
        "--templates",
        tmp_path / "templates",
        "--out",
        tmp_path / "q.json",
    )

    (tmp_path / "scenes.json").write_text(json.dumps({"scenes": scenes["scenes"][:5]}))
    assert "object 0 has the pattern None" in command(*arguments).failure
    patterned = [
        scene
        | {
            "objects": [
                thing | {"pattern": ["plain", "striped"][i % 2]} for i, thing in enumerate(scene["objects"])
            ]
        }
        for scene in scenes["scenes"][:5]
    ]
    (tmp_path / "scenes.json").write_text(json.dumps({"scenes": patterned}))
    assert not command(*arguments).failure
    questions = json.loads((tmp_path / "q.json").read_text())["questions"]
    assert any("striped" in question["question"] for question in questions)
    assert all(
        naive.answer(each["program"], patterned[each["image_index"]]) == each["answer"] for each in questions
    )


def test_bad_files_are_named(clevr, command, tmp_path):
    scenes_file, out = clevr / "CLEVR_train_scenes_1000.json", tmp_path / "q.json"
    templates = tmp_path / "templates"
    templates.mkdir()
    text = (clevr / "CLEVR_1.0_templates/zero_hop.json").read_text()
    (templates / "zero_hop.json").write_text(text.replace("query_shape", "query_shap"))
    assert (
        "metadata.json must lie in or beside"
        in command("qgen", scenes_file, "--templates", templates, "--out", out).failure
    )
    shutil.copy(clevr / "metadata.json", templates)
    failure = command("qgen", scenes_file, "--templates", templates, "--out", out).failure
    assert re.search(r"zero_hop.json, template \d: unknown function 'query_shap'", failure)
    assert "--out" in command("qgen", scenes_file, "--templates", templates).failure
    swapped = command(
        "romclevr", "answer", "--scenes", clevr / "closure_train_matched.json", "--questions", scenes_file
    )
    assert "not a CLEVR scenes file" in swapped.failure
    assert not out.exists()


def test_an_invalid_program_keeps_its_line(clevr, command, tmp_path):
    everything = {"function": "scene", "inputs": [], "value_inputs": []}
    programs = [
        [everything, {"function": name, "inputs": [0], "value_inputs": []}] for name in ("unique", "count")
    ]
    (tmp_path / "q.json").write_text(
        json.dumps([{"image_index": 0, "program": program} for program in programs])
    )
    result = command(
        "romclevr",
        "answer",
        "--scenes",
        clevr / "CLEVR_train_scenes_1000.json",
        "--questions",
        tmp_path / "q.json",
    )
    assert result.out == "invalid\n6\n" and "question 0: step 1" in result.failure
