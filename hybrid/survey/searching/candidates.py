"""Where objects might be: the detector's object map over a whole picture, at several scales."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.parallel import ordered_map
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector
from hybrid.perception.view import STRIDE, filled, level_grey
from hybrid.survey.reading.pieces import Box, Piece

OBJECT = "object"  # the cue that a domain needs for its surveys to be searched
LARGEST_M = 100.0
ZOOM = 2.5  # between one scale and the next
TILE, OVERLAP = 448, 32
CELL = 4  # pixels to a cell of the stitched map
FAINT, SURE = 0.15, 0.3  # a candidate is a patch above the first with a peak above the second


@dataclass(frozen=True)
class Candidate:
    box: Box
    peak: float


def propose(detector: Detector, piece: Piece) -> list[Candidate]:
    """Candidates centred in or near the piece's core, largest first."""
    picture, size = Picture(piece.pixels, piece.valid), detector.settings.size
    pixels = filled(picture, grey=detector.settings.grey)
    height, width = pixels.shape[:2]
    largest = min(max(height, width), LARGEST_M / (piece.geometry.pixel_m or 1e-9))
    found: list[Candidate] = []
    zoom = 1.0
    while True:
        # What is small at this scale lies near the core, so the rest of the overlap is skipped.
        left, top, right, bottom = grown(piece.core, int(size * zoom / 2), piece)
        window = np.s_[top:bottom, left:right]
        heat = _object_map(detector, pixels[window], piece.valid[window], zoom)
        scale = np.tile([(right - left) / heat.shape[1], (bottom - top) / heat.shape[0]], 2)
        for box, peak in _patches(heat):
            corners = (box * scale + (left, top, left, top)).round().astype(int).tolist()
            found.append(Candidate(tuple(corners), peak))
        if largest / zoom <= size:
            return sorted(found, key=lambda each: -longest(each.box))
        zoom = min(zoom * ZOOM, max(largest / size * 1.001, zoom * 1.5))


def _object_map(
    detector: Detector, pixels: NDArray[np.uint8], valid: NDArray[np.bool_], zoom: float
) -> NDArray[np.float32]:
    height, width = (max(round(side / zoom / STRIDE), 1) * STRIDE for side in pixels.shape[:2])
    pixels = np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
    heat = np.zeros((height // CELL, width // CELL), np.float32)
    seen = cv2.resize(valid * np.uint8(255), heat.shape[::-1], interpolation=cv2.INTER_AREA) > 127

    def read(window: tuple[slice, slice]) -> NDArray[np.float32]:
        tile = pixels[tuple(slice(each.start * CELL, each.stop * CELL) for each in window)]
        tile = level_grey(tile)[..., None] if tile.ndim == 2 else tile
        drawn = detector.propose(tile, OBJECT)
        return np.asarray(cv2.resize(drawn, heat[window].shape[::-1]))

    windows = [each for each in product(_tiles(height), _tiles(width)) if seen[each].any()]
    for window, drawn in zip(windows, ordered_map(read, windows), strict=True):
        np.maximum(heat[window], drawn, out=heat[window])
    return heat * seen


def _tiles(length: int) -> list[slice]:
    """Equal overlapping spans, in cells."""
    count = max(-(-(length - OVERLAP) // (TILE - OVERLAP)), 1)
    side = -(-(length + (count - 1) * OVERLAP) // (count * STRIDE)) * STRIDE
    starts = np.linspace(0, (length - side) // CELL, count).round().astype(int).tolist()
    return [slice(start, start + side // CELL) for start in starts]


def _patches(heat: NDArray[np.float32]) -> Iterator[tuple[NDArray[np.int64], float]]:
    joined = cv2.morphologyEx((heat > FAINT).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    for label, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
        window = np.s_[top : top + height, left : left + width]
        if (peak := float(heat[window][labels[window] == label].max())) > SURE:
            yield np.array([left, top, left + width, top + height]), peak


def longest(box: Box) -> int:
    return max(box[2] - box[0], box[3] - box[1])


def grown(box: Box, by: int, piece: Piece) -> Box:
    height, width = piece.pixels.shape
    return (
        max(box[0] - by, 0),
        max(box[1] - by, 0),
        min(box[2] + by, width),
        min(box[3] + by, height),
    )


def overlap(one: Box, other: Box) -> float:
    """The area that two boxes share, over the area that either covers."""
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    if width <= 0 or height <= 0:
        return 0.0
    both = sum((right - left) * (bottom - top) for left, top, right, bottom in (one, other))
    return width * height / (both - width * height)
