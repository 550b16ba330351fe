"""glTF, PLY and STL. trimesh parses them; textures are found here, where a missing one is an error."""

import base64
import json
import re
import struct
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
import trimesh
from trimesh.exchange.ply import load_ply

from object_db import limits
from object_db.assets import Assets, image_from_bytes, read_limited
from object_db.formats.scan import (
    UNPAINTED,
    WHITE,
    Scan,
    linear_to_srgb,
    no_uv_error,
    require_faces,
    triangulate,
)
from object_db.surface import Surface, flip_v, merge, one_material, swatch
from vqa_core.errors import UserError

_COMPRESSIONS = {"KHR_draco_mesh_compression", "EXT_meshopt_compression", "KHR_texture_basisu"}
_TEXTURE_COMMENT = re.compile(r"^comment TextureFile (.+)$", re.MULTILINE | re.IGNORECASE)
_UV_NAMES = (("s", "t"), ("u", "v"), ("texture_u", "texture_v"))


def read_stl(path: Path, assets: Assets) -> Scan:
    mesh = trimesh.load_mesh(BytesIO(read_limited(path)), file_type="stl", process=False)
    require_faces(path, len(mesh.faces))
    return Scan(one_material(mesh.vertices, mesh.faces, UNPAINTED))


def read_ply(path: Path, assets: Assets) -> Scan:
    data = read_limited(path)
    header = data[: data.find(b"end_header", 0, 100_000)].decode("utf-8", "replace") if data else ""
    declared = re.search(r"element face (\d+)", header)
    require_faces(path, int(declared[1]) if declared else 0)
    limits.require_few_faces(path.name, int(declared[1]) if declared else 0)
    elements = load_ply(BytesIO(data), fix_texture=False, skip_materials=True)["metadata"]["_ply_raw"]
    vertex, face = _ply_columns(elements["vertex"]), _ply_columns(elements["face"])
    polygons = face["vertex_index" if "vertex_index" in face else "vertex_indices"]
    vertices, corners = _side_by_side(vertex, "xyz").astype(float), _flat(polygons).astype(int)
    triangles, polygon = triangulate(np.fromiter(map(len, polygons), int), vertices, corners)
    faces = corners[triangles]

    uv_names = next((pair for pair in _UV_NAMES if pair[0] in vertex), None)
    has_uv = "texcoord" in face or uv_names is not None
    images = [assets.image(name, path) for name in _TEXTURE_COMMENT.findall(header)]
    if has_uv and not images and "red" not in vertex and (image := assets.unnamed_texture(path)) is not None:
        images = [image]
    if images:
        if not has_uv:
            raise no_uv_error(path)
        if "texcoord" in face:
            uv = _flat(face["texcoord"]).reshape(-1, 2)[triangles]
        else:
            uv = _side_by_side(vertex, uv_names)[faces]
        numbers = (
            np.ravel(face.get("texnumber", np.zeros(len(polygons)))).astype(int).clip(0, len(images) - 1)
        )
        return Scan(Surface(vertices, faces, uv.astype(np.float32), numbers[polygon], images))
    for columns, owners in ((vertex, faces), (face, np.repeat(polygon[:, None], 3, axis=1))):
        for prefix in ("", "diffuse_"):
            if f"{prefix}red" in columns:
                colors = _side_by_side(columns, [prefix + name for name in ("red", "green", "blue")])
                return Scan(one_material(vertices, faces, WHITE, tint=_fractions(colors)[owners]))
    return Scan(one_material(vertices, faces, UNPAINTED))


def _ply_columns(element: dict[str, Any]) -> dict[str, Any]:
    """trimesh holds a text file's properties in a dictionary, and a binary one's in a record array."""
    table = element["data"]
    if isinstance(table, dict):
        return table
    return {name: table[name]["f1"] if table[name].dtype.names else table[name] for name in table.dtype.names}


def _side_by_side(columns: dict[str, Any], names: Any) -> np.ndarray:
    return np.column_stack([np.ravel(columns[name]) for name in names])


def _flat(lists: np.ndarray) -> np.ndarray:
    return np.concatenate(lists) if lists.dtype == object else lists.ravel()


def _fractions(colors: np.ndarray) -> np.ndarray:
    if colors.dtype.kind == "f" and colors.max() <= 1.5:
        return colors.astype(np.float32)
    return colors.astype(np.float32) / (65_535 if colors.max() > 255 else 255)


def read_gltf(path: Path, assets: Assets) -> Scan:
    gltf = _Gltf(path, assets)
    parts, faces = [], 0
    scene = gltf.geometry()
    for node in sorted(scene.graph.nodes_geometry):
        transform, name = scene.graph[node]
        mesh = scene.geometry[name]
        if isinstance(mesh, trimesh.Trimesh) and len(mesh.faces):
            faces += len(mesh.faces)
            limits.require_few_faces(path.name, faces)
            parts.append(gltf.part(mesh, transform))
    require_faces(path, faces)
    return Scan(merge(parts), up="y")


class _Gltf:
    """trimesh is handed the geometry alone, with each material reduced to its number."""

    def __init__(self, path: Path, assets: Assets) -> None:
        self._path, self._assets = path, assets
        self._images: dict[int, np.ndarray] = {}
        text, binary = read_limited(path), b""
        if text.startswith(b"glTF"):
            (length,) = struct.unpack_from("<I", text, 12)
            text, binary = text[20 : 20 + length], text[28 + length :]
        self._json = json.loads(text)
        # glTF's colours are linear, but trimesh, and tools that write 8 bits a vertex, store sRGB unchanged.
        self._by_trimesh = "trimesh" in self._json.get("asset", {}).get("generator", "")
        if compressions := _COMPRESSIONS.intersection(self._json.get("extensionsRequired", ())):
            raise UserError(f"{path.name} uses {min(compressions)}. Export it again without compression.")
        longest = max((accessor["count"] for accessor in self._json.get("accessors", ())), default=0)
        limits.require_few_faces(path.name, longest // 3)
        self._buffers = [
            self._bytes(b["uri"]) if "uri" in b else binary for b in self._json.get("buffers", ())
        ]

    def geometry(self) -> trimesh.Scene:
        bare = {key: value for key, value in self._json.items() if key not in ("images", "textures")}
        bare["buffers"] = [{"uri": str(i), "byteLength": len(data)} for i, data in enumerate(self._buffers)]
        count = len(self._json.get("materials", ()))
        bare["materials"] = [{"name": str(number)} for number in range(count + 1)]
        for mesh in bare.get("meshes", ()):
            for primitive in mesh["primitives"]:
                material = primitive.setdefault("material", count)
                attributes = primitive["attributes"]
                if (uv := f"TEXCOORD_{self._paint(material)[1].get('texCoord', 0)}") in attributes:
                    attributes["TEXCOORD_0"] = attributes[uv]
        buffers = {str(index): data for index, data in enumerate(self._buffers)}
        return trimesh.load_scene(BytesIO(json.dumps(bare).encode()), "gltf", resolver=buffers, process=False)

    def part(self, mesh: trimesh.Trimesh, transform: np.ndarray) -> Surface:
        visual: Any = mesh.visual
        vertices = trimesh.transform_points(mesh.vertices, transform)
        faces = mesh.faces[:, ::-1] if np.linalg.det(transform) < 0 else mesh.faces
        factor, texture = self._paint(int(visual.material.name))
        shade = np.array(factor or (1, 1, 1), np.float32)[:3]
        shade = shade if self._by_trimesh else linear_to_srgb(shade)
        if texture:
            if visual.uv is None:
                raise no_uv_error(self._path)
            image = self._image(texture["index"])
            # trimesh gives every texture that it converts a factor of 0.4, which nobody meant.
            image = image if self._by_trimesh or shade.min() > 0.99 else (image * shade).astype(np.uint8)
            return one_material(vertices, faces, image, _transformed(visual.uv, texture)[faces])
        if (colors := visual.vertex_attributes.get("color")) is not None:
            tint = _fractions(colors[:, :3])
            tint = tint if self._by_trimesh or colors.dtype == np.uint8 else linear_to_srgb(tint)
            return one_material(vertices, faces, WHITE, tint=(tint * shade)[faces])
        return one_material(vertices, faces, swatch(shade) if factor else UNPAINTED)

    def _paint(self, number: int) -> tuple[list[float] | None, dict[str, Any]]:
        """A material's colour, and its reference to a texture."""
        materials = self._json.get("materials", ())
        if number >= len(materials):
            return None, {}
        if old := materials[number].get("extensions", {}).get("KHR_materials_pbrSpecularGlossiness"):
            return old.get("diffuseFactor", [1, 1, 1]), old.get("diffuseTexture", {})
        base = materials[number].get("pbrMetallicRoughness", {})
        if "baseColorTexture" not in base and "emissiveTexture" in materials[number]:  # an unlit scan
            return None, materials[number]["emissiveTexture"]
        return base.get("baseColorFactor", [1, 1, 1]), base.get("baseColorTexture", {})

    def _image(self, number: int) -> np.ndarray:
        texture = self._json["textures"][number]
        source = texture.get("extensions", {}).get("EXT_texture_webp", texture)["source"]
        if source not in self._images:
            entry = self._json["images"][source]
            if "uri" in entry:
                data = self._bytes(entry["uri"])
            else:
                view = self._json["bufferViews"][entry["bufferView"]]
                start = view.get("byteOffset", 0)
                data = self._buffers[view["buffer"]][start : start + view["byteLength"]]
            self._images[source] = image_from_bytes(data, f"image {source} of {self._path.name}")
        return self._images[source]

    def _bytes(self, uri: str) -> bytes:
        if uri.startswith("data:"):
            return base64.b64decode(uri.partition(",")[2])
        return read_limited(self._assets.require(uri, self._path))


def _transformed(uv: np.ndarray, texture: dict[str, Any]) -> np.ndarray:
    """KHR_texture_transform, which is defined with v down, whereas trimesh has turned v up."""
    change = texture.get("extensions", {}).get("KHR_texture_transform", {})
    cos, sin = np.cos(change.get("rotation", 0)), np.sin(change.get("rotation", 0))
    scaled = flip_v(uv) * change.get("scale", 1)
    return flip_v(scaled @ np.array([[cos, -sin], [sin, cos]]) + change.get("offset", 0))


READERS: dict[str, Callable[[Path, Assets], Scan]] = {
    ".glb": read_gltf,
    ".gltf": read_gltf,
    ".ply": read_ply,
    ".stl": read_stl,
}
