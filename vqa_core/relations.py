"""Left, right, front and behind, as one camera sees them, and the pairs that are too close to call."""

import numpy as np

from vqa_core.cameras import ground_axes, project
from vqa_core.records import Box, Camera, RelationTable

# An object that stands straight behind another in the picture does not look left or right of it,
# wherever it is on the ground. So the picture must show at least this share of the margin too.
_MARGIN_SHARE_IN_IMAGE = 0.5


def relation_tables(boxes: list[Box], camera: Camera, margin: float) -> tuple[RelationTable, RelationTable]:
    """The clear and the unclear relations, from box centres along the camera's axes on the ground.

    A relation is clear if the centres lie further apart than `margin` times the larger of the two
    half-widths: at 1, each centre is beyond the other object's edge. An unclear pair is listed under
    both opposite words. The two tables never overlap.
    """
    centers = np.array([box["center"] for box in boxes]).reshape(-1, 3)
    sizes = np.array([box["size"] for box in boxes]).reshape(-1, 3)

    def gaps_and_margins(axis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both (N, N), in metres. Gap [i, j] is how far j lies beyond i along the axis."""
        along = centers[:, :2] @ axis
        half_widths = sizes[:, :2] @ np.abs(axis) / 2
        return along[None] - along[:, None], margin * np.maximum.outer(half_widths, half_widths)

    rightwards, away = ground_axes(camera)
    gaps, margins = gaps_and_margins(away)
    behind = gaps > margins

    pixels, depths = project(camera, centers)
    metres_per_pixel = np.add.outer(depths, depths) / 2 / camera["K"][0][0]
    image_gaps = (pixels[None, :, 0] - pixels[:, None, 0]) * metres_per_pixel
    gaps, margins = gaps_and_margins(rightwards)
    right = (gaps > margins) & (image_gaps > _MARGIN_SHARE_IN_IMAGE * margins)

    others = ~np.eye(len(boxes), dtype=bool)
    sideways, depthwise = others & ~(right | right.T), others & ~(behind | behind.T)
    return (
        _table(left=right.T, right=right, front=behind.T, behind=behind),
        _table(left=sideways, right=sideways, front=depthwise, behind=depthwise),
    )


def _table(**matrices: np.ndarray) -> RelationTable:
    return {word: [np.flatnonzero(row).tolist() for row in matrix] for word, matrix in matrices.items()}
