"""CLEVR's folders and JSON files. Where CLEVR has one image, that is the first view."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from romclevr.export.job import Job, write_lists
from vqa_core.cameras import ground_axes, project
from vqa_core.dataset import split_and_index
from vqa_core.records import Camera, SceneObject


def write(job: Job) -> None:
    families: dict[str, int] = {}  # numbered as they are met, alike in every split
    for split in job.splits:
        head = {
            "info": {"split": split, "version": "1.0", "license": "See README.md", "generator": "romclevr"}
        }
        write_lists(
            job.folder / "scenes" / f"CLEVR_{split}_scenes.json", head, {"scenes": _scenes(job, split)}
        )
        questions = {"questions": _questions(job, split, families)}
        write_lists(job.folder / "questions" / f"CLEVR_{split}_questions.json", head, questions)


def _image_fields(scene_id: str) -> dict[str, Any]:
    split, index = split_and_index(scene_id)
    return {"split": split, "image_index": index, "image_filename": f"CLEVR_{scene_id}.png"}


def _scenes(job: Job, split: str) -> Iterator[dict[str, Any]]:
    for scene in job.dataset.scenes(split):
        fields, camera = _image_fields(scene["scene_id"]), scene["cameras"][0]
        others = [f"CLEVR_{scene['scene_id']}_view_{view}.png" for view in range(1, len(scene["cameras"]))]
        if job.dataset.manifest["images"]:
            # CLEVR's feature extractors number every file in images/<split>, so the other views lie apart.
            job.copy_views(scene, job.folder / "images" / split, {0: fields["image_filename"]})
            job.copy_views(scene, job.folder / "other_views" / split, dict(enumerate(others, start=1)))
        yield {
            **{key: value for key, value in scene.items() if key != "checksum"},
            **fields,
            "other_view_filenames": others,
            "directions": _directions(camera),
            "objects": [_object(thing, camera) for thing in scene["objects"]],
        }
        job.advance(1)


def _directions(camera: Camera) -> dict[str, list[float]]:
    right, behind = (np.append(axis, 0.0) for axis in ground_axes(camera))
    above = np.array([0.0, 0.0, 1.0])
    axes = {
        "right": right,
        "left": -right,
        "behind": behind,
        "front": -behind,
        "above": above,
        "below": -above,
    }
    return {name: axis.tolist() for name, axis in axes.items()}


def _object(thing: SceneObject, camera: Camera) -> dict[str, Any]:
    (x, y), depth = project(camera, np.array(thing["3d_coords"]))
    pose = thing["object_to_world"]
    return {
        **thing,
        "pixel_coords": [round(float(x)), round(float(y)), float(depth)],
        "rotation": math.degrees(math.atan2(pose[1][0], pose[0][0])) % 360,
    }


def _questions(job: Job, split: str, families: dict[str, int]) -> Iterator[dict[str, Any]]:
    for index, question in enumerate(job.dataset.questions(split)):
        yield {
            **question,
            **_image_fields(question["scene_id"]),
            "question_index": index,
            "question_family_index": families.setdefault(question["template"], len(families)),
        }
