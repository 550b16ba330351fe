"""Times `qgen` on one core: beside CLEVR's own generator, and on our templates at two sizes.

    python benchmarks/question_speed.py clevr CHECKOUT_OF_CLEVR_DATASET_GEN CLEVR_scenes.json
    python benchmarks/question_speed.py own DATASET

Times are processor seconds of the whole process, start-up included, so other load on the machine matters
little. CLEVR's generator is slow, so `--peer-scenes` gives it fewer scenes; `qgen` then runs on those too,
to compare the balance at one size. `own` reaches each size by repeating the dataset's train scenes.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter, defaultdict
from pathlib import Path

from question_gen.audit.measure import normalised_entropy
from vqa_core.dataset import Dataset

QGEN = [sys.executable, "-c", "from romclevr.cli import qgen_main; qgen_main()", "--workers", "1"]
CLEVR_PER_SCENE = "10"  # its generator's default


def measured(command, folder=None):
    """Processor seconds, and peak memory in MiB."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
    with tempfile.TemporaryFile() as log:
        process = subprocess.Popen(
            list(map(str, command)), cwd=folder, env=environment, stdout=log, stderr=log
        )
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            log.seek(0)
            sys.exit(log.read().decode()[-2000:])
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def show_clevr(name, path, seconds):
    """Balance is by the kind of answer, and by how often each template's most common answer is right."""
    questions = json.loads(path.read_text())["questions"]
    by_template, by_kind = defaultdict(Counter), defaultdict(Counter)
    for question in questions:
        last = question["program"][-1]
        function = last.get("function", last.get("type"))
        by_template[question["template_filename"], question["question_family_index"]][question["answer"]] += 1
        by_kind[function if function.startswith(("query", "count")) else "yes/no"][question["answer"]] += 1
    uses = [answers.total() for answers in by_template.values()]
    modal = sum(max(answers.values()) for answers in by_template.values()) / len(questions)
    print(
        f"{name}: {len(questions):,} questions in {seconds:.1f} s, {len(questions) / seconds:,.1f} a second"
    )
    print(f"  {len(uses)} templates, used {min(uses)} to {max(uses)} times; top answers {modal:.1%}")
    entropies = (
        f"{kind} {normalised_entropy(c.values()):.3f} ({len(c)})" for kind, c in sorted(by_kind.items())
    )
    print("  entropy (answers):", ", ".join(entropies), flush=True)
    return len(questions) / seconds


def against_clevr(arguments, scratch):
    peer, scenes = arguments.checkout.resolve() / "question_generation", arguments.scenes.resolve()
    content = json.loads(scenes.read_text())
    few = scratch / "few.json"
    few.write_text(json.dumps(content | {"scenes": content["scenes"][: arguments.peer_scenes]}))

    def ours(name, source):
        out = scratch / f"{name}.json"
        flags = ["--templates", peer / "CLEVR_1.0_templates", "--per-scene", CLEVR_PER_SCENE, "--out", out]
        return show_clevr(name, out, measured([*QGEN, source, *flags])[0])

    out = scratch / "peer.json"
    command = [
        sys.executable,
        "generate_questions.py",
        "--input_scene_file",
        few,
        "--output_questions_file",
        out,
    ]
    peer_rate = show_clevr("clevr-dataset-gen", out, measured(command, peer)[0])
    ours("qgen, the same scenes", few)
    print(f"qgen is {ours('qgen, all scenes', scenes) / peer_rate:.0f} times as fast")


def at_sizes(arguments, scratch):
    source = Dataset(arguments.dataset)
    originals = [source.scene_dir(scene_id).resolve() for scene_id in source.scene_ids("train")]
    for size in arguments.sizes:
        (root := scratch / str(size)).mkdir()
        sizes = {"train": size, "val": 0, "test": 0}
        (root / "dataset.json").write_text(json.dumps(source.manifest | {"scenes": sizes}))
        dataset = Dataset(root)
        for index, scene_id in enumerate(dataset.scene_ids()):
            dataset.scene_dir(scene_id).parent.mkdir(parents=True, exist_ok=True)
            dataset.scene_dir(scene_id).symlink_to(originals[index % len(originals)])
        seconds, memory = measured([*QGEN, root])
        with dataset.questions_path("train").open() as lines:
            questions = sum(1 for _ in lines)
        rate = questions / seconds
        print(f"{size:,} scenes: {questions:,} questions, {rate:,.0f} a second, {memory:.0f} MiB", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    modes = parser.add_subparsers(required=True)
    clevr = modes.add_parser("clevr")
    clevr.add_argument("checkout", type=Path)
    clevr.add_argument("scenes", type=Path)
    clevr.add_argument("--peer-scenes", type=int, default=80)
    clevr.set_defaults(run=against_clevr)
    own = modes.add_parser("own")
    own.add_argument("dataset", type=Path)
    own.add_argument("--sizes", type=int, nargs="+", default=[2_000, 20_000])
    own.set_defaults(run=at_sizes)
    parsed = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        parsed.run(parsed, Path(folder))
