"""The audit's figures, as plain JSON data. Shares run from 0 to 1."""

import hashlib
import math
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence
from itertools import combinations, islice
from typing import Any

import orjson

from question_gen import record as records
from question_gen.audit.sample import Item, read_items
from question_gen.audit.text_only import text_only_scores
from vqa_core.dataset import Dataset
from vqa_core.records import SPLITS, Scene

Report = dict[str, Any]

FORMAT_VERSION = 1
MOST_SCENES = 3_000
"""Of each split. Questions are balanced as they are made, so a split's first scenes stand for it."""

_MOST_VIEWS_TOGETHER = 4


def audit(dataset: Dataset, *, most_scenes: int = MOST_SCENES) -> Report:
    items: dict[str, list[Item]] = {}
    splits, contents = {}, {}
    for split in SPLITS:
        items[split], scenes = read_items(dataset, split, most_scenes)
        splits[split] = {
            "scenes": dataset.manifest["scenes"][split],
            "scenes_read": scenes,
            **_questions(items[split], scenes),
        }
        contents[split] = _contents(islice(dataset.scenes(split), scenes), items[split])
    everything = [item for split in SPLITS for item in items[split]]
    first_scene = next(dataset.scenes(), None)
    record = records.read_record(dataset)
    return {
        "format_version": FORMAT_VERSION,
        "scenes": sum(dataset.manifest["scenes"].values()),
        "scenes_read": (scenes_read := sum(split["scenes_read"] for split in splits.values())),
        **_questions(everything, scenes_read),
        "splits": splits,
        "templates": dict.fromkeys(record["templates"] if record else [], 0)
        | Counter(item.template for item in everything),
        "text_only": text_only_scores(items),
        "views": _view_need(everything, len(first_scene["cameras"])) if everything and first_scene else None,
        "overlap": {
            f"{later}_in_{earlier}": _overlap(contents[earlier], contents[later])
            for earlier, later in combinations(SPLITS, 2)
        },
        "shortfalls": record["shortfalls"] if record else [],
    }


def normalised_entropy(counts: Iterable[int]) -> float:
    """1 if the answers that occur are equally common, and 0 if there is only one."""
    counts = [count for count in counts if count]
    if len(counts) < 2:
        return 0.0
    total = sum(counts)
    return -sum(count / total * math.log(count / total) for count in counts) / math.log(len(counts))


def _questions(items: Sequence[Item], scenes: int) -> Report:
    by_type = defaultdict(list)
    for item in items:
        by_type[item.type].append(item)
    types = {}
    for kind, asked in sorted(by_type.items()):
        answers = Counter(item.answer for item in asked)
        types[kind] = {
            "questions": len(asked),
            "share": len(asked) / len(items),
            "spatial_share": _spatial_share(asked),
            "entropy": normalised_entropy(answers.values()),
            "answers": {
                answer: answers[answer]
                for answer in sorted(answers, key=lambda text: text.zfill(3) if text.isdecimal() else text)
            },
        }
    return {
        "questions": len(items),
        "questions_per_scene": len(items) / max(scenes, 1),
        "spatial_share": _spatial_share(items),
        "types": types,
    }


def _spatial_share(items: Sequence[Item]) -> float:
    return sum(item.spatial for item in items) / max(len(items), 1)


def _view_need(items: Sequence[Item], views: int) -> Report:
    """Sufficiency with k views is the share of (question, k views) pairs that hold a sufficient set."""
    patterns = Counter(item.sufficient_views for item in items)
    sufficiency = {}
    for size in range(1, min(views, _MOST_VIEWS_TOGETHER) + 1):
        groups = list(map(frozenset, combinations(range(views), size)))
        sufficient = sum(
            count * sum(any(map(group.issuperset, minimal)) for group in groups)
            for minimal, count in patterns.items()
        )
        sufficiency[str(size)] = sufficient / (len(items) * len(groups))
    several = sum(count for minimal, count in patterns.items() if all(len(needed) > 1 for needed in minimal))
    return {"views": views, "sufficiency": sufficiency, "no_single_view": several / len(items)}


def _contents(scenes: Iterable[Scene], items: Sequence[Item]) -> dict[str, set[Hashable]]:
    found: dict[str, set[Hashable]] = {"scenes": set(), "question_texts": {item.text for item in items}}
    found |= {"models": set(), "class_color_pairs": set()}
    for scene in scenes:
        layout = sorted((thing["model"], thing["object_to_world"]) for thing in scene["objects"])
        found["scenes"].add(hashlib.sha256(orjson.dumps(layout)).digest())
        for thing in scene["objects"]:
            found["models"].add(thing["model"])
            if thing["color"]:
                found["class_color_pairs"].add(f"{thing['color']} {thing['class']}")
    return found


def _overlap(earlier: dict[str, set[Hashable]], later: dict[str, set[Hashable]]) -> Report:
    """How many of the later split's distinct things the earlier one has too."""
    overlap: Report = {
        name: {"shared": len(later[name] & earlier[name]), "of": len(later[name])} for name in later
    }
    for name in ("models", "class_color_pairs"):
        overlap[name]["new"] = sorted(map(str, later[name] - earlier[name]))
    return overlap
