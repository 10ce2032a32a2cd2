"""The things that a search looks for, and how they are laid on the bed."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.random import Generator

from hybrid.simulation.sonar import small
from hybrid.simulation.sonar.acoustics import Returns, ensonify
from hybrid.simulation.sonar.aircraft import airframe
from hybrid.simulation.sonar.hulls import hull
from hybrid.simulation.sonar.noise import Field, Shape, chance, grid, rough_noise, smooth_noise
from hybrid.simulation.sonar.solids import Part, Rod, corners, moved, rasterise, rotation


@dataclass(frozen=True)
class Target:
    label: str
    build: Callable[[Generator], list[Part]]
    extent: tuple[float, float, float]  # its least, usual and greatest share of a picture's side
    metres: tuple[float, float]
    detail: int  # the fewest pixels of length at which its shape can be told
    decays: bool = False
    crisp: bool = False


TARGETS = {
    "hull": Target("Ship", hull, (0.15, 0.9, 1.15), (12, 60), 36, decays=True),
    "airframe": Target("Plane", airframe, (0.18, 0.8, 1.15), (10, 28), 40, decays=True),
    "body": Target("Human", small.body, (0.07, 0.14, 0.8), (1.5, 1.9), 22),
    "compact": Target("Mine", small.mine, (0.04, 0.09, 0.35), (1.0, 2.2), 11),
    "school": Target("Fish", small.school, (0.25, 0.5, 0.9), (4, 12), 60),
    "irregular": Target("Unknown_Contact", small.debris, (0.08, 0.2, 0.6), (3, 8), 26, crisp=True),
}


def lay(
    rng: Generator,
    target: Target,
    shape: Shape,
    *,
    centre: tuple[float, float],
    length: float,
    reach: float,
) -> Returns:
    """Draw a target `length` pixels long about `centre` (column, row), on any heading."""
    parts = target.build(rng)
    middle, extent = _bounds(parts)
    if target.decays and chance(rng, 0.3):
        strewn = small.scrap(rng, int(rng.integers(2, 9)), spread=0.22 * extent, size=0.06)
        parts += moved(strewn, np.eye(3), middle)
    # Surveyors steer along a wreck, and publishers crop it upright.
    heading = rng.normal(math.pi / 2, 0.3) if chance(rng, 0.3) else rng.uniform(0, math.pi)
    # Without crisp, upright objects, every such outline would be a screenshot's panel.
    crisp = target.crisp and chance(rng, 0.5)
    heading *= not (crisp and chance(rng, 0.7))
    turn = rotation(heading + math.pi * chance(rng, 0.5))
    if target.decays and chance(rng, 0.35):  # a picture that was never corrected for speed
        turn = turn * np.array([*rng.permutation([1, rng.uniform(0.55, 1)]), 0.85])
    solid = rasterise(
        moved(parts, turn, -middle @ turn), shape, centre=centre, scale=length / extent
    )
    present = solid.top > 0
    if target.decays and chance(rng, 0.55):  # corrosion eats holes; sand drifts over what is low
        eaten = rough_noise(rng, shape, length * rng.uniform(0.04, 0.2)) > rng.uniform(0.7, 1.8)
        drift = smooth_noise(rng, shape, length / 3).clip(0, None) * length * rng.uniform(0, 0.025)
        top = np.where(eaten, 0, solid.top - drift)
        if np.count_nonzero(top > 0) > 0.55 * np.count_nonzero(present):
            solid = replace(solid, top=top)
    returns = ensonify(rng, solid, reach, length=length)
    return replace(returns, echo=returns.footprint) if crisp else _wobbled(rng, returns, length)


def _bounds(parts: Sequence[Part]) -> tuple[np.ndarray, float]:
    """The middle of the parts on the bed, and their greater extent."""
    points = corners(parts)
    low, high = points.min(axis=0), points.max(axis=0)
    girth = max(min(part.radii) if isinstance(part, Rod) else 0 for part in parts)
    return (low + high) * (0.5, 0.5, 0), float((high - low)[:2].max()) + 2 * girth


def _wobbled(rng: Generator, returns: Returns, length: float) -> Returns:
    """The towfish yaws and sways, which bends straight things and frays their edges."""
    shape = returns.echo.shape
    y, x = grid(shape)
    bend = length * rng.uniform(0, 0.07 if chance(rng, 0.25) else 0.012)
    sway = bend * smooth_noise(rng, (shape[0], 1), length * 0.6)
    sway += rng.uniform(0, 1) ** 2 * min(length / 40, 1.6) * smooth_noise(rng, (shape[0], 1), 1.3)
    fray = smooth_noise(rng, shape, max(length / 25, 2)) * length * rng.uniform(0, 0.1) ** 2
    columns, rows = x + sway + fray, y + fray[::-1, ::-1]

    def bent(layer: Field) -> Field:
        moved = cv2.remap(layer, columns, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
        return np.asarray(moved, np.float32)

    return Returns(bent(returns.echo), bent(returns.shadow), bent(returns.footprint))
