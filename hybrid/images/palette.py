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
    brightness, blue, red = np.asarray(small, np.float32).reshape(-1, 3).T
    colours = (blue - 128 + 1j * (red - 128))[brightness.argsort()].reshape(BANDS, -1)
    curve = np.median(colours.real, axis=1) + 1j * np.median(colours.imag, axis=1)
    off_hue = np.abs((colours * np.exp(-1j * np.angle(curve))[:, None]).imag).mean()
    scatter = (off_hue - ROUNDING) / (np.abs(curve).max() + 1)
    return float(np.clip((scatter - PALETTE_UP_TO) / (PHOTO_FROM - PALETTE_UP_TO), 0, 1))
