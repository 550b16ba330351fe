"""Conversations of several images for fine-tuning, in the form that TRL and chat templates take."""

from collections.abc import Iterator
from typing import Any

from romclevr.export.job import Job, question_fields, write_lines
from romclevr.export.reasoning import Narrator
from vqa_core.programs import dataset_reading


def write(job: Job) -> None:
    for split in job.splits:
        write_lines(job.folder / f"{split}.jsonl", _conversations(job, split))


def _conversations(job: Job, split: str) -> Iterator[dict[str, Any]]:
    reading, narrator = dataset_reading(job.dataset), None
    for item, images in job.items_with_images(split, job.folder / "images" / split):
        reply = item.target
        if job.style.reasoning and item.scene:
            if narrator is None or narrator.scene is not item.scene:
                narrator = Narrator(item.scene, reading)
            reply = "\n".join([*narrator.steps(item.question["program"]), f"Answer: {reply}"])
        yield {
            "messages": [
                {"role": "user", "content": item.prompt.content([{"type": "image"}] * len(images))},
                {"role": "assistant", "content": [{"type": "text", "text": reply}]},
            ],
            "images": [f"images/{split}/{name}" for name in images],
            **question_fields(item),
        }
