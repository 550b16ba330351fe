"""Make scenes and their images, without questions, with the Blender that runs this script.

    blender --background --python render.py -- OUT --scenes 20 [any flag of `romclevr generate`]
    blender --background --python render.py         # five scenes in out/render
    python render.py OUT --scenes 20                # with the bpy package in place of a binary

Blender's own Python lacks this project's packages, so the script hands over to the project's Python, which
then drives this Blender binary. ROMCLEVR_PYTHON names that Python if it is not in .venv or on the PATH.
"""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
from pathlib import Path

PROJECT = Path(__file__).resolve().parent
DEFAULT_OUT, DEFAULT_SCENES = "out/render", "5"


def find_python() -> str:
    """The first Python that has the project's packages."""
    if named := os.environ.get("ROMCLEVR_PYTHON"):
        candidates = [named]
    else:
        in_venv = PROJECT / ".venv" / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
        candidates = [sys.executable, str(in_venv), "python3", "python"]
    for python in filter(None, map(shutil.which, candidates)):
        if subprocess.run([python, "-c", "import embreex, romclevr"], capture_output=True).returncode == 0:
            return python
    sys.exit(
        f"Error: romclevr is not installed in {' or '.join(candidates)}. Run `make setup` in {PROJECT}, "
        "or set ROMCLEVR_PYTHON to a Python that has it."
    )


def generate_arguments(argv: list[str], blender: str | None) -> list[str]:
    """Ours follow "--". Without one, a Blender's arguments are all its own."""
    given = argv[argv.index("--") + 1 :] if "--" in argv else [] if blender else argv[1:]
    # Of two equal flags the later counts, so the user's come last.
    own = ["--no-questions", *(["--blender", blender] if blender else [])]
    return [*own, *(given or [DEFAULT_OUT, "--scenes", DEFAULT_SCENES])]


def main() -> None:
    bpy = sys.modules.get("bpy")  # a Blender binary has imported it already
    arguments = generate_arguments(sys.argv, bpy.app.binary_path if bpy else None)
    command = [find_python(), "-m", "romclevr", "generate", *arguments]
    if os.name == "nt":
        sys.exit(subprocess.call(command))
    if bpy:
        shutil.rmtree(bpy.app.tempdir, ignore_errors=True)  # Blender would, at the exit that it now misses
    os.execv(command[0], command)  # so that signals and the exit status are the generator's own


if __name__ == "__main__":
    main()
