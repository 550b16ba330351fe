"""Arrays with one row for each scene, computed once and kept in HDF5 under the digest of what made them."""

import hashlib
import json
import os
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from filelock import FileLock

from vqa_core.cache import cache_dir
from vqa_core.dataset import SCENE_FILE, Dataset
from vqa_core.errors import UserError
from vqa_core.files import file_sha256, read_json, write_json
from vqa_core.progress import progress

_CACHE_VERSION = 1  # raise it when the same recipe would give other numbers
_SCENES_AT_ONCE = 4


def digest(value: Any) -> str:
    """Of plain values."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def file_digest(path: Path) -> str:
    return file_sha256(path)[:16]


def _cache_of(dataset: Dataset) -> Path:
    return cache_dir() / "training" / digest(str(dataset.root.resolve()))


def forget(dataset: Dataset) -> None:
    """Deletes all that has been packed from a dataset."""
    shutil.rmtree(_cache_of(dataset), ignore_errors=True)


class SceneArrays:
    """One packed input. Indexing it with scene numbers gives (scenes, *shape)."""

    def __init__(self, path: Path, recipe: str, per_view: bool) -> None:
        self.path, self.recipe, self.per_view = path, recipe, per_view
        self._opened: tuple[int, h5py.Dataset] | None = None

    @property
    def _rows(self) -> h5py.Dataset:
        if self._opened is None or self._opened[0] != os.getpid():  # a handle does not survive a fork
            self._opened = os.getpid(), h5py.File(self.path, "r", locking=False)["rows"]
        return self._opened[1]

    @property
    def shape(self) -> tuple[int, ...]:
        return self._rows.shape[1:]

    def __getitem__(self, scenes: Sequence[int] | np.ndarray) -> np.ndarray:
        rows = self._rows
        return np.stack([rows[int(scene)] for scene in scenes])

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_opened": None}


class SceneSplit:
    """The scenes of one split, numbered from 0, and the cache of what has been computed from them."""

    def __init__(self, dataset: Dataset, split: str) -> None:
        self.dataset, self.name = dataset, split
        self.ids = list(dataset.scene_ids(split))
        if not self.ids:
            raise UserError(f"{dataset.root} has no {split} scenes. Generate more, with --scenes.")
        self.cameras = dataset.scene(self.ids[0])["cameras"]
        self._folder = _cache_of(dataset) / split

    @cached_property
    def digest(self) -> str:
        """Of every byte of the scenes' files. They are read again only if one has been touched."""
        paths = list(self._files())
        stats = map(Path.stat, paths)
        stamp = digest([(stat.st_size, stat.st_mtime_ns, stat.st_ctime_ns, stat.st_ino) for stat in stats])
        with self._lock():
            memo = self._folder / "digest.json"
            if not memo.is_file() or read_json(memo)["stamp"] != stamp:
                write_json(memo, {"stamp": stamp, "digest": digest(list(map(file_digest, paths)))})
            return read_json(memo)["digest"]

    def packed(
        self, name: str, recipe: Any, compute: Callable[[range], np.ndarray], *, per_view: bool = True
    ) -> SceneArrays:
        """`compute` gives the rows (scenes, ...) of some scene numbers; `per_view` says that views come next.

        `recipe` is plain values that name all that the rows depend on, besides the scenes.
        """
        key = digest([_CACHE_VERSION, name, recipe])
        path = self._folder / f"{self.digest}-{name}-{key}.h5"
        with self._lock():
            if not path.is_file():
                for other in self._folder.glob("*.h5*"):
                    if other.suffix == ".partial" or not other.name.startswith(self.digest):
                        other.unlink()
                self._write(path, f"Packing {self.name} {name}", compute)
        return SceneArrays(path, key, per_view)

    def _write(self, path: Path, description: str, compute: Callable[[range], np.ndarray]) -> None:
        partial, count = path.with_suffix(".h5.partial"), len(self.ids)
        with (
            h5py.File(partial, "w", locking=False) as file,
            progress(description, count, "scenes") as advance,
        ):
            started = time.perf_counter()
            for start in range(0, count, _SCENES_AT_ONCE):
                rows = compute(range(start, min(start + _SCENES_AT_ONCE, count)))
                if start == 0:
                    packed = file.create_dataset("rows", (count, *rows.shape[1:]), rows.dtype)
                packed[start : start + len(rows)] = rows
                advance(len(rows))
            file.attrs["seconds"] = time.perf_counter() - started
        partial.replace(path)

    def packing_seconds(self) -> float:
        """How long all that is in the cache took to compute."""
        seconds = 0.0
        for path in self._folder.glob("*.h5"):
            with h5py.File(path, "r", locking=False) as file:
                seconds += float(file.attrs["seconds"])
        return seconds

    def _lock(self) -> FileLock:
        self._folder.mkdir(parents=True, exist_ok=True)
        return FileLock(self._folder / "lock")

    def _files(self) -> Iterator[Path]:
        views = range(len(self.cameras) if self.dataset.manifest["images"] else 0)
        for scene_id in self.ids:
            images = (self.dataset.image_path(scene_id, view) for view in views)
            for path in (self.dataset.scene_dir(scene_id) / SCENE_FILE, *images):
                if not path.is_file():
                    raise UserError(
                        f"{path} is missing. `romclevr verify {self.dataset.root}` says how to repair it."
                    )
                yield path
