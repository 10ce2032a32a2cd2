"""Which kind of ground each pixel is, from overlapping windows over a picture of any length."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.parallel import ordered_map
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector

NO_DATA = 255
FAINTEST = 0.25  # where no cue's map reaches this, the ground is none of them
DARK = 0.45  # of the picture's usual brightness; a dimmer window is kept dark
OVERLAP = 2  # windows over a pixel, along each axis


@dataclass(frozen=True)
class Segmentation:
    """`indices` holds a cue's place in `cues`, the next index for none of them, or NO_DATA."""

    indices: NDArray[np.uint8]
    unfamiliar: NDArray[np.bool_]  # where most windows were unlike the training images
    refusal: str | None  # why the detector refused some windows, if it did


def read_ground(
    detector: Detector, picture: Picture, cues: Sequence[str], window: int
) -> Segmentation:
    """The detector sees squares of `window` pixels. Only one row of them is in memory at a time."""
    height, width = picture.pixels.shape[:2]
    side, across = min(window, height, width), width > height
    length, breadth = (width, height) if across else (height, width)
    starts, offsets = _starts(length, side), _starts(breadth, side)
    # A window knows least about its edges, where it lacks context.
    fade = np.hanning(side + 2)[1:-1].astype(np.float32)
    weight = np.outer(fade, fade)[..., None]
    refusals, dark = set(), DARK * _brightness(picture)

    def read_row(start: int) -> NDArray[np.float32]:
        row = np.zeros((side, breadth, len(cues) + 2), np.float32)
        for offset in offsets:
            top, left = (offset, start) if across else (start, offset)
            seen = _read_window(detector, _crop(picture, top, left, side), cues, dark)
            if isinstance(seen, str):
                refusals.add(seen)
            elif seen is not None:
                row[:, offset : offset + side] += weight * (seen.swapaxes(0, 1) if across else seen)
        return row

    indices = np.empty((length, breadth), np.uint8)
    unfamiliar = np.empty((length, breadth), np.bool_)
    carried = np.zeros((0, breadth, len(cues) + 2), np.float32)
    rows = ordered_map(read_row, starts)
    for start, end, sums in zip(starts, [*starts[1:], length], rows, strict=True):
        sums[: len(carried)] += carried
        done, carried = sums[: end - start], sums[end - start :]
        scores = done[..., :-1]
        indices[start:end] = np.where(scores.any(axis=-1), scores.argmax(axis=-1), NO_DATA)
        unfamiliar[start:end] = done[..., -1] > scores[..., -1] / FAINTEST / 2
    if across:
        indices, unfamiliar = np.ascontiguousarray(indices.T), unfamiliar.T
    if picture.valid is not None:
        indices[~picture.valid] = NO_DATA
    return Segmentation(indices, unfamiliar, min(refusals, default=None))


def _read_window(
    detector: Detector, window: Picture, cues: Sequence[str], dark: float
) -> NDArray[np.float32] | str | None:
    """Each cue's map, the bar to pass, and whether it is unfamiliar; or why it was refused."""
    if window.valid is not None and not window.valid.any():
        return None
    pixels, settings = detector.view(window).pixels, detector.settings
    if settings.grey and (own := _brightness(window)) < dark:
        # Levelled on its own, the inside of a wide shadow would pass for flat bed.
        pixels = (pixels * (own / dark) ** 2).astype(np.uint8)
    # The ground has no up, so a half turn gives a second opinion.
    readings = detector.read(np.stack([pixels, pixels[::-1, ::-1]]))
    if readings.gate is not None and (gate := readings.gate.mean(axis=0))[0] < 0.5:
        return list(settings.unusable.values())[gate[1:].argmax()]
    upright, turned = np.stack([readings.maps[cue] for cue in cues], axis=-1)
    maps = (upright + turned[::-1, ::-1]) / 2
    limit, novelty = settings.novelty_limit, readings.novelty
    strange = limit is not None and novelty is not None and novelty[0] > limit
    stack = np.dstack([maps, np.full((*maps.shape[:2], 2), (FAINTEST, strange), np.float32)])
    return np.asarray(cv2.resize(stack, window.pixels.shape[:2]), np.float32)


def _brightness(picture: Picture) -> float:
    """That of the lit ground, unless three quarters of the picture are dark."""
    pixels = picture.pixels if picture.valid is None else picture.pixels[picture.valid]
    some = pixels.ravel()[:: pixels.size // 20_000 + 1]
    return float(np.searchsorted(np.bincount(some).cumsum(), 0.75 * some.size))


def _crop(picture: Picture, top: int, left: int, side: int) -> Picture:
    box = slice(top, top + side), slice(left, left + side)
    return Picture(picture.pixels[box], None if picture.valid is None else picture.valid[box])


def _starts(extent: int, side: int) -> list[int]:
    count = -(-(extent - side) * OVERLAP // side) + 1
    return np.linspace(0, extent - side, count).round().astype(int).tolist()
