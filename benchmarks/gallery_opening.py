"""Times the gallery of a large dataset in headless Chromium, from disk.

    python benchmarks/gallery_opening.py SMALL_DATASET OUT [--scenes 10000]

OUT is filled with copies of the small dataset's scenes and questions, and links to its images. A second
run with the same OUT uses them again.
"""

import argparse
import hashlib
import itertools
import resource
import shutil
import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path

import orjson
from playwright.sync_api import Page, sync_playwright

from romclevr.gallery import page_path, refreshed_gallery
from vqa_core.dataset import MANIFEST_FILE, SCENE_FILE, Dataset, make_scene_id
from vqa_core.files import write_json

OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
]
DRAWN = "main.ariaBusy === 'false' && [...document.images].slice(0, 32).every((image) => image.complete)"


def multiply(small: Dataset, out: Path, total: int) -> None:
    sizes = {"train": total - 2 * (total * 15 // 100), "val": total * 15 // 100, "test": total * 15 // 100}
    write_json(out / MANIFEST_FILE, {**small.manifest, "scenes": sizes})
    large = Dataset(out)
    questions = defaultdict(list)
    for question in small.questions():
        questions[question["scene_id"]].append(question)
    originals = itertools.cycle(small.scenes())
    (out / "questions").mkdir()
    for split, size in sizes.items():
        with large.questions_path(split).open("wb") as lines:
            for index, scene in zip(range(size), originals, strict=False):
                scene_id = make_scene_id(split, index)
                folder = large.scene_dir(scene_id)
                folder.mkdir(parents=True)
                (folder / SCENE_FILE).write_bytes(
                    orjson.dumps({**scene, "scene_id": scene_id, "split": split})
                )
                for path in small.scene_dir(scene["scene_id"]).iterdir():
                    if path.name != SCENE_FILE:
                        (folder / path.name).symlink_to(path.resolve())
                for question in questions[scene["scene_id"]]:
                    new_id = hashlib.sha256(f"{scene_id} {question['question_id']}".encode()).hexdigest()[:16]
                    lines.write(
                        orjson.dumps({**question, "question_id": new_id, "scene_id": scene_id}) + b"\n"
                    )


def write_predictions(dataset: Dataset, path: Path) -> int:
    """Answers "yes" to every question of every split."""
    lines = [orjson.dumps({"question_id": q["question_id"], "answer": "yes"}) for q in dataset.questions()]
    path.write_bytes(b"\n".join(lines))
    return len(lines)


def seconds(action: Callable[[], object]) -> float:
    start = time.perf_counter()
    action()
    return time.perf_counter() - start


def visit(page: Page, url: str, predictions: Path) -> Iterator[tuple[str, float]]:
    """Each step is timed until the page has drawn its result and loaded the images on its first screen."""

    def timed(action: Callable[[], object], shown: str) -> float:
        return seconds(
            lambda: (action(), page.wait_for_function(f"() => document.querySelector({shown!r}) && {DRAWN}"))
        )

    yield "open", timed(lambda: page.goto(url), ".card")
    yield "first filter", timed(lambda: page.select_option("[name=type]", "count"), ".totals .button")
    yield "second filter", timed(lambda: page.select_option("[name=spatial]", "yes"), ".card[href*=spatial]")
    yield "text search", timed(lambda: page.fill("[name=text]", "behind"), ".card[href*=behind]")
    yield "open a scene", timed(lambda: page.click(".card"), ".scene")
    yield "load predictions", timed(lambda: page.set_input_files("#prediction-files", predictions), ".scores")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("small", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--scenes", type=int, default=10_000)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()

    predictions = arguments.out / "always-yes.jsonl"
    if not predictions.exists():
        arguments.out.mkdir(parents=True)
        multiply(Dataset(arguments.small), arguments.out, arguments.scenes)
        started = time.process_time()
        refreshed_gallery(arguments.out)
        each = 1000 * (time.process_time() - started) / arguments.scenes
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"writing the audit and the gallery: {each:.1f} ms of CPU a scene, {peak:.0f} MB at the peak")
        print(f"{write_predictions(Dataset(arguments.out), predictions):,} questions")

    times = defaultdict(list)
    url = page_path(Dataset(arguments.out)).resolve().as_uri()
    view = [sys.executable, "-m", "romclevr", "view", str(arguments.out), "--no-browser"]
    with sync_playwright() as playwright:
        for _ in range(arguments.repeats):
            times["romclevr view"].append(
                seconds(lambda: subprocess.run(view, check=True, capture_output=True))
            )
            with playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=OFFLINE
            ) as browser:
                page = browser.new_page(viewport={"width": 1440, "height": 900})
                for step, taken in visit(page, url, predictions):
                    times[step].append(taken)
    for step, taken in times.items():
        print(f"{step:18} {statistics.median(taken):5.2f} s  (slowest of {len(taken)}: {max(taken):.2f} s)")


if __name__ == "__main__":
    main()
