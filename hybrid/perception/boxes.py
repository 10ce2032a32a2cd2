"""Boxes in a picture's pixels, as (left, top, right, bottom)."""

import numpy as np
from numpy.typing import ArrayLike

Box = tuple[int, int, int, int]

FILL = 0.62  # the share of a close look's side that its object spans
SMALLEST_LOOK = 56  # pixels a side


def whole(shape: tuple[int, ...]) -> Box:
    """All of a (height, width) picture."""
    return 0, 0, shape[1], shape[0]


def longest(box: Box) -> int:
    """The length of the longer side."""
    return max(box[2] - box[0], box[3] - box[1])


def centre(box: Box) -> tuple[float, float]:
    """The column and row of the middle."""
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def grown(box: Box, by: int, shape: tuple[int, ...]) -> Box:
    """The box with a margin all round, within a picture of that (height, width)."""
    return (
        max(box[0] - by, 0),
        max(box[1] - by, 0),
        min(box[2] + by, shape[1]),
        min(box[3] + by, shape[0]),
    )


def placed(box: ArrayLike, corner: ArrayLike, scale: ArrayLike, shape: tuple[int, ...]) -> Box:
    """The box scaled, moved to a corner, and kept at least a pixel wide in a picture's shape."""
    low, high = (np.reshape(box, (2, 2)) * scale + corner).round().astype(int).tolist()
    left, top = (min(max(low[i], 0), shape[1 - i] - 1) for i in (0, 1))
    return left, top, min(max(high[0], left + 1), shape[1]), min(max(high[1], top + 1), shape[0])


def in_shares(box: Box, shape: tuple[int, ...]) -> tuple[float, float, float, float]:
    """The box as shares of a (height, width) picture."""
    return box[0] / shape[1], box[1] / shape[0], box[2] / shape[1], box[3] / shape[0]


def overlap(one: Box, other: Box) -> float:
    """The area that two boxes share, over the area that either covers."""
    width = min(one[2], other[2]) - max(one[0], other[0])
    height = min(one[3], other[3]) - max(one[1], other[1])
    if width <= 0 or height <= 0:
        return 0.0
    both = sum((right - left) * (bottom - top) for left, top, right, bottom in (one, other))
    return width * height / (both - width * height)


def close_frame(box: Box, shape: tuple[int, ...], *, fill: float = FILL) -> Box:
    """The crop that an analyst would take round an object, within a (height, width) picture."""
    low, high = np.reshape(box, (2, 2))
    limit = np.array(shape[1::-1])
    side = max(longest(box) / fill, SMALLEST_LOOK)
    size = np.maximum(high - low + (1 - fill) * side, max(0.8 * side, SMALLEST_LOOK))
    size = np.minimum(size, limit).astype(int)
    start = ((low + high - size) // 2).clip(0, limit - size)
    return tuple(np.concatenate([start, start + size]).tolist())


def window(box: Box) -> tuple[slice, slice]:
    """The rows and columns that index the box's pixels."""
    return slice(box[1], box[3]), slice(box[0], box[2])
