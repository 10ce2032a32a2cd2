"""The part of a picture that is not a border, a panel or a caption."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception.boxes import Box

BUSY = 0.35  # of the busiest line's grain, which a line of the picture proper has at least


def content_box(grey: NDArray[np.uint8]) -> Box:
    """From the first to the last row and column with grain. A drawn panel has none."""
    step = max(grey.shape) // 1024 + 1
    fewer = np.ascontiguousarray(grey[::step, ::step])
    uneven = cv2.morphologyEx(fewer, cv2.MORPH_GRADIENT, np.ones((5, 5), np.uint8)) > 1
    grain = cv2.erode(uneven.view(np.uint8), np.ones((21, 21), np.uint8))  # thicker than a stroke
    grain = cv2.dilate(grain, np.ones((17, 17), np.uint8))
    (left, right), (top, bottom) = (_busy(grain.mean(axis=axis)) for axis in (0, 1))
    height, width = grey.shape
    return left * step, top * step, min(right * step, width), min(bottom * step, height)


def _busy(shares: NDArray[np.float64]) -> tuple[int, int]:
    lines = np.flatnonzero(shares >= BUSY * shares.max())
    return int(lines[0]), int(lines[-1]) + 1
