"""Mines as a survey shows them, a few pixels across: a thin bright edge and a crisp shadow."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.simulation.sonar.noise import Field, blur, chance, log_uniform, smooth_noise
from hybrid.simulation.sonar.solids import Points

FINE = 4  # drawn this many times too large, for smooth edges
MARGIN = 6  # pixels round the drawing
LONGEST_SHADOW = 95


@dataclass(frozen=True)
class Sketch:
    """Sound comes from the left."""

    contrast: Field  # the log of its brightness over the ground's
    opacity: Field
    box: tuple[int, int, int, int]  # round the highlight and the shadow


@dataclass(frozen=True)
class _Shape:
    """In pixels. The shadow is the hull of its points, and the highlights are strokes."""

    shadow: Points
    strokes: list[Points]


def sketch_mine(rng: Generator) -> Sketch:
    """A cylinder, cone, wedge or sphere at any range, with the pings any distance apart."""
    kinds: list[Callable[[Generator, float], _Shape]] = [_cylinder, _cone, _wedge, _sphere]
    reach = log_uniform(rng, 0.9, 9)  # of a shadow, for each unit of height
    shape = kinds[rng.choice(4, p=[0.58, 0.2, 0.14, 0.08])](rng, reach)
    squeeze = np.array([1, log_uniform(rng, 0.55, 1.15)])
    points = np.vstack([shape.shadow, *shape.strokes]) * squeeze
    corner, size = points.min(axis=0) - MARGIN, np.ptp(points, axis=0).astype(int) + 2 * MARGIN

    def placed(points: Points) -> cv2.typing.MatLike:
        return ((points * squeeze - corner) * FINE).astype(np.int32)

    dark, bright = np.zeros((2, *size[::-1] * FINE), np.uint8)
    cv2.fillConvexPoly(dark, cv2.convexHull(placed(shape.shadow)), 255)
    for stroke in shape.strokes:
        cv2.polylines(bright, [placed(stroke)], False, 255, int(FINE * rng.uniform(1.4, 3.8)))
    focus = rng.uniform(0.35, 0.9)
    shade, echo = (
        blur(cv2.resize(each, size, interpolation=cv2.INTER_AREA) / np.float32(255), focus)
        for each in (dark, bright)
    )
    # Either may be faint, as at a long range or in shallow water, but not both.
    depth, glint = rng.uniform(0.7, 1.6), rng.uniform(0.7, 1.5)
    if chance(rng, 0.22):
        depth = rng.uniform(0.3, 0.8)
    elif chance(rng, 0.12):
        glint = rng.uniform(0.35, 0.7)
    fading = 1 - rng.uniform(0, 0.45) * np.linspace(0, 1, size[0], dtype=np.float32)
    shade = (shade * (1 + 0.25 * smooth_noise(rng, shade.shape, 2.5))).clip(0, 1)
    uneven = 1 + rng.uniform(0.05, 0.35) * smooth_noise(rng, echo.shape, rng.uniform(1.5, 6))
    lit = (1.7 * echo).clip(0, 1)
    opacity = np.maximum(shade, lit)
    lit /= opacity + 1e-6
    contrast = lit * glint * uneven - (1 - lit) * depth * fading
    contrast += rng.uniform(0.06, 0.24) * smooth_noise(rng, echo.shape, 1.2)
    right, bottom = (size - MARGIN + 2).tolist()
    return Sketch(contrast.astype(np.float32), opacity, (MARGIN - 2, MARGIN - 2, right, bottom))


def _cast(height: float, reach: float) -> Points:
    return np.array([min(height * reach, LONGEST_SHADOW), 0])


def _arc(radius: float, start: float = 0, stop: float = math.tau, count: int = 16) -> Points:
    angles = np.linspace(start, stop, count)
    return radius * np.column_stack([np.cos(angles), np.sin(angles)])


def _cylinder(rng: Generator, reach: float) -> _Shape:
    length, angle = log_uniform(rng, 13, 42), rng.uniform(0, math.pi)
    width = max(length * rng.uniform(0.11, 0.27), 3.5)
    along = np.array([math.cos(angle), math.sin(angle)])
    across = np.array([along[1], -along[0]])  # away from the sonar
    ends = np.outer([-0.5, 0.5], along) * length
    body = np.vstack([ends, ends + across * width])
    strokes = [ends]
    if abs(along[0]) > 0.75 and chance(rng, 0.5):  # seen end on, its cap echoes most
        near = ends[ends[:, 0].argmin()]
        cap = np.array([near, near + across * width])
        strokes = [cap, near + (ends - near) * rng.uniform(0.2, 1)]
    taper = 1 - np.array([0, rng.uniform(0, 0.35) * chance(rng, 0.3)] * 2)[:, None]
    return _Shape(np.vstack([body, body + _cast(width, reach) * taper]), strokes)


def _cone(rng: Generator, reach: float) -> _Shape:
    radius = log_uniform(rng, 5, 10)
    top = _arc(radius * rng.uniform(0.4, 0.7))
    spread = rng.uniform(0.5, 1.4)
    strokes = [_arc(radius * rng.uniform(0.6, 1), math.pi - spread, math.pi + spread)]
    if chance(rng, 0.6):
        strokes.append(top[5:11] * rng.uniform(0.3, 1))
    cast = _cast(radius * rng.uniform(0.6, 1), max(reach, 1.8))
    return _Shape(np.vstack([_arc(radius, -2, 2), top + cast]), strokes)


def _wedge(rng: Generator, reach: float) -> _Shape:
    radius, turn = log_uniform(rng, 6, 11), rng.uniform(0, math.tau)
    base = _arc(radius, turn, turn + math.tau, 5)[:4] * rng.uniform(0.7, 1.1, (4, 1))
    heights = radius * rng.uniform(0.2, 0.8, 4)
    near = int(base[:, 0].argmin())
    edge = base[np.arange(near - 1, near + rng.integers(1, 3)) % 4]
    tips = [each + _cast(h, max(reach, 1.5)) for each, h in zip(base, heights, strict=True)]
    return _Shape(np.vstack([base, tips]), [edge])


def _sphere(rng: Generator, reach: float) -> _Shape:
    radius = log_uniform(rng, 4.5, 9)
    length = _cast(2 * radius, max(reach, 1.3))[0]
    gap = length * rng.uniform(0.1, 0.4) * chance(rng, 0.3)  # it rides on a short mooring
    shadow = np.add(_arc(1) * (length / 2, radius), (gap + length / 2, 0))
    return _Shape(shadow, [_arc(radius * rng.uniform(0.3, 0.7), 2, 4.3)])
