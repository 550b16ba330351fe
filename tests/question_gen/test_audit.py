import json
import math

import pytest

from question_gen.audit import audit, headline, tables, write_plots
from question_gen.generate import write_questions
from vqa_core.errors import UserError


def rewrite(dataset, split, questions):
    dataset.questions_path(split).write_text("\n".join(map(json.dumps, questions)))


def test_figures_match_a_count_by_hand(small):
    first = next(small.questions("train"))
    needs = [[[0], [1], [2], [3]], [[0]], [[0, 1]], [[0, 1, 2]]]
    asked = [
        first
        | {
            "type": "exist",
            "answer": answer,
            "question": f"Q{i}?",
            "sufficient_views": views,
            "spatial": i == 0,
        }
        for i, (answer, views) in enumerate(zip(["yes", "yes", "yes", "no"], needs, strict=True))
    ]
    rewrite(small, "train", asked[:3])
    rewrite(small, "val", [asked[3] | {"scene_id": "val_000000", "question": "Q0?"}])
    rewrite(small, "test", [])
    (small.scene_dir("val_000001") / "scene.json").write_text(json.dumps(small.scene("train_000003")))
    report = audit(small)
    assert report["spatial_share"] == 0.25
    assert report["types"]["exist"]["entropy"] == pytest.approx(
        -(0.75 * math.log2(0.75) + 0.25 * math.log2(0.25))
    )
    assert report["views"]["sufficiency"] == pytest.approx({"1": 5 / 16, "2": 10 / 24, "3": 10 / 16, "4": 1})
    assert report["views"]["no_single_view"] == 0.5
    overlap = report["overlap"]["val_in_train"]
    assert overlap["scenes"] == {"shared": 1, "of": 2} and overlap["question_texts"] == {"shared": 1, "of": 1}
    models = [
        {thing["model"] for scene in small.scenes(split) for thing in scene["objects"]}
        for split in ("train", "val")
    ]
    assert overlap["models"]["new"] == sorted(models[1] - models[0])


def test_the_text_only_model_finds_a_planted_leak(small):
    first = next(small.questions("train"))
    for split, count in (("train", 400), ("val", 40), ("test", 0)):
        leaky = [
            {"question": "Is there a cup?", "answer": "yes"},
            {"question": "Is there a can?", "answer": "no"},
        ]
        rewrite(
            small,
            split,
            [first | {"type": "exist", "scene_id": f"{split}_000000"} | leaky[i % 2] for i in range(count)],
        )
    scores = audit(small)["text_only"]
    assert list(scores) == ["val"]
    assert (scores["val"]["model"]["overall"], scores["val"]["most_common_answer"]["overall"]) == (1, 0.5)


def test_a_huge_dataset_is_sampled_and_says_so(default_dataset):
    report = audit(default_dataset, most_scenes=10)
    assert (report["scenes"], report["scenes_read"]) == (260, 20)
    assert "the first 20 of 260 scenes" in headline(report)[0]


@pytest.mark.parametrize("sizes", [(1, 0, 0), (0, 0, 1), (0, 0, 0)])
def test_empty_splits(made_up, tmp_path, sizes):
    dataset = made_up.dataset(tmp_path, sizes)
    write_questions(dataset, workers=1)
    report = audit(dataset)
    assert json.loads(json.dumps(report, allow_nan=False)) == report
    assert ("not measured" if any(sizes) else "no questions") in tables(report)


def test_the_command_prints_json_and_draws_plots(default_dataset, command, tmp_path):
    report = json.loads(
        command("romclevr", "audit", default_dataset.root, "--json", "--scenes", 30, "--plots", tmp_path).out
    )
    assert {path.name for path in tmp_path.iterdir()} == {
        "answers.png",
        "templates.png",
        "views.png",
        "text_only.png",
    }
    assert "Overlap between splits" in tables(report)
    (tmp_path / "text_only.png").write_bytes(b"a picture of my own")
    with pytest.raises(UserError, match=r"text_only\.png exists"):
        write_plots(report, tmp_path)
