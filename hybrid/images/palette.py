"""Whether a picture's colours are a palette's, as a sonar's are, or a photo's."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIDE, BANDS = 32, 64  # the picture is averaged down, since JPEG smears colour across speckle
ROUNDING = 0.25  # of a grey level: how far rounding alone moves a colour
# Hue scatter, as a share of the strongest colour. Of real sonar in colour, 2% lies past the
# second figure, and so do 70% of real street photos.
PALETTE_UP_TO, PHOTO_FROM = 0.012, 0.033


def photo_likeness(pixels: NDArray[np.uint8]) -> float:
    """From 0 for grey or a palette, where brightness fixes the hue, to 1 for a photo's colours."""
    if pixels.ndim == 2:
        return 0.0
    small = Image.fromarray(pixels).resize((SIDE, SIDE), Image.Resampling.BOX).convert("YCbCr")
    brightness, *chroma = np.asarray(small, np.float32).reshape(-1, 3).T
    colours = np.take(chroma, brightness.argsort(), axis=1).reshape(2, BANDS, -1) - 128
    middle = colours.shape[2] // 2
    curve = np.sort(colours)[..., middle - 1 : middle + 1].mean(axis=2, keepdims=True)  # the median
    hue = np.arctan2(curve[1], curve[0])
    off_hue = float(np.abs(colours[1] * np.cos(hue) - colours[0] * np.sin(hue)).mean())
    scatter = (off_hue - ROUNDING) / (float(np.hypot(*curve).max()) + 1)
    return min(max((scatter - PALETTE_UP_TO) / (PHOTO_FROM - PALETTE_UP_TO), 0.0), 1.0)
