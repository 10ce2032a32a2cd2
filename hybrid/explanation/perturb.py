"""Hide regions of a view without painting a cue in their place."""

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.perception.view import View

MID_TONES = 64, 176
MID_GREY = 128
BLUR = 3 / 16  # of the view's side; less leaves a trace of a large shadow
FEATHER = 5  # pixels; a hard edge of plain grey would look like the outline of an object


def neutral_fill(view: View) -> NDArray[np.uint8]:
    """What a hidden region becomes.

    A grey picture is blurred until no shape is left, since an even patch on uneven ground would be
    a new shape. It is held to mid tones, since black is a shadow and white a highlight. In colour,
    a blur would still look like the mud or the leaves that it hides, so the fill is plain grey.
    """
    height, width, channels = view.pixels.shape
    if channels > 1:
        return np.full_like(view.pixels, MID_GREY)
    small = cv2.resize(view.pixels, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    blurred = cv2.resize(cv2.GaussianBlur(small, (0, 0), BLUR * small.size**0.5), (width, height))
    return blurred.clip(*MID_TONES).astype(np.uint8).reshape(view.pixels.shape)


def hide(
    pixels: NDArray[np.uint8], fill: NDArray[np.uint8], shown: NDArray[np.bool_]
) -> NDArray[np.uint8]:
    """`pixels` where the (height, width) mask `shown` is set, and `fill` elsewhere."""
    if pixels.shape[2] == 1:  # a blur already matches what is round it
        return np.where(shown[..., None], pixels, fill)
    share = cv2.blur(shown.astype(np.float32), (FEATHER, FEATHER))
    return cv2.blendLinear(pixels, fill, share, 1 - share).reshape(pixels.shape).astype(np.uint8)
