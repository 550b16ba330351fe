"""Made-up datasets: real records and relations, with random places and pixel counts in place of a layout."""

import random
import runpy
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from question_gen.generate import write_questions
from question_gen.settings import QuestionSettings
from romclevr.cli import main, qgen_main
from vqa_core.cameras import look_at
from vqa_core.dataset import SCENE_FILE, Dataset
from vqa_core.files import write_json
from vqa_core.relations import relation_tables

COLORS = ["red", "orange", "yellow", "green", "blue", "white"]
LEAVES = {
    "apple": ["fruit", "food"],
    "banana": ["fruit", "food"],
    "orange": ["fruit", "food"],
    "pear": ["fruit", "food"],
    "cup": ["container"],
    "mug": ["container"],
    "can": ["container"],
    "bottle": ["container"],
    "scissors": ["tool"],
    "hammer": ["tool"],
    "clamp": ["tool"],
    "golf ball": ["ball"],
    "baseball": ["ball"],
    "candle": [],
}
ONLY_COLOR = {"apple": "red", "banana": "yellow", "orange": "orange", "pear": "green", "baseball": "white"}
PHRASES = {
    "scissors": {"singular": "pair of scissors", "plural": "pairs of scissors"},
    "food": {"singular": "food item", "plural": "food items", "mass": "food"},
    "fruit": {"singular": "piece of fruit", "plural": "pieces of fruit", "mass": "fruit"},
}


def make_taxonomy():
    words = {**{hypernym: [] for hypernyms in LEAVES.values() for hypernym in hypernyms}, **LEAVES}
    return {
        word: {"leaf": word in LEAVES, "hypernyms": hypernyms, "singular": word, "plural": f"{word}s"}
        | PHRASES.get(word, {})
        for word, hypernyms in words.items()
    }


def make_model(name, color, number=0, unclear_colors=()):
    return {
        "model": f"{color}_{name}_{number}",
        "class": name,
        "hypernyms": LEAVES[name],
        "color": color,
        "attributes": {"material": ["metal", "plastic", "wood"][(len(name) + number) % 3]},
        "unclear": {"color": list(unclear_colors), "class": {"mug": ["cup"], "can": ["food"]}.get(name, [])},
        "size": [0.05, 0.05, 0.03 * (1 + (len(name) + 2 * number) % 7)],
        "sha256": "",
        "credit": "",
    }


def make_models():
    models = [make_model(name, color) for name, color in ONLY_COLOR.items()]
    for shift, name in enumerate(sorted(LEAVES.keys() - ONLY_COLOR.keys())):
        models += [make_model(name, COLORS[(shift + number) % 6], number) for number in range(3)]
    return [*models, make_model("can", None, 3, ["red", "white"]), make_model("bottle", "blue", 3, ["green"])]


def make_camera(view, views):
    bearing = 2 * np.pi * view / views
    pose = look_at(np.array([2 * np.sin(bearing), -2 * np.cos(bearing), 0.8]), np.zeros(3))
    intrinsics = [[400, 0, 127.5], [0, 400, 127.5], [0, 0, 1]]
    return {
        "name": f"view {view + 1}",
        "width": 256,
        "height": 256,
        "K": intrinsics,
        "world_to_camera": pose.tolist(),
    }


def make_scene(scene_id, models, views, object_counts):
    rng = random.Random(scene_id)
    count = rng.randint(*object_counts)
    key = rng.choice(["color", "class", "hypernyms"])
    like = rng.choice(models)[key]
    chosen = rng.choices([model for model in models if model[key] == like], k=rng.randint(0, count - 2))
    objects = []
    for index, model in enumerate(chosen + rng.choices(models, k=count - len(chosen))):
        center = [rng.uniform(-0.4, 0.4), rng.uniform(-0.4, 0.4), model["size"][2] / 2]
        pixels = rng.choices([0, 30, 120, 400, 900], [3, 1, 1, 6, 6], k=views)
        pixels[rng.randrange(views)] = 700
        if rng.random() < 0.01:
            pixels = [min(shown, 150) for shown in pixels]
        others = [other for other in range(count) if other != index]
        objects.append(
            {key: model[key] for key in ("model", "class", "hypernyms", "color", "attributes", "unclear")}
            | {
                "object_to_world": [center],
                "box": {"center": center, "size": model["size"]},
                "visible_pixels": pixels,
                "unoccluded_pixels": [max(shown, 400) for shown in pixels],
                "occluders": [
                    {str(rng.choice(others)): 400 - shown} if shown < 400 else {} for shown in pixels
                ],
            }
        )
    cameras = [make_camera(view, views) for view in range(views)]
    clear, unclear = relation_tables([thing["box"] for thing in objects], cameras[0], 1.0)
    return {
        "scene_id": scene_id,
        "split": scene_id.partition("_")[0],
        "cameras": cameras,
        "objects": objects,
        "relationships": clear,
        "unclear_relationships": unclear,
    }


def make_dataset(root, sizes=(6, 2, 2), *, models=None, views=4, object_counts=(3, 10), **settings):
    models = models or make_models()
    questions = QuestionSettings(**settings).model_dump(mode="json")
    manifest = {
        "format_version": 1,
        "seed": 0,
        "scenes": dict(zip(("train", "val", "test"), sizes, strict=True)),
        "images": False,
        "objects": "made up",
        "config": {"scene": {"relation_margin": 1.0}, "visibility": {}, "questions": questions},
        "fingerprint": "",
        "versions": {},
        "taxonomy": make_taxonomy(),
        "models": models,
    }
    write_json(root / "dataset.json", manifest)
    dataset = Dataset(root)
    for scene_id in dataset.scene_ids():
        write_json(
            dataset.scene_dir(scene_id) / SCENE_FILE, make_scene(scene_id, models, views, object_counts)
        )
    return dataset


@pytest.fixture(scope="session")
def made_up():
    return SimpleNamespace(
        dataset=make_dataset, model=make_model, models=make_models, taxonomy=make_taxonomy, scene=make_scene
    )


@pytest.fixture(scope="session")
def naive():
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("naive.py"))))


def with_questions(folder, *arguments, **options):
    dataset = make_dataset(folder, *arguments, **options)
    write_questions(dataset, workers=1)
    return dataset


@pytest.fixture(scope="session")
def default_dataset(tmp_path_factory):
    return with_questions(tmp_path_factory.mktemp("default"), (200, 60, 0))


@pytest.fixture(scope="session")
def extended_dataset(tmp_path_factory):
    return with_questions(tmp_path_factory.mktemp("extended"), (100, 0, 0), templates="extended")


@pytest.fixture(scope="session")
def finished_small(tmp_path_factory):
    return with_questions(tmp_path_factory.mktemp("small"))


@pytest.fixture
def small(finished_small, tmp_path):
    """Ten scenes with their questions, to change at will."""
    return Dataset(shutil.copytree(finished_small.root, tmp_path / "small"))


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `qgen ...` or `romclevr ...` in this process."""

    def run(program, *arguments):
        monkeypatch.setattr(sys, "argv", [program, *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            qgen_main() if program == "qgen" else main()
        printed = capsys.readouterr()
        return SimpleNamespace(failure=stop.value.code or None, out=printed.out, err=printed.err)

    return run
