"""Where in a large picture a training view is cut: at an object, at clutter, or anywhere."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception import boxes
from hybrid.perception.finder import FLAT, evened
from hybrid.training.sample import Box

CLUTTER = 40  # spots kept of a picture
TRIES = 20  # at a tile that misses every object


def close_up(box: boxes.Box, shape: tuple[int, ...], rng: np.random.Generator) -> Box:
    """The close look that a search would take, give or take its errors."""
    off = np.tile(rng.normal(0, 0.12 * boxes.longest(box) + 2, 2), 2).astype(int)
    left, top, right, bottom = boxes.close_frame(
        tuple(box + off), shape, fill=rng.uniform(0.35, 0.8)
    )
    return left, top, right - left, bottom - top


def tile(
    shape: tuple[int, ...],
    sides: Sequence[int],
    rng: np.random.Generator,
    *,
    spots: NDArray[np.intp] | None = None,
    avoid: Sequence[boxes.Box] = (),
) -> Box:
    """A square, on one of the (column, row) `spots` if there are any, the first most often."""
    limit = np.array(shape[1::-1])
    for _ in range(TRIES):
        side = min(round(np.exp(rng.uniform(*np.log(sides)))), *limit.tolist())
        start = rng.integers(limit - side + 1)
        if spots is not None and len(spots):
            centre = spots[int(len(spots) * rng.random() ** 2)] + rng.normal(0, side / 12, 2)
            start = (centre - side / 2).clip(0, limit - side).astype(int)
        left, top = start.tolist()
        if not any(boxes.overlap((left, top, left + side, top + side), each) for each in avoid):
            break
    return left, top, side, side


def clutter(pixels: NDArray[np.uint8]) -> NDArray[np.intp]:
    """The spots that have the brightest and the darkest patch close together, strongest first."""
    grey = pixels if pixels.ndim == 2 else np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    contrast = evened(np.asarray(grey))[..., 0].astype(np.float32) - FLAT
    near = np.ones((21, 21), np.uint8)
    bright = cv2.dilate(cv2.blur(contrast, (3, 5)), near).clip(0)
    dark = cv2.dilate(-cv2.blur(contrast, (9, 5)), near).clip(0)
    strength = cv2.blur(bright * dark, (21, 21))
    peaks = np.argwhere((strength == cv2.dilate(strength, np.ones((49, 49)))) & (strength > 0))
    return peaks[np.argsort(-strength[*peaks.T])[:CLUTTER], ::-1]
