"""Times `romclevr generate` beside plain Cycles on the same scenes, and scores both against references.

    python benchmarks/render_speed.py --objects ycb --cache out/render-benchmark

The first run spends most of its time on references and on tuning the plain loop. Both are kept in the cache
and need no quiet machine: `--prepare` makes only those.

The alternatives are Cycles settings, run by this project's Blender on all cores. Their clock starts once
Blender is up and the meshes are loaded, and they lay out no scenes and write no labels or questions.
Ours is the whole command, from start to exit.
"""

import argparse
import hashlib
import io
import json
import math
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import cache
from itertools import count, islice
from pathlib import Path
from queue import SimpleQueue

import numpy as np
from joblib import cpu_count
from PIL import Image

from object_db.sources import open_objects
from scene_gen.rendering import Backend
from scene_gen.rendering.quality import REFERENCE
from scene_gen.rendering.session import Session
from scene_gen.rendering.textures import to_srgb
from scene_gen.shapes import load_shape
from scene_gen.visibility import observe
from vqa_core.cameras import resized
from vqa_core.dataset import Dataset
from vqa_core.progress import notice

FLOOR = np.array([38.0, 33.0])  # of `standard`, in dB: over the image, and over object pixels
WORST_TENTH_SLACK = 3.0
HIGH_FLOOR = 43.0  # over object pixels
PLAIN = {
    "max_bounces": 3,
    "use_adaptive_sampling": False,
    "use_light_tree": False,
    "use_denoising": True,
    "denoising_prefilter": "FAST",
    "denoising_quality": "FAST",
}
KUBRIC = {"samples": 64, "use_adaptive_sampling": False, "use_denoising": True}
BLENDERPROC = {"samples": 1024, "adaptive_threshold": 0.01, "max_bounces": 3, "use_denoising": True}
CLEVR = {"samples": 512, "use_adaptive_sampling": False, "use_denoising": False, "blur_glossy": 2.0}


@dataclass(frozen=True)
class Row:
    name: str
    seconds_a_view: float
    views_timed: int
    scores: np.ndarray  # (views, 2), in dB


def worst_tenth(scores):
    return np.sort(scores, axis=0)[: math.ceil(len(scores) / 10)].mean(axis=0)


class Benchmark:
    def __init__(self, options, work):
        self.options, self.work = options, work
        self.models = open_objects(options.objects).models
        _, dataset = self.generate(options.scenes, "--no-images", "--no-questions")
        self.scenes = list(islice(dataset.scenes("train"), options.scored_views))
        # One view of each scene, since a scene's views are much alike.
        self.scored = [(scene, index % len(scene["cameras"])) for index, scene in enumerate(self.scenes)]
        self.masks = [self.object_mask(scene, view) for scene, view in self.scored]

    def generate(self, scenes, *flags):
        out, options = tempfile.mkdtemp(dir=self.work), self.options
        command = [sys.executable, "-m", "romclevr", "generate", out, "--objects", options.objects, *flags]
        command += ["--scenes", str(scenes), "--seed", str(options.seed), "--workers", str(options.workers)]
        started = time.perf_counter()
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        return time.perf_counter() - started, Dataset(out)

    def object_mask(self, scene, view):
        models = [self.models[item["model"]] for item in scene["objects"]]
        shapes = [load_shape(model.mesh_path, model.sha256) for model in models]
        poses = [np.array(item["object_to_world"]) for item in scene["objects"]]
        return observe(scene["cameras"][view], None, list(zip(shapes, poses, strict=True))).mask > 0

    def run_cycles(self, cycles, jobs):
        """Seconds taken, and for each job (a scene and some of its views) a PNG file's bytes by view."""
        idle = SimpleQueue()

        def render(job):
            (scene, views), session, files = job, idle.get(), {}
            try:
                session.stage(scene, self.models)
                for view in views:
                    linear, file = session.shoot(scene["cameras"][view], cycles)["color"], io.BytesIO()
                    Image.fromarray(to_srgb(linear[..., :3])).save(file, "PNG", compress_level=3)
                    files[view] = file.getvalue()
            finally:
                idle.put(session)
            return files

        with ExitStack() as stack, ThreadPoolExecutor(self.options.workers) as pool:
            for index in range(self.options.workers):
                session = Session(Backend(), threads=1, worker_index=index, log_path=self.work / "log")
                for scene, _ in jobs:
                    session.stage(scene, self.models)
                session.shoot(resized(scene["cameras"][0], 8, 8), cycles)
                idle.put(stack.enter_context(closing(session)))

            def timed(job):
                started = time.perf_counter()
                return render(job), time.perf_counter() - started

            results, seconds = zip(*pool.map(timed, jobs), strict=True)
        # As if no core ever waited for the last job.
        return sum(seconds) / self.options.workers, results

    def cached_images(self, cycles):
        """The scored views under these settings."""
        paths = [self.cache_path(cycles, scene, view) for scene, view in self.scored]
        missing = [(path, *job) for path, job in zip(paths, self.scored, strict=True) if not path.exists()]
        batch = self.options.workers if cycles is REFERENCE else len(paths)
        for start in range(0, len(missing), batch):
            notice(f"Rendering at {cycles['samples']} samples: {len(missing) - start} views to go")
            chosen = missing[start : start + batch]
            _, results = self.run_cycles(cycles, [(scene, [view]) for _, scene, view in chosen])
            for (path, _, view), files in zip(chosen, results, strict=True):
                path.write_bytes(files[view])
        return paths

    def cache_path(self, cycles, scene, view):
        objects = [(self.models[item["model"]].sha256, item["object_to_world"]) for item in scene["objects"]]
        content = json.dumps([cycles, objects, scene["cameras"][view], scene["lights"], scene["ground"]])
        return self.options.cache / f"{hashlib.sha256(content.encode()).hexdigest()[:16]}.png"

    def score(self, files):
        """(views, 2): the PSNR of each 8-bit image, and of its object pixels."""
        errors = []
        for file, reference, mask in zip(files, self.cached_images(REFERENCE), self.masks, strict=False):
            squared = (np.asarray(Image.open(file), float) - np.asarray(Image.open(reference))) ** 2
            errors.append((squared.mean(), squared[mask].mean()))
        return 10 * np.log10(255**2 / np.array(errors))

    def fewest_samples(self, good_enough):
        """The plain loop's fewest samples whose scores are good enough, by doubling and then halving."""
        passes = cache(lambda n: good_enough(self.score(self.cached_images(PLAIN | {"samples": n}))))
        enough = next(2**power for power in count(2) if passes(2**power))
        too_few = enough // 2 if enough > 4 else 0
        while enough - too_few > 1:
            middle = (enough + too_few) // 2
            too_few, enough = (too_few, middle) if passes(middle) else (middle, enough)
        return enough

    def ours(self, quality, scenes):
        seconds, dataset = self.generate(scenes, "--quality", quality)
        views = scenes * len(self.scenes[0]["cameras"])
        scores = self.score([dataset.image_path(scene["scene_id"], view) for scene, view in self.scored])
        return Row(f"romclevr `{quality}`", seconds / views, views, scores)

    def alternative(self, name, cycles, scenes, *, all_views=False):
        scored = self.scored[:scenes]
        jobs = [(scene, range(len(scene["cameras"])) if all_views else [view]) for scene, view in scored]
        seconds, results = self.run_cycles(cycles, jobs)
        files = [io.BytesIO(result[view]) for result, (_, view) in zip(results, scored, strict=True)]
        views = sum(map(len, results))
        return Row(name, seconds / views, views, self.score(files))


def meets_floor(scores):
    return all(scores.mean(axis=0) >= FLOOR) and all(worst_tenth(scores) >= FLOOR - WORST_TENTH_SLACK)


def report(rows, layout_seconds_a_view):
    print("| Renderer | Seconds a view | Image dB | Object dB | Worst tenth | Views timed, scored |")
    print("|---|---|---|---|---|---|")
    for row in rows.values():
        (image, objects), (worst_image, worst_objects) = row.scores.mean(axis=0), worst_tenth(row.scores)
        print(
            f"| {row.name} | {row.seconds_a_view:.3f} | {image:.1f} | {objects:.1f} | "
            f"{worst_image:.1f}, {worst_objects:.1f} | {row.views_timed}, {len(row.scores)} |"
        )
    print()
    for ours, theirs in [
        ("standard", "floor"),
        ("standard", "equal"),
        ("standard", "kubric"),
        ("high", "kubric"),
    ]:
        ratio = rows[theirs].seconds_a_view / rows[ours].seconds_a_view
        print(f"{rows[ours].name} is {ratio:.1f} times as fast as: {rows[theirs].name}")
    print(f"`standard` meets its floor: {meets_floor(rows['standard'].scores)}")
    print(f"`high` meets its floor: {rows['high'].scores[:, 1].mean() >= HIGH_FLOOR}")
    for key in ("blenderproc", "clevr"):
        views = len(rows[key].scores)
        image, objects = rows["high"].scores[:views].mean(axis=0)
        print(f"`high` on the {views} views of {rows[key].name}: {image:.1f} and {objects:.1f} dB")
    print(f"Layout's share of `standard`: {layout_seconds_a_view / rows['standard'].seconds_a_view:.1%}")


def run(benchmark, options):
    benchmark.cached_images(REFERENCE)
    # This run also fills the cache of filtered textures, as any earlier run would have.
    fewest = math.ceil(options.scored_views / 0.7) + 1  # whose train split holds the scored scenes
    standard = benchmark.ours("standard", fewest).scores.mean(axis=0)
    floor = benchmark.fewest_samples(meets_floor)
    equal = benchmark.fewest_samples(lambda scores: all(scores.mean(axis=0) >= standard))
    if options.prepare:
        return
    rows = {quality: benchmark.ours(quality, options.scenes) for quality in ("draft", "standard")}
    rows["high"] = benchmark.ours("high", fewest)
    for key, samples, aim in [("floor", floor, "the floor"), ("equal", equal, "`standard`'s quality")]:
        name, cycles = f"Plain loop at {aim} ({samples} samples)", PLAIN | {"samples": samples}
        rows[key] = benchmark.alternative(name, cycles, options.scored_views, all_views=True)
    rows["kubric"] = benchmark.alternative("Kubric's settings", KUBRIC, options.scored_views)
    rows["blenderproc"] = benchmark.alternative("BlenderProc's settings", BLENDERPROC, 2 * options.workers)
    rows["clevr"] = benchmark.alternative("CLEVR's settings", CLEVR, options.workers)
    many, few = (benchmark.generate(n, "--no-images", "--no-questions")[0] for n in (options.scenes + 2, 2))
    report(rows, (many - few) / rows["standard"].views_timed)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--objects", default="ycb", help="ycb, starter or an object database")
    parser.add_argument("--cache", type=Path, default=Path("out/render-benchmark"))
    parser.add_argument("--scenes", type=int, default=100, help="how many `generate` makes")
    parser.add_argument("--scored-views", type=int, default=12)
    parser.add_argument("--seed", type=int, default=7, help="the recipes were tuned on seed 100")
    parser.add_argument("--workers", type=int, default=cpu_count())
    parser.add_argument("--prepare", action="store_true", help="fill the cache, and time nothing")
    options = parser.parse_args()
    options.cache.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as work:
        run(Benchmark(options, Path(work)), options)


if __name__ == "__main__":
    main()
