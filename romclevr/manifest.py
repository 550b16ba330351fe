"""Makes dataset.json, and keeps a run from mixing its scenes with those of other settings or objects."""

import copy
import hashlib
import os
import platform
from collections.abc import Iterator
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any, cast

import orjson

from object_db.catalog import Model
from romclevr.config import Config
from romclevr.schedule import split_sizes
from scene_gen.fixture import PlacedFixture
from scene_gen.looks import list_files
from scene_gen.stage import Stage
from vqa_core.dataset import FORMAT_VERSION, MANIFEST_FILE, Dataset
from vqa_core.errors import UserError
from vqa_core.files import PARTIAL_SUFFIX, write_json
from vqa_core.locks import WORK_FOLDER
from vqa_core.records import Manifest, ModelEntry, Taxonomy

_MOST_DIFFERENCES_SHOWN = 12
_LOOK_FOLDERS = ("ground_textures", "environments")


def model_entry(model: Model) -> ModelEntry:
    return {**model.labels, "size": list(model.size), "sha256": model.sha256, "credit": model.credit}


def new_manifest(config: Config, stage: Stage, taxonomy: Taxonomy, scenes: int, images: bool) -> Manifest:
    manifest: Manifest = {
        "format_version": FORMAT_VERSION,
        "seed": config.seed,
        "scenes": split_sizes(config.splits, scenes),
        "images": images,
        "objects": config.objects,
        "config": config.model_dump(mode="json"),
        "fingerprint": "",
        "versions": {"python": platform.python_version(), **dict(_installed_versions())},
        "taxonomy": taxonomy,
        "models": [model_entry(model) for model in stage.models],
        "assets": asset_hashes(config, stage.fixture),
    }
    return {**manifest, "fingerprint": _fingerprint(manifest)}


def _fingerprint(manifest: Manifest) -> str:
    decisive = _facts(manifest, free={"preset", "splits", "render", "questions", "images"})
    return hashlib.sha256(orjson.dumps(decisive, option=orjson.OPT_SORT_KEYS)).hexdigest()[:16]


def refuse_if_edited(dataset: Dataset) -> None:
    if _fingerprint(dataset.manifest) != dataset.manifest["fingerprint"]:
        raise UserError(
            f"{dataset.root / MANIFEST_FILE} was edited, and no longer describes its scenes. Undo the edit; "
            "other settings or labels need a new folder."
        )


def with_free_settings(manifest: Manifest, config: dict[str, Any]) -> Manifest:
    """The manifest with those of `config`'s settings that leave the scenes alone: the render, and paths."""
    merged = copy.deepcopy(manifest["config"]) | {key: config[key] for key in ("objects", "render")}
    merged["looks"] |= {key: config["looks"][key] for key in _LOOK_FOLDERS}
    if fixture := merged["scene"]["fixture"]:
        fixture["mesh"] = config["scene"]["fixture"]["mesh"]
    return {**manifest, "objects": config["objects"], "config": merged}


def asset_hashes(config: Config, fixture: PlacedFixture | None) -> dict[str, dict[str, str]]:
    return list_files(config.looks) | (
        {"fixture": {fixture.model.name: fixture.model.sha256}} if fixture else {}
    )


def _installed_versions() -> Iterator[tuple[str, str]]:
    for name in ("romclevr", "numpy", "embreex", "bpy"):
        try:
            yield name, version(name)
        except PackageNotFoundError:  # bpy has no wheel for some Pythons
            continue


def existing_dataset(root: Path) -> Dataset | None:
    """The dataset at `root`, or None if a new one may start there."""
    names = os.listdir(root) if root.exists() else []  # noqa: PTH208
    # Looked for after the listing: another shard may be starting the dataset at this moment.
    if (root / MANIFEST_FILE).exists():
        return Dataset(root)
    if others := [name for name in names if name != WORK_FOLDER and not name.endswith(PARTIAL_SUFFIX)]:
        raise UserError(
            f"{root} is no dataset, and holds other files ({min(others)}). Name a new or empty folder."
        )
    return None


def stored_config(dataset: Dataset) -> Config:
    return Config.parse(dataset.manifest["config"], str(dataset.root / MANIFEST_FILE))


def adopt(root: Path, manifest: Manifest) -> None:
    """Start a dataset at `root`, or go on with the one there if it agrees. The caller holds the lock."""
    if existing := existing_dataset(root):
        manifest = _continued(existing, manifest)
    if existing is None or manifest != existing.manifest:
        write_json(root / MANIFEST_FILE, manifest, indent=True)


def _continued(dataset: Dataset, wanted: Manifest) -> Manifest:
    """The manifest under which `dataset` goes on as `wanted`. It may gain only scenes and images."""
    refuse_if_edited(dataset)
    old = dataset.manifest
    # Parsing fills in any setting that is newer than the dataset.
    stored, wanted = (
        cast(
            Manifest, {**each, "config": Config.parse(each["config"], MANIFEST_FILE).model_dump(mode="json")}
        )
        for each in (old, wanted)
    )
    free = {"images", "render"} if wanted["images"] and not old["images"] else set()
    differences = [
        line
        for line in _differences(_facts(stored, free), _facts(wanted, free))
        if not line.partition(":")[0].endswith(".credit")
    ]
    if differences:
        more = len(differences) - _MOST_DIFFERENCES_SHOWN
        lines = differences[:_MOST_DIFFERENCES_SHOWN] + [f"and {more} more"] * (more > 0)
        if stored["config"] == wanted["config"] and old["images"] <= wanted["images"]:
            cure = "restore those files and labels. --objects can name a copy of the original database."
        else:
            cure = f"go on with its own settings: {dataset.resume_command}"
        raise UserError(
            f"{dataset.root} was made with other settings or objects:\n  "
            + "\n  ".join(lines)
            + f"\nName another folder, or {cure}"
        )
    return {
        **with_free_settings(old, wanted["config"]),
        "scenes": {split: max(count, wanted["scenes"][split]) for split, count in old["scenes"].items()},
        "images": wanted["images"],
    }


def _facts(manifest: Manifest, free: set[str]) -> dict[str, Any]:
    """What must stay the same. The contents of files matter, and not where they lie."""
    config = copy.deepcopy(manifest["config"])
    del config["objects"]
    for key in _LOOK_FOLDERS:
        del config["looks"][key]
    (config["scene"]["fixture"] or {}).pop("mesh", None)
    facts = {
        **config,
        "images": manifest["images"],
        "models": {model["model"]: model for model in manifest["models"]},
        "assets": manifest.get("assets", {}),
    }
    return {name: value for name, value in facts.items() if name not in free}


def _differences(old: Any, new: Any, name: str = "") -> Iterator[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        for key in old | new:
            path = f"{name}.{key}" if name else key
            if key in old and key in new:
                yield from _differences(old[key], new[key], path)
            else:
                yield f"{path}: only in {'the dataset' if key in old else 'this run'}"
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        yield from _differences(dict(enumerate(old, 1)), dict(enumerate(new, 1)), name)
    elif old != new:
        yield f"{name}: {orjson.dumps(old).decode()} in the dataset, {orjson.dumps(new).decode()} in this run"
