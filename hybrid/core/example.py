"""A labelled picture in memory: what simulators draw, annotations load and training reads."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True)
class Example:
    """Whatever is left out is unlabelled, and teaches nothing.

    `pixels` is uint8, (height, width) or (height, width, 3). Each of `maps` has the same height
    and width: 1 on the cue, 0 off it, between for soft labels, and NaN where nobody said.
    """

    pixels: NDArray[np.uint8]
    maps: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)
    facts: Mapping[str, str] = field(default_factory=dict)  # categories' values and cues' levels
    label: str | None = None
    unusable: str | None = None  # why no verdict should be given, such as "glare"
    valid: NDArray[np.bool_] | None = None  # False where there is no data; None if all is valid
