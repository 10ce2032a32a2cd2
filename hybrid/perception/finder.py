"""The finder: a small network that searches a picture at full size for small objects."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception.boxes import Box, overlap

CELL = 8  # pixels to a cell of its answer
STRIDE = 16  # the sides of its input are multiples of this
FLAT, PER_LOG = 128, 48  # an input byte is FLAT + PER_LOG x the log of a ratio of brightness
FLOOR = 8  # added to every grey, so that noise in the black is no contrast
MOST = 400  # peaks read from one answer
USUAL_SIDE, MOST_ZOOM = 832, 2.0


@dataclass(frozen=True)
class Candidate:
    """Where an object may be, with its shadow, and how strongly it shows, from 0 to 1."""

    box: Box
    strength: float


def zoom_for(shape: tuple[int, ...]) -> float:
    """How much a picture is enlarged to be searched. A small export has small objects."""
    return min(max(USUAL_SIDE / max(shape[:2]), 1.0), MOST_ZOOM)


def enlarged(grey: NDArray[np.uint8], zoom: float) -> NDArray[np.uint8]:
    """The picture at the size at which it is searched."""
    return np.asarray(cv2.resize(grey, None, fx=zoom, fy=zoom)) if zoom > 1 else grey


def evened(grey: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Two planes: each pixel against the ground at its range, and that ground against the whole.

    Gain changes across a waterfall and hardly along it, so the ground is a tall, narrow mean.
    """
    logs = (PER_LOG * np.log(np.arange(256) + FLOOR)).astype(np.float32)
    ground = cv2.LUT(cv2.blur(grey, (9, 129), borderType=cv2.BORDER_REFLECT), logs)
    usual = float(np.percentile(ground[::8, ::8], 70))
    planes = cv2.merge([cv2.LUT(grey, logs) - ground, ground - usual])
    return np.asarray(planes + (FLAT + 0.5)).clip(0, 255).astype(np.uint8)


def padded(planes: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """The planes with flat ground added below and to the right, to fit the network."""
    down, across = (-side % STRIDE for side in planes.shape[:2])
    return np.pad(planes, ((0, down), (0, across), (0, 0)), constant_values=FLAT)


def candidates_in(answer: NDArray[np.float32], faintest: float) -> list[Candidate]:
    """The peaks of the network's answer, strongest first, and one to an object."""
    heat = 1 / (1 + np.exp(-answer[..., 0]))
    peaks = np.argwhere((heat >= faintest) & (heat == cv2.dilate(heat, np.ones((3, 3)))))
    kept: list[Candidate] = []
    for row, column in peaks[np.argsort(-heat[*peaks.T])[:MOST]].tolist():
        middle = (np.array([column, row]) + 0.5 + 2 * answer[row, column, 1:3]) * CELL
        half = 16 * np.exp(answer[row, column, 3:].clip(-2, 2))
        box = tuple(np.concatenate([middle - half, middle + half]).round().astype(int).tolist())
        if all(overlap(box, each.box) < 0.15 for each in kept):
            kept.append(Candidate(box, float(heat[row, column])))
    return kept
