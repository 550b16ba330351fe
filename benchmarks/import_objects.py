"""Times `romclevr objects import` beside the scripts that people write instead, and checks measured colours.

    python benchmarks/import_objects.py FOLDER_OF_YCB_ARCHIVES

Each peer unpacks, loads, centres, grounds and saves a model as one file, in a process for each core. Blender
also decimates the heavy scan; trimesh cannot do so and keep the texture. Neither checks for flaws, finds a
resting pose or measures colours. The heavy scan is the cracker box, subdivided, with its texture scaled up.
"""

import argparse
import os
import subprocess
import sys
import tarfile
import tempfile
import time
from pathlib import Path

HEAVY_FACES, HEAVY_TEXTURE_SIDE, LIGHT_FACES = 500_000, 4096, 16_000


def with_trimesh(mesh: Path, out: Path) -> None:
    import trimesh

    model = trimesh.load_mesh(mesh, process=False)
    low, high = model.bounds
    model.apply_translation([*-(low + high)[:2] / 2, -low[2]])
    model.export(out.with_suffix(".glb"), include_normals=True)


def with_blender(mesh: Path, out: Path) -> None:
    import bpy
    import numpy as np

    bpy.data.batch_remove([*bpy.data.objects, *bpy.data.meshes, *bpy.data.materials, *bpy.data.images])
    bpy.ops.wm.obj_import(filepath=str(mesh), forward_axis="Y", up_axis="Z")
    model = bpy.context.selected_objects[0]
    low, high = np.min(model.bound_box, axis=0), np.max(model.bound_box, axis=0)
    model.location = [*-(low + high)[:2] / 2, -low[2]]
    if (faces := len(model.data.polygons)) > 2 * LIGHT_FACES:
        model.modifiers.new("lighter", "DECIMATE").ratio = LIGHT_FACES / faces
    bpy.ops.export_scene.gltf(filepath=str(out.with_suffix(".glb")), export_apply=True)


PEERS = {"trimesh": with_trimesh, "Blender": with_blender}


def run_peer(name: str, out: Path, archives: list[Path]) -> None:
    for archive in archives:
        with tempfile.TemporaryDirectory() as folder, tarfile.open(archive) as packed:
            packed.extractall(folder, filter="data")
            PEERS[name](next(Path(folder).rglob("textured.obj")), out / archive.stem)


def seconds(*commands: list[object]) -> float:
    """Runs the commands side by side."""
    started = time.perf_counter()
    quiet = subprocess.DEVNULL
    running = [subprocess.Popen(list(map(str, command)), stdout=quiet, stderr=quiet) for command in commands]
    for process in running:
        process.wait()
    return time.perf_counter() - started


def compare(title: str, archives: list[Path], work: Path) -> None:
    ours = [Path(sys.executable).with_name("romclevr"), "objects", "import", *archives, "--db", work / "db"]
    first, again = seconds(ours), seconds(ours)
    assert len(list((work / "db").rglob("*.npz"))) == len(archives)
    print(f"{title}\n  romclevr {first:6.1f} s; again {again:.2f} s")
    workers = min(os.cpu_count() or 1, len(archives))
    for name in PEERS:
        (work / name).mkdir()
        peer = [sys.executable, __file__, "--peer", name, "--out", work / name]
        taken = seconds(*([*peer, *archives[start::workers]] for start in range(workers)))
        assert len(list((work / name).iterdir())) == len(archives)
        print(f"  {name:8} {taken:6.1f} s, {taken / first:.1f} times as long")


def heavy_archive(light: Path, work: Path) -> Path:
    import numpy as np
    import trimesh
    from PIL import Image

    with tarfile.open(light) as packed:
        packed.extractall(work / "heavy", filter="data")
    path = next((work / "heavy").rglob("textured.obj"))
    mesh = trimesh.load_mesh(path, process=False)
    points, faces = np.hstack([mesh.vertices, mesh.visual.uv]), mesh.faces
    for _ in range(2):
        points, faces = trimesh.remesh.subdivide(points, faces)
    split, kept = np.split(faces, [(HEAVY_FACES - len(faces)) // 2])  # each of these becomes three
    middles = len(points) + np.arange(len(split))
    faces = np.vstack([kept, *(np.c_[split[:, side - 1], split[:, side], middles] for side in range(3))])
    points = np.vstack([points, points[split].mean(1)])
    with path.open("w") as file:
        file.write("mtllib textured.mtl\nusemtl material_0\n")
        np.savetxt(file, points[:, :3], "v %.6f %.6f %.6f")
        np.savetxt(file, points[:, 3:], "vt %.6f %.6f")
        np.savetxt(file, np.repeat(faces + 1, 2, axis=1), "f %d/%d %d/%d %d/%d")
    texture = path.with_name("texture_map.png")
    Image.open(texture).resize((HEAVY_TEXTURE_SIDE,) * 2).save(texture, compress_level=1)
    with tarfile.open(work / "heavy.tgz", "w:gz", compresslevel=1) as packed:
        packed.add(path.parent, "heavy")
    return work / "heavy.tgz"


def color_agreement(db: Path) -> None:
    from object_db.database import read_index

    index = read_index(db)
    same = fitting = covered = 0
    usable = [name for name, labels in index["labels"].items() if not labels["reason"]]
    for name in usable:
        labels, measured = index["labels"][name], index["prepared"][name]
        words = {labels["color"], *labels["unclear"]["color"]} - {None}
        same += measured["color"] == labels["color"]
        fitting += measured["color"] in {*words, None}
        covered += words <= {measured["color"], *measured["unclear_colors"]}
    print(f"Colours of {len(usable)} labelled models: the same dominant one (or none) for {same};")
    print(
        f"  no dominant one that the labels rule out for {fitting}; every labelled word found for {covered}"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path)
    parser.add_argument("--peer", choices=PEERS, help=argparse.SUPPRESS)
    parser.add_argument("--out", type=Path, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.peer:
        return run_peer(arguments.peer, arguments.out, arguments.paths)
    archives = sorted(archive for folder in arguments.paths for archive in folder.glob("*.tgz"))
    with tempfile.TemporaryDirectory() as light, tempfile.TemporaryDirectory() as heavy:
        compare(f"{len(archives)} archives", archives, Path(light))
        color_agreement(Path(light, "db"))
        box = next(archive for archive in archives if "cracker_box" in archive.name)
        compare(f"One scan of {HEAVY_FACES:,} faces", [heavy_archive(box, Path(heavy))], Path(heavy))


if __name__ == "__main__":
    main()
