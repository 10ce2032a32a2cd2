"""Pictures in which no detector could see anything."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.images.picture import Picture

MIN_SIDE = 8
MIN_RANGE = 3  # of 255, between the darkest and the brightest
MIN_BRIGHTEST = 16
STRAY = 0.0005  # the share of pixels, at each end, that may be dust or hot pixels


def fault(picture: Picture) -> str | None:
    """A sentence that says why the picture is of no use, or None."""
    height, width = picture.pixels.shape[:2]
    if min(height, width) < MIN_SIDE:
        return f"The image is too small to judge: {width} x {height} pixels."
    if picture.valid is None and _plainly_lit(picture.pixels):
        return None
    mask = None if picture.valid is None else Image.fromarray(picture.valid)
    bands = np.reshape(Image.fromarray(picture.pixels).histogram(mask), (-1, 256)).cumsum(axis=1)
    total = bands[0, -1]
    if not total:
        return "The image is blank: every pixel is transparent or marked as no data."
    darkest = (bands <= STRAY * total).sum(axis=1)
    brightest = (bands < (1 - STRAY) * total).sum(axis=1)
    if (brightest - darkest).max() < MIN_RANGE:
        return f"The image is blank: it is all {'black' if brightest.max() < 8 else 'one shade'}."
    if brightest.max() < MIN_BRIGHTEST:
        return "The image is too dark to judge."
    return None


def _plainly_lit(pixels: NDArray[np.uint8]) -> bool:
    """Most pictures show it in a few hundred pixels, which spares counting them all."""
    few = pixels[:: len(pixels) // 16 + 1, :: pixels.shape[1] // 16 + 1]
    shades = sorted(few.tobytes()[:: 3 if few.ndim == 3 else 1])
    dark, bright = shades[len(shades) // 10], shades[-len(shades) // 10]
    return bright >= max(MIN_BRIGHTEST, dark + MIN_RANGE)
