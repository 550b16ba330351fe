"""The page, clicked through in headless Chromium and checked against the dataset's own files."""

import re
import shutil

import numpy as np
import orjson
import pytest
from playwright.sync_api import expect

import romclevr
from romclevr.gallery import site
from vqa_core.cameras import project, resized
from vqa_core.files import write_json
from vqa_core.programs import run_program

MARKUP = '</script><img src=x onerror="document.title=1"> & \u2028<b>é'


def marked(page, selector):
    return set(page.locator(selector).evaluate_all("(all) => all.map((one) => Number(one.dataset.object))"))


def hidden_views(thing):
    pixels = zip(thing["visible_pixels"], thing["unoccluded_pixels"], strict=True)
    return [view for view, (visible, whole) in enumerate(pixels) if visible < 50 and whole >= 200]


def expect_questions(page, questions):
    scenes = {question["scene_id"] for question in questions}
    expect(page.locator(".total b")).to_have_text([str(len(scenes)), str(len(questions))])
    assert set(page.locator(".card .about :first-child").all_inner_texts()) == scenes


def test_choosing_a_question_outlines_its_objects_and_marks_where_they_are_hidden(starter_dataset, visit):
    question, scene = next(
        (question, scene)
        for question in starter_dataset.questions()
        if (scene := starter_dataset.scene(question["scene_id"]))
        and any(hidden_views(scene["objects"][index]) for index in question["object_ids"])
    )
    page = visit(starter_dataset)
    page.locator(".card", has_text=scene["scene_id"]).click()
    page.locator(".question", has_text=question["question"]).first.click()
    expect(page.locator(".heading h1")).to_have_text(f"{question['question']} {question['answer']}")
    assert marked(page, ".footprint.target") == set(question["object_ids"])
    for view in range(4):
        within = f".view[data-view='{view}']"
        things = {index: scene["objects"][index] for index in question["object_ids"]}
        hidden = {index for index, thing in things.items() if view in hidden_views(thing)}
        assert marked(page, f"{within} .outline.target") == {i for i in things if things[i]["boxes_2d"][view]}
        assert marked(page, f"{within} .ghost.target:visible") == hidden
        expect(page.locator(f"{within} figcaption .target", has_text="hidden behind")).to_have_count(
            len(hidden)
        )
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth === 96)")


def test_outlines_and_ghosts_lie_over_their_objects(starter_dataset, visit):
    scene = starter_dataset.scene("train_000000")
    page = visit(starter_dataset, "scene=train_000000")
    box_of = "(shape) => { const b = shape.getBBox(); return [b.x, b.y, b.x + b.width, b.y + b.height] }"
    for index, thing in enumerate(scene["objects"]):
        for view, box in enumerate(thing["boxes_2d"]):
            if box:
                outline = page.locator(f"[data-view='{view}'] .outline[data-object='{index}']")
                assert np.divide(outline.evaluate(box_of), 2) == pytest.approx(
                    np.add(box, [0, 0, 1, 1]), abs=0.5
                )
        page.click(f"tr[data-object='{index}']")
        for view in hidden_views(thing):
            ghost = page.locator(f"[data-view='{view}'] .ghost.target[data-object='{index}']")
            left, top, right, bottom = np.divide(ghost.evaluate(box_of), 2)
            centre, _ = project(scene["cameras"][view], np.array(thing["3d_coords"]))
            assert centre == pytest.approx([(left + right) / 2, (top + bottom) / 2], abs=3)


def test_stepping_through_a_program_marks_each_steps_output(starter_dataset, visit):
    question = max(starter_dataset.questions(), key=lambda question: len(question["program"]))
    outputs = run_program(question["program"], starter_dataset.scene(question["scene_id"]))
    page = visit(starter_dataset, f"scene={question['scene_id']}&question={question['question_id']}")
    page.locator(".step").first.click()
    for number, (step, output) in enumerate(zip(question["program"][:-1], outputs, strict=False), start=1):
        expect(page.locator(".step[aria-current] .number")).to_have_text(str(number))
        expect(page.locator(".step[aria-current] .call")).to_contain_text(step["function"])
        assert marked(page, ".footprint.target") == set(output if isinstance(output, list) else [output])
        page.keyboard.press("ArrowRight")
    expect(page.locator(".step[aria-current] .answer")).to_have_text(question["answer"])


def test_keys_move_between_questions_and_scenes(starter_dataset, visit):
    first, second = list(starter_dataset.questions("val"))[:2]
    page = visit(starter_dataset, f"scene=val_000000&question={first['question_id']}")
    page.keyboard.press("j")
    expect(page.locator(".heading h1")).to_contain_text(second["question"])
    page.keyboard.press("n")
    expect(page.locator(".scene-id")).to_have_text("val_000001")
    page.keyboard.press("Escape")
    expect(page.locator(".card")).to_have_count(14)


def test_the_plan_agrees_with_left_and_behind(starter_dataset, visit):
    relations = starter_dataset.scene("train_000000")["relationships"]
    page = visit(starter_dataset, "scene=train_000000")
    boxes = [footprint.bounding_box() for footprint in page.locator(".footprint").all()]
    centres = [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
    for axis, word in enumerate(["left", "behind"]):
        pairs = [(i, j) for i, others in enumerate(relations[word]) for j in others]
        assert pairs
        assert all(centres[j][axis] < centres[i][axis] for i, j in pairs)
    assert page.locator(".camera circle").first.bounding_box()["y"] > max(y for _, y in centres)


def test_filters_cover_every_chunk_and_survive_a_reload(dataset, visit, monkeypatch):
    monkeypatch.setattr(site, "SCENES_PER_CHUNK", 2)
    monkeypatch.setattr(site, "CHUNKS_PER_CATALOGUE", 2)
    shutil.rmtree(dataset.root / "gallery")
    page, questions = visit(dataset), list(dataset.questions())
    expect(page.locator(".card")).to_have_count(14)

    page.select_option("[name=needs]", label="any one view")
    expect_questions(page, [q for q in questions if q["sufficient_views"] in ([[0], [1], [2], [3]], [[]])])
    page.click("text=Clear filters")
    expect(page.locator("[name=needs]")).to_have_value("")

    page.select_option("[name=type]", "count")
    expect_questions(page, questions := [q for q in questions if q["type"] == "count"])
    page.select_option("[name=spatial]", "yes")
    expect_questions(page, questions := [q for q in questions if q["spatial"]])
    page.select_option("[name=split]", "train")
    expect_questions(page, questions := [q for q in questions if q["scene_id"].startswith("train")])
    page.fill("[name=text]", 'MANY "how many"')
    expect_questions(page, questions := [q for q in questions if "how many" in q["question"].lower()])
    assert questions
    page.reload()
    expect_questions(page, questions)

    page.locator(".card").first.click()
    expect(page.locator(".heading h1")).to_contain_text(re.compile("how many", re.IGNORECASE))
    page.go_back()
    page.fill("[name=text]", "(.*")
    expect(page.locator(".empty")).to_have_text("Nothing matches these filters.")


def test_names_and_questions_stay_text(dataset, visit):
    scene = dataset.scene("val_000000")
    scene["cameras"][0]["name"] = MARKUP
    scene["objects"][0]["hypernyms"].append(MARKUP)
    write_json(dataset.scene_dir("val_000000") / "scene.json", scene)
    first = {**next(dataset.questions("val")), "question": MARKUP, "answer": MARKUP, "type": MARKUP}
    dataset.questions_path("val").write_bytes(orjson.dumps(first))
    page = visit(dataset, "scene=val_000000")
    assert page.locator(".heading h1").text_content() == f"{MARKUP} {MARKUP}"
    assert page.locator(".view-name").first.text_content() == f"1 · {MARKUP}"
    assert page.locator("img").count() == 4
    assert page.title() == "my data #1 · romclevr"


def test_the_audit_is_a_page(starter_dataset, visit):
    page = visit(starter_dataset)
    page.click("#tabs >> text=Audit")
    plots = list(starter_dataset.root.glob("audit/*.png"))
    assert plots
    expect(page.locator(".plots img")).to_have_count(len(plots))
    page.wait_for_function("() => [...document.images].every((image) => image.naturalWidth > 0)")


@pytest.mark.parametrize("route", ["", "scene=train_000000", "tab=models", "tab=audit"])
def test_every_page_fits_a_phone(starter_dataset, visit, route):
    page = visit(starter_dataset, route)
    page.set_viewport_size({"width": 360, "height": 740})
    assert page.evaluate("() => document.documentElement.scrollWidth") == 360


def test_a_scene_with_no_images_no_questions_and_three_unlike_cameras(tmp_path, visit):
    config = romclevr.load_config(overrides={"scene": {"cameras": {"views": 3}}})
    dataset = romclevr.generate(tmp_path / "bare", config=config, scenes=1, images=False, questions=False)
    scene = next(dataset.scenes())
    scene["cameras"][1] = resized(scene["cameras"][1], 1280, 720)
    write_json(dataset.scene_dir(scene["scene_id"]) / "scene.json", scene)
    page = visit(dataset)
    expect(page.locator(".note")).to_contain_text(["No images", "No questions"])
    page.fill("[name=text]", "unicorn")
    expect(page.locator(".card")).to_have_count(0)
    page.fill("[name=text]", scene["objects"][0]["class"])
    page.click(".card")
    page.click("tr[data-object='0']")
    expect(page.locator(".view :is(.outline, .ghost).target")).to_have_count(3)
    shapes = [frame.bounding_box() for frame in page.locator(".frame").all()]
    assert [box["width"] / box["height"] for box in shapes] == pytest.approx([1, 16 / 9, 1], rel=0.01)
    assert page.locator("img").count() == 0
