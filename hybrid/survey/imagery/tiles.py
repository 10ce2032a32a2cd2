"""A grey picture of any size, as a tiled TIFF with overviews. Black, 0, means no data.

Each level is half the size of the one before, down to a single tile. Empty tiles take no room and
no time. That is why GDAL does not write these: it would read every one to make the overviews.
"""

import json
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import lru_cache
from itertools import product
from pathlib import Path
from tempfile import TemporaryFile
from threading import Lock
from typing import Any, Self

import cv2
import numpy as np
import tifffile
from PIL import Image

from hybrid.core.files import replacing
from hybrid.core.formats import check_format
from hybrid.images.encode import encode
from hybrid.survey.reading.pieces import Box, Grey

FORMAT = 1
SIDE = 256
NO_DATA_TAG = (42113, "s", 0, "0", True)  # GDAL's
CLASSIC_TILES = 40_000  # more might pass the 4 GB of a TIFF that is not a BigTIFF


class TileCanvas:
    """A picture that any thread draws on, in any order. It waits in a nameless file in `folder`."""

    def __init__(self, shape: tuple[int, int], folder: Path) -> None:
        self.shape, self._folder = shape, folder
        self._slots, self._lock = dict[tuple[int, int], int](), Lock()

    def __enter__(self) -> Self:
        self._file = TemporaryFile(dir=self._folder)
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def draw(self, left: int, top: int, pixels: Grey) -> None:
        """What is black in `pixels` leaves the canvas as it was."""
        box = left, top, left + pixels.shape[1], top + pixels.shape[0]
        for key, in_tile, in_box in _overlaps(box, self.shape):
            if (part := pixels[in_box]).any():
                with self._lock:
                    tile = self._tile(key)
                    np.copyto(tile[in_tile], part, where=part > 0)
                    self._file.seek(self._slots.setdefault(key, len(self._slots) * SIDE**2))
                    self._file.write(tile.data)

    def save(self, path: Path, about: Mapping[str, Any], tags: Sequence[Any] = ()) -> None:
        """Write it atomically. `about` comes back as `TiledPicture.about`."""
        first = {"description": json.dumps({"format": FORMAT, **about})}
        with (
            replacing(path) as scratch,
            tifffile.TiffWriter(scratch, bigtiff=len(self._slots) > CLASSIC_TILES) as tiff,
            ExitStack() as levels,
        ):
            level = self
            while True:
                rows, columns = level.shape
                half = levels.enter_context(
                    TileCanvas((-(-rows // 2), -(-columns // 2)), self._folder)
                )
                tiff.write(
                    level._compressed(half),
                    shape=level.shape,
                    dtype="uint8",
                    tile=(SIDE, SIDE),
                    compression="zlib",
                    photometric="minisblack",
                    metadata=None,
                    software="hybrid",
                    extratags=[NO_DATA_TAG, *(tags if level is self else ())],
                    **(first if level is self else {"subfiletype": 1}),
                )
                if max(level.shape) <= SIDE:
                    return
                level = half

    def _tile(self, key: tuple[int, int]) -> Grey:
        tile = np.zeros((SIDE, SIDE), np.uint8)
        if key in self._slots:
            self._file.seek(self._slots[key])
            self._file.readinto(tile.data)
        return tile

    def _compressed(self, half: "TileCanvas") -> Iterator[bytes]:
        """Each tile in TIFF's order, drawn at half size on `half` as it passes."""
        for row, column in product(*(range(-(-side // SIDE)) for side in self.shape)):
            if (column, row) not in self._slots:
                yield b""
                continue
            tile = self._tile((column, row))
            half.draw(column * SIDE // 2, row * SIDE // 2, _halved(tile))
            deflate = zlib.compressobj(strategy=zlib.Z_RLE)  # speckle has no repeats to look for
            yield deflate.compress(tile.data) + deflate.flush()


@dataclass(frozen=True)
class TiledPicture:
    """A saved canvas. Reading a part takes the same time whatever the size of the whole."""

    path: Path
    about: Mapping[str, Any]
    shapes: Sequence[tuple[int, int]]  # by level
    offsets: Sequence[Sequence[int]]
    lengths: Sequence[Sequence[int]]

    def read(self, box: Box, level: int = 0) -> Grey:
        """A box in a level's own pixels. It may reach outside the picture."""
        pixels = np.zeros((box[3] - box[1], box[2] - box[0]), np.uint8)
        across = -(-self.shapes[level][1] // SIDE)
        with self.path.open("rb") as file:
            for (column, row), in_tile, in_box in _overlaps(box, self.shapes[level]):
                if length := self.lengths[level][index := row * across + column]:
                    file.seek(self.offsets[level][index])
                    tile = zlib.decompressobj().decompress(file.read(length), SIDE**2)
                    pixels[in_box] = np.frombuffer(tile, np.uint8).reshape(SIDE, SIDE)[in_tile]
        return pixels


def open_tiled(path: Path) -> TiledPicture | None:
    """None if the file is missing, or is not one that a canvas saved."""
    try:
        stat = path.stat()
        return _opened(path, stat.st_mtime_ns, stat.st_size)
    except (FileNotFoundError, LookupError, TypeError, ValueError, tifffile.TiffFileError):
        return None


def tile_png(pixels: Grey) -> bytes | None:
    """Transparent where there is no data, and None if there is none at all."""
    if not pixels.any():
        return None
    image = Image.fromarray(pixels)
    image.info["transparency"] = 0
    return encode(image, "png")


@lru_cache(64)
def _opened(path: Path, *version: int) -> TiledPicture:
    with tifffile.TiffFile(path) as tiff:
        pages: list[Any] = list(tiff.pages)
    about = json.loads(pages[0].description)
    check_format(about["format"], FORMAT, path)
    levels = ((page.shape, page.dataoffsets, page.databytecounts) for page in pages)
    return TiledPicture(path, about, *zip(*levels, strict=True))


def _overlaps(box: Box, shape: tuple[int, int]) -> Iterator[tuple[tuple[int, int], Any, Any]]:
    """The column and row of each tile that a box meets, and their overlap as a slice of each."""

    def along(low: int, high: int, limit: int) -> Iterator[tuple[int, slice, slice]]:
        for index in range(max(low, 0) // SIDE, -(-min(high, limit) // SIDE)):
            edge = index * SIDE
            start, stop = max(low, edge), min(high, edge + SIDE, limit)
            if start < stop:
                yield index, slice(start - edge, stop - edge), slice(start - low, stop - low)

    for down, across in product(along(*box[1::2], shape[0]), along(*box[::2], shape[1])):
        yield (across[0], down[0]), (down[1], across[1]), (down[2], across[2])


def _halved(tile: Grey) -> Grey:
    """The mean of the pixels that have data, so that a thin line shows at every level."""
    total, count = (
        cv2.resize(each.astype(np.float32), None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
        for each in (tile, tile > 0)
    )
    return np.asarray(cv2.convertScaleAbs(total / np.maximum(count, 0.25)))
