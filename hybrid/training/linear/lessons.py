"""A labelled picture, reduced to what the heads learn from."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.training.linear.trunk import Features

CELLS = 200  # taken evenly from a picture, and half as many from each cue in it
ALL_CELLS = 8000  # many pictures share about this many
FEWEST_CELLS = 8
CHECKED = 60  # pictures whose features are kept whole, for cross-validation


@dataclass(frozen=True)
class Lesson:
    """Arrays end in an axis of cues, and are NaN where the labels say nothing."""

    scene: str
    rows: NDArray[np.float16]  # the features of some cells, of which the first `even` are any
    wanted: NDArray[np.float32]  # at those cells
    even: int
    summary: NDArray[np.float32]  # of the whole picture
    features: Features | None  # None if the picture is not to be checked
    maps: NDArray[np.float32] | None  # at every cell
    bounds: Mapping[int, tuple[float, float]] = field(default_factory=dict)  # of undrawn cues
    values: Mapping[str, str] = field(default_factory=dict)  # of categories
    weight: float = 1.0


def lesson_of(
    scene: str, features: Features, maps: Sequence[NDArray[Any]], *, among: int, checked: bool
) -> Lesson:
    """`maps` hold each cue's share of a pixel. The picture is one of `among` to learn from."""
    cells = np.empty((*features.shape, len(maps)), np.float32)
    for cue, drawn in enumerate(maps):
        cells[..., cue] = _on_cells(drawn, features.shape)
    flat, rng = (
        cells.reshape(np.prod(features.shape), -1),
        np.random.default_rng(list(scene.encode())),
    )
    even = int(np.clip(ALL_CELLS // among, FEWEST_CELLS, CELLS))
    chosen = [rng.choice(len(flat), even)]
    for shares in flat.T:
        # An even sample would miss a small cue, and a stroke that says where one is not.
        for marked in (shares > 0.5, (shares <= 0.5) & np.isnan(shares).any()):
            if marked.any():
                chosen.append(rng.choice(np.flatnonzero(marked), even // 2))
    numbers = np.concatenate(chosen)
    rows, kept = (
        features.at(numbers).astype(np.float16),
        (features, cells) if checked else (None, None),
    )
    return Lesson(scene, rows, flat[numbers], even, features.summary(), *kept)


def _on_cells(drawn: NDArray[Any], shape: tuple[int, int]) -> NDArray[np.float32]:
    """The cue's share of what is labelled in each cell."""

    def shrunk(plane: NDArray[Any]) -> NDArray[Any]:
        return cv2.resize(plane.astype(np.float32), shape[::-1], interpolation=cv2.INTER_AREA)

    known = shrunk(~np.isnan(drawn))
    shares = shrunk(np.nan_to_num(drawn)) / np.maximum(known, 1e-6)
    if 0 < shares.max() < np.nanmax(drawn, initial=0):  # it is thinner than a cell, as cracks are
        shares *= np.nanmax(drawn) / shares.max()
    return np.where(known > 0.1, shares, np.nan).astype(np.float32)
