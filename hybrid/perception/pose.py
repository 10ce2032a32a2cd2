"""One standard way up for pictures that have none, so a mirror image gets the same facts."""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Pose:
    """One of the eight flips and quarter turns. It acts on (n, rows, columns, channels)."""

    down: int = 1  # -1 reverses the rows
    across: int = 1
    transposed: bool = False

    def apply(self, batch: NDArray[Any]) -> NDArray[Any]:
        flipped = batch[:, :: self.down, :: self.across]
        return np.ascontiguousarray(flipped.swapaxes(1, 2) if self.transposed else flipped)

    def undo(self, batch: NDArray[Any]) -> NDArray[Any]:
        return (batch.swapaxes(1, 2) if self.transposed else batch)[:, :: self.down, :: self.across]


def standard_pose(pixels: NDArray[np.uint8]) -> Pose:
    """The pose that lays a picture on its long side with its brighter half low and to the right."""
    rows, columns = pixels.shape[:2]
    moments = cv2.moments(pixels[..., 0])
    down = moments["m01"] - moments["m00"] * (rows - 1) / 2
    across = moments["m10"] - moments["m00"] * (columns - 1) / 2
    transposed = rows > columns if rows != columns else abs(down) > abs(across)
    return Pose(-1 if down < 0 else 1, -1 if across < 0 else 1, bool(transposed))
