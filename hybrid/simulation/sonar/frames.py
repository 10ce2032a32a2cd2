"""What surrounds the bed in a picture: the nadir, a fan's outline or a blank margin."""

import math
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.simulation.sonar.noise import Field, Shape, chance, grid, log_uniform, smooth_noise


@dataclass(frozen=True)
class ScreenFrame:
    """The picture is the scene times `gain` where `seen` is 1, plus `backdrop`."""

    seen: Field | float = 1.0
    gain: Field | float = 1.0
    backdrop: Field | float = 0.0
    centre: tuple[float, float] = (0.46, 0.5)  # of the room left for a target, as shares
    room: float = 1.0


def draw_frame(rng: Generator, shape: Shape) -> ScreenFrame:
    pick = rng.random()
    if pick < 0.17:
        return _nadir(rng, shape)
    if pick < 0.27:
        return _fan(rng, shape)
    if pick < 0.34:
        return _margin(rng, shape)
    if pick < 0.42:
        return _surface_return(rng, shape)
    return ScreenFrame()


def _nadir(rng: Generator, shape: Shape) -> ScreenFrame:
    """The water column under the track, with the first bright returns on both sides of it."""
    rows, columns = shape
    track, altitude = columns * rng.uniform(-0.08, 0.5), columns * log_uniform(rng, 0.025, 0.22)
    wander = smooth_noise(rng, (rows, 1), rows / rng.uniform(2, 25)) * rng.uniform(0, 0.16)
    off_track = np.abs(grid(shape)[1] - track)
    beyond = off_track - altitude * (1 + wander)
    seen = (0.5 + beyond / rng.uniform(1, 4)).clip(0, 1)
    lobes = rng.uniform(-0.5, 1.8) + rng.uniform(0, 0.5) * np.cos(beyond * (9 / altitude))
    gain = 1 + lobes * np.exp(-np.abs(beyond) / (altitude * rng.uniform(0.3, 1.5)))
    pulse = np.exp(-((off_track / rng.uniform(0.5, 1.6)) ** 2)) * rng.uniform(-0.2, 0.8)
    backdrop = (1 - seen) * log_uniform(rng, 0.005, 0.1) + pulse.clip(0, None)
    edge = max((track + altitude) / columns, 0)
    return ScreenFrame(seen, gain, backdrop, (0.45 + 0.55 * edge, 0.5), 1 - 0.8 * edge)


def _surface_return(rng: Generator, shape: Shape) -> ScreenFrame:
    """The echo of the sea's surface or of a wake: a ragged bright line that casts no shadow."""
    rows, columns = shape
    sway = rng.uniform(0, 0.03) * smooth_noise(rng, (rows, 1), rows / rng.uniform(1, 8))
    off_line = grid(shape)[1] - columns * (rng.uniform(0.15, 0.85) + sway)
    line = np.exp(-((off_line / (columns * log_uniform(rng, 0.006, 0.04))) ** 2))
    ragged = np.exp(rng.uniform(0.1, 0.7) * smooth_noise(rng, shape, 2, rng.uniform(1, 6)))
    return ScreenFrame(gain=1 + line * ragged * rng.uniform(0.7, 3))


def _fan(rng: Generator, shape: Shape) -> ScreenFrame:
    """The sector of a forward-looking or scanning sonar, perhaps with its range rings."""
    y, x = grid(shape)
    size = shape[1]
    apex, opening = size * rng.uniform(-0.08, 0.06), rng.uniform(0.26, 1.15)
    x, y = x - apex, y - shape[0] / 2
    distance, bearing = np.sqrt(x * x + y * y), np.abs(np.arctan2(y, x))
    furthest = size * rng.uniform(0.85, 1.02)
    sector = np.minimum((opening - bearing) * distance, furthest - distance).clip(0, 1)
    gain = (distance / (furthest * rng.uniform(0.05, 0.5))).clip(0, 1) ** 2
    backdrop = (1 - sector) * (rng.uniform(0, 0.15) if chance(rng, 0.4) else 0)
    if chance(rng, 0.4):
        rings = np.abs(distance % (furthest / int(rng.integers(3, 7))) - 1) < 0.5
        backdrop = backdrop + rings * sector * rng.uniform(0.1, 0.5)
    room = min(1.1 * math.tan(opening), 0.65)
    return ScreenFrame(sector * (gain > 0.2), gain, backdrop, (0.55, 0.5), room)


def _margin(rng: Generator, shape: Shape) -> ScreenFrame:
    """The blank edge of a mosaic, or of a picture that was turned or padded."""
    seen = np.zeros(shape, np.float32)
    centre = np.array(shape[::-1]) * rng.uniform(0.4, 0.6, 2)
    sides = np.array(shape[::-1]) * rng.uniform(0.65, 1.3, 2)
    angle = rng.uniform(0, 90) if chance(rng, 0.4) else 0
    outline = cv2.boxPoints((centre.tolist(), sides.tolist(), angle))
    cv2.fillConvexPoly(seen, outline.astype(np.int32), (1,))
    return ScreenFrame(
        seen, 1.0, (1 - seen) * float(rng.choice([0, 0, 0.1, 0.25, 0.35, 1.5])), room=0.75
    )
