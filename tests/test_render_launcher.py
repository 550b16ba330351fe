import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from vqa_core.dataset import Dataset

LAUNCHER = Path(__file__).parents[1] / "render.py"
IN_BLENDER = ["blender", "--background", "--python", LAUNCHER]

needs_blender = pytest.mark.skipif(
    not shutil.which("blender") and not os.environ.get("CI"), reason="no blender on the PATH"
)


def launch(*command, cwd, python=sys.executable):
    environment = {**os.environ, "ROMCLEVR_PYTHON": python}
    return subprocess.run(command, cwd=cwd, env=environment, capture_output=True, text=True, check=False)


@needs_blender
def test_a_blender_binary_makes_scenes_and_images_but_no_questions(tmp_path):
    flags = ["--scenes", "2", "--resolution", "48", "--workers", "1"]
    result = launch(*IN_BLENDER, "--", "my out", *flags, cwd=tmp_path)

    assert result.returncode == 0, result.stderr
    dataset = Dataset(tmp_path / "my out")
    images = [Image.open(dataset.image_path(name, view)) for name in dataset.scene_ids() for view in range(4)]
    assert [image.size for image in images] == [(48, 48)] * 8
    assert all(np.std(image) > 5 for image in images)
    assert not dataset.questions_path("train").exists()


@needs_blender
def test_the_bare_command_asks_for_a_few_scenes_from_that_binary(tmp_path):
    echo = tmp_path / "python"
    echo.write_text('#!/bin/sh\necho "$@"\n')
    echo.chmod(0o755)

    words = launch(*IN_BLENDER, cwd=tmp_path, python=str(echo)).stdout.splitlines()[-1].split()

    assert words[:5] == ["-m", "romclevr", "generate", "--no-questions", "--blender"]
    assert Path(words[5]).samefile(shutil.which("blender"))
    assert words[6:] == ["out/render", "--scenes", "5"]


@pytest.mark.parametrize(
    "start", [[sys.executable, LAUNCHER], pytest.param([*IN_BLENDER, "--"], marks=needs_blender)]
)
def test_failures_keep_their_message_and_exit_status(start, tmp_path):
    refused = launch(*start, "out", "--quality", "superb", cwd=tmp_path)
    assert refused.returncode == 1
    assert "quality" in refused.stderr

    not_installed = launch(*start, "out", cwd=tmp_path, python="/no/such/python")
    assert not_installed.returncode == 1
    assert "make setup" in not_installed.stderr
