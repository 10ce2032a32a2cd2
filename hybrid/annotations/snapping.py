"""From a click, or a rough box, to the region that a person means."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations.marking import Area, canvas_size
from hybrid.annotations.model import fitted
from hybrid.annotations.shapes import Point, Size

SIDE = 256  # a part of the picture is examined at this size, so a smaller part shows finer things
BLURS = (1.0, 2.5, 5.0)  # pixels: for a smooth thing, and for ever coarser textures
TOLERANCES = tuple(np.geomspace(3, 90, 16))  # distances in Lab, as OpenCV scales it
SMALLEST, LARGEST = 0.001, 0.7  # of that part
MARGIN = 0.3  # round a box, in its own lengths: the sample of what is not wanted

Box = tuple[float, float, float, float]  # left, top, right and bottom, in shares of the picture
Labels = NDArray[np.uint8]  # GrabCut's: surely or probably in the region, or out of it
# Given the part's colours, and a function from the picture's points to the part's pixels.
Guess = Callable[[NDArray[np.uint8], Callable[[Point], tuple[int, int]]], Labels]


def snapped_at(pixels: NDArray[np.uint8], point: Point, view: Box, size: Size) -> Area:
    """The patch at `point` that has the sharpest edge, within the part `view`."""

    def guess(colour: NDArray[np.uint8], place: Callable[[Point], tuple[int, int]]) -> Labels:
        patch = _patch(colour.astype(np.float32), *place(point))
        near = cv2.distanceTransform(1 - patch, cv2.DIST_L2, 3) < max(0.6 * patch.sum() ** 0.5, 6)
        labels = np.where(patch, cv2.GC_PR_FGD, near * cv2.GC_PR_BGD).astype(np.uint8)
        cv2.circle(labels, place(point), 2, (cv2.GC_FGD,), cv2.FILLED)
        return labels

    return _cut_out(pixels, view, size, guess)


def snapped_in(pixels: NDArray[np.uint8], corner: Point, opposite: Point, size: Size) -> Area:
    """What in a box is unlike the ground round it."""

    def guess(colour: NDArray[np.uint8], place: Callable[[Point], tuple[int, int]]) -> Labels:
        labels = np.full(colour.shape[:2], cv2.GC_BGD, np.uint8)
        cv2.rectangle(labels, place(corner), place(opposite), (cv2.GC_PR_FGD,), cv2.FILLED)
        return labels

    low, high = np.sort([corner, opposite], axis=0)
    reach = MARGIN * (high - low).max()
    return _cut_out(pixels, (*(low - reach), *(high + reach)), size, guess)


def _cut_out(pixels: NDArray[np.uint8], part: Box, size: Size, guess: Guess) -> Area:
    """GrabCut moves the guess's edge to where the colours and the picture's own edges put it."""
    area = np.zeros(canvas_size(size)[::-1], bool)
    start, end = np.clip(np.reshape(part, (2, 2)), 0, 1)
    if (start >= end).any():
        return area

    def window(shape: tuple[int, ...]) -> tuple[slice, ...]:
        return tuple(
            map(
                slice,
                (start[::-1] * shape[:2]).astype(int),
                np.ceil(end[::-1] * shape[:2]).astype(int),
            )
        )

    def place(point: Point) -> tuple[int, int]:
        x, y = ((point - start) / (end - start) * grid).clip(0, np.subtract(grid, 1))
        return int(x), int(y)

    target = area[window(area.shape)]
    grid = fitted((target.shape[1] * SIDE, target.shape[0] * SIDE), SIDE)
    small = cv2.resize(pixels[window(pixels.shape)], grid, interpolation=cv2.INTER_AREA)
    colour = cv2.cvtColor(np.dstack([small] * 3) if small.ndim == 2 else small, cv2.COLOR_RGB2LAB)
    labels = guess(np.asarray(colour, np.uint8), place)
    if 0 < (labels & 1).mean() < 1:
        cv2.setRNGSeed(0)
        outside, inside = np.zeros((2, 1, 65))  # its models of the colours
        cv2.grabCut(colour, labels, (0, 0, 0, 0), outside, inside, 2, cv2.GC_INIT_WITH_MASK)
    smooth = cv2.GaussianBlur(_largest(labels & np.uint8(1)).astype(np.float32), (0, 0), 1)
    target[:] = cv2.resize(smooth, target.shape[::-1], interpolation=cv2.INTER_LINEAR) > 0.5
    return area


def _patch(colour: NDArray[np.float32], x: int, y: int) -> Labels:
    """Of the regions whose colours are within some distance of the point's, the most distinct."""
    best, sharpest = np.zeros(colour.shape[:2], np.uint8), 0.0
    cv2.circle(best, (x, y), 4, (1,), cv2.FILLED)
    for blur in BLURS:
        smooth = cv2.GaussianBlur(colour, (0, 0), blur)
        distance = np.linalg.norm(smooth - smooth[y, x], axis=-1)
        slope = np.hypot(*(cv2.Sobel(distance, -1, *way) for way in ((1, 0), (0, 1))))
        for tolerance in TOLERANCES:
            _, parts = cv2.connectedComponents((distance <= tolerance).view(np.uint8), None, 4)
            region = _largest((parts == parts[y, x]).view(np.uint8))
            if (share := region.mean()) > LARGEST:
                break
            edge = region > cv2.erode(region, np.ones((3, 3), np.uint8))
            if share >= SMALLEST and (sharpness := slope[edge].mean() * blur**0.25) > sharpest:
                best, sharpest = region, sharpness
    return best


def _largest(mask: Labels) -> Labels:
    """Its largest patch, without holes."""
    edges, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    filled = np.zeros(mask.shape, np.uint8)
    cv2.drawContours(filled, sorted(edges, key=cv2.contourArea)[-1:], -1, (1,), cv2.FILLED)
    return filled
