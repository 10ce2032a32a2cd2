"""From samples of any depth to eight bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A file says how its samples are stored, not how many bits the sensor filled.
USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
SAMPLE = 250_000
ROWS = 32  # converted at a time, so that a large image is never held as floats


def shades_of(samples: NDArray[Any], valid: NDArray[np.bool_]) -> tuple[float, float]:
    """Black and white: the usual range that the samples fill, else their own, less hot pixels."""
    step = max(int((np.count_nonzero(valid) / SAMPLE) ** 0.5), 1)
    some = samples[::step, ::step][valid[::step, ::step]].astype(np.float64)
    low, high = np.percentile(some, [0.1, 99.9]) if some.size else (0, 0)
    if samples.dtype.kind in "iu" and low >= 0:
        high = max(high, 255)
    filled = (usual for usual in USUAL_WHITES if low >= 0 and usual / 4 < high <= usual)
    return min(low, 0), next(filled, high)


def to_bytes(
    samples: NDArray[Any], valid: NDArray[np.bool_], shades: tuple[float, float] | None = None
) -> NDArray[np.uint8]:
    """Give the `shades` of the whole image, if this is a part of one."""
    black, white = shades or shades_of(samples, valid)
    gain = 255 / (white - black) if white > black else 0
    result = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), ROWS):
        rows = slice(top, top + ROWS)
        strip = np.where(valid[rows, :, None], samples[rows], black).astype(np.float64)
        result[rows] = ((strip.clip(black, white) - black) * gain).round()
    return result
