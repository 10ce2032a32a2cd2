"""The parts of a picture that are dark or blank without being shadow."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception.borders import content_box
from hybrid.perception.boxes import window

Mask = NDArray[np.bool_]

DARK = 0.35  # of the bed's usual grey
ALL_ALONG, WAVERING = 0.9, 0.2  # the dark share of a line in a band, and of one at its edge


def blank_bands(pixels: NDArray[np.uint8]) -> Mask:
    """Panels, and the nadir, lost pings and dark edges, which unlike shadows run right across."""
    smooth = cv2.blur(pixels, (3, 3))
    usual = np.percentile(smooth[:: len(smooth) // 256 + 1], 65)
    dark = np.asarray(smooth <= DARK * usual)
    outside = np.ones_like(dark)
    outside[window(content_box(pixels))] = False
    return outside | _bands(dark) | _bands(dark.T).T | blank_corners(pixels)


def _bands(dark: Mask) -> Mask:
    share = dark.mean(axis=0)
    width = len(share)
    # Closing takes in the bright line of the track, between the two halves of the water column.
    gap = np.ones((1, 2 * (width // 50) + 1), np.uint8)
    solid = np.pad(share >= ALL_ALONG, gap.size).astype(np.uint8)[None]
    core = cv2.morphologyEx(solid, cv2.MORPH_CLOSE, gap)[:, gap.size : -gap.size]
    edge = cv2.dilate(core, np.ones((1, 2 * (width // 20) + 1), np.uint8))[0] > 0
    return (core[0] > 0) | (dark & (edge & (share >= WAVERING)))


def blank_corners(pixels: NDArray[np.uint8]) -> Mask:
    """Pure black or white that reaches a corner: the fill around a mosaic or a turned picture."""
    height, width = pixels.shape
    filled = np.zeros((height + 2, width + 2), np.uint8)
    flags = 4 | cv2.FLOODFILL_MASK_ONLY | cv2.FLOODFILL_FIXED_RANGE | 1 << 8
    for column, row in ((0, 0), (width - 1, 0), (0, height - 1), (width - 1, height - 1)):
        if pixels[row, column] in (0, 255) and not filled[row + 1, column + 1]:
            cv2.floodFill(pixels.copy(), filled, (column, row), (0,), (0,), (0,), flags)
    return filled[1:-1, 1:-1] > 0
