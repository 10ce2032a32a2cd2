"""The polygon in which a user wants coverage to be measured."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.core.errors import HybridError, UsageError
from hybrid.images.picture import Picture

Polygon = tuple[tuple[float, float], ...]
Region = str | Sequence[Sequence[float]]  # a polygon as users give it

MASK_SIDE = 512
MAX_CORNERS = 10_000
_NUMBER = re.compile(r"-?(\d{1,9}(\.\d*)?|\.\d+)")
_HOW = (
    'Give the corners as "x,y x,y x,y", in pixels from the top left, or in fractions of the '
    "picture with a decimal point."
)


def parse_polygon(text: Region) -> Polygon:
    """Read "x,y x,y x,y"; WKT and JSON lists work too. Two corners make a rectangle."""
    if isinstance(text, str):
        words = re.findall(r"[^\s,;()\[\]]+", text.upper().replace("POLYGON", ""))
    else:
        words = [f"{number:f}" for corner in text for number in corner]
    if len(words) > 2 * MAX_CORNERS:
        raise UsageError(f"The region has more than {MAX_CORNERS:,} corners.")
    if len(words) < 4 or len(words) % 2 or not all(map(_NUMBER.fullmatch, words)):
        raise UsageError(f'The region "{text}" is not a polygon. {_HOW}')
    x, y = np.array(words, float).reshape(-1, 2).T
    if len(x) == 2:
        x, y = x[[0, 1, 1, 0]], y[[0, 0, 1, 1]]
    if np.linalg.matrix_rank(np.stack([x - x[0], y - y[0]])) < 2:
        raise UsageError(f'The region "{text}" has no area. {_HOW}')
    return tuple(zip(x.tolist(), y.tolist(), strict=True))


def in_fractions(polygon: Polygon, picture: Picture) -> NDArray[np.float64]:
    """The corners as fractions of the picture, which they already are if none is past 1.

    A corner outside the picture moves to its edge.
    """
    corners = np.array(polygon)
    width, height = picture.size or picture.pixels.shape[1::-1]
    corners = (corners / (width, height) if corners.max() > 1 else corners).clip(0, 1)
    if not np.ptp(corners, axis=0).all():
        raise HybridError(f"The region lies outside the picture of {width} x {height} pixels.")
    return corners


def polygon_mask(polygon: Polygon, picture: Picture) -> NDArray[np.bool_]:
    """A mask that spans the picture."""
    from PIL import ImageDraw  # which loads FreeType

    mask = Image.new("1", (MASK_SIDE, MASK_SIDE))
    points = (in_fractions(polygon, picture) * MASK_SIDE).clip(max=MASK_SIDE - 1)
    ImageDraw.Draw(mask).polygon(points.ravel().tolist(), fill=1)
    return np.asarray(mask)
