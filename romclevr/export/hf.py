"""A Hugging Face image folder, which stores each view once however many questions use it."""

from collections.abc import Iterator
from typing import Any

import orjson
import yaml

from romclevr.export.job import Job, question_fields, write_lines

_HUB_SPLITS = {"train": "train", "val": "validation", "test": "test"}


def write(job: Job) -> None:
    for split in job.splits:
        write_lines(job.folder / _HUB_SPLITS[split] / "metadata.jsonl", _rows(job, split))


def _rows(job: Job, split: str) -> Iterator[dict[str, Any]]:
    for item, images in job.items_with_images(split, job.folder / _HUB_SPLITS[split]):
        yield {
            "file_names": images,
            **question_fields(item),
            "prompt": item.prompt.text,
            "target": item.target,
            "template": item.question["template"],
            "views_needed": min(map(len, item.question["sufficient_views"]), default=0),
            # As text, because a list that is empty throughout one split would get another type there.
            "sufficient_views": orjson.dumps(item.question["sufficient_views"]).decode(),
            "program": orjson.dumps(item.question["program"]).decode(),
        }


def front_matter(job: Job) -> str:
    files = [{"split": _HUB_SPLITS[split], "path": f"{_HUB_SPLITS[split]}/**"} for split in job.splits]
    metadata = {
        "pretty_name": job.name,
        "language": ["en"],
        "task_categories": ["visual-question-answering"],
        "tags": ["multi-view", "spatial-reasoning", "synthetic", "romclevr"],
        "configs": [{"config_name": "default", "data_files": files, "drop_labels": True}],
    }
    return f"---\n{yaml.safe_dump(metadata, sort_keys=False)}---\n\n"
