"""A labelled picture in the compact form that training stores, moves and warps."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.example import Example
from hybrid.images.picture import Picture
from hybrid.perception.view import filled

# A map's byte is a share out of FULL, or one of the codes above it.
FULL = 250
SOMEWHERE = 253  # the cue is in this area, but nobody marked where
IN_BOX = 254  # the cue fills a fair part of this area
UNLABELLED = 255

Box = tuple[int, int, int, int]  # left, top, width, height


@dataclass(frozen=True)
class Sample:
    pixels: NDArray[np.uint8]  # (height, width) or (height, width, 3)
    maps: NDArray[np.uint8]  # (maps, height, width)
    facts: Mapping[str, str] = field(default_factory=dict)
    label: str | None = None
    unusable: str | None = None
    inverted: bool = False  # strong echoes are dark


def pack(example: Example, names: Sequence[str], *, grey: bool) -> Sample:
    pixels = filled(Picture(example.pixels, example.valid), grey=grey)
    maps = np.full((len(names), *pixels.shape[:2]), UNLABELLED, np.uint8)
    for plane, name in zip(maps, names, strict=True):
        if name in example.maps:
            plane[:] = np.nan_to_num(example.maps[name].clip(0, 1) * FULL + 0.5, nan=UNLABELLED)
    if example.valid is not None:
        maps[:, ~example.valid] = UNLABELLED
    return Sample(pixels, maps, example.facts, example.label, example.unusable)


def box_around(plane: NDArray[np.uint8]) -> Box | None:
    """Where the labels put the cue, if they do."""
    marked = (plane > FULL // 2) & (plane <= FULL) | (plane == IN_BOX)
    rows, columns = np.flatnonzero(marked.any(axis=1)), np.flatnonzero(marked.any(axis=0))
    if not rows.size:
        return None
    left, top = int(columns[0]), int(rows[0])
    return left, top, int(columns[-1]) + 1 - left, int(rows[-1]) + 1 - top


def cropped(sample: Sample, box: Box) -> Sample:
    left, top, across, down = box
    rows, columns = slice(top, top + down), slice(left, left + across)
    pixels, maps = sample.pixels[rows, columns], sample.maps[:, rows, columns]
    return replace(sample, pixels=np.array(pixels), maps=np.array(maps))


def resized(sample: Sample, width: int, height: int) -> Sample:
    """The sample at another size."""
    pixels = cv2.resize(sample.pixels, (width, height), interpolation=cv2.INTER_AREA)
    maps = [
        cv2.resize(each, (width, height), interpolation=cv2.INTER_NEAREST) for each in sample.maps
    ]
    return replace(sample, pixels=np.asarray(pixels), maps=np.array(maps))
