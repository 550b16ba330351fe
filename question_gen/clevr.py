"""CLEVR's scene and question files."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from question_gen import shortfalls
from question_gen.engine import Asked, Questioner
from question_gen.job import Job
from question_gen.out_file import write_out_file
from question_gen.settings import QuestionSettings
from question_gen.templates import clevr_format
from vqa_core.errors import UserError
from vqa_core.files import read_json
from vqa_core.programs import Reading, answer_text
from vqa_core.programs.facts import RELATION, Vocabulary
from vqa_core.programs.masks import MOST_OBJECTS
from vqa_core.progress import notice, progress

ClevrScene = dict[str, Any]

_HIGHEST_COUNT = 10


def read_scenes(path: Path) -> tuple[dict[str, Any], list[ClevrScene]]:
    """The "info" and the scenes of a CLEVR scenes file, or of a file with one scene."""
    content = read_json(path)
    if isinstance(content, dict) and "objects" in content:
        content = {"scenes": [content]}
    if not isinstance(content, dict) or not isinstance(content.get("scenes"), list):
        raise UserError(f"{path} is not a CLEVR scenes file: it has no list of 'scenes'.")
    for position, scene in enumerate(content["scenes"]):
        if problem := _scene_problem(scene):
            raise UserError(f"{path}, scene {position}: {problem}.")
        scene.setdefault("image_index", position)
    return content["info"] if isinstance(content.get("info"), dict) else {}, content["scenes"]


def _scene_problem(scene: Any) -> str | None:
    objects = scene.get("objects") if isinstance(scene, dict) else None
    if not isinstance(objects, list) or not all(isinstance(thing, dict) for thing in objects):
        return "it has no list of 'objects'"
    if len(objects) > MOST_OBJECTS:
        return f"it has {len(objects)} objects, and the limit is {MOST_OBJECTS}"
    if not isinstance(scene.get("relationships"), dict):
        return "it has no 'relationships'"
    for word, rows in scene["relationships"].items():
        if (
            not isinstance(rows, list)
            or len(rows) != len(objects)
            or not all(isinstance(row, list) for row in rows)
        ):
            return f"the relation '{word}' needs one list for each of its {len(objects)} objects"
        if not all(type(index) is int and 0 <= index < len(objects) for row in rows for index in row):
            return f"the relation '{word}' names an object that the scene does not have"
    return None


def _check_words(path: Path, scenes: list[ClevrScene], vocabulary: Vocabulary) -> None:
    """A word that the metadata lacks would make counts and referents wrong without a sign."""
    attributes = {name: words for name, words in vocabulary.items() if name != RELATION}
    for position, scene in enumerate(scenes):
        if missing := set(vocabulary[RELATION]) - scene["relationships"].keys():
            raise UserError(
                f"{path}, scene {position}: it lacks the relation '{min(missing)}', "
                f"which {clevr_format.METADATA_FILE} lists."
            )
        for index, thing in enumerate(scene["objects"]):
            for name, words in attributes.items():
                if thing.get(name) not in words:
                    raise UserError(
                        f"{path}, scene {position}: object {index} has the {name} {thing.get(name)!r}, and "
                        f"{clevr_format.METADATA_FILE} lists only {', '.join(words)}. Correct one of the two."
                    )


def write_clevr_questions(
    scenes_file: Path,
    templates: Path,
    out: Path,
    *,
    per_scene: int | None = None,
    seed: int = 0,
    workers: int = 1,
) -> int:
    """Write questions in the format of CLEVR's release. Returns their number."""
    if not templates.exists():
        raise UserError(
            f"{templates} does not exist. Name a folder of JSON templates, such as CLEVR_1.0_templates."
        )
    overrides = {} if per_scene is None else {"per_scene": per_scene}
    settings = QuestionSettings.parse(
        {"highest_count": _HIGHEST_COUNT, "spatial_share": 1, **overrides}, "qgen"
    )
    vocabulary = clevr_format.read_vocabulary(templates)
    loaded = clevr_format.read_templates(templates, vocabulary)
    info, scenes = read_scenes(scenes_file)
    _check_words(scenes_file, scenes, vocabulary)
    job = Job(loaded, vocabulary, [], Reading(), settings, seed, str(info.get("split", scenes_file.name)))
    questioner = Questioner(job)

    def chunks() -> Iterator[bytes]:
        yield (
            b'{"info":'
            + orjson.dumps({"generator": "romclevr"} | info | {"generator": "romclevr"})
            + b',"questions":['
        )
        index = 0
        with progress("Questions", len(scenes), "scenes") as advance:
            for scene, questions in questioner.ask(iter(scenes), len(scenes), workers):
                for asked in questions:
                    yield b",\n"[index == 0 :] + orjson.dumps(_question(scene, info, asked, index))
                    index += 1
                advance(1)
        yield b"\n]}\n"

    write_out_file(out, chunks())
    for line in (
        *shortfalls.split_shortfalls(job, questioner.tally),
        *shortfalls.barren_templates(job, [questioner.tally]),
    ):
        notice(line)
    return int(questioner.tally.template_counts.sum())


def _question(scene: Any, info: dict[str, Any], asked: Asked, index: int) -> dict[str, Any]:
    file, _, family = asked.template.name.rpartition(":")
    image_file = str(scene.get("image_filename", ""))
    return {
        "split": scene.get("split", info.get("split")),
        "image_filename": image_file,
        "image_index": scene["image_index"],
        "image": image_file.rsplit(".", 1)[0],
        "question": asked.text,
        "program": asked.program,
        "answer": answer_text(asked.answer),
        "template_filename": file,
        "question_family_index": int(family),
        "question_index": index,
    }
