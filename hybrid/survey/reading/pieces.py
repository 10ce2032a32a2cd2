"""What every kind of input is read as: overlapping pieces of a flat picture of the bed.

Points are (n, 2) arrays of (column, row) in a piece's picture. A box is (left, top, right, bottom).
"""

import hashlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.images.picture import Picture
from hybrid.perception.boxes import Box

Grey = NDArray[np.uint8]
Points = NDArray[np.float64]

FINEST_M = 0.07  # a 1 m mine is 14 pixels; finer data is averaged down to this
TILE = 64  # pixels to a side of the ground that a seabed map gives one verdict
MARGIN_M = 70.0  # pieces overlap by twice this, so that one of them holds a 100 m wreck whole


@dataclass(frozen=True)
class Hints:
    """What the user knows and the files do not say."""

    crs: str | None = None  # of projected coordinates, such as "EPSG:32619"
    layback: float | None = None  # metres from the logged position back to the sonar
    pixel_size: float | None = None  # metres, for plain images
    tile: int = TILE


@dataclass(frozen=True)
class Outline:
    """An object in a piece."""

    points: Points  # its convex hull

    @property
    def box(self) -> Box:
        (left, top), (right, bottom) = self.points.min(axis=0), self.points.max(axis=0)
        return round(left), round(top), round(right), round(bottom)

    @property
    def centre(self) -> Points:
        return (self.points.min(axis=0) + self.points.max(axis=0)) / 2


class Geometry(Protocol):
    """Where a piece's pixels are. What is not known is NaN."""

    @property
    def pixel_m(self) -> float | None: ...

    def metres(self, points: Points) -> Points:
        """Coordinates on a plane, good for measuring sizes."""

    def degrees(self, points: Points) -> Points:
        """Longitude and latitude, WGS 84."""

    def describe(self, outline: Outline) -> dict[str, Any]:
        """The `box` in the source's own pixels, and whatever else this kind of source knows."""

    def box_of(self, box: Sequence[float]) -> Box:
        """Where a `box` that `describe` gave lies in this picture."""

    def heights(self, shadows: Points) -> NDArray[np.float64]:
        """The metres of height that cast each shadow, given as its start and then its end."""

    def moved(self, corner: tuple[int, int]) -> "Geometry":
        """The geometry of a window whose top left is at `corner`."""


@dataclass(frozen=True)
class Piece:
    """A grey picture. The cores of a source's pieces tile it; the rest is overlap."""

    pixels: NDArray[np.uint8]
    valid: NDArray[np.bool_]
    core: Box
    place: Box  # of the core, in the whole source
    geometry: Geometry
    warning: str | None = None
    corner: tuple[int, int] = (0, 0)  # of `pixels`, in the file's whole flat picture

    def cut(self, box: Box, *, longest: int | None = None) -> Picture:
        """A part as a picture of its own, shrunk if a side of it would pass `longest`."""
        window = np.s_[box[1] : box[3], box[0] : box[2]]
        pixels, valid = self.pixels[window], self.valid[window]
        if longest and (factor := longest / max(pixels.shape)) < 1:
            size = [max(round(side * factor), 1) for side in pixels.shape[::-1]]
            pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
            valid = cv2.resize(valid * np.uint8(255), size, interpolation=cv2.INTER_AREA) > 127
        pixels = np.ascontiguousarray(pixels)
        digest = hashlib.sha256(pixels.data).hexdigest()
        return Picture(pixels, None if valid.all() else valid, sha256=digest)


@dataclass(frozen=True)
class SurveyFile:
    """An opened file. A piece is read when it is called for, by any thread."""

    pieces: Sequence[Callable[[], Piece]]
    shape: tuple[int, int]  # of a raster, or of a recording once it is corrected
    flat_shape: tuple[int, int]  # of the picture that the pieces are cut from
    warnings: tuple[str, ...] = ()
    track: Sequence[Sequence[float]] = ()  # longitude and latitude; NaN where there is a gap
    track_m: float | None = None
    seconds: float | None = None
    affine: Sequence[float] = ()  # from a mosaic's pixels to its coordinates
    crs: str | None = None
    unvouched: bool = False  # nothing but its look says that it is sonar


def spans(length: int, core: int, margin: int) -> Iterator[tuple[int, int, int, int]]:
    """Cut a length evenly. Each span is (start, core's start, core's stop, stop)."""
    count = 1 if length <= core + 2 * margin else -(-length // core)
    for index in range(count):
        first, last = length * index // count, length * (index + 1) // count
        yield max(first - margin, 0), first, last, min(last + margin, length)


def unknown(points: Points) -> Points:
    return np.full_like(points, np.nan, dtype=np.float64)
