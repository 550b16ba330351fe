"""One reader for each mesh format. All take a file and the object's assets, and return a `Scan`."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from object_db import limits
from object_db.assets import Assets
from object_db.formats.obj import read_obj
from object_db.formats.scan import Scan
from vqa_core.errors import UserError


def read_best(versions: list[Path], asset_files: list[Path], own_folder: bool) -> Scan:
    """The first version of an object that has colours. A bare one stands in only if none was meant to."""
    bare, errors = None, []
    for path in versions:
        assets = Assets(asset_files, own_folder)
        try:
            scan = replace(read_mesh(path, assets), flaw=assets.doubt)
        except UserError as error:
            errors.append(error)
            continue
        if scan.colored:
            return scan
        bare = bare or scan
    if errors or bare is None:
        raise errors[0]
    return bare


def read_mesh(path: Path, assets: Assets) -> Scan:
    try:
        scan = _read(path, assets)
    except (UserError, MemoryError):
        raise
    except Exception as error:  # parsers meet damaged files with exceptions of every kind
        raise UserError(
            f"{path.name} is damaged ({type(error).__name__}: {error}). Export it again."
        ) from error
    faces, vertices = scan.surface.faces, scan.surface.vertices
    limits.require_few_faces(path.name, len(faces))
    if faces.min() < 0 or faces.max() >= len(vertices):
        raise UserError(f"{path.name} has faces whose vertices are missing. Export it again.")
    if not (np.isfinite(vertices).all() and np.isfinite(scan.surface.uv).all()):
        raise UserError(f"{path.name} has coordinates that are not numbers. Export it again.")
    return scan


def _read(path: Path, assets: Assets) -> Scan:
    suffix = path.suffix.lower()
    if suffix == ".obj":
        return read_obj(path, assets)
    # These take a second to import, which a folder of OBJ files need not pay.
    if suffix == ".dae":
        from object_db.formats.dae import read_dae

        return read_dae(path, assets)
    from object_db.formats.with_trimesh import READERS

    return READERS[suffix](path, assets)
