"""Random changes that leave the labels true. Maps move with the pixels."""

import math
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.training.recipe import Augment
from hybrid.training.sample import FULL, UNLABELLED, Box, Sample

BLANK = 128  # a flat grey, which is among the fills that LIME tries
LEAST_SHOWN = 0.15  # of a region, for the rest of it to be guessed


def stretched(sample: Sample, size: int) -> Sample:
    """The whole picture as a square, which keeps every coverage as it is."""
    height, width = sample.pixels.shape[:2]
    return _warp(sample, np.diag([size / width, size / height]), np.zeros(2), size)


def reframed(
    sample: Sample, size: int, how: Augment, rng: np.random.Generator, *, keep: Box | None
) -> Sample:
    """A turned, scaled and shifted square view, with the box `keep` inside it."""
    height, width = sample.pixels.shape[:2]
    squeeze = (height / width) ** (rng.uniform(0, 0.3)) * math.exp(rng.normal(0, how.zoom / 3))
    scale = size / math.sqrt(width * height) * math.exp(rng.uniform(-0.4, 1) * how.zoom)
    angle = math.radians(rng.uniform(-how.rotation, how.rotation)) * (rng.random() < 0.5)
    turn = np.array([[math.cos(angle), -math.sin(angle)], [math.sin(angle), math.cos(angle)]])
    matrix = turn @ np.diag([squeeze, 1 / squeeze]) * scale

    def extent(across: float, down: float) -> NDArray[np.float64]:
        # The corners of a turned box are seldom the object's, so they may be cut.
        return np.hypot(matrix[:, 0] * across, matrix[:, 1] * down)

    if keep is not None:
        filling = extent(*keep[2:]).max() / size
        if filling > 1.05:
            matrix *= 1.05 / filling
        elif rng.random() < how.close:
            matrix *= np.clip(rng.uniform(0.4, 0.95) / filling, 1, 3)
    slack = np.abs(extent(width, height) - size) / 2
    offset = size / 2 - matrix @ (width / 2, height / 2) + rng.uniform(-slack, slack)
    if keep is not None:
        centre = matrix @ (keep[0] + keep[2] / 2, keep[1] + keep[3] / 2)
        reach = np.minimum(extent(*keep[2:]), size) / 2
        offset = np.clip(offset, reach - centre, size - reach - centre)
    return _warp(sample, matrix, offset, size, black_edge=rng.random() < 0.25)


def mirrored(sample: Sample, how: Augment, rng: np.random.Generator) -> Sample:
    pixels, maps = sample.pixels, sample.maps
    if rng.random() < 0.5:
        pixels, maps = pixels[:, ::-1], maps[:, :, ::-1]
    turns = int(rng.integers(4)) * how.turns
    return replace(sample, pixels=np.rot90(pixels, turns), maps=np.rot90(maps, turns, (1, 2)))


def relit(pixels: NDArray[np.uint8], how: Augment, rng: np.random.Generator) -> NDArray[np.uint8]:
    """Another exposure, tint, resolution, noise and compression."""
    changed: Any = np.ascontiguousarray(pixels)
    size = changed.shape[1], changed.shape[0]
    if rng.random() < how.blur * 0.7:
        smaller = [max(round(side * rng.uniform(0.3, 0.8)), 8) for side in size]
        changed = cv2.resize(cv2.resize(changed, smaller, interpolation=cv2.INTER_AREA), size)
    if rng.random() < how.blur * 0.5:
        grain = rng.standard_normal([int(side * rng.uniform(0.4, 1)) for side in size], np.float32)
        grain = 1 + cv2.resize(grain, size) * rng.uniform(0.02, 0.2 if changed.ndim == 2 else 0.06)
        changed = cv2.convertScaleAbs(changed * (grain if changed.ndim == 2 else grain[..., None]))

    channels = 1 if changed.ndim == 2 else 3
    shade = np.linspace(0, 1, 256)[:, None] ** math.exp(rng.normal(0, 0.4 * how.light))
    gain = np.exp(rng.normal(0, 0.35 * how.light) + rng.normal(0, 0.08 * how.light, channels))
    haze = rng.uniform(0, 0.3 * how.light) * (rng.random() < 0.3)
    curve = ((haze + (1 - haze) * shade * gain).clip(0, 1) * 255).astype(np.uint8)
    changed = cv2.LUT(changed, curve.reshape(256, 1, channels))

    if rng.random() < how.blur * 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(25, 90))]
        changed = cv2.imdecode(cv2.imencode(".jpg", changed, quality)[1], cv2.IMREAD_UNCHANGED)
    return np.asarray(changed)


def partly_hidden(sample: Sample, rng: np.random.Generator, *, region: int | None) -> Sample:
    """Patches of flat grey, in which no cue shows. The map numbered `region` goes on under them."""
    size = len(sample.pixels)
    seeds = np.ones((size, size), np.uint8)
    seeds[*rng.integers(size, size=(2, int(np.exp(rng.uniform(2, 4.4)))))] = 0
    _, patches = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3)
    hidden = (rng.random(patches.max() + 1) < rng.uniform(0.15, 0.6))[patches]
    share = cv2.blur(hidden.astype(np.float32), (5, 5))
    pixels = cv2.blendLinear(np.full_like(sample.pixels, BLANK), sample.pixels, share, 1 - share)
    maps = sample.maps * ~hidden
    if region is not None:
        maps[region] = sample.maps[region]
        inside = maps[region] == FULL
        if (inside & ~hidden).sum() < LEAST_SHOWN * inside.sum():
            maps[region][inside] = UNLABELLED
    return replace(sample, pixels=np.asarray(pixels), maps=maps)


def in_screenshot(sample: Sample, rng: np.random.Generator) -> Sample:
    """The picture in a program's window, with panels and captions that are none of the cues."""
    size = len(sample.pixels)
    span = rng.uniform(0.55, 0.95) * rng.uniform(0.85, 1, 2)
    corner = rng.uniform(0, 1 - span) * size
    inside = _warp(sample, np.diag(span), corner, size)
    pixels = np.full_like(inside.pixels, rng.choice([0, 30, 128, 235, 255]))
    draw_panels(pixels, rng)
    (left, top), (right, bottom) = np.ceil(corner).astype(int), (corner + span * size).astype(int)
    pixels[top:bottom, left:right] = inside.pixels[top:bottom, left:right]
    return replace(inside, pixels=pixels)


def draw_panels(pixels: NDArray[np.uint8], rng: np.random.Generator) -> None:
    """Scatter buttons, rules and words over a picture, in place."""
    for _ in range(rng.integers(2, 10)):
        corner, shade = rng.integers(pixels.shape[1::-1]), [int(rng.integers(256))] * 3
        if rng.random() < 0.5:
            far = corner + np.exp(rng.uniform(0, 4.5, 2)).astype(int)
            cv2.rectangle(pixels, corner.tolist(), far.tolist(), shade, int(rng.choice([-1, 1])))
        else:
            word = "".join(map(chr, rng.integers(46, 123, rng.integers(2, 12))))
            scale = rng.uniform(0.2, 0.6)
            cv2.putText(pixels, word, corner.tolist(), 0, scale, shade, 1, cv2.LINE_AA)


def _warp(
    sample: Sample, matrix: NDArray[Any], offset: NDArray[Any], size: int, black_edge: bool = False
) -> Sample:
    """`matrix` and `offset` act on pixel corners. Beyond the picture there is no cue."""

    def on_centres(linear: NDArray[Any]) -> NDArray[Any]:
        return np.column_stack([linear, offset + linear.sum(axis=1) / 2 - 0.5])

    pixels: Any = sample.pixels
    height, width = pixels.shape[:2]
    # Warping alone would alias, so shrink first, as the detector's own resizing does.
    shrink = np.minimum(np.linalg.norm(matrix, axis=0), 1)
    smaller = np.maximum(np.round(shrink * (width, height)), 1).astype(int)
    pixels = cv2.resize(pixels, tuple(smaller), interpolation=cv2.INTER_AREA)
    edge = np.median(pixels[::4, ::4], axis=(0, 1)) * np.ones(3) * (not black_edge)
    moved = on_centres(matrix * (width, height) / smaller)
    pixels = cv2.warpAffine(pixels, moved, (size, size), borderValue=edge.tolist())
    maps = np.empty((len(sample.maps), size, size), np.uint8)
    for plane, source in zip(maps, sample.maps, strict=True):
        plane[:] = cv2.warpAffine(source, on_centres(matrix), (size, size), flags=cv2.INTER_NEAREST)
    return replace(sample, pixels=pixels, maps=maps)
