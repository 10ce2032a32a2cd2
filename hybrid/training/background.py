"""Pictures that differ only in the object or only in its background, so neither stands for both."""

from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.training.sample import SOMEWHERE, Box, Sample, cropped, resized

MIN_SIDE = 40
DISTANT = (0.12, 0.6)  # the share of a picture's side that a moved object spans
CANVAS = 320  # pixels a side
COARSE = (14, 64)  # the pixels that a coarsened object spans


def swapped(sample: Sample, box: Box, ground: Sample, rng: np.random.Generator) -> Sample:
    """The same object, and what lies close around it, on other ground."""
    kept = _area(sample, box, margin=rng.uniform(0, 0.25))
    return _blend(sample, ground, ~kept, level=_level(sample, ~kept), rng=rng)


def distant(sample: Sample, box: Box, ground: Sample, rng: np.random.Generator) -> Sample:
    """The same object from further off, somewhere on other ground."""
    area = _area(sample, box, margin=rng.uniform(0.08, 0.3))
    left, top, across, down = cv2.boundingRect(area.astype(np.uint8))
    span = CANVAS * np.exp(rng.uniform(*np.log(DISTANT)))
    scale = min(span / max(box[2:]), CANVAS / max(area.shape))
    width, height = (max(round(side * scale), 1) for side in (across, down))
    cut = resized(cropped(sample, (left, top, across, down)), width, height)
    ground = resized(ground, CANVAS, CANVAS)

    # Of a few places, the most ordinary: not in a shadow or a blank margin.
    shades, usual = _grey(ground.pixels), _level(ground, np.ones((CANVAS, CANVAS), bool))
    corners = rng.integers((CANVAS - height + 1, CANVAS - width + 1), size=(4, 2))
    places = [np.s_[y : y + height, x : x + width] for y, x in corners]
    place = min(places, key=lambda each: np.abs(shades[each] - max(usual, shades.mean())).mean())
    inside = _area(sample, box, margin=0)
    gain = np.median(shades[place]) / max(_level(sample, area & ~inside), 1)

    pixels, maps = ground.pixels.copy(), ground.maps.copy()
    fade = max(0.06 * max(width, height), 1)
    edges = (np.minimum(np.arange(n), np.arange(n)[::-1]) + 1 for n in (height, width))
    weight = (np.minimum.outer(*edges) / min(fade, min(width, height) / 4)).clip(0, 1)
    weight = weight.astype(np.float32)
    lit = cv2.convertScaleAbs(cut.pixels, alpha=float(np.clip(gain, 0.3, 3)))
    pixels[place] = cv2.blendLinear(lit, pixels[place], weight, 1 - weight)
    maps[:, *place] = cut.maps
    return replace(sample, pixels=pixels, maps=maps)


def coarse(sample: Sample, box: Box, ground: Sample, rng: np.random.Generator) -> Sample:
    """The same picture with few pixels, as a close look at a far object has."""
    scale = min(np.exp(rng.uniform(*np.log(COARSE))) / max(box[2:]), 1)
    height, width = sample.pixels.shape[:2]
    small = resized(sample, max(round(width * scale), 8), max(round(height * scale), 8))
    return replace(sample, pixels=np.asarray(cv2.resize(small.pixels, (width, height))))


def emptied(sample: Sample, box: Box | None, ground: Sample, rng: np.random.Generator) -> Sample:
    """The same picture without its object. Where that has no box, only the frame is left."""
    if box is None:
        smooth = cv2.blur(_grey(sample.pixels), (5, 5)).astype(int)
        corners = smooth[[0, 0, -1, -1], [0, -1, 0, -1]]
        framed = np.ptp(corners) <= 3
        gone = np.abs(smooth - corners[0]) > 3 if framed else np.ones(smooth.shape, bool)
        level = _level(sample, gone)
    else:
        gone = _area(sample, box, margin=rng.uniform(0.02, 0.15))
        level = _level(sample, ~gone)
        own = beside(sample, box, ground, rng)
        if own is not None and rng.random() < 0.6:
            ground = own
    empty = _blend(sample, ground, gone, level=level, rng=rng, covering=True)
    return _as_background(empty, ground)


def beside(sample: Sample, box: Box, ground: Sample, rng: np.random.Generator) -> Sample | None:
    """A crop that misses the object, if there is room for one."""
    height, width = sample.pixels.shape[:2]
    left, top, right, bottom = box[0], box[1], box[0] + box[2], box[1] + box[3]
    strips = [(0, 0, left, height), (right, 0, width - right, height)]
    strips += [(0, 0, width, top), (0, bottom, width, height - bottom)]
    strips = [strip for strip in strips if min(strip[2:]) >= MIN_SIDE]
    if not strips:
        return None
    x, y, across, down = strips[rng.integers(len(strips))]
    longest = int(min(across, down) * rng.uniform(1, 2))
    x += int(rng.integers(max(across - longest, 0) + 1))
    y += int(rng.integers(max(down - longest, 0) + 1))
    return _as_background(cropped(sample, (x, y, min(across, longest), min(down, longest))), ground)


def _as_background(sample: Sample, ground: Sample) -> Sample:
    return replace(sample, facts=ground.facts, label=ground.label)


def _area(sample: Sample, box: Box, *, margin: float) -> NDArray[np.bool_]:
    left, top, across, down = box
    reach = round(margin * max(across, down)) + 2
    area = np.zeros(sample.pixels.shape[:2], bool)
    rows = slice(max(top - reach, 0), top + down + reach)
    area[rows, max(left - reach, 0) : left + across + reach] = True
    return area


def _grey(pixels: NDArray[np.uint8]) -> NDArray[Any]:
    return pixels if pixels.ndim == 2 else cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)


def _level(sample: Sample, area: NDArray[np.bool_]) -> float:
    shades = _grey(sample.pixels)[::3, ::3]
    return float(np.median(shades[area[::3, ::3]] if area[::3, ::3].any() else shades))


def _blend(
    sample: Sample,
    ground: Sample,
    area: NDArray[np.bool_],
    *,
    level: float,
    rng: np.random.Generator,
    covering: bool = False,
) -> Sample:
    """Put the ground in `area`. Seams are hard or soft at random, so that they teach nothing."""
    height, width = area.shape

    def fitted(plane: NDArray[np.uint8], interpolation: int) -> NDArray[Any]:
        if tile:
            return cv2.copyMakeBorder(plane, 0, height, 0, width, cv2.BORDER_REFLECT)[
                :height, :width
            ]
        return cv2.resize(plane, (width, height), interpolation=interpolation)

    tile = rng.random() < 0.5
    cover = fitted(ground.pixels, cv2.INTER_LINEAR)
    if covering or rng.random() < 0.75:  # a bright patch beside a shadow is an object
        cover = cv2.convertScaleAbs(cover, alpha=level / max(np.median(cover[::3, ::3]), 1))
    softness = 1 + int(rng.uniform(0, 0.06) * max(height, width)) * (rng.random() < 0.7)
    weight = cv2.blur(area.astype(np.float32), (softness, softness))
    # The seam fades away from the object, which is thus wholly kept or wholly covered.
    weight = np.maximum(weight, area) if covering else weight * area
    pixels = cv2.blendLinear(cover, np.ascontiguousarray(sample.pixels), weight, 1 - weight)
    maps = sample.maps.copy()
    for plane, under in zip(maps, ground.maps, strict=True):
        np.copyto(plane, fitted(under, cv2.INTER_NEAREST), where=area)
        plane[(plane == SOMEWHERE) & covering] = 0
    return replace(sample, pixels=np.asarray(pixels), maps=maps)
