"""Positions on a plain plot, with no map tiles to fetch."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from hybrid.runs.queue import Position

WIDTH, HEIGHT, MARGIN = 300, 220, 24
METRES_A_DEGREE = 111_320
LEAST_SPAN = 50  # metres


@dataclass(frozen=True)
class Plot:
    """North is up, and a metre is as long across as down."""

    points: list[tuple[float, float, Position]]
    bar_width: float
    bar_label: str
    size: tuple[int, int] = WIDTH, HEIGHT


def plot(positions: Sequence[Position]) -> Plot | None:
    if not positions:
        return None
    first = positions[0]
    narrowing = math.cos(math.radians(first.latitude))
    # Measured from the first position, so that a survey across the date line stays whole.
    east = [
        ((each.longitude - first.longitude + 180) % 360 - 180) * narrowing * METRES_A_DEGREE
        for each in positions
    ]
    south = [(first.latitude - each.latitude) * METRES_A_DEGREE for each in positions]
    axes = (east, WIDTH), (south, HEIGHT)
    scale = min((side - 2 * MARGIN) / max(max(axis) - min(axis), LEAST_SPAN) for axis, side in axes)
    xs, ys = (
        [round(side / 2 + (each - middle) * scale, 1) for each in axis]
        for axis, side in axes
        for middle in [(max(axis) + min(axis)) / 2]
    )
    metres = 10 ** math.floor(math.log10(WIDTH / 2 / scale))
    label = f"{metres // 1000} km" if metres >= 1000 else f"{metres} m"
    return Plot(list(zip(xs, ys, positions, strict=True)), round(metres * scale, 1), label)
