"""Left, right, front and behind, as one camera sees them, and the pairs that are too close to call."""

import numpy as np

from vqa_core.cameras import ground_axes, project
from vqa_core.records import Box, Camera, RelationTable

DEFAULT_MARGIN = 0.7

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

    right, behind = clearly_beyond((centers, sizes), (centers, sizes), camera, margin)
    others = ~np.eye(len(boxes), dtype=bool)
    sideways, depthwise = others & ~(right | right.T), others & ~(behind | behind.T)
    return (
        _table(left=right.T, right=right, front=behind.T, behind=behind),
        _table(left=sideways, right=sideways, front=depthwise, behind=depthwise),
    )


def clearly_beyond(
    first: tuple[np.ndarray, np.ndarray], second: tuple[np.ndarray, np.ndarray], camera: Camera, margin: float
) -> tuple[np.ndarray, np.ndarray]:
    """Booleans (I, J): whether box j is clearly right of box i, and whether it is clearly behind it.

    `first` holds the centres and sizes (I, 3) of the boxes i, and `second` those of the boxes j.
    """

    def gaps_and_margins(axis: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Both (I, J), in metres. Gap [i, j] is how far j lies beyond i along the axis."""
        along = [centers[:, :2] @ axis for centers, _ in (first, second)]
        half_widths = [sizes[:, :2] @ np.abs(axis) / 2 for _, sizes in (first, second)]
        return along[1][None] - along[0][:, None], margin * np.maximum.outer(*half_widths)

    rightwards, away = ground_axes(camera)
    gaps, margins = gaps_and_margins(away)
    behind = gaps > margins

    (pixels_i, depths_i), (pixels_j, depths_j) = (project(camera, centers) for centers, _ in (first, second))
    metres_per_pixel = np.add.outer(depths_i, depths_j) / 2 / camera["K"][0][0]
    image_gaps = (pixels_j[None, :, 0] - pixels_i[:, None, 0]) * metres_per_pixel
    gaps, margins = gaps_and_margins(rightwards)
    return (gaps > margins) & (image_gaps > _MARGIN_SHARE_IN_IMAGE * margins), behind


def _table(**matrices: np.ndarray) -> RelationTable:
    return {word: [np.flatnonzero(row).tolist() for row in matrix] for word, matrix in matrices.items()}
