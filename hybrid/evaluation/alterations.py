"""Altered pictures whose right answer is known.

These are made apart from training's own background changes, so that a model cannot pass an
audit by having learnt how training's seams look.
"""

import math
from collections.abc import Iterator, Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations.shapes import Shape, draw
from hybrid.images.picture import Picture
from hybrid.perception.view import filled

MARGIN = 0.1  # around the object, as a share of its longer side
MIN_BACKGROUND = 0.25  # of the picture; with less, there is nothing to swap
MIN_CROP = 48  # pixels
_PALETTES = {"grey": (1, 1, 1), "amber": (1.25, 0.78, 0.2), "red": (1.6, 0.45, 0.3)}

Mask = NDArray[np.bool_]


def object_area(shapes: Sequence[Shape], picture: Picture) -> Mask:
    return draw(shapes, picture.pixels.shape[1::-1]) > 0.5  # type: ignore[arg-type]


def boxes_round(area: Mask, *, margin: float = 0) -> Mask:
    """The box round each part of an area, widened by a share of its longer side."""
    widened = np.zeros_like(area)
    parts = cv2.connectedComponentsWithStats(area.astype(np.uint8))[2][1:]
    for left, top, width, height, _ in parts.tolist():
        reach = math.ceil(margin * max(width, height))
        rows = slice(max(top - reach, 0), top + height + reach)
        widened[rows, max(left - reach, 0) : left + width + reach] = True
    return widened


def exchanged(
    picture: Picture, kept: Mask, ground: Picture, *, one_hue: bool
) -> tuple[Picture, Picture]:
    """The object on other ground, and its own surroundings with other ground in its place.

    The ground is made as bright as those surroundings, and with `one_hue` takes their palette.
    """
    height, width = kept.shape
    cover: Any = cv2.resize(filled(ground, grey=one_hue), (width, height))
    level = np.median(filled(picture, grey=True)[~kept]) / max(np.median(cover), 1)
    cover = cv2.convertScaleAbs(cover, alpha=level)
    cover = _palette(picture)[cover] if one_hue else cover
    inside = cv2.GaussianBlur(kept.astype(np.float32), (0, 0), max(height, width) / 200)[..., None]
    change = inside * ((own := filled(picture, grey=False)) - cover.astype(np.float32))
    moved, removed = (np.rint(each).astype(np.uint8) for each in (cover + change, own - change))
    return Picture(moved), Picture(removed)


def beside(picture: Picture, kept: Mask) -> Iterator[Picture]:
    """A crop on each side of the object that has room for one."""
    rows, columns = (np.flatnonzero(kept.any(axis)) for axis in (1, 0))
    height, width = kept.shape
    top, bottom, left, right = rows[0], rows[-1] + 1, columns[0], columns[-1] + 1
    strips = [(0, height, 0, left), (0, height, right, width)]
    strips += [(0, top, 0, width), (bottom, height, 0, width)]
    for y0, y1, x0, x1 in strips:
        if (side := min(y1 - y0, x1 - x0)) >= max(MIN_CROP, min(height, width) / 5):
            down, across = min(y1 - y0, 2 * side), min(x1 - x0, 2 * side)
            y = int(np.clip((top + bottom - down) // 2, y0, y1 - down))
            x = int(np.clip((left + right - across) // 2, x0, x1 - across))
            yield _changed(picture, lambda a, y=y, x=x, h=down, w=across: a[y : y + h, x : x + w])


def harmless(picture: Picture, *, one_hue: bool) -> Iterator[tuple[str, Picture]]:
    """Changes that should leave the class as it is, each under the name of its kind."""
    if one_hue:
        grey = filled(picture, grey=True)
        for gains in _PALETTES.values():
            table = (np.arange(256)[:, None] * gains).clip(0, 255).astype(np.uint8)
            yield "palette", Picture(table[grey], picture.valid)
    for flip in (np.fliplr, np.flipud):
        yield "flips", _changed(picture, flip)
    for turns in (1, 2, 3):
        yield "quarter_turns", _changed(picture, lambda a, turns=turns: np.rot90(a, turns))
    half = [max(side // 2, 1) for side in picture.pixels.shape[1::-1]]
    halved = cv2.resize(picture.pixels, half, interpolation=cv2.INTER_AREA)
    valid = picture.valid
    if valid is not None:
        valid = cv2.resize(valid.astype(np.uint8), half, interpolation=cv2.INTER_NEAREST) > 0
    yield "halving", Picture(np.asarray(halved, np.uint8), valid)


def _changed(picture: Picture, change: Any) -> Picture:
    valid = None if picture.valid is None else np.ascontiguousarray(change(picture.valid))
    return Picture(np.ascontiguousarray(change(picture.pixels)), valid)


def _palette(picture: Picture) -> NDArray[np.float64]:
    """The picture's mean colour at each grey level."""
    grey = filled(picture, grey=True)[::2, ::2].ravel()
    colours = filled(picture, grey=False)[::2, ::2].reshape(-1, 3)
    counts = np.bincount(grey, minlength=256)
    used = np.flatnonzero(counts)
    means = (np.bincount(grey, band, 256)[used] / counts[used] for band in colours.T)
    return np.column_stack([np.interp(np.arange(256), used, mean) for mean in means])


def is_one_hue(picture: Picture) -> bool:
    """Whether its colour is a palette, as in sonar, and so tells nothing that grey does not."""
    grey, colours = (filled(picture, grey=each)[::4, ::4] for each in (True, False))
    colourfulness = np.abs(colours - grey[..., None].astype(float)).mean()
    return bool(np.abs(_palette(picture)[grey] - colours).mean() < 0.15 * (colourfulness + 3))
