"""Hide regions of a view without painting a cue in their place."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception.view import View

MID_TONES = 80, 160
FEATHER = 5  # pixels; a hard edge would look like the outline of an object


def neutral_fill(view: View) -> NDArray[np.uint8]:
    """The picture's median colour, held to mid tones: black is a shadow and white a highlight.

    It has the picture's own amount of grain, since a smooth patch would itself stand out.
    """
    pixels = view.pixels.reshape(-1, view.pixels.shape[2])
    colour = np.median(pixels[::7], axis=0)
    colour += np.clip(colour.mean(), *MID_TONES) - colour.mean()
    shade = view.pixels.mean(axis=2, dtype=np.float32)
    spread = 1.48 * np.median(np.abs(shade - cv2.GaussianBlur(shade, (0, 0), 3)))  # robust to edges
    grain = cv2.GaussianBlur(np.random.default_rng(0).normal(size=shade.shape), (0, 0), 0.6)
    return (colour + (grain * spread / grain.std())[..., None]).clip(0, 255).astype(np.uint8)


def hide(
    pixels: NDArray[np.uint8], fill: NDArray[np.uint8], shown: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """`pixels` where the (height, width) mask `shown` is set, and `fill` elsewhere."""
    share = cv2.blur(shown.astype(np.float32), (FEATHER, FEATHER))
    return cv2.blendLinear(pixels, fill, share, 1 - share).reshape(pixels.shape).astype(np.uint8)
