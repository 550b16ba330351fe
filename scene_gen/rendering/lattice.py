"""Several points in each pixel, and the filter that turns their colours into the pixels' colours."""

import numpy as np

from scene_gen.rendering.windows import Window

# Points in a pixel: the step that spreads them best. No two points share a row or a column.
_STEPS = {1: 0, 5: 2, 21: 8}
_FILTER_WIDTH = 3.0  # pixels; Cycles' default Blackman-Harris filter, which it calls 1.5 wide


class Lattice:
    """Each point counts towards nine pixels, so a few do the work of many of a path tracer's samples."""

    def __init__(self, count: int) -> None:
        self.count = count
        x = (np.arange(count) - count // 2) / count
        # (N, 2): x and y from the pixel's centre
        self._offsets = np.stack([x, (x * _STEPS[count] + 0.5) % 1 - 0.5], axis=1).astype(np.float32)

    def grid(self, window: Window) -> tuple[np.ndarray, np.ndarray]:
        """x (N, 1, W) and y (N, H, 1) of the points in a window."""
        columns = np.arange(window.left, window.right, dtype=np.float32)
        rows = np.arange(window.top, window.bottom, dtype=np.float32)[:, None]
        return columns + self._offsets[:, 0, None, None], rows + self._offsets[:, 1, None, None]

    def to_pixels(self, points: np.ndarray) -> np.ndarray:
        """From (C, N, H, W) to (C, H - 2, W - 2): the outer pixels only lend their points."""
        channels, _, height, width = points.shape
        shares = self._weights() @ points.reshape(channels, self.count, -1)
        shares = shares.reshape(channels, 3, 3, height, width)
        return np.sum(
            [shares[:, y, x, y : height - 2 + y, x : width - 2 + x] for y, x in np.ndindex(3, 3)], 0
        )

    def _weights(self) -> np.ndarray:
        """(9, N): how much each point of each of the 3 x 3 pixels round a pixel adds to it."""
        phase = 2 * np.pi / _FILTER_WIDTH * (np.arange(-1, 2)[:, None, None] + self._offsets)
        along = 0.35875 + 0.48829 * np.cos(phase) + 0.14128 * np.cos(2 * phase) + 0.01168 * np.cos(3 * phase)
        weights = (along[:, None, :, 1] * along[None, :, :, 0]).reshape(9, -1)
        return (weights / weights.sum()).astype(np.float32)
