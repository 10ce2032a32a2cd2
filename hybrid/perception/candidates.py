"""Where objects might be: the finder's peaks at full size, and the detector's map from afar."""

import math
from collections.abc import Iterator
from itertools import chain, product
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.parallel import ordered_map
from hybrid.images.picture import Picture
from hybrid.perception import boxes, finder
from hybrid.perception.boxes import Box
from hybrid.perception.detector import Detector
from hybrid.perception.finder import Candidate
from hybrid.perception.view import STRIDE, filled, level_grey

ZOOM = 2.5  # between one scale and the next
TILE, OVERLAP = 448, 32  # of the detector's tiles
CELL = 4  # pixels to a cell of its stitched map
FAINT, SURE = 0.15, 0.3  # a candidate is a patch above the first with a peak above the second
FROM_AFAR = 0.57  # the strength of a sure patch, on the scale of the finder's peaks
FINDER_TILE, FINDER_OVERLAP = 1280, 160
FAINTEST = 0.2  # of the finder's peaks that get a close look
HALVED_FROM = 40  # pixels; a longer object may show better at half size
SEEN_BY_FINDER = 50  # pixels; the wide views may leave anything shorter to it


def small_candidates(detector: Detector, grey: NDArray[np.uint8], area: Box) -> list[Candidate]:
    """What the finder sees in an area of the picture, strongest first."""
    zoom = finder.zoom_for(grey.shape)
    found = _finder_peaks(detector, grey, area, zoom)
    if max(grey.shape) * zoom >= finder.USUAL_SIDE:  # in a smaller one, the detector sees these
        halved = _finder_peaks(detector, grey, area, zoom / 2)
        found += [each for each in halved if boxes.longest(each.box) * zoom >= HALVED_FROM]
    return finder.distinct(found, 0.15)


def _finder_peaks(
    detector: Detector, grey: NDArray[np.uint8], area: Box, zoom: float
) -> list[Candidate]:
    zoomed = finder.zoomed(grey[boxes.window(area)], zoom)

    def read(tile: tuple[slice, slice]) -> list[Candidate]:
        planes = finder.padded(finder.evened(zoomed[tile]))
        (answer,) = detector.finder.run(None, {"pixels": planes[None]})
        corner = np.divide((tile[1].start, tile[0].start), zoom) + area[:2]
        return [
            Candidate(boxes.placed(each.box, corner, 1 / zoom, grey.shape), each.strength)
            for each in finder.candidates_in(answer[0], FAINTEST)
        ]

    spans = (_tiles(side, FINDER_TILE, FINDER_OVERLAP, 1) for side in zoomed.shape)
    return list(chain.from_iterable(_mapped(read, list(product(*spans)))))


def large_candidates(
    detector: Detector, picture: Picture, area: Box, largest: float, *, whole_seen: bool
) -> list[Candidate]:
    """Patches of the objects' map near an area, at scales up to `largest` pixels.

    If the `whole` picture has been seen already, the widest scale is left out.
    """
    size, pixels = detector.settings.size, filled(picture, grey=detector.settings.grey)
    widest = max(min(max(pixels.shape[:2]), largest) / size, 1.0)
    finest = min(ZOOM, widest) if detector.searches else 1.0
    zooms = np.geomspace(widest, finest, math.ceil(math.log(widest / finest, ZOOM) - 0.2) + 1)
    found = list[Candidate]()
    for zoom in zooms[whole_seen:]:
        # What is small at this scale lies near the area, so the rest of the picture is skipped.
        frame = boxes.grown(area, int(size * zoom / 2), pixels.shape)
        heat = _object_map(detector, pixels[boxes.window(frame)], zoom)
        found += patches(heat, frame, picture)
    shortest = SEEN_BY_FINDER * detector.searches / finder.zoom_for(pixels.shape)
    return [each for each in found if boxes.longest(each.box) >= shortest]


def patches(heat: NDArray[np.float32], frame: Box, picture: Picture) -> Iterator[Candidate]:
    """What could be objects in a map of that frame."""
    if picture.valid is not None:
        seen = picture.valid[boxes.window(frame)] * np.uint8(255)
        heat = heat * (cv2.resize(seen, heat.shape[::-1], interpolation=cv2.INTER_AREA) > 127)
    scale = np.subtract(frame[2:], frame[:2]) / heat.shape[::-1]
    joined = cv2.morphologyEx((heat > FAINT).view(np.uint8), cv2.MORPH_CLOSE, np.ones((3, 3)))
    _, labels, stats, _ = cv2.connectedComponentsWithStats(joined)
    for label, (left, top, width, height, _) in enumerate(stats[1:].tolist(), 1):
        box = left, top, left + width, top + height
        cells = boxes.window(box)
        if (peak := float(heat[cells][labels[cells] == label].max())) > SURE:
            there = boxes.placed(box, frame[:2], scale, picture.pixels.shape)
            yield Candidate(there, FROM_AFAR * peak)


def _object_map(detector: Detector, pixels: NDArray[np.uint8], zoom: float) -> NDArray[np.float32]:
    height, width = (max(round(side / zoom / STRIDE), 1) * STRIDE for side in pixels.shape[:2])
    pixels = np.asarray(cv2.resize(pixels, (width, height), interpolation=cv2.INTER_AREA))
    heat = np.zeros((height // CELL, width // CELL), np.float32)

    def read(window: tuple[slice, slice]) -> NDArray[np.float32]:
        tile = pixels[tuple(slice(each.start * CELL, each.stop * CELL) for each in window)]
        tile = level_grey(tile)[..., None] if tile.ndim == 2 else tile
        return np.asarray(cv2.resize(detector.propose(tile), heat[window].shape[::-1]))

    spans = (_tiles(side, TILE // CELL, OVERLAP // CELL, STRIDE // CELL) for side in heat.shape)
    windows = list(product(*spans))
    for window, drawn in zip(windows, _mapped(read, windows), strict=True):
        np.maximum(heat[window], drawn, out=heat[window])
    return heat


def _mapped(function: Any, tiles: list[tuple[slice, ...]]) -> Iterator[Any]:
    """Threads cost more than they save on a single tile."""
    return (ordered_map if len(tiles) > 1 else map)(function, tiles)


def _tiles(length: int, most: int, overlap: int, multiple: int) -> list[slice]:
    """Equal overlapping spans, each a multiple long."""
    count = max(-(-(length - overlap) // (most - overlap)), 1)
    side = -(-(length + (count - 1) * overlap) // (count * multiple)) * multiple
    starts = np.linspace(0, length - side, count).round().astype(int).tolist()
    return [slice(start, start + side) for start in starts]
