"""Giving a model of any origin a light mesh and a single texture."""

from itertools import chain
from threading import Lock

import numpy as np
from PIL import Image, ImageDraw
from scipy.ndimage import distance_transform_edt

from object_db.rays import Tracer
from object_db.surface import (
    Surface,
    area_vectors,
    blend,
    components,
    flip_v,
    indices_by_group,
    one_material,
    shading_normals,
    shared_edges,
    sum_by_group,
    unit,
    welded,
)
from vqa_core.errors import UserError

ATLAS_SIDE = 1024
MOST_FACES = 20_000  # YCB's scans, of 16,384 faces, stay as they are
SIMPLIFIED_FACES = 16_000
_SNAPPING_STEPS = (512, 128, 48)  # cells along the longest side
_LEAST_AREA_KEPT = 0.7
_MOST_TILES = 64
_GUTTER = 4  # texels round each chart or tile, so that a texture can be filtered down without bleeding
_SWATCH_SIDE = 24
_CAGE = 0.01  # of the radius: how far from the light mesh the heavy one is looked for
_AXES = np.vstack([np.eye(3), -np.eye(3)])
_SIMPLIFIER_LOCK = Lock()  # it keeps its mesh in global variables


def with_one_texture(surface: Surface) -> Surface:
    """Images that can be laid side by side are; anything else is painted afresh onto a new atlas."""
    if len(surface.faces) > MOST_FACES and surface.tint is None and sum(i.size for i in surface.images) == 3:
        surface = _simplified(surface)  # of one plain colour, so there is nothing to paint
    textured = np.array([image.size > 3 for image in surface.images])[surface.image_of_face]
    uv = np.where(textured[:, None, None], surface.uv, np.float32(0.5))
    if _repeats(uv):
        uv -= np.floor(uv.mean(1, keepdims=True))
    crowded = len(surface.faces) > MOST_FACES or len(surface.images) > _MOST_TILES
    if crowded or _repeats(uv) or surface.tint is not None:
        return _baked(surface)
    return _tiled(surface, uv.clip(0, 1))


def _repeats(uv: np.ndarray) -> bool:
    return bool(uv.min() < -0.01 or uv.max() > 1.01)


def _tiled(surface: Surface, uv: np.ndarray) -> Surface:
    if len(surface.images) == 1 and surface.images[0].size > 3:
        image = Image.fromarray(surface.images[0])
        image.thumbnail((ATLAS_SIDE, ATLAS_SIDE), Image.Resampling.BOX)
        # Scanners leave the unused texels black, which a filtered texture would show as dark seams.
        used = _face_of_texel(flip_v(uv) * image.size, image.size) >= 0
        return one_material(surface.vertices, surface.faces, _spread(np.asarray(image), used), uv)
    sizes = np.array(
        [image.shape[1::-1] if image.size > 3 else (_SWATCH_SIDE,) * 2 for image in surface.images]
    )
    side = ATLAS_SIDE
    while side > 64 and _shelve(sizes + 2 * _GUTTER, side // 2) is not None:
        side //= 2
    scale, corners = _pack(sizes, side, largest_scale=1)
    sizes = np.ceil(sizes * scale).astype(int)
    atlas, painted = np.zeros((side, side, 3), np.uint8), np.zeros((side, side), bool)
    for tile, (x, y), (width, height) in zip(surface.images, corners, sizes, strict=True):
        atlas[y : y + height, x : x + width] = Image.fromarray(tile).resize(
            (width, height), Image.Resampling.BOX
        )
        painted[y : y + height, x : x + width] = True
    tile_of_face = surface.image_of_face[:, None]
    texels = corners[tile_of_face] + flip_v(uv) * sizes[tile_of_face]
    return one_material(surface.vertices, surface.faces, _spread(atlas, painted), flip_v(texels / side))


def _baked(source: Surface) -> Surface:
    heavy = len(source.faces) > MOST_FACES
    light = _simplified(source) if heavy else source
    texels = _unwrap(light.vertices, light.faces)
    painted, faces, weights = _rasterize(texels)
    if heavy:
        tracer = Tracer(source.vertices, source.faces)
        normals = unit(blend(shading_normals(light.vertices, light.faces), faces, weights))
        points = blend(light.vertices[light.faces].astype(np.float32), faces, weights)
        hits = tracer.cast(points + normals * (_CAGE * tracer.radius), -normals)
        near = hits.distances < 3 * _CAGE * tracer.radius
        painted, faces, weights = painted[hits.rays[near]], hits.faces[near], hits.weights[near]
    atlas, mask = np.zeros((ATLAS_SIDE**2, 3), np.uint8), np.zeros(ATLAS_SIDE**2, bool)
    atlas[painted], mask[painted] = source.colors_at(faces, weights), True
    image = _spread(atlas.reshape(ATLAS_SIDE, ATLAS_SIDE, 3), mask.reshape(ATLAS_SIDE, ATLAS_SIDE))
    return one_material(light.vertices, light.faces, image, flip_v(texels / ATLAS_SIDE))


def _simplified(source: Surface) -> Surface:
    from fast_simplification import simplify

    # Its error thresholds are absolute, and suit meshes of about this size.
    scale = 10 / np.ptp(source.vertices, axis=0).max()
    # It stalls on CAD's slivers and tears faces that are not quite joined. Snapping to a grid cures both.
    for snapped in chain([source], (welded(source, steps) for steps in _SNAPPING_STEPS)):
        if len(snapped.faces) <= MOST_FACES:
            return snapped
        with _SIMPLIFIER_LOCK:
            vertices, faces = simplify(snapped.vertices * scale, snapped.faces, target_count=SIMPLIFIED_FACES)
        light = one_material(vertices / scale, faces, source.images[0])
        if len(faces) <= MOST_FACES and _area(light) > _LEAST_AREA_KEPT * _area(snapped):
            return welded(light)
    raise UserError(f"it cannot be simplified to {MOST_FACES:,} faces. Simplify it in a mesh editor first.")


def _area(surface: Surface) -> float:
    return float(np.linalg.norm(area_vectors(surface.vertices, surface.faces), axis=1).sum())


def _unwrap(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """Texel positions (F, 3, 2). Each chart is a connected patch, projected along the axis that it faces."""
    areas = area_vectors(vertices, faces)
    smoothed = areas
    for _ in range(4):  # or the noise of a scan would shatter the charts
        smoothed = unit(sum_by_group(faces.ravel(), np.repeat(smoothed, 3, axis=0)))[faces].sum(1)
    facing = unit(areas) @ _AXES.T
    direction = np.where(facing > 0.3, smoothed @ _AXES.T, facing - 10).argmax(1)
    first, second = (edge // 3 for edge in shared_edges(faces))
    joined = direction[first] == direction[second]
    chart = components(len(faces), first[joined], second[joined])
    plane_axes = (direction[:, None, None] + np.array([1, 2])) % 3
    flat = np.take_along_axis(vertices[faces], plane_axes, axis=2)
    members = indices_by_group(chart, chart.max() + 1)
    low = np.array([flat[member].min((0, 1)) for member in members])
    sizes = np.array([flat[member].max((0, 1)) for member in members]) - low
    flat -= low[chart, None]
    tall = sizes[:, 1] > sizes[:, 0]  # shelves hold flat charts better
    flat[tall[chart]], sizes[tall] = flat[tall[chart], :, ::-1], sizes[tall, ::-1]
    scale, corners = _pack(sizes, ATLAS_SIDE, largest_scale=ATLAS_SIDE / np.sqrt(sizes.prod(1).sum()))
    return corners[chart, None] + flat * scale


def _pack(sizes: np.ndarray, side: int, largest_scale: float) -> tuple[float, np.ndarray]:
    """A scale at which rectangles (N, 2) fit in a square, and the top left corner (N, 2) of each."""
    gutter = int(np.clip(side / np.sqrt(len(sizes)) / 6, 1, _GUTTER))
    scale = largest_scale
    while (corners := _shelve(np.ceil(sizes * scale).astype(int) + 2 * gutter, side)) is None:
        scale *= 0.96
    return scale, corners + gutter


def _shelve(sizes: np.ndarray, side: int) -> np.ndarray | None:
    corners = np.zeros_like(sizes)
    x = y = bottom = 0
    for index in np.argsort(-sizes[:, 1], kind="stable"):
        width, height = sizes[index].tolist()
        if x + width > side:
            x, y = 0, bottom
        corners[index] = x, y
        x, bottom = x + width, max(bottom, y + height)
        if bottom > side or width > side:
            return None
    return corners


def _rasterize(texels: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The flat index (N,) of each texel that a triangle touches, that face (N,) and the weights (N, 3)."""
    face_of_texel = _face_of_texel(texels, (ATLAS_SIDE, ATLAS_SIDE)).ravel()
    painted = np.flatnonzero(face_of_texel >= 0)
    faces = face_of_texel[painted]
    to_weights = np.linalg.pinv((texels[:, 1:] - texels[:, :1]), rcond=1e-6).astype(np.float32)
    centers = np.stack([painted % ATLAS_SIDE, painted // ATLAS_SIDE], axis=1) + 0.5
    last_two = blend(to_weights, faces, (centers - texels[faces, 0]).astype(np.float32))
    weights = np.column_stack([1 - last_two.sum(1), last_two]).clip(1e-4, None)
    return painted, faces, weights / weights.sum(1, keepdims=True)


def _face_of_texel(texels: np.ndarray, size: tuple[int, int]) -> np.ndarray:
    """(H, W), with -1 where no triangle lies."""
    canvas = Image.new("I", size, -1)
    draw = ImageDraw.Draw(canvas)
    for face, corners in enumerate(texels.reshape(-1, 6).tolist()):
        draw.polygon(corners, fill=face)
    return np.asarray(canvas)


def _spread(atlas: np.ndarray, painted: np.ndarray) -> np.ndarray:
    """Gives each unpainted texel the mean colour of the nearest block of painted ones."""
    image, mask = Image.fromarray(atlas), Image.fromarray(painted)
    cut_out = image.copy()
    cut_out.putalpha(mask.convert("L"))
    blocks = np.asarray(cut_out.reduce(_GUTTER))
    rows, columns = distance_transform_edt(blocks[..., 3] == 0, return_distances=False, return_indices=True)
    filled = Image.fromarray(blocks[rows, columns, :3]).resize(image.size, Image.Resampling.NEAREST)
    filled.paste(image, mask=mask)
    return np.asarray(filled)
