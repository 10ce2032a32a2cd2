"""The sea bed: its relief, its sediment, and the marks that a sonar adds to it."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.simulation.sonar.acoustics import intercepted
from hybrid.simulation.sonar.noise import (
    Field,
    Shape,
    blur,
    chance,
    grid,
    log_uniform,
    patches,
    rough_noise,
    smooth_noise,
)


@dataclass(frozen=True)
class Bed:
    """`shade` is the echo of the relief in units of a flat bed's; the rest are masks."""

    shade: Field
    shadow: Field
    rock: Field
    ripple: Field


def draw_bed(
    rng: Generator,
    shape: Shape,
    reach: float,
    *,
    rock: float = 0.0,
    ripple: float = 0.0,
    boulders: int = 0,
    marks: bool = False,
    zoom: float = 1.0,
) -> Bed:
    """`rock` and `ripple` are the shares of the area that they cover; `marks` adds scours.

    With `zoom`, ripples and rocks are that many times their usual size in a picture.
    """
    size = min(shape)
    heights = smooth_noise(rng, shape, size / 4) * (size * rng.uniform(0, 0.02) / reach)
    if chance(rng, 0.3):  # hummocks, too low to cast shadows
        cell = max(size * log_uniform(rng, 0.015, 0.07), 2)
        heights += rough_noise(rng, shape, cell, 1.5) * (cell * rng.uniform(0.05, 0.22) / reach)
    rocky, rippled = np.zeros((2, *shape), np.float32)
    if ripple:
        rippled = patches(rng, shape, ripple)
        heights += rippled * _ripples(rng, shape, zoom) / reach
    if rock:
        rocky = patches(rng, shape, rock)
        cell = max(size * log_uniform(rng, 0.025, 0.14) * zoom, 3)
        lumps = rough_noise(rng, shape, cell, log_uniform(rng, 0.6, 2.5)) + rng.uniform(-0.6, 0.8)
        heights += rocky * lumps.clip(0, None) * (cell * rng.uniform(0.4, 1.3) / reach)
    if boulders:
        stones = _boulders(rng, shape, boulders)
        heights += stones
        rocky = np.maximum(rocky, (2 * stones).clip(0, 1))
    if marks:
        heights += _scours(rng, shape) / reach
    caught = intercepted(heights, reach)
    shade = np.minimum(caught, 7) ** rng.uniform(0.4, 0.7) * (1 + rng.uniform(0, 0.5) * rocky)
    return Bed(shade, (1 - 6 * caught).clip(0, 1), rocky, rippled * (1 - rocky))


def _ripples(rng: Generator, shape: Shape, zoom: float) -> Field:
    y, x = grid(shape)
    wavelength = max(min(shape) * log_uniform(rng, 0.018, 0.11) * zoom, 3.2)
    angle = float(np.clip(rng.normal(0, 0.7), -1.3, 1.3))
    phase = (x * math.cos(angle) + y * math.sin(angle)) * (math.tau / wavelength)
    phase += rng.uniform(0.9, 2.2) * smooth_noise(rng, shape, wavelength * rng.uniform(1.1, 3), 1.5)
    phase += rng.uniform(0, 5) * smooth_noise(rng, shape, min(shape) / 2.5)
    swell = 1 + 0.3 * smooth_noise(rng, shape, 3 * wavelength)
    steepness = swell * log_uniform(rng, 0.4, 1.3) / math.cos(angle) ** 0.7
    return np.sin(phase) * (steepness * wavelength / math.tau)


def _boulders(rng: Generator, shape: Shape, count: int) -> Field:
    """Lumpy domes: one large, and smaller ones of the same stone around it."""
    size = min(shape)
    domes = np.zeros(shape, np.float32)
    largest = size * log_uniform(rng, 0.025, 0.2)
    middle = rng.uniform(0.2, 0.7, 2) * shape[::-1]
    for index in range(count):
        radius = largest * (log_uniform(rng, 0.15, 0.8) if index else 1)
        centre = middle + rng.normal(0, 0.25 * size, 2) * (index > 0)
        axes = 2 * radius * rng.uniform(0.6, 1.3, 2)
        cv2.ellipse(domes, (centre.tolist(), axes.tolist(), rng.uniform(0, 180)), (1,), -1)
    depth = cv2.distanceTransform(domes.astype(np.uint8), cv2.DIST_L2, 3)
    lumps = rough_noise(rng, shape, max(largest * 0.7, 2.5))
    depth = (depth * (1 + 0.25 * lumps) + 0.15 * largest * lumps * domes - 0.3).clip(0, None)
    return blur(np.sqrt(depth * largest), 0.7) * rng.uniform(0.25, 0.7)


def _scours(rng: Generator, shape: Shape) -> Field:
    """Trawl and anchor furrows, pits and pebbles."""
    size = min(shape)
    relief = np.zeros(shape, np.float32)
    heading = rng.uniform(0, math.pi)
    for _ in range(rng.integers(6) if chance(rng, 0.5) else 0):
        angles = heading + rng.normal(0, 0.3) + rng.normal(0, 0.08, 12).cumsum()
        path = np.stack([np.cos(angles), np.sin(angles)], 1).cumsum(0) * max(shape) / 8
        path += rng.random(2) * shape[::-1] - path[6]
        width = int(rng.integers(1, 2 + size // 40))
        cv2.polylines(relief, [path.astype(np.int32)], False, (-rng.uniform(0.7, 3),), width)
    for centre in rng.integers(shape[::-1], size=(int(log_uniform(rng, 1, 120)), 2)).tolist():
        radius = int(log_uniform(rng, 0.6, 1 + size / 70))
        cv2.circle(relief, centre, radius, (rng.normal(1, 2.5),), -1)
    return blur(relief, rng.uniform(0.6, 1.4))


def sediment(rng: Generator, shape: Shape) -> Field:
    """Brightness about 1: patches of sand and mud, fading with range, and striped by the swell."""
    rows, columns = shape
    size = min(shape)
    level = rough_noise(rng, shape, size * log_uniform(rng, 0.06, 0.6), log_uniform(rng, 0.4, 3))
    level *= log_uniform(rng, 0.02, 0.22)
    if chance(rng, 0.15):
        level += rng.normal(0, 0.35) * patches(rng, shape, rng.uniform(0.1, 0.6))
    level += np.linspace(0.5, -0.5, columns, dtype=np.float32) * rng.normal(0.15, 0.45)
    level += smooth_noise(rng, (1, columns), size / rng.uniform(3, 20)) * log_uniform(
        rng, 0.01, 0.12
    )
    level += smooth_noise(rng, (rows, 1), log_uniform(rng, 1, 5)) * log_uniform(rng, 0.005, 0.12)
    if chance(rng, 0.2):  # shells and gravel
        level += (smooth_noise(rng, shape, rng.uniform(1, 2.2)) - rng.uniform(1.5, 2.4)).clip(
            0, None
        )
    return np.exp(level)
