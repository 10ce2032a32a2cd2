"""The frozen network that ships with hybrid, and the features that it gives of a picture."""

from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core.workspace import BUILT_IN
from hybrid.perception.detector import open_session

TRUNK = BUILT_IN / "detectors" / "trunk" / "model.onnx"
STRIDES = (4, 8, 16, 32)
GRIDS = [f"grid_{stride}" for stride in STRIDES]
CHANNELS = (27, 40, 192, 192)  # of each grid
EMBEDDING = 1280


@dataclass(frozen=True)
class Features:
    """One view's. A cell is a square of the finest grid, on which maps are drawn."""

    grids: list[NDArray[np.float16]]  # (rows, columns, channels) at each of STRIDES
    embedding: NDArray[np.float32]

    @property
    def shape(self) -> tuple[int, int]:
        """The rows and columns of cells."""
        return self.grids[0].shape[0], self.grids[0].shape[1]

    def inputs(self) -> dict[str, NDArray[np.float32]]:
        """What the heads' graph takes."""
        arrays: list[NDArray[Any]] = [*self.grids, self.embedding]
        named = zip([*GRIDS, "embedding"], arrays, strict=True)
        return {name: each[None].astype(np.float32) for name, each in named}

    def summary(self) -> NDArray[np.float32]:
        """The embedding at unit length, then features' ranges, in which small things show."""
        grids = (each.astype(np.float32) for each in self.grids[1:])
        ranges = [each.max(axis=(0, 1)) - each.min(axis=(0, 1)) for each in grids]
        return np.hstack([self.embedding / np.linalg.norm(self.embedding), *ranges])

    def at(self, cells: NDArray[np.intp]) -> NDArray[np.float32]:
        """A row of every grid's channels for each numbered cell, interpolated as maps are."""
        places, rows = np.array(np.divmod(cells, self.shape[1])), []
        for grid in self.grids:
            last = np.subtract(grid.shape[:2], 1)[:, None]
            exact = ((places + 0.5) * len(grid) / self.shape[0] - 0.5).clip(0, last)
            (top, left), (bottom, right) = np.floor(exact).astype(int), np.ceil(exact).astype(int)
            down, across = (exact % 1).astype(np.float32)[..., None]
            upper = grid[top, left] * (1 - across) + grid[top, right] * across
            lower = grid[bottom, left] * (1 - across) + grid[bottom, right] * across
            rows.append(upper * (1 - down) + lower * down)
        return np.hstack(rows)


def features_of(pixels: NDArray[np.uint8]) -> Features:
    """`pixels` are a view's, in colour."""
    *grids, embedding = _session().run([*GRIDS, "embedding"], {"pixels": pixels[None]})
    return Features([each[0].astype(np.float16) for each in grids], embedding[0])


@cache
def _session() -> Any:
    return open_session(TRUNK.read_bytes(), source=TRUNK)
