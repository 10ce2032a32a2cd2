"""From samples of any depth to eight bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A file says how its samples are stored, not how many bits the sensor filled.
USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
SAMPLE = 250_000
ROWS = 256  # converted at a time, so that a large image is never held as floats


def to_bytes(samples: NDArray[Any], valid: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Scale by the usual range that the samples fill, else by their own. Hot pixels are clipped."""
    step = max(int((np.count_nonzero(valid) / SAMPLE) ** 0.5), 1)
    some = samples[::step, ::step][valid[::step, ::step]].astype(np.float64)
    low, high = np.percentile(some, [0.1, 99.9]) if some.size else (0, 0)
    if samples.dtype.kind in "iu" and low >= 0:
        high = max(high, 255)
    filled = (usual for usual in USUAL_WHITES if low >= 0 and usual / 4 < high <= usual)
    black, white = min(low, 0), next(filled, high)
    gain = 255 / (white - black) if white > black else 0
    result = np.empty(samples.shape, np.uint8)
    for top in range(0, len(samples), ROWS):
        rows = slice(top, top + ROWS)
        strip = np.where(valid[rows, :, None], samples[rows], black).astype(np.float64)
        result[rows] = ((strip.clip(black, white) - black) * gain).round()
    return result
