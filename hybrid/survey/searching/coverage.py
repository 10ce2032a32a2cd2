"""What was searched: a small picture of each piece, and where on the earth it lies."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from hybrid.core import geodesy
from hybrid.images.encode import to_png
from hybrid.images.picture import Picture
from hybrid.survey.reading.pieces import Piece, Points

THUMBNAIL = 640
RUNG_PIXELS = 96
UNLIT = 0.3  # of the bed's usual grey


@dataclass(frozen=True)
class Patch:
    """A piece's core. Its picture is transparent where nothing could have been seen."""

    picture: bytes
    rungs: Sequence[Sequence[Sequence[float]]]  # as `rungs_of` gives them
    searched: int  # pixels
    pixels: int
    pixel_m: float | None


def patch_of(piece: Piece) -> Patch:
    core = piece.cut(piece.core, longest=THUMBNAIL)
    small, seen = (
        core.pixels,
        np.ones(core.pixels.shape, bool) if core.valid is None else core.valid,
    )
    area = (piece.core[2] - piece.core[0]) * (piece.core[3] - piece.core[1])
    if seen.any():  # a broad shadow hides whatever lies in it
        unlit = (small < UNLIT * np.median(small[seen])).view(np.uint8)
        seen &= cv2.morphologyEx(unlit, cv2.MORPH_OPEN, np.ones((5, 5))) == 0
    searched = round(float(seen.mean()) * area)
    picture = to_png(Picture(small, seen))
    return Patch(picture, rungs_of(piece).tolist(), searched, area, piece.geometry.pixel_m)


def rungs_of(piece: Piece) -> Points:
    """The degrees of the core's left and right edges, at even steps down it: (steps, 2, 2)."""
    left, top, right, bottom = piece.core
    rows = np.linspace(top, bottom, (bottom - top) // RUNG_PIXELS + 2)
    points = np.array([(column, row) for row in rows for column in (left, right)])
    return geodesy.wrapped(piece.geometry.degrees(points)).reshape(-1, 2, 2)


def searched_share(patches: Sequence[Patch]) -> float:
    return sum(each.searched for each in patches) / sum(each.pixels for each in patches)
