"""At what score a cue is present, and where its outline runs, by pictures not learnt from."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

USUAL_THRESHOLD, USUAL_EDGE = 0.5, 0.0
PULL = 0.03  # towards the usual values, as a few pictures say little
NEAR = 1 / 8  # of a side: this close to a cue, a high score is no false alarm
_LEVELS = np.linspace(-3, 4, 71)

Checked = Sequence[tuple[NDArray[Any], NDArray[Any]]]  # each picture's scores and true map


def presence_threshold(checked: Checked, peak_cells: int) -> float:
    """Misses and false alarms weigh alike. The ground far from a cue counts as a bare picture."""
    present, absent = [], []
    for scores, true in checked:
        reach = np.ones((2 * round(NEAR * true.size**0.5) + 1,) * 2, np.uint8)
        far = cv2.dilate((true != 0).astype(np.uint8), reach) == 0
        if (true > 0.5).any():
            present.append(_peak(scores, peak_cells))
        if far.mean() > 0.3:
            absent.append(_peak(scores[far], peak_cells))
    missed = expit(2 * (_LEVELS[:, None] - present)).sum(axis=1) / max(len(present), 1)
    alarms = expit(2 * (absent - _LEVELS[:, None])).sum(axis=1) / max(len(absent), 1)
    evidence = (missed + alarms) * bool(present and absent)
    return float(_LEVELS[np.argmin(evidence + PULL * (_LEVELS - USUAL_THRESHOLD) ** 2)])


def outline_edge(checked: Checked) -> float:
    """The score whose contour overlaps the true outlines best."""
    overlaps = []
    for scores, true in checked:
        inside, outside = scores[true > 0.5], scores[true <= 0.5]
        if inside.size:
            hits, extra = (
                each.size - np.searchsorted(np.sort(each), _LEVELS) for each in (inside, outside)
            )
            overlaps.append(hits / (inside.size + extra))
    overlap = np.sum(overlaps, axis=0) / (len(overlaps) + 1)
    return float(_LEVELS[np.argmax(overlap - PULL / 3 * (_LEVELS - USUAL_EDGE) ** 2)])


def _peak(scores: NDArray[Any], cells: int) -> float:
    return float(np.sort(scores, axis=None)[-cells:][0])
