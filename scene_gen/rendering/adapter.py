"""The only code that knows Blender. It runs as a script, in a Python with bpy or in a Blender binary.

A binary has none of this project's packages, so this file imports only bpy, numpy and the standard library.
It answers the calls of process.BlenderProcess with the methods of Studio.
"""

from __future__ import annotations

import json
import math
import os
import queue
import shutil
import threading
import traceback
from functools import cache
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector  # part of bpy

_ROUGHNESS, _SPECULAR = 0.5, 0.3  # of every object: a soft sheen, between cardboard and plastic
_SPOT_BLEND = 0.6  # the share of a spotlight's cone over which it fades
_WIDEST_ENVIRONMENT = 2048  # texels
_OPENCV_TO_BLENDER = np.diag([1.0, -1.0, -1.0, 1.0])
# Our name for a pass: the view layer's switch, then Blender's names for it since and before version 5.
_PASSES = {
    "color": ("use_pass_combined", "Combined", "Combined"),
    "normal": ("use_pass_normal", "Normal", "Normal"),
    "depth": ("use_pass_z", "Depth", "Depth"),
    "diffuse_direct": ("use_pass_diffuse_direct", "Diffuse Direct", "DiffDir"),
    "diffuse_indirect": ("use_pass_diffuse_indirect", "Diffuse Indirect", "DiffInd"),
    "diffuse_color": ("use_pass_diffuse_color", "Diffuse Color", "DiffCol"),
    "glossy_color": ("use_pass_glossy_color", "Glossy Color", "GlossCol"),
}


class _BadFileError(Exception):
    """The user's to mend."""


class Studio:
    """One Blender scene, which keeps its models loaded from one of our scenes to the next."""

    def __init__(self) -> None:
        for block in (bpy.data.objects, bpy.data.meshes, bpy.data.materials):
            for item in list(block):
                block.remove(item)
        self.scene = bpy.context.scene
        self.scene.render.engine = "CYCLES"
        self.scene.render.use_persistent_data = True
        self.scene.render.use_compositing = self.scene.render.use_sequencer = False
        self.camera = self._add(bpy.data.cameras.new("camera"))
        self.scene.camera = self.camera
        self.ground = self._add(_ground_mesh())
        self.objects: list[Any] = []
        self.spots: list[Any] = []
        self.passes: dict[str, np.ndarray] = {}
        self._capture_passes()

    def count_gpus(self, device: str) -> dict[str, Any]:
        return {"count": len(_gpus(device))}

    def configure(self, device: str, gpu_index: int, threads: int) -> dict[str, Any]:
        import _cycles

        self.scene.render.threads_mode, self.scene.render.threads = "FIXED", threads
        if device != "cpu":
            gpus = _gpus(device)
            chosen = gpus[gpu_index % len(gpus)].id
            for each in bpy.context.preferences.addons["cycles"].preferences.devices:
                each.use = each.id == chosen
            self.scene.cycles.device = "GPU"
        return {"has_denoiser": bool(_cycles.with_openimagedenoise)}

    def stage(self, objects: list[dict], lights: list[dict], ground: dict) -> dict[str, Any]:
        """Replace the scene. Each object has a mesh file, a texture file and object_to_world."""
        for item in self.objects:
            bpy.data.objects.remove(item)
        self._set_spots([light for light in lights if light["type"] == "spot"])
        self.objects = [self._place(**entry) for entry in objects]
        self._set_ground(**ground)
        self._set_sky([light for light in lights if light["type"] != "spot"])
        return {}

    def check_environment(self, path: str) -> dict[str, Any]:
        bpy.data.images.remove(_environment.__wrapped__(path))
        return {}

    def shoot(self, camera: dict, cycles: dict, passes: list[str], show: str = "all") -> dict[str, Any]:
        """Linear (H, W, channels) passes. What `show` leaves out still casts shadows and bounces light."""
        self._aim(camera)
        for name, value in cycles.items():
            if hasattr(self.scene.cycles, name):  # older Blenders lack some
                _set(self.scene.cycles, name, value)
        _set(self.scene.render, "film_transparent", show == "objects")
        _set(self.ground, "visible_camera", show in ("all", "ground"))
        for item in self.objects:
            _set(item, "visible_camera", show in ("all", "objects"))
        for name, (switch, *_) in _PASSES.items():
            _set(self.scene.view_layers[0], switch, name in passes)
        self.passes = {}
        bpy.ops.render.render()
        images = {name: self.passes[_PASSES[name][1 if bpy.app.version >= (5, 0) else 2]] for name in passes}
        if "glossy_color" in images and bpy.app.version < (4, 0):
            images["glossy_color"] *= 0  # it is white there, though the sheen dims nothing
        return images

    def _add(self, data: Any) -> Any:
        item = bpy.data.objects.new(data.name, data)
        self.scene.collection.objects.link(item)
        return item

    def _place(self, mesh: str, texture: str, object_to_world: list) -> Any:
        item = self._add(_load_mesh(mesh, texture))
        item.matrix_world = Matrix(object_to_world)
        return item

    def _set_spots(self, spots: list[dict]) -> None:
        """The noise depends on the order of Cycles' lamps. It holds if they are older than every model."""
        if len(spots) != len(self.spots):
            for item in self.spots:
                bpy.data.lights.remove(item.data)
            self.spots = [self._add(bpy.data.lights.new("spot", "SPOT")) for _ in spots]
            self.scene.render.use_persistent_data = False  # makes Cycles forget the old order
            self.scene.render.use_persistent_data = True
        for item, spot in zip(self.spots, spots, strict=True):
            item.location = spot["position"]
            item.rotation_euler = (Vector(spot["target"]) - item.location).to_track_quat("-Z", "Y").to_euler()
            item.visible_camera = False
            lamp = item.data
            lamp.color, lamp.energy = spot["color"], spot["power_watts"]
            lamp.shadow_soft_size = spot["radius"]
            lamp.spot_size, lamp.spot_blend = math.radians(spot["cone_degrees"]), _SPOT_BLEND

    def _set_ground(self, corners: list, color: list, texture: dict | None) -> None:
        """A texture has a path, the uv of each corner, and whether the camera sees it in place of `color`."""
        mesh, extent = self.ground.data, math.dist(corners[0], corners[1])
        mesh.vertices.foreach_set("co", np.ravel(corners))
        self.camera.data.clip_start, self.camera.data.clip_end = extent * 1e-6, extent
        tree = mesh.materials[0].node_tree
        shader = _node(_cleared(tree), "BsdfDiffuse", Color=(*color, 1))
        if texture:
            mesh.uv_layers[0].data.foreach_set("uv", np.ravel(texture["uv"]))
            image = _node(tree, "TexImage")
            image.node.image = bpy.data.images.load(texture["path"], check_existing=True)
            textured = _node(tree, "BsdfDiffuse", Color=image)
            camera_ray = _node(tree, "LightPath")
            shader = textured if texture["seen"] else _node(tree, "MixShader", camera_ray, textured, shader)
        _node(tree, "OutputMaterial", shader)
        mesh.update()

    def _set_sky(self, lights: list[dict]) -> None:
        world = self.scene.world
        world.cycles.sampling_method, world.cycles.sample_map_resolution = "NONE", 256
        tree = _cleared(world.node_tree)
        shader = _node(tree, "Background", (0, 0, 0, 1))
        for light in lights:
            if light["type"] == "environment":
                turn = 0, 0, -math.radians(light["angle_degrees"])
                direction = _node(tree, "Mapping", _node(tree, "TexCoord"), Rotation=turn)
                color = _node(tree, "TexEnvironment", direction)
                color.node.image = _environment(light["path"])
                world.cycles.sampling_method = "MANUAL"
            else:
                color = *light["color"], 1
            shader = _node(tree, "AddShader", shader, _node(tree, "Background", color, light["strength"]))
        _node(tree, "OutputWorld", shader)

    def _aim(self, camera: dict) -> None:
        (focal_x, _, centre_x), (_, focal_y, centre_y), _ = camera["K"]
        width, height = camera["width"], camera["height"]
        render, lens = self.scene.render, self.camera.data
        render.resolution_x, render.resolution_y, render.resolution_percentage = width, height, 100
        render.pixel_aspect_x, render.pixel_aspect_y = max(focal_y / focal_x, 1), max(focal_x / focal_y, 1)
        lens.sensor_fit = "HORIZONTAL"
        lens.lens = lens.sensor_width * focal_x / width
        # Both shifts are in image widths.
        lens.shift_x = ((width - 1) / 2 - centre_x) / width
        lens.shift_y = (centre_y - (height - 1) / 2) * focal_x / focal_y / width
        self.camera.matrix_world = Matrix(np.linalg.inv(camera["world_to_camera"]) @ _OPENCV_TO_BLENDER)

    def _capture_passes(self) -> None:
        """Only a render engine may read a result's pixels, so ours are copied as Cycles' engine finishes."""
        from cycles import engine

        render = engine.render

        def render_and_copy(instance: Any, depsgraph: Any) -> None:
            render(instance, depsgraph)
            result = instance.get_result()
            passes, size = result.layers[0].passes, (result.resolution_y, result.resolution_x)
            ends = np.cumsum([each.channels * math.prod(size) for each in passes])
            values = np.empty(ends[-1], np.float32)
            passes.foreach_get("rect", values)  # all at once, which unlike one at a time works in Blender 3
            for each, pixels in zip(passes, np.split(values, ends[:-1]), strict=True):
                self.passes[each.name] = pixels.reshape(*size, -1)[::-1]

        engine.render = render_and_copy


def _set(owner: Any, name: str, value: Any) -> None:
    """Assigning even an equal value makes Cycles load the owner again."""
    if getattr(owner, name) != value:
        setattr(owner, name, value)


def _gpus(device: str) -> list[Any]:
    if device == "cpu":
        return []
    preferences = bpy.context.preferences.addons["cycles"].preferences
    try:
        preferences.compute_device_type = device.upper()
    except TypeError:  # this build has no such back end
        return []
    return [each for each in preferences.get_devices_for_type(device.upper()) if each.type != "CPU"]


def _node(tree: Any, kind: str, *in_order: Any, **by_name: Any) -> Any:
    """Add a shader node, given a value or another node's output for some inputs. Returns its first output."""
    node = tree.nodes.new(f"ShaderNode{kind}")
    for key, value in [*enumerate(in_order), *by_name.items()]:
        if isinstance(value, bpy.types.NodeSocket):
            tree.links.new(value, node.inputs[key])
        else:
            node.inputs[key].default_value = value
    return node.outputs[0] if node.outputs else None


def _cleared(tree: Any) -> Any:
    tree.nodes.clear()
    return tree


def _new_material(mesh: Any) -> Any:
    """Gives the mesh a material, and returns its empty node tree."""
    material = bpy.data.materials.new("material")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    mesh.materials.append(material)
    return _cleared(material.node_tree)


def _ground_mesh() -> Any:
    mesh = bpy.data.meshes.new("ground")
    mesh.from_pydata([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [], [(0, 1, 2, 3)])
    mesh.uv_layers.new()
    _new_material(mesh)
    return mesh


@cache
def _environment(path: str) -> Any:
    """An equirectangular image, scaled so that it lights level ground as a sky of pure white would."""
    try:
        source = bpy.data.images.load(path)
    except RuntimeError as error:
        raise _BadFileError(f"{path} cannot be read. Restore it, or remove it from its folder.") from error
    width, height = source.size
    if not width or not 1.9 < width / height < 2.1:
        cause = f"it is {width} x {height}, not twice as wide as high" if width else "it cannot be decoded"
        raise _BadFileError(f"{path} is not an equirectangular HDR image: {cause}. Replace or remove it.")
    pixels = np.empty((height, width, 4), np.float32)  # row 0 looks straight down
    source.pixels.foreach_get(pixels.ravel())
    bpy.data.images.remove(source)
    np.nan_to_num(pixels, copy=False, posinf=0).clip(0, None, out=pixels)
    step = math.ceil(width / _WIDEST_ENVIRONMENT)
    height, width = height // step, width // step
    pixels = pixels[: height * step, : width * step].reshape(height, step, width, step, 4).mean(axis=(1, 3))
    elevations = ((np.arange(height) + 0.5) / height - 0.5) * np.pi
    weights = np.sin(elevations).clip(0, None) * np.cos(elevations)
    on_ground = weights @ pixels[..., :3].mean(axis=1) / weights.sum()
    if on_ground.min() <= 0:
        raise _BadFileError(f"{path} casts no white light from above the horizon. Replace or remove it.")
    pixels[..., :3], pixels[..., 3] = pixels[..., :3] / on_ground, 1
    image = bpy.data.images.new("environment", width, height, float_buffer=True)
    image.pixels.foreach_set(pixels.ravel())
    return image


@cache
def _load_mesh(mesh_path: str, texture_path: str) -> Any:
    with np.load(mesh_path) as arrays:
        vertices, faces, uv, normals = (arrays[key] for key in ("vertices", "faces", "uv", "normals"))
    vertices, faces, normals = _split_at_creases(vertices, faces, normals)
    mesh = bpy.data.meshes.new("model")
    mesh.vertices.add(len(vertices))
    mesh.vertices.foreach_set("co", vertices.ravel())
    mesh.loops.add(faces.size)
    mesh.loops.foreach_set("vertex_index", faces.ravel())
    mesh.polygons.add(len(faces))
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, 3, dtype=np.int32))
    if bpy.app.version < (4, 0):
        mesh.polygons.foreach_set("loop_total", np.full(len(faces), 3, np.int32))
    mesh.polygons.foreach_set("use_smooth", np.ones(len(faces), bool))
    mesh.uv_layers.new().data.foreach_set("uv", uv.ravel())
    mesh.update(calc_edges=True)
    if bpy.app.version < (4, 1):
        mesh.use_auto_smooth = True
    if bpy.app.version < (4, 5):
        mesh.normals_split_custom_set_from_vertices(normals.tolist())
    else:  # ten times quicker
        mesh.attributes.new("custom_normal", "FLOAT_VECTOR", "POINT").data.foreach_set(
            "vector", normals.ravel()
        )
    tree = _new_material(mesh)
    texture = _node(tree, "TexImage")
    texture.node.image = bpy.data.images.load(texture_path)
    specular = {"Specular" if bpy.app.version < (4, 0) else "Specular IOR Level": _SPECULAR}
    shader = _node(tree, "BsdfPrincipled", texture, Roughness=_ROUGHNESS, **specular)
    shader.node.distribution = "GGX"
    _node(tree, "OutputMaterial", shader)
    return mesh


def _split_at_creases(vertices: np.ndarray, faces: np.ndarray, normals: np.ndarray) -> tuple[np.ndarray, ...]:
    """Cycles keeps one normal a vertex, so each corner that disagrees with its vertex gets one of its own."""
    corners, normals = faces.flatten(), normals.reshape(-1, 3)
    shared = np.zeros_like(vertices)
    shared[corners] = normals
    apart = np.flatnonzero((shared[corners] != normals).any(axis=1))
    copies = vertices[corners[apart]]
    corners[apart] = len(vertices) + np.arange(len(apart))
    return np.vstack([vertices, copies]), corners.reshape(-1, 3), np.vstack([shared, normals[apart]])


def _read_calls(calls: queue.SimpleQueue) -> None:
    """Runs in a thread, so that the parent's death ends this process even in the middle of a render."""
    for line in os.fdopen(0, "rb"):
        calls.put(line)
    shutil.rmtree(os.environ["ROMCLEVR_BLENDER_SCRATCH"], ignore_errors=True)
    os._exit(0)


def serve() -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # Blender's chatter joins the log
    calls: queue.SimpleQueue = queue.SimpleQueue()
    threading.Thread(target=_read_calls, args=(calls,), daemon=True).start()
    studio = Studio()
    answers.write(b"romclevr adapter ready\n")
    while True:
        answers.flush()
        function, arguments = json.loads(calls.get())
        try:
            values = getattr(studio, function)(**arguments)
        except _BadFileError as error:
            values = {"bad_file": str(error)}
        arrays = {name: value for name, value in values.items() if isinstance(value, np.ndarray)}
        plain = {name: value for name, value in values.items() if name not in arrays}
        answers.write(json.dumps([plain, {name: a.shape for name, a in arrays.items()}]).encode() + b"\n")
        for array in arrays.values():
            answers.write(array.tobytes())


if __name__ == "__main__":
    try:
        serve()
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # Blender's own exit can hang
