"""Pictures in which no detector could see anything."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from hybrid.images.picture import Picture

MIN_SIDE = 8
MIN_RANGE = 3  # of 255, between the darkest and the brightest
MIN_BRIGHTEST = 16
STRAY = 0.0005  # the share of pixels, at each end, that may be dust or hot pixels
MAX_LIKENESS = 0.05  # of neighbouring pixels, as a correlation
MAX_SKEW = 0.25  # sonar speckle has a long bright tail, and made-up noise has none
MAX_DEVIATIONS = 5.5  # of an 8 x 8 block's mean from the picture's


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


def is_noise(picture: Picture) -> bool:
    """Whether every pixel looks drawn by chance, alone, with nothing standing out anywhere."""
    green = picture.pixels if picture.pixels.ndim == 2 else picture.pixels[..., 1]
    # Most pictures show in one corner that they are not, which spares reading the rest.
    if _likeness(green[:32, :32]) > 4 * MAX_LIKENESS or _likeness(green) >= MAX_LIKENESS:
        return False
    scores = (green.astype(np.float32) - float(green.mean())) / float(green.std())
    blocks = np.asarray(Image.fromarray(scores[: len(scores) // 8 * 8]).reduce(8))[:, :-1]
    return bool(
        _likeness(green.T) < MAX_LIKENESS
        and abs((scores**3).mean()) < MAX_SKEW
        and 8 * np.abs(blocks).max(initial=0) < MAX_DEVIATIONS
    )


def _likeness(shades: NDArray[np.uint8]) -> float:
    flat = shades.astype(np.float32).ravel()
    flat -= flat.mean()
    power = float(flat @ flat)
    return float(flat[1:] @ flat[:-1]) / power if power else 1.0


def _plainly_lit(pixels: NDArray[np.uint8]) -> bool:
    """Most pictures show it in a few hundred pixels, which spares counting them all."""
    few = pixels[:: len(pixels) // 16 + 1, :: pixels.shape[1] // 16 + 1]
    shades = sorted(few.tobytes()[:: 3 if few.ndim == 3 else 1])
    dark, bright = shades[len(shades) // 10], shades[-len(shades) // 10]
    return bright >= max(MIN_BRIGHTEST, dark + MIN_RANGE)
