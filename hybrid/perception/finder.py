"""The finder: a small network that searches a picture at full size for small objects."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception.boxes import Box

CELL = 8  # pixels to a cell of its answer
STRIDE = 16  # the sides of its input are multiples of this
FLAT, PER_LOG = 128, 48  # an input byte is FLAT + PER_LOG x the log of a ratio of brightness
FLOOR = 8  # added to every grey, so that noise in the black is no contrast
USUAL_SIDE, MOST_ZOOM = 832, 2.0


@dataclass(frozen=True)
class Candidate:
    """Where an object may be, with its shadow, and how strongly it shows, from 0 to 1."""

    box: Box
    strength: float


def zoom_for(shape: tuple[int, ...]) -> float:
    """How much a picture is enlarged to be searched. A small export has small objects."""
    return min(max(USUAL_SIDE / max(shape[:2]), 1.0), MOST_ZOOM)


def zoomed(grey: NDArray[np.uint8], zoom: float) -> NDArray[np.uint8]:
    """The picture at the size at which it is searched."""
    size = [max(round(side * zoom), 1) for side in grey.shape[::-1]]
    how = cv2.INTER_LINEAR if zoom >= 1 else cv2.INTER_AREA
    return np.asarray(cv2.resize(grey, size, interpolation=how))


def evened(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Two planes: each pixel against the ground at its range, and that ground against the whole.

    Gain changes across a waterfall and hardly along it, so the ground is a tall, narrow mean.
    """
    logs = (PER_LOG * np.log(np.arange(256) + FLOOR)).astype(np.float32)
    ground = cv2.LUT(cv2.blur(grey, (9, 129), borderType=cv2.BORDER_REFLECT), logs)
    contrast = cv2.addWeighted(cv2.LUT(grey, logs), 1, ground, -1, FLAT, dtype=cv2.CV_8U)
    grainy = ground[::8, ::8][contrast[::8, ::8] != FLAT]  # a panel or a border is no ground
    usual = float(np.percentile(grainy if grainy.size else ground, 70))
    return np.asarray(cv2.merge([contrast, cv2.add(ground, FLAT - usual, dtype=cv2.CV_8U)]))


def padded(planes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The planes with flat ground added below and to the right, to fit the network."""
    down, across = (-side % STRIDE for side in planes.shape[:2])
    return np.pad(planes, ((0, down), (0, across), (0, 0)), constant_values=FLAT)


def candidates_in(answer: NDArray[np.float32], faintest: float) -> list[Candidate]:
    """The peaks of the network's answer, strongest first, and one to an object."""
    heat = 1 / (1 + np.exp(-answer[..., 0]))
    peaks = np.argwhere((heat >= faintest) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
    answers = answer[*peaks.T]
    middles = (peaks[:, ::-1] + 0.5 + 2 * answers[:, 1:3]) * CELL
    halves = 16 * np.exp(answers[:, 3:].clip(-2, 2))
    corners = np.hstack([middles - halves, middles + halves]).round().astype(int).tolist()
    return distinct(map(Candidate, map(tuple, corners), heat[*peaks.T].tolist()), 0.15)


def distinct(candidates: Iterable[Candidate], most_overlap: float) -> list[Candidate]:
    """The candidates, strongest first, less each that overlaps a stronger one."""
    found = list(candidates)
    sized = [(x, y, right - x, bottom - y) for x, y, right, bottom in (it.box for it in found)]
    kept = cv2.dnn.NMSBoxes(sized, [each.strength for each in found], 0, most_overlap)
    return [found[index] for index in kept]
