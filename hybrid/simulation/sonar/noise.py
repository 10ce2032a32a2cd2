"""Random numbers and random fields."""

import math

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

Field = NDArray[np.float32]
Shape = tuple[int, ...]


def chance(rng: Generator, probability: float) -> bool:
    return rng.random() < probability


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return low * (high / low) ** rng.random()


def smooth_noise(rng: Generator, shape: Shape, cell: float, stretch: float = 1.0) -> Field:
    """Zero-mean noise of about unit spread, in blobs `cell` wide and `cell * stretch` tall."""
    rows, columns = shape
    grid = math.ceil(rows / max(cell * stretch, 1)), math.ceil(columns / max(cell, 1))
    coarse = rng.standard_normal((max(grid[0], 2), max(grid[1], 2)), np.float32)
    return resize(coarse, (rows, columns))


def rough_noise(rng: Generator, shape: Shape, cell: float, stretch: float = 1.0) -> Field:
    """Three octaves of `smooth_noise`: ragged, like rock or corrosion."""
    noise = 0.85 * smooth_noise(rng, shape, cell, stretch)
    noise += 0.5 * smooth_noise(rng, shape, cell / 2.3, stretch)
    noise += 0.25 * smooth_noise(rng, shape, max(cell / 5.3, 1.6), stretch)
    return noise


def patches(rng: Generator, shape: Shape, share: float) -> Field:
    """A soft mask of a few large patches that cover about `share` of the area."""
    if share >= 1:
        return np.ones(shape, np.float32)
    noise = rough_noise(rng, shape, min(shape) * rng.uniform(0.35, 0.9))
    return np.clip(0.5 + 3 * (noise - float(np.quantile(noise[::6, ::6], 1 - share))), 0, 1)


def resize(field: Field, shape: Shape) -> Field:
    return np.asarray(cv2.resize(field, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC))


def blur(field: Field, across: float, along: float | None = None) -> Field:
    return np.asarray(cv2.GaussianBlur(field, (0, 0), sigmaX=across, sigmaY=along or across))


def grid(shape: Shape) -> tuple[Field, Field]:
    """Row and column numbers, shaped to broadcast."""
    return np.arange(shape[0], dtype=np.float32)[:, None], np.arange(shape[1], dtype=np.float32)
