"""The hooks of an lmms-eval task that romclevr exported. Replies are read as `romclevr score` reads them."""

import json
import runpy
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import Any

from PIL import Image

FOLDER = Path(__file__).parent
Document = dict[str, Any]


@cache
def _reader(split: str) -> Any:
    rules = runpy.run_path(str(FOLDER / "reply_rules.py"))  # this folder is not on the import path
    return rules["ReplyReader"](**json.loads((FOLDER / f"{split}_words.json").read_text("utf-8")))


def _image(name: str) -> Image.Image:
    with Image.open(FOLDER / name) as image:
        return image.convert("RGB")


def doc_to_visual(doc: Document) -> list[Image.Image]:
    return [_image(name) for name in doc["images"]]


def doc_to_text(doc: Document, lmms_eval_specific_kwargs: Any = None) -> str:
    return doc["prompt"]


def doc_to_messages(doc: Document, lmms_eval_specific_kwargs: Any = None) -> list[Document]:
    parts = json.loads(doc["content"])
    content = [part | {"url": _image(part["url"])} if part["type"] == "image" else part for part in parts]
    return [{"role": "user", "content": content}]


def process_results(doc: Document, results: list[str]) -> dict[str, Any]:
    reader, reply = _reader(doc["split"]), results[0] or ""
    question = {**doc, "program": [{"function": doc["last_step"]}]}
    options = doc.get("options")
    answer = reader.read_choice(reply, question, options) if options else reader.read(reply, question)
    right = {"question_id": doc["question_id"], "value": answer == doc["answer"]}
    return {
        "accuracy": right,
        "spatial_accuracy" if doc["spatial"] else "non_spatial_accuracy": right,
        "unreadable": right | {"value": answer is None},
    }


def _share(results: list[Document], over_rotations: Callable[[Iterable[bool]], bool]) -> float:
    """In per cent of the questions, each of which has several results under circular scoring."""
    by_question = defaultdict(list)
    for result in results:
        by_question[result["question_id"]].append(result["value"])
    return 100 * sum(map(over_rotations, by_question.values())) / len(by_question)


def share_of_all(results: list[Document]) -> float:
    return _share(results, all)


def share_of_any(results: list[Document]) -> float:
    return _share(results, any)
