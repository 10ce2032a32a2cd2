"""An image as every stage sees it."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hybrid.images.exif import Capture


@dataclass(frozen=True)
class Picture:
    """Upright uint8 pixels, (height, width) if grey and (height, width, 3) if in colour."""

    pixels: NDArray[np.uint8]
    valid: NDArray[np.bool_] | None = None  # False where there is no data; None if all is valid
    size: tuple[int, int] | None = None  # the source's (width, height), if decoded smaller
    sha256: str = ""
    capture: Capture = field(default_factory=Capture)
