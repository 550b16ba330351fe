"""Opening the objects that a user names: the starter set, YCB, or a database of their own."""

import hashlib
from collections.abc import Callable
from pathlib import Path

from object_db import database
from object_db.catalog import Catalog
from object_db.database import Index
from vqa_core.cache import cache_dir
from vqa_core.progress import notice

BUILT_IN = ("starter", "ycb")
_DATA = Path(__file__).parent / "data"


def open_objects(source: str | Path) -> Catalog:
    """The catalog of "starter", "ycb" or a database folder. The first two are made on first use."""
    if source == "starter":
        return _cached("starter", _build_starter)
    if source == "ycb":
        return _cached("ycb", _build_ycb)
    root = Path(source).resolve()
    index = database.read_index(root)
    if _labels_edited(root, index):
        from object_db.importer import apply_edited_labels

        for model, problem in apply_edited_labels(root).problems.items():
            notice(f"{model} stays out of scenes: {problem}")
        index = database.read_index(root)
    return database.to_catalog(root, index)


def cached_root(name: str) -> Path:
    """Named after the package's data, so that a change to it builds the database anew."""
    digest = hashlib.sha256(b"%d" % database.PREPARATION_VERSION)
    for path in sorted(_DATA.rglob("*.yaml")):
        digest.update(path.read_bytes())
    return cache_dir().resolve() / "objects" / f"{name}-{digest.hexdigest()[:12]}"


def _cached(name: str, build: Callable[[Path], None]) -> Catalog:
    root = cached_root(name)
    finished = root / "finished"
    if not finished.exists():
        with database.locked(root / "build"):
            if not finished.exists():  # or another process built it while this one waited
                build(root)
                finished.touch()
    return database.to_catalog(root, database.read_index(root))


def _build_starter(root: Path) -> None:
    from object_db.starter import build_starter

    build_starter(root)


def _build_ycb(root: Path) -> None:
    from object_db.ycb import build_ycb

    build_ycb(root)


def _labels_edited(root: Path, index: Index) -> bool:
    return any(
        (root / path).is_file() and hashlib.sha256((root / path).read_bytes()).hexdigest() != file["sha256"]
        for path, file in index["label_files"].items()
    )
