"""Bending a picture onto the earth, by rungs: the places of points along some of its rows."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.survey.reading.pieces import Points

LEAP = 5  # times the usual distance between two rungs


def unbroken(rungs: Points) -> list[tuple[int, int]]:
    """The first and last rung of each stretch that has positions and no leap, as after a pause."""
    steps = np.linalg.norm(np.diff(rungs.mean(axis=1), axis=0), axis=1)
    if np.isnan(steps).all():
        return []
    joined = steps <= LEAP * np.nanquantile(steps, 0.5, method="lower")
    edges = np.flatnonzero(np.diff(joined, prepend=False, append=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def drape(
    canvas: NDArray[np.uint8], pixels: NDArray[np.uint8], seen: NDArray[np.bool_], rungs: Points
) -> None:
    """Lay what was seen on the canvas, bent to its `rungs`, which are in the canvas's pixels."""
    rows = np.linspace(0, len(pixels), len(rungs))
    mask, width = seen.view(np.uint8), pixels.shape[1]
    for index in (index for stretch in unbroken(rungs) for index in range(*stretch)):
        quad = rungs[index : index + 2].reshape(4, 2)
        source = np.array(
            [(column, row) for row in rows[index : index + 2] for column in (0, width)]
        )
        for corners in ([0, 1, 2], [1, 2, 3]):
            triangle = quad[corners]
            low = np.floor(triangle.min(axis=0)).astype(int).clip(0)
            window = canvas[
                low[1] : int(triangle[:, 1].max()) + 2, low[0] : int(triangle[:, 0].max()) + 2
            ]
            if not window.size:
                continue
            local = (triangle - low - 0.5).astype(np.float32)
            back = cv2.getAffineTransform(local, (source[corners] - 0.5).astype(np.float32))
            size, flags = window.shape[1::-1], cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
            laid, shown = (
                cv2.warpAffine(each, back, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
                for each in (pixels, mask)
            )
            inside = cv2.fillConvexPoly(np.zeros_like(shown), local.round().astype(np.int32), (1,))
            covered = np.logical_and(inside, shown)
            window[covered] = laid[covered]
