"""Which Blender renders, and on which device."""

import importlib.util
import re
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from scene_gen.rendering.process import BlenderError, BlenderProcess
from vqa_core.errors import UserError, suggest

DEVICES = ("cpu", "cuda", "optix", "hip", "oneapi", "metal")

_APT_PACKAGES = "libx11-6 libxrender1 libxxf86vm1 libxfixes3 libxi6 libxkbcommon0 libsm6 libice6 libgl1"


@dataclass(frozen=True)
class Backend:
    """What may differ between the machines that render one dataset."""

    device: str = "cpu"
    blender: Path | None = None  # a Blender binary, to use in place of the bpy wheel

    def start(self, log_path: Path, threads: int = 1, worker_index: int = 0) -> BlenderProcess:
        script = str(Path(__file__).with_name("adapter.py"))
        if self.blender is None:
            # -P keeps this folder's modules from shadowing others of the same name.
            command = [sys.executable, "-P", script]
        else:
            command = [str(self.blender), "--background", "--factory-startup", "--threads", str(threads)]
            command += ["--python-exit-code", "1", "--python", script]
        return BlenderProcess(command, log_path, threads, worker_index)


def check_backend(backend: Backend) -> int:
    """How many GPUs of the kind asked for there are (0 for the CPU). Raises UserError if it cannot render."""
    device = backend.device.lower()
    if device not in DEVICES:
        raise UserError(f"Unknown device '{backend.device}'. {suggest(device, DEVICES)}")
    with _on_trial(backend) as blender:
        gpus = blender.call("count_gpus", device=device)["count"]
    if device != "cpu" and gpus == 0:
        raise UserError(
            f"--device {device}: Blender finds no such GPU on this machine. "
            "Check its driver, or use --device cpu."
        )
    return gpus


def check_environments(backend: Backend, paths: Sequence[Path]) -> None:
    """Raises UserError, naming the file, unless each is an HDR image that can light a scene."""
    if paths:
        with _on_trial(backend) as blender:
            for path in paths:
                blender.call("check_environment", path=str(path.resolve()))


@contextmanager
def _on_trial(backend: Backend) -> Iterator[BlenderProcess]:
    """A Blender whose failure becomes advice."""
    _require_blender(backend.blender)
    with tempfile.TemporaryDirectory() as folder:
        log_path = Path(folder) / "blender.log"
        try:
            with backend.start(log_path) as blender:
                yield blender
        except BlenderError as error:
            raise UserError(_explain_failure(backend, log_path.read_text("utf-8", "replace"))) from error


def _require_blender(binary: Path | None) -> None:
    if binary is not None and shutil.which(binary) is None:
        raise UserError(f"--blender {binary}: there is no such program. Give the path of a Blender binary.")
    if binary is None and importlib.util.find_spec("bpy") is None:
        raise UserError(
            f"Blender's Python module, bpy, is not installed in this Python ({sys.version.split()[0]}). "
            "It has wheels for Python 3.11 and 3.13 only: use one of those and `pip install bpy`, or "
            "install Blender (`apt install blender python3-numpy`, or from blender.org) and pass "
            "`--blender PATH`. `--no-images` needs neither."
        )


def _explain_failure(backend: Backend, log: str) -> str:
    name = backend.blender or "bpy"
    if library := re.search(r"(\S+): cannot open shared object file", log):
        return (
            f"{name} needs the system library {library[1]}. "
            f"On Debian or Ubuntu: `apt install {_APT_PACKAGES}`."
        )
    if "No module named 'numpy'" in log:
        return f"The Python inside {name} has no numpy. On Debian or Ubuntu: `apt install python3-numpy`."
    last_words = "\n".join(log.strip().splitlines()[-8:]) or "(nothing)"
    return f"{name} did not start as Blender 3.4 or later does. It said:\n{last_words}"
