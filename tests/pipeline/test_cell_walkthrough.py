import re
import shlex
import shutil
from pathlib import Path

import pytest
from PIL import Image

from romclevr import Dataset, UserError, preview

REPOSITORY = Path(__file__).parents[2]


def test_the_commands_of_the_own_cameras_page(tmp_path, monkeypatch, run):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)
    page = (REPOSITORY / "docs" / "own-cameras.md").read_text()
    outputs = [run(*shlex.split(line)) for line in re.findall(r"^romclevr (.*)$", page, re.MULTILINE)]

    # The near wall, 92 mm tall, hides a strip of floor from the front camera, 612 mm up and 693 mm off.
    hidden_metres = 0.092 * 0.693 / (0.612 - 0.092) - 0.007
    front = int(re.search(r"front: covers (\d+)%", outputs[0])[1])
    assert front == pytest.approx(100 * (1 - hidden_metres / 0.36), abs=3)
    assert "overhead: covers 100%" in outputs[0]
    assert "is sound" in outputs[2]
    dataset = Dataset("out/cell")
    assert Image.open(dataset.image_path("val_000000", 1)).size == (1280, 720)
    assert len(list(dataset.questions())) > 20


def test_a_preview_does_not_replace_another_picture(tmp_path):
    Image.new("RGB", (4, 4)).save(tmp_path / "photo.png")
    with pytest.raises(UserError, match="not an earlier preview"):
        preview(tmp_path / "photo.png")
    assert Image.open(tmp_path / "photo.png").size == (4, 4)
