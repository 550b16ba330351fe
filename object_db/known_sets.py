"""The public object sets whose layouts, credits and labels ship with the package."""

from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from object_db.database import Row
from object_db.names import name_key
from object_db.taxonomy import DATA, read_data


@dataclass(frozen=True)
class KnownSet:
    name: str
    credit: str
    meshes: list[str]  # patterns for the end of a mesh's path, best first; these are metres, +Z up
    signature: str | None  # text in the material file that marks a model as one of the set's
    rows: dict[str, Row]  # by `name_key`


def as_row(entry: dict[str, Any]) -> Row:
    return {key: ", ".join(value) if isinstance(value, list) else value for key, value in entry.items()}


@cache
def known_sets() -> dict[str, KnownSet]:
    sets = {}
    for path in sorted((DATA / "labels").glob("*.yaml")):
        data = read_data(path)
        rows = {name_key(name): as_row(entry) for name, entry in data["models"].items()}
        sets[path.stem] = KnownSet(path.stem, data["credit"], data["meshes"], data.get("signature"), rows)
    return sets


def layout_rank(mesh: Path) -> int | None:
    """Where this mesh stands among those that a known layout has for one object; None in other layouts."""
    ranks = (
        rank for known in known_sets().values() for rank, end in enumerate(known.meshes) if mesh.match(end)
    )
    return next(ranks, None)


def set_of(name: str, mesh: Path, files: list[Path]) -> KnownSet | None:
    """The layout must fit, and the signature or else the name: a user's own "windex" is not a set's."""
    material = mesh.with_suffix(".mtl")
    for known in known_sets().values():
        if not any(mesh.match(end) for end in known.meshes):
            continue
        if not known.signature and name_key(name) in known.rows:
            return known
        if known.signature and material in files:
            with material.open("rb") as file:
                if known.signature.encode() in file.read(1024):
                    return known
    return None
