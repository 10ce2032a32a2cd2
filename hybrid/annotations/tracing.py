"""From a mask to polygons that a person can edit."""

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations.shapes import Point, shares


def polygons(
    mask: NDArray[np.bool_], *, tolerance: float, smallest: float
) -> Iterator[tuple[Point, ...]]:
    """One for each patch, in shares of the mask. A hole is joined to its edge by a slit.

    An edge may stray by `tolerance` pixels. Patches and holes under `smallest` pixels are dropped.
    """
    contours, tree = cv2.findContours(mask.astype(np.uint8), cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    rings = {
        index: ring
        for index, contour in enumerate(contours)
        if cv2.contourArea(contour) >= smallest
        and len(ring := cv2.approxPolyDP(contour, tolerance, closed=True)[:, 0]) > 2
    }
    edges = {index: ring for index, ring in rings.items() if tree[0, index, 3] < 0}
    for index, hole in rings.items():
        if (edge := tree[0, index, 3]) in edges:
            edges[edge] = _slit(edges[edge], hole)
    for ring in edges.values():
        yield shares(ring + 0.5, (mask.shape[1], mask.shape[0]))


def _slit(ring: NDArray[Any], hole: NDArray[Any]) -> NDArray[Any]:
    gaps = np.linalg.norm(ring[:, None] - hole, axis=-1)
    outer, inner = np.unravel_index(gaps.argmin(), gaps.shape)
    return np.concatenate([ring[: outer + 1], hole[inner:], hole[: inner + 1], ring[outer:]])
