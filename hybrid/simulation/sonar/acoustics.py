"""What sound at a grazing angle makes of relief and of solids."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from hybrid.simulation.sonar.noise import (
    Field,
    Shape,
    blur,
    chance,
    grid,
    log_uniform,
    rough_noise,
    smooth_noise,
)
from hybrid.simulation.sonar.solids import Solid


@dataclass(frozen=True)
class Returns:
    """A target in the image. Its echo is in units of a flat bed's; the masks run from 0 to 1."""

    echo: Field
    shadow: Field  # where no sound reaches the bed
    footprint: Field


def intercepted(heights: Field, reach: float) -> Field:
    """Cast a ray along each row. A flat bed catches 1, a slope towards the sonar more, shadow 0."""
    horizon = np.maximum.accumulate(heights * reach + grid(heights.shape)[1], axis=1)
    caught = np.ones_like(horizon)
    caught[:, 1:] = horizon[:, 1:] - horizon[:, :-1]
    return caught


def ensonify(rng: Generator, solid: Solid, reach: float, *, length: float) -> Returns:
    """The echo and shadow of a solid about `length` pixels long, with a random finish."""
    shape = solid.top.shape
    present = solid.top > 0
    roughness = length * log_uniform(rng, 0.0005, 0.006)
    cell = max(length * rng.uniform(0.01, 0.04), 1.5)
    top = np.maximum(solid.top + roughness * smooth_noise(rng, shape, cell), 0) * present
    where = np.nonzero(present)
    rows, columns = where
    high = top[where]
    low = np.minimum(solid.bottom[where].clip(0, None), high)
    caught = np.minimum(intercepted(top, reach)[where], 1 + reach * (high - low))
    rim = np.minimum(cv2.morphologyEx(top, cv2.MORPH_GRADIENT, np.ones((2, 2)))[where], 3) / 3

    # Sound that bounces about inside a wreck lights parts that no ray reaches.
    ambient = rng.uniform(0.3, 1) if chance(rng, 0.5) else rng.uniform(0.03, 0.3)
    echo = ambient + (1 - ambient) * np.minimum(caught, 1)
    echo += rng.uniform(0.1, 0.6) * np.sqrt(np.maximum(caught - 1, 0)).clip(0, 3)
    echo += rng.uniform(0, 0.7) * rim * np.sqrt(ambient)
    glints = rough_noise(rng, shape, cell * rng.uniform(1.5, 4), log_uniform(rng, 0.5, 1.5))
    glints += rng.uniform(0, 1) * smooth_noise(rng, shape, rng.uniform(1, 2.5), 1.3)
    mottle = rng.uniform(0.12, 0.7)
    echo *= solid.echo[where] * np.exp(mottle * glints[where] - mottle**2 / 2)

    # What stands high is nearer to the sonar, and so is drawn nearer to the track.
    layover = rng.uniform(0.1, 1) * min(1 / reach, 0.6)
    near = columns - layover * high
    face = 1 + layover * np.maximum(caught - 1, 0) / reach
    return Returns(
        np.sqrt(_paint(shape, rows, near, near + face, echo**2).clip(0, None)),
        _paint(shape, rows, columns + reach * low, columns + reach * high + 1, 1.0).clip(0, 1),
        _paint(shape, rows, near, columns - layover * low + 1, 1.0).clip(0, 1),
    )


def _paint(
    shape: Shape, rows: NDArray[np.intp], start: NDArray, stop: NDArray, value: NDArray | float
) -> Field:
    """Add `value` along each row from `start` to `stop`, which may fall between pixels."""
    width = shape[1] + 2
    steps = np.zeros(shape[0] * width)
    for edge, weight in ((start, value), (stop, -value)):
        edge = edge.clip(0, shape[1])
        whole = edge.astype(np.intp)
        index, spill = rows * width + whole, (edge - whole) * weight
        np.add.at(steps, index, weight - spill)
        np.add.at(steps, index + 1, spill)
    return steps.cumsum().reshape(-1, width)[:, :-2].astype(np.float32)


def speckle(rng: Generator, shape: Shape) -> Field:
    """Grain with a mean of about 1: from raw and coarse to averaged smooth."""
    noise = rng.standard_normal(shape, np.float32)
    size, stretch = log_uniform(rng, 0.3, 0.9), log_uniform(rng, 0.5, 2)
    noise = blur(noise, size / stretch, size * stretch)
    contrast = log_uniform(rng, 0.06, 0.45)
    return np.exp(noise * (contrast / float(noise[::3].std())) - contrast**2 / 2)
