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
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector  # part of bpy

_ROUGHNESS, _SPECULAR = 0.5, 0.3  # of every object: a soft sheen, between cardboard and plastic
_SPOT_BLEND = 0.6  # the share of a spotlight's cone over which it fades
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
        self.meshes: dict[tuple[str, str], Any] = {}
        self.objects: list[Any] = []
        self.spots: list[Any] = []
        self.wanted: list[str] = []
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

    def stage(self, objects: list[dict], lights: list[dict], ground: dict, extent: float) -> dict[str, Any]:
        """Replace the scene. Each object has a mesh file, a texture file and object_to_world."""
        for item in self.objects:
            bpy.data.objects.remove(item)
        self._set_spots([light for light in lights if light["type"] == "spot"])
        self.objects = [self._place(**entry) for entry in objects]
        self.ground.scale = extent, extent, 1
        self.ground.active_material.node_tree.nodes["matte"].inputs["Color"].default_value = (
            *ground["color"],
            1,
        )
        self.camera.data.clip_start, self.camera.data.clip_end = extent * 1e-6, extent * 2
        sky = np.zeros(3)
        for light in lights:
            if light["type"] == "ambient":
                sky += np.multiply(light["color"], light["strength"])
        self.scene.world.node_tree.nodes["Background"].inputs["Color"].default_value = *sky, 1
        return {}

    def shoot(self, camera: dict, cycles: dict, passes: list[str], show: str = "all") -> dict[str, Any]:
        """Render linear (H, W, channels) passes. What `show` leaves out still casts shadows and bounces light."""
        self._aim(camera)
        for name, value in cycles.items():
            if hasattr(self.scene.cycles, name):  # older Blenders lack some
                _set(self.scene.cycles, name, value)
        _set(self.scene.render, "film_transparent", show == "objects")
        _set(self.ground, "visible_camera", show != "objects")
        for item in self.objects:
            _set(item, "visible_camera", show != "ground")
        for name, (switch, *_) in _PASSES.items():
            _set(self.scene.view_layers[0], switch, name in passes)
        self.wanted, self.passes = passes, {}
        bpy.ops.render.render()
        return {name: self.passes[name] for name in passes}

    def _add(self, data: Any) -> Any:
        item = bpy.data.objects.new(data.name, data)
        self.scene.collection.objects.link(item)
        return item

    def _place(self, mesh: str, texture: str, object_to_world: list) -> Any:
        if (mesh, texture) not in self.meshes:
            self.meshes[mesh, texture] = _load_mesh(mesh, texture)
        item = self._add(self.meshes[mesh, texture])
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
            lamp.color, lamp.energy, lamp.shadow_soft_size = (
                spot["color"],
                spot["power_watts"],
                spot["radius"],
            )
            lamp.spot_size, lamp.spot_blend = math.radians(spot["cone_degrees"]), _SPOT_BLEND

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
            for name in self.wanted:
                found = result.layers[0].passes[_PASSES[name][1 if bpy.app.version >= (5, 0) else 2]]
                pixels = np.empty((result.resolution_y, result.resolution_x, found.channels), np.float32)
                found.rect.foreach_get(pixels.ravel())
                self.passes[name] = pixels[::-1]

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


def _new_material(shader_type: str) -> tuple[Any, Any]:
    material = bpy.data.materials.new("material")
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    tree = material.node_tree
    tree.nodes.clear()
    shader = tree.nodes.new(shader_type)
    tree.links.new(shader.outputs[0], tree.nodes.new("ShaderNodeOutputMaterial").inputs["Surface"])
    return material, shader


def _ground_mesh() -> Any:
    mesh = bpy.data.meshes.new("ground")
    mesh.from_pydata([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)], [], [(0, 1, 2, 3)])
    material, shader = _new_material("ShaderNodeBsdfDiffuse")
    shader.name = "matte"
    mesh.materials.append(material)
    return mesh


def _load_mesh(mesh_path: str, texture_path: str) -> Any:
    with np.load(mesh_path) as arrays:
        vertices, faces, uv, normals = (arrays[key] for key in ("vertices", "faces", "uv", "normals"))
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
        mesh.normals_split_custom_set(normals.reshape(-1, 3).tolist())
    else:  # ten times quicker
        attribute = mesh.attributes.new("custom_normal", "FLOAT_VECTOR", "CORNER")
        attribute.data.foreach_set("vector", normals.ravel())
    mesh.materials.append(_textured_material(texture_path))
    return mesh


def _textured_material(texture_path: str) -> Any:
    material, shader = _new_material("ShaderNodeBsdfPrincipled")
    shader.distribution = "GGX"
    shader.inputs["Roughness"].default_value = _ROUGHNESS
    shader.inputs["Specular" if bpy.app.version < (4, 0) else "Specular IOR Level"].default_value = _SPECULAR
    texture = material.node_tree.nodes.new("ShaderNodeTexImage")
    texture.image = bpy.data.images.load(texture_path)
    material.node_tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    return material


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
        values = getattr(studio, function)(**arguments)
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
