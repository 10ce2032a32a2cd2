"""A picture as the network receives it."""

import math
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.images.picture import Picture
from hybrid.perception.settings import Settings

STRIDE = 32
MAX_ASPECT = 4.0

Frame = tuple[float, float, float, float]  # left, top, right and bottom, as shares of a picture
WHOLE: Frame = (0.0, 0.0, 1.0, 1.0)


@dataclass(frozen=True)
class View:
    """A picture or a part of it, resized: uint8 pixels (height, width, 1 or 3)."""

    pixels: NDArray[np.uint8]
    valid: NDArray[np.bool_] | None = None
    region: NDArray[np.bool_] | None = None  # where the user asked for coverage to be measured
    frame: Frame = WHOLE  # the part of the picture that it shows
    inverted: bool = False  # it is the picture's negative


def view_size(width: int, height: int, size: int) -> tuple[int, int]:
    """The (width, height) with about size x size pixels that best keeps the proportions."""
    stretch = math.sqrt(min(max(width / height, 1 / MAX_ASPECT), MAX_ASPECT))
    cells = size / STRIDE
    return max(round(cells * stretch), 1) * STRIDE, max(round(cells / stretch), 1) * STRIDE


def make_view(
    picture: Picture,
    settings: Settings,
    *,
    region: NDArray[np.bool_] | None = None,
    frame: Frame = WHOLE,
    inverted: bool = False,
) -> View:
    """`region` is a mask of any size, which is taken to span the part in `frame`."""
    picture = part_of(picture, frame)
    height, width = picture.pixels.shape[:2]
    size = (settings.size,) * 2 if settings.square else view_size(width, height, settings.size)
    pixels = filled(picture, grey=settings.grey)
    resized = np.asarray(Image.fromarray(pixels).resize(size, Image.Resampling.BILINEAR))
    if inverted:
        resized = ~resized
    if settings.grey:
        resized = level_grey(resized)
    return View(
        resized.reshape(size[1], size[0], -1),
        None if picture.valid is None else resize_mask(picture.valid, size) > 0.5,
        None if region is None else resize_mask(region, size) > 0,
        frame,
        inverted,
    )


def part_of(picture: Picture, frame: Frame) -> Picture:
    """What lies in the frame, as a picture of its own."""
    if frame == WHOLE:
        return picture
    part = _cells(frame, picture.pixels.shape)
    valid = None if picture.valid is None or picture.valid[part].all() else picture.valid[part]
    return Picture(picture.pixels[part], valid, sha256=picture.sha256)


def in_whole(
    cells: NDArray[np.float32], frame: Frame, size: tuple[int, int]
) -> NDArray[np.float32]:
    """A view's map on a (width, height) grid over the whole picture. Outside the frame it is 0."""
    whole = np.zeros(size[::-1], np.float32)
    part = whole[_cells(frame, whole.shape)]
    part[:] = Image.fromarray(cells).resize(part.shape[::-1], Image.Resampling.BILINEAR)
    return whole


def _cells(frame: Frame, shape: tuple[int, ...]) -> tuple[slice, slice]:
    def span(start: float, stop: float, length: int) -> slice:
        first = min(round(start * length), length - 1)
        return slice(first, max(round(stop * length), first + 1))

    return span(*frame[1::2], shape[0]), span(*frame[::2], shape[1])


def filled(picture: Picture, *, grey: bool) -> NDArray[np.uint8]:
    """Grey or RGB pixels. Black would read as shadow, so a gap takes the picture's own average."""
    pixels = picture.pixels
    if (pixels.ndim == 2) != grey:
        pixels = np.asarray(
            cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if grey else cv2.COLOR_GRAY2RGB)
        )
    if picture.valid is not None and picture.valid.any():
        pixels = pixels.copy()
        pixels[~picture.valid] = pixels[picture.valid].mean(axis=0)
    return pixels


def level_grey(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Bring the median to a fixed grey, so that gain and palette matter little.

    Black and white stay where they are, which keeps shadows dark and highlights bright.
    """
    counts = cv2.calcHist([pixels.ravel()[::3]], [0], None, [256], [0, 256])
    median = counts.cumsum(dtype=float).searchsorted(pixels.size / 6)
    return np.asarray(cv2.LUT(pixels, _curve(int(median))), np.uint8).reshape(pixels.shape)


@cache
def _curve(median: int) -> NDArray[np.uint8]:
    shade = np.linspace(0, 1, 256)
    gain = float(np.clip(0.6 * (255 - median) / max(median, 1), 0.4, 5.0))
    curve = gain * shade / (1 + (gain - 1) * shade)
    return (curve * 255 + 0.5).astype(np.uint8)


def resize_mask(mask: NDArray[np.bool_], size: tuple[int, int]) -> NDArray[np.float32]:
    """The share of each pixel of a (width, height) grid that the mask covers."""
    return np.asarray(Image.fromarray(mask.astype(np.float32)).resize(size, Image.Resampling.BOX))
