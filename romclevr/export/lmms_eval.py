"""A task folder for lmms-eval, with one task for each split. It runs where romclevr is not installed."""

import shutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson
import yaml

from baselines import reply_rules
from baselines.free_text import reader_words
from romclevr.ask.prompt import PROMPT_VERSION, reply_tokens
from romclevr.export import lmms_eval_utils
from romclevr.export.job import Job, question_fields, write_lines
from vqa_core.files import write_json


class _Function(str):
    """The name of a function in the task's utils.py."""


class _Dumper(yaml.SafeDumper):
    pass


_Dumper.add_representer(_Function, lambda dumper, name: dumper.represent_scalar("!function", f"utils.{name}"))


def write(job: Job) -> None:
    for split in job.splits:
        answers: set[str] = set()
        write_lines(job.folder / f"{split}.jsonl", _documents(job, split, answers))
        write_json(
            job.folder / f"{split}_words.json", reader_words(job.dataset.manifest["taxonomy"], answers)
        )
        task = yaml.dump(_task(job, split), Dumper=_Dumper, sort_keys=False)
        (job.folder / f"{job.name}_{split}.yaml").write_text(task, "utf-8")
    shutil.copyfile(Path(lmms_eval_utils.__file__), job.folder / "utils.py")
    shutil.copyfile(Path(reply_rules.__file__), job.folder / "reply_rules.py")


def _documents(job: Job, split: str, answers: set[str]) -> Iterator[dict[str, Any]]:
    """Adds every answer to `answers` as it goes."""
    for item, names in job.items_with_images(split, job.folder / "images" / split):
        answers.add(item.question["answer"])
        images = [f"images/{split}/{name}" for name in names]
        content = item.prompt.content([{"type": "image", "url": image} for image in images])
        yield {
            **question_fields(item),
            "split": split,
            "last_step": item.question["program"][-1]["function"],
            "images": images,
            "prompt": item.prompt.text,
            "content": orjson.dumps(content).decode(),
            "target": item.target,
        }


def _task(job: Job, split: str) -> dict[str, Any]:
    hooks = ("doc_to_visual", "doc_to_text", "doc_to_messages", "process_results")
    metrics = ("accuracy", "spatial_accuracy", "non_spatial_accuracy", "unreadable")
    return {
        "task": f"{job.name}_{split}",
        "dataset_path": "json",
        "dataset_kwargs": {"data_files": {"test": str(job.destination / f"{split}.jsonl")}},
        "test_split": "test",
        "output_type": "generate_until",
        **{hook: _Function(hook) for hook in hooks},
        "doc_to_target": "target",
        "generation_kwargs": {
            "max_new_tokens": reply_tokens(job.style.reasoning),
            "temperature": 0,
            "do_sample": False,
            "until": [],  # by default a reply is cut at its first empty line
        },
        "metric_list": [
            {
                "metric": metric,
                "aggregation": _Function("share_of_any" if metric == "unreadable" else "share_of_all"),
                "higher_is_better": metric != "unreadable",
            }
            for metric in metrics
        ],
        "metadata": {"version": PROMPT_VERSION},
    }
