import json
import shutil

import numpy as np
import pytest
from PIL import Image

from vqa_core.cameras import look_at
from vqa_core.dataset import Dataset
from vqa_core.files import write_json

COLORS = {"red": (220, 30, 30), "green": (30, 200, 40), "blue": (30, 50, 230), "yellow": (230, 220, 30)}
SIZE = 32


def camera(position, width):
    intrinsics = [[40, 0, (width - 1) / 2], [0, 40, (SIZE - 1) / 2], [0, 0, 1]]
    pose = look_at(np.array(position), np.zeros(3)).tolist()
    return {"width": width, "height": SIZE, "K": intrinsics, "world_to_camera": pose}


def write_squares(root, counts):
    """Each scene has a square of one colour, which only the second of its two unlike views shows."""
    manifest = {"format_version": 1, "seed": 0, "scenes": counts, "images": True, "objects": "squares"}
    manifest |= {
        "config": {"visibility": {}},
        "fingerprint": "0",
        "versions": {},
        "taxonomy": {},
        "models": [],
    }
    write_json(root / "dataset.json", manifest)
    dataset, rng = Dataset(root), np.random.default_rng(0)
    cameras = [camera([0, -0.8, 0.6], SIZE + 8), camera([0, 0.8, 0.6], SIZE)]
    (root / "questions").mkdir()
    for split in counts:
        lines = []
        for index, scene_id in enumerate(dataset.scene_ids(split)):
            color = list(COLORS)[index % 4]
            square = {
                "model": color,
                "class": "square",
                "visible_pixels": [0, 900],
                "unoccluded_pixels": [900, 900],
            }
            write_json(dataset.scene_dir(scene_id) / "scene.json", {"cameras": cameras, "objects": [square]})
            pixels = rng.integers(110, 130, (2, SIZE, SIZE, 3), dtype=np.uint8)
            x, y = rng.integers(0, SIZE // 2, 2)
            pixels[1, y : y + SIZE // 2, x : x + SIZE // 2] = COLORS[color]
            for view in range(2):
                image = Image.fromarray(pixels[view]).resize((cameras[view]["width"], SIZE))
                image.save(dataset.image_path(scene_id, view))
            asked = [
                ("What color is the square?", color, "query_color", False, [0], [[1]]),
                ("What color is the thing in front?", color, "query_color", True, [0], [[0, 1]]),
                ("Is there a circle?", "no", "exist", False, [], [[0], [1]]),
            ]
            keys = ("question", "answer", "type", "spatial", "object_ids", "sufficient_views")
            for number, values in enumerate(asked):
                names = {"question_id": f"{scene_id}-{number}", "scene_id": scene_id, "template": str(number)}
                lines.append(json.dumps(names | dict(zip(keys, values, strict=True))) + "\n")
        dataset.questions_path(split).write_text("".join(lines))
    return dataset


@pytest.fixture(scope="session")
def squares(tmp_path_factory):
    """A third of its questions need no images. The rest have four equally common answers."""
    return write_squares(tmp_path_factory.mktemp("squares") / "squares", {"train": 64, "val": 24, "test": 24})


@pytest.fixture
def own_squares(squares, tmp_path):
    """A copy that a test may change."""
    return Dataset(shutil.copytree(squares.root, tmp_path / "copy"))


@pytest.fixture
def command(monkeypatch, capsys):
    """Runs `romclevr` in this process. Gives what it printed, or its error message."""
    from romclevr.cli import main

    def run(*words):
        monkeypatch.setattr("sys.argv", ["romclevr", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        printed = capsys.readouterr()
        return f"{stop.value.code}{printed.err}" if stop.value.code else printed.out

    return run
