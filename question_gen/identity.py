"""Hashes that tie questions to their scenes. None depends on the images' resolution."""

import hashlib
from collections.abc import Mapping
from typing import Any

import orjson

from vqa_core.dataset import Dataset
from vqa_core.records import Step


def scene_identity(scene: Mapping[str, Any]) -> bytes:
    """What makes a scene this scene."""
    placed = [[thing["model"], thing["object_to_world"]] for thing in scene["objects"]]
    return orjson.dumps([scene["scene_id"], placed])


def question_id(identity: bytes, program: list[Step], text: str) -> str:
    """A hash of the scene, the program and the text, so that a prediction never meets another question."""
    asked = orjson.dumps([program, text], option=orjson.OPT_SORT_KEYS)
    return hashlib.blake2b(identity + asked, digest_size=10).hexdigest()


def scenes_digest(dataset: Dataset) -> str:
    digest = hashlib.sha256()
    for scene in dataset.scenes():
        digest.update(scene_identity(scene))
    return digest.hexdigest()
