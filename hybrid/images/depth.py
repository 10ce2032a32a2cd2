"""From samples of any depth to eight bits."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# A file says how its samples are stored, not how many bits the sensor filled.
USUAL_WHITES = (1, 255, 1023, 4095, 16383, 65535)
SAMPLE = 250_000


def to_bytes(samples: NDArray[Any], valid: NDArray[np.bool_]) -> NDArray[np.uint8]:
    """Scale by the usual range that the samples fill, else by their own; ignore hot pixels."""
    step = max(int((valid.size / SAMPLE) ** 0.5), 1)
    some = samples[::step, ::step][valid[::step, ::step]].astype(np.float64)
    low, high = np.percentile(some, [0.1, 99.9]) if some.size else (0, 0)
    black = min(low, 0)
    filled = (usual for usual in USUAL_WHITES if low >= 0 and usual / 4 < high <= usual)
    white = next(filled, high)
    with np.errstate(over="ignore", invalid="ignore"):  # markers of no data can be huge
        scaled = samples.astype(np.float32)
        scaled -= black
        scaled *= 255 / (white - black) if white > black else 0
    scaled[~valid] = 0
    return scaled.clip(0, 255, out=scaled).round(out=scaled).astype(np.uint8)
