"""Reading and preparing the objects under some paths, on all cores, skipping those that have not changed."""

import os
import tempfile
import zipfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path

from object_db import discovery
from object_db.archives import unpack
from object_db.database import PREPARATION_VERSION, Index, Origin, Prepared, mesh_path, texture_path
from object_db.discovery import Candidate
from object_db.names import ARCHIVE_SUFFIXES, MESH_SUFFIXES, model_name, without_suffix
from vqa_core.errors import UserError
from vqa_core.files import file_sha256
from vqa_core.progress import notice, progress

_MOST_THREADS = 4  # beyond this the interpreter's lock is the limit, and memory only grows

Source = Path | Candidate  # an archive, or an object that lies in a folder


@dataclass(frozen=True)
class Arrival:
    name: str
    origin: Origin
    prepared: Prepared


@dataclass(frozen=True)
class Failure:
    source: str
    cause: str


@dataclass(frozen=True)
class Batch:
    """The outcome of one archive, or of one object in a folder."""

    outcomes: list[Arrival | Failure]
    archive_stamp: tuple[str, str] | None = None


class Intake:
    def __init__(self, root: Path, index: Index, metres_per_unit: float | None, up: str | None) -> None:
        self._root, self._metres_per_unit, self._up = root, metres_per_unit, up
        self._archives = dict(index["archives"])
        self._asset_stamps: dict[int, str] = {}
        known = (Arrival(name, origin, index["prepared"][name]) for name, origin in index["origins"].items())
        self._known = {arrival.origin["path"]: arrival for arrival in known}

    def run(self, sources: list[Source], given: list[Path]) -> Iterator[Batch]:
        """Batches in the order of the sources, so that names do not depend on which thread was faster."""
        threads = min(_usable_cores(), _MOST_THREADS)
        # Sources wait for their objects, so the two cannot share a pool.
        outer, inner = ThreadPoolExecutor(threads), ThreadPoolExecutor(threads)
        try:
            with progress("Importing", len(sources), "sources") as advance:
                for batch in outer.map(lambda source: self._source(source, source in given, inner), sources):
                    advance(1)
                    yield batch
        finally:
            inner.shutdown(cancel_futures=True)
            outer.shutdown(cancel_futures=True)

    def _source(self, source: Source, asked_for: bool, pool: Executor) -> Batch:
        if isinstance(source, Candidate):
            if id(source.assets) not in self._asset_stamps:  # thousands of objects may share one list
                self._asset_stamps[id(source.assets)] = discovery.stamp(source.assets)
            stamp = _stamp(source.meshes) + self._asset_stamps[id(source.assets)]
            return Batch([pool.submit(self._object, source, source.folder, None, stamp).result()])
        try:
            return self._archive(source, asked_for, pool)
        except (UserError, OSError) as error:
            return Batch([Failure(_text(source), str(error))])

    def _archive(self, archive: Path, asked_for: bool, pool: Executor) -> Batch:
        stamp = _stamp([archive])
        known = [arrival for arrival in self._known.values() if arrival.origin["archive"] == _text(archive)]
        if self._archives.get(_text(archive)) == stamp and all(self._is_current(old, stamp) for old in known):
            return Batch(list(known))
        with tempfile.TemporaryDirectory(prefix="romclevr-") as scratch:
            # An archive with no folder of its own lends its name to the object.
            folder = Path(scratch, without_suffix(archive.name, ARCHIVE_SUFFIXES).strip(".") or "archive")
            folder.mkdir()
            unpack(archive, folder, discovery.is_mesh_or_asset)
            candidates = discovery.find_objects(folder, confined=True)
            if not candidates:
                if asked_for:
                    raise UserError("it holds no meshes. If it holds other archives, unpack it first.")
                notice(f"{archive} holds no meshes, and is passed over.")

            def read(found: Candidate) -> Arrival | Failure:
                return self._object(found, archive / found.folder.relative_to(folder), _text(archive), stamp)

            outcomes = list(pool.map(read, candidates))
        whole = not any(isinstance(outcome, Failure) for outcome in outcomes)
        return Batch(outcomes, (_text(archive), stamp if whole else ""))

    def _is_current(self, old: Arrival, stamp: str) -> bool:
        return (
            old.origin["stamp"] == stamp
            and self._metres_per_unit in (None, old.origin["metres_per_unit"])
            and self._up in (None, old.origin["up"])
            and zipfile.is_zipfile(mesh_path(self._root, old.prepared["mesh"]))
            and texture_path(self._root, old.prepared["texture"]).exists()
        )

    def _object(self, found: Candidate, place: Path, archive: str | None, stamp: str) -> Arrival | Failure:
        path = _text(place / found.name)
        old = self._known.get(path)
        if old and self._is_current(old, stamp):
            return old
        origin = Origin(
            path=path,
            archive=archive,
            source="",
            stamp=stamp,
            # A unit or an axis that was once given for a model holds until another is.
            metres_per_unit=self._metres_per_unit or (old.origin["metres_per_unit"] if old else None),
            up=self._up or (old.origin["up"] if old else None),
            shipped=found.shipped,
            rank=found.rank or 0,
        )
        try:
            origin["source"] = file_sha256(found.meshes[0])
            return Arrival(found.name, origin, _prepare(found, origin, self._root))
        except Exception as error:  # whatever one model's geometry sets off, the others go on
            expected = isinstance(error, UserError | OSError)
            cause = str(error) if expected else f"it could not be prepared ({error!r}). Export it again."
            return Failure(_text(place / found.meshes[0].relative_to(found.folder)), cause)


def _prepare(found: Candidate, origin: Origin, root: Path) -> Prepared:
    # Imported late, because an import that finds nothing new should not wait for SciPy.
    from object_db.formats import read_best
    from object_db.prepare import prepare

    if found.rank is None and len({mesh.stem.casefold() for mesh in found.meshes}) > 1:
        names = ", ".join(mesh.name for mesh in found.meshes)
        notice(
            f"{found.name}: {names} are taken as one object. If they are not, give each a name of its own."
        )
    scan = read_best(found.meshes, found.assets, own_folder=found.name == model_name(found.folder.name))
    up = origin["up"] or scan.up or ("z" if found.rank is not None else None)
    unit = origin["metres_per_unit"] or scan.metres_per_unit
    return prepare(replace(scan, metres_per_unit=unit, up=up, on_turntable=bool(found.shipped)), root)


def _text(path: Path) -> str:
    """Fit for JSON, even if an old archive's names are not UTF-8."""
    return os.fsencode(path).decode("utf-8", "backslashreplace")


def _stamp(files: list[Path]) -> str:
    return f"{PREPARATION_VERSION}-{discovery.stamp(files)}"


def _usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def sources_in(paths: list[Path]) -> list[Source]:
    """Meshes named one by one, as a shell's wildcard names them, are looked at a folder at a time."""
    meshes, sources = defaultdict(list), []
    for path in paths:
        if discovery.is_mesh(path) and path.is_file():
            meshes[path.parent].append(path)
        else:
            sources += _sources_at(path)
    return [
        *sources,
        *(found for folder in meshes for found in discovery.find_objects(folder, only=meshes[folder])),
    ]


def _sources_at(path: Path) -> list[Source]:
    kinds = ", ".join(suffix[1:] for suffix in MESH_SUFFIXES + ARCHIVE_SUFFIXES)
    if not path.exists():
        raise UserError(f"{path} does not exist. Give a mesh, a folder or an archive.")
    if path.is_dir():
        sources: list[Source] = [
            *discovery.find_objects(path),
            *filter(discovery.is_archive, discovery.files_under(path)),
        ]
        for link in (child for child in path.iterdir() if child.is_symlink() and child.is_dir()):
            notice(f"{link} is a link, and is not followed. Name it among the paths to import it.")
        if not sources:
            raise UserError(
                f"{path} holds no meshes or archives. The kinds that can be imported are: {kinds}."
            )
        return sources
    if discovery.is_archive(path):
        return [path]
    raise UserError(f"{path} is not a mesh or an archive. The kinds that can be imported are: {kinds}.")
