"""Model-labelled maps for cues that nobody drew but that show as dark or bright near an object.

Only clear cases are labelled. The rest stays unlabelled, and is learnt from exact masks.
"""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from hybrid.training.recipe import Brightness
from hybrid.training.sample import FULL, SOMEWHERE, UNLABELLED, Sample

DARK, NOT_DARK = 0.45, 0.7  # shares of the ground's median brightness
NOT_BRIGHT, BRIGHT = 0.15, 0.35  # shares of the way from that median to the brightest


def label_by_brightness(
    sample: Sample,
    names: Sequence[str],
    cues: Brightness,
    *,
    focus: str,
    shadow_in_box: bool = False,
) -> Sample:
    """Where a box takes in the object's shadow, the object is narrowed to its echo."""
    on_object = sample.maps[names.index(focus)]
    if (on_object == UNLABELLED).all():
        return sample
    grey = sample.pixels if sample.pixels.ndim == 2 else sample.pixels.mean(axis=-1)
    blur = max(max(grey.shape) / 200, min(max(grey.shape) / 90, 1.5), 0.6)
    smooth = cv2.GaussianBlur(grey.astype(np.float32), (0, 0), blur)
    clear = on_object == 0
    around = smooth[clear] if clear.mean() > 0.15 else smooth.ravel()
    black = np.percentile(smooth, 0.5)
    # Black borders and the water column would drag the ground's level down.
    ground = float(np.median(around[around >= 0.3 * np.percentile(around, 90)]))
    darkness = smooth / max(ground, 1)
    brightness = (smooth - ground) / max(smooth.max() - ground, ground / 2, 40)

    reach = np.ones((int(4 * blur),) * 2, np.uint8)
    near = cv2.dilate((~clear).astype(np.uint8), reach) > 0
    dark = cv2.morphologyEx((darkness < DARK).astype(np.uint8), cv2.MORPH_OPEN, np.ones((3, 3)))
    _, parts = cv2.connectedComponents(dark)
    # A dark band from edge to edge is the water column or the frame, whatever it touches.
    across = np.intersect1d(parts[:, 0], parts[:, -1])
    bands = np.union1d(across, np.intersect1d(parts[0], parts[-1]))
    cast = np.isin(parts, np.setdiff1d(parts[near], np.append(bands, 0)))
    blind = np.isin(parts, np.setdiff1d(bands, 0)) & ~near
    if (on_object == SOMEWHERE).any() or ground - black < 8:
        cast[:] = False

    lit = (brightness > BRIGHT) & ~clear & (on_object != SOMEWHERE)
    plain = (darkness > NOT_DARK) & (brightness < np.where(near, NOT_BRIGHT, 2 * BRIGHT))
    labels = {
        cues.dark: (cast, (darkness > NOT_DARK) | blind),
        cues.bright: (lit, plain | (darkness <= NOT_DARK)),
        cues.ground: (plain & clear, cast | lit | blind),
    }
    maps = sample.maps.copy()
    for name, (yes, no) in labels.items():
        plane = maps[names.index(name)]
        if (plane == UNLABELLED).all():
            plane[no], plane[yes] = 0, FULL
    if shadow_in_box:
        plane = maps[names.index(focus)]
        echo = cv2.morphologyEx(lit.view(np.uint8), cv2.MORPH_OPEN, np.ones((2, 2)))
        beside = cv2.dilate(echo, np.ones((5, 5))) > 0
        plane[~beside if echo.any() else darkness < NOT_DARK] = 0
        plane[lit & beside] = FULL
    return replace(sample, maps=maps)
