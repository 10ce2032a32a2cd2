"""Whether a camera has frozen or moved, from its pictures alone."""

import zlib
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

BANDS = 16
FROZEN_BANDS = 12  # a clock printed on the picture may go on changing in the others
SIDE = 64
MOVED_SHARE = 0.06  # of the picture's side
MATCH = 0.2  # unrelated views seldom correlate this well
_WINDOW = cv2.createHanningWindow((SIDE, SIDE), cv2.CV_32F) ** 0.25  # the edges count too


def band_sums(pixels: NDArray[np.uint8]) -> tuple[int, ...]:
    """Sensor noise changes every band of a live camera's picture."""
    return tuple(zlib.crc32(band[::2].tobytes()) for band in np.array_split(pixels, BANDS))


def repeats(before: Sequence[int], after: Sequence[int]) -> bool:
    return sum(old == new for old, new in zip(before, after, strict=False)) >= FROZEN_BANDS


def sketch(pixels: NDArray[np.uint8]) -> bytes:
    """The picture's fine structure, with the lighting divided out."""
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.shape[2] == 3 else pixels
    small = cv2.resize(grey, (SIDE, SIDE), interpolation=cv2.INTER_AREA).astype(np.float32)
    detail = np.log1p(small) - cv2.GaussianBlur(np.log1p(small), (0, 0), 2)
    return (127 * np.tanh(detail / (np.median(abs(detail)) * 3 + 1e-4))).astype(np.int8).tobytes()


def has_moved(references: Sequence[bytes], now: bytes) -> bool | None:
    """Judged by the first reference that still matches. None if none does."""
    for reference in references:
        shift, match = cv2.phaseCorrelate(_windowed(reference), _windowed(now))
        if match >= MATCH:
            return bool(np.linalg.norm(shift) > MOVED_SHARE * SIDE)
    return None if references else False


def _windowed(sketched: bytes) -> NDArray[Any]:
    return np.frombuffer(sketched, np.int8).reshape(SIDE, SIDE) * _WINDOW
