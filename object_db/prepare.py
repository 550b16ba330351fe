"""The one path from any coloured surface, scanned or described, to the files of a database."""

import hashlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from PIL import Image

from object_db import pose
from object_db.atlas import with_one_texture
from object_db.color_naming import measure_colors
from object_db.database import Prepared, mesh_path, texture_path
from object_db.flaws import find_holes, without_dust
from object_db.formats.scan import Scan
from object_db.rays import Tracer
from object_db.surface import Surface, one_material, outward, shading_normals, welded
from vqa_core.errors import UserError
from vqa_core.files import atomic_file


def prepare(scan: Scan, root: Path) -> Prepared:
    """Stand the scan on the ground at its real size, measure it, and save it in the database at `root`."""
    surface = welded(scan.surface)
    if len(surface.faces) == 0:
        raise UserError("its faces have no area. Export it again.")
    surface, fragments = without_dust(outward(surface))
    pose.require_plausible_size(np.ptp(surface.vertices, axis=0).max(), scan.metres_per_unit)
    up = scan.up or pose.likely_up(surface.vertices)
    vertices = pose.upright(surface.vertices * scan.metres_per_unit, up)
    stood = scan.on_turntable and pose.touches_ground(vertices)
    surface = with_one_texture(replace(surface, vertices=pose.grounded(vertices)))
    vertices, turned_degrees = (surface.vertices, 0.0) if stood else pose.settled(surface.vertices)
    surface = replace(surface, vertices=pose.grounded(vertices))
    tracer = Tracer(surface.vertices, surface.faces)
    color, unclear_colors = measure_colors(surface, tracer)
    return Prepared(
        mesh=save_mesh(surface, root),
        texture=save_texture(surface.images[0], root),
        size=np.ptp(surface.vertices, axis=0).round(6).tolist(),
        faces=len(surface.faces),
        colored=scan.colored,
        turned_degrees=round(turned_degrees),
        flaw=scan.flaw or fragments or find_holes(surface, tracer),
        color=color,
        unclear_colors=unclear_colors,
    )


def load_prepared(mesh_file: Path, texture_file: Path) -> tuple[Surface, np.ndarray]:
    """A saved model, and its shading normals (F, 3, 3)."""
    with np.load(mesh_file) as mesh, Image.open(texture_file) as texture:
        return one_material(mesh["vertices"], mesh["faces"], np.asarray(texture), mesh["uv"]), mesh["normals"]


def save_texture(image: np.ndarray, root: Path) -> str:
    digest = _sha256(image)
    with atomic_file(texture_path(root, digest)) as file:
        Image.fromarray(image).save(file, "PNG", compress_level=1)
    return digest


def save_mesh(surface: Surface, root: Path) -> str:
    vertices, faces = surface.vertices.astype(np.float32), surface.faces.astype(np.int32)
    digest = _sha256(vertices, faces, surface.uv)  # the normals follow from these
    with atomic_file(mesh_path(root, digest)) as file:
        np.savez(
            file, vertices=vertices, faces=faces, uv=surface.uv, normals=shading_normals(vertices, faces)
        )
    return digest


def _sha256(*arrays: np.ndarray) -> str:
    """Of the contents, which unlike a file's bytes do not depend on a compression library."""
    digest = hashlib.sha256()
    for array in arrays:
        digest.update(str(array.shape).encode())
        digest.update(np.ascontiguousarray(array).data)
    return digest.hexdigest()
