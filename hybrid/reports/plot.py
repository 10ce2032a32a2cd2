"""Positions on a plain plot, with no map tiles to fetch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hybrid.core import geodesy

MARGIN = 24
LEAST_SPAN = 50  # metres
GRAIN = 3  # pixels


@dataclass(frozen=True)
class Plot:
    """North is up, and a metre is as long across as down."""

    points: list[tuple[float, float, Any]]
    bar_width: float
    bar_label: str
    size: tuple[int, int]
    backdrop: list[list[int]]  # other positions, of which only one is kept in each `GRAIN`


def plot(
    positions: Sequence[Any],
    *,
    size: tuple[int, int] = (300, 220),
    backdrop: geodesy.Points | None = None,
) -> Plot | None:
    """Fit things that have a `latitude` and a `longitude`. `backdrop` may run off the edges."""
    if not positions:
        return None
    degrees, sides = np.array([(it.longitude, it.latitude) for it in positions]), np.array(size)
    # Measured from the first position, so that a survey across the date line stays whole.
    metres = geodesy.offsets(degrees, degrees[0])
    middle = (metres.min(axis=0) + metres.max(axis=0)) / 2
    scale = float(((sides - 2 * MARGIN) / np.ptp(metres, axis=0).clip(LEAST_SPAN)).min())

    def pixels(places: geodesy.Points) -> geodesy.Points:
        return sides / 2 + (geodesy.offsets(places, degrees[0]) - middle) * (scale, -scale)

    spots = pixels(np.empty((0, 2)) if backdrop is None else backdrop)
    spots = spots[((spots >= 0) & (spots < sides)).all(axis=1)].astype(int)
    _, kept = np.unique((spots // GRAIN) @ (size[1], 1), return_index=True)
    bar = 10 ** math.floor(math.log10(size[0] / 2 / scale))
    label = f"{bar // 1000} km" if bar >= 1000 else f"{bar} m"
    placed = zip(pixels(degrees).round(1).tolist(), positions, strict=True)
    points = [(x, y, position) for (x, y), position in placed]
    return Plot(points, round(bar * scale, 1), label, size, spots[kept].tolist())
