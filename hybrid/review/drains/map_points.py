"""Which drains a map draws: all that it can tell apart, and of the others the most urgent."""

from collections.abc import Sequence

import numpy as np

from hybrid.review.drains.work_list import Drain

CELLS = 70  # along each side of the view

Box = tuple[float, float, float, float]  # west, south, east, north


def extent(drains: Sequence[Drain]) -> Box | None:
    """The box round those that have a position. It may reach past the date line."""
    degrees = _degrees(drains)
    if not len(degrees := degrees[~np.isnan(degrees).any(axis=1)]):
        return None
    degrees[:, 0] = (degrees[:, 0] - degrees[0, 0] + 180) % 360 - 180 + degrees[0, 0]
    west, south, east, north = np.r_[degrees.min(axis=0), degrees.max(axis=0)].tolist()
    return west, south, east, north


def in_view(drains: Sequence[Drain], box: Box) -> list[Drain]:
    """The first of `drains` in each cell of a grid over the box, in their order."""
    corner, size = np.array(box[:2]), np.subtract(box[2:], box[:2]).clip(1e-9)
    offsets = _degrees(drains) - corner
    offsets[:, 0] %= 360
    (inside,) = ((offsets >= 0) & (offsets <= size)).all(axis=1).nonzero()
    cells = (offsets[inside] / size * CELLS).astype(int) @ (1, CELLS + 1)
    return [drains[each] for each in np.sort(inside[np.unique(cells, return_index=True)[1]])]


def _degrees(drains: Sequence[Drain]) -> np.ndarray:
    sides = [each.longitude for each in drains], [each.latitude for each in drains]
    return np.array(sides, float).T
