"""Mosaics, which say where they are, and plain waterfall images, which do not."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.images.depth import to_bytes
from hybrid.images.pages import file_and_page
from hybrid.images.quality import fault
from hybrid.images.read import read_image
from hybrid.survey.reading.blanks import Mask, blank_bands, blank_corners
from hybrid.survey.reading.georeference import Georeference, Grid, georeference_of, opened
from hybrid.survey.reading.pieces import (
    FINEST_M,
    MARGIN_M,
    Grey,
    Hints,
    Piece,
    Points,
    SurveyFile,
    spans,
)

# From a window's corners in the file, and the size wanted, to its pixels, its mask and a warning.
WindowReader = Callable[[Points, tuple[int, int]], tuple[Grey, Mask, str | None]]

CORE, STRIP = 3072, 64
MAX_MARGIN = 1024
MAX_PIXELS = 10**11


class Blank(HybridError):
    """A file that was read, and shows nothing."""


def open_raster(path: Path, hints: Hints) -> SurveyFile:
    """A TIFF mosaic is read in pieces, and any other image whole."""
    is_later_page = file_and_page(path)[0] != path
    place = None if is_later_page else georeference_of(path, hints.crs)
    if place and path.suffix.lower() in (".tif", ".tiff"):
        with opened(path) as mosaic:
            shape = mosaic.shape
        if shape[0] * shape[1] > MAX_PIXELS:
            raise HybridError(
                f"{path}: it has more than {MAX_PIXELS:,} pixels. Cut it into sheets."
            )
        return _mosaic(partial(_tiff_window, path), shape, place, hints)
    picture = read_image(path)
    if reason := fault(picture):
        raise Blank(f"{path}: {reason}")
    pixels = _grey(picture.pixels)
    valid = ~(blank_corners if place else blank_bands)(pixels)
    read = partial(_window, pixels, valid & (True if picture.valid is None else picture.valid))
    if place:
        return replace(_mosaic(read, pixels.shape, place, hints), unvouched=True)
    pieces = _pieces(read, Grid(hints.pixel_size), pixels.shape, MAX_MARGIN)
    return SurveyFile(pieces, pixels.shape, pixels.shape, unvouched=True)


def _mosaic(
    read: WindowReader, shape: tuple[int, int], place: Georeference, hints: Hints
) -> SurveyFile:
    """Its pixels are made square, and no finer than a recording's."""
    size = np.array(shape[::-1])
    corner = size / 2 + np.array([(0, 0), (1, 0), (0, 1)])
    sides = np.linalg.norm(Grid(None, place).metres(corner)[1:], axis=1)
    pixel_m, flat, notes = hints.pixel_size, size, tuple[str, ...]()
    if (sides > 0).all():
        pixel_m = max(float(sides.min()), float(sides.max()) / 4, FINEST_M)
        step = np.where(np.abs(pixel_m / sides - 1) < 0.02, 1, pixel_m / sides)
        flat = (size / step).round().astype(int).clip(1)
    else:
        notes = ("The mosaic has no usable coordinate system. Add --crs to get positions.",)
    margin = min(int(MARGIN_M / pixel_m), MAX_MARGIN) if pixel_m else MAX_MARGIN
    width, height = flat.tolist()
    pieces = _pieces(read, Grid(pixel_m, place, (size / flat).tolist()), (height, width), margin)
    return SurveyFile(pieces, shape, (height, width), notes, affine=place.affine, crs=place.crs)


def _pieces(
    read: WindowReader, grid: Grid, shape: tuple[int, int], margin: int
) -> list[Callable[[], Piece]]:
    def piece(down: tuple[int, ...], across: tuple[int, ...]) -> Piece:
        corners = np.column_stack([across, down])  # the window's first, the core's two, its last
        size, corner = (across[3] - across[0], down[3] - down[0]), (across[0], down[0])
        pixels, valid, warning = read(corners[::3] * grid.step, size)
        core = tuple((corners[1:3] - corner).ravel().tolist())
        place = tuple((corners[1:3] * grid.step).round().astype(int).ravel().tolist())
        return Piece(pixels, valid, core, place, grid.moved(corner), warning, corner)

    cuts = product(*(spans(length, CORE, margin) for length in shape))
    return [partial(piece, *cut) for cut in cuts]


def _window(
    pixels: Grey, valid: Mask, corners: Points, size: tuple[int, int]
) -> tuple[Grey, Mask, None]:
    (left, top), (right, bottom) = corners.round().astype(int)
    pixels, valid = pixels[top:bottom, left:right], valid[top:bottom, left:right]
    if pixels.shape != size[::-1]:
        pixels = np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))
        valid = cv2.resize(valid * np.uint8(255), size, interpolation=cv2.INTER_AREA) == 255
    return pixels, valid, None


def _tiff_window(
    path: Path, corners: Points, size: tuple[int, int]
) -> tuple[Grey, Mask, str | None]:
    from rasterio.enums import ColorInterp

    with opened(path) as mosaic:
        palette = mosaic.colormap(1) if mosaic.colorinterp[0] == ColorInterp.palette else None
        columns, rows = np.minimum(corners, mosaic.shape[::-1]).T.tolist()
        bands, valid, whole = _read(mosaic, rows, columns, size[::-1])
    if palette:
        bands = np.array([palette[index][:3] for index in sorted(palette)], np.uint8)[bands[..., 0]]
    elif bands.dtype != np.uint8:
        bands = to_bytes(bands, valid)
    pixels = _grey(bands if bands.shape[-1] == 3 else bands[..., 0])
    warning = None if whole else "The file is cut off or damaged. What could be read was scanned."
    return pixels, valid & ~blank_corners(pixels), warning


def _read(
    mosaic: Any, rows: list[float], columns: list[float], shape: tuple[int, int]
) -> tuple[NDArray[Any], NDArray[np.bool_], bool]:
    """A window's samples, where they are valid, and whether all of it could be read."""
    from rasterio.enums import ColorInterp, Resampling
    from rasterio.errors import RasterioIOError

    first = mosaic.colorinterp[0]
    indexes = [1, 2, 3] if first == ColorInterp.red and mosaic.count >= 3 else [1]
    method = Resampling.nearest if first == ColorInterp.palette else Resampling.average
    bands = np.zeros((*shape, len(indexes)), mosaic.dtypes[0])
    valid, whole = np.zeros(shape, bool), True
    for top in range(0, shape[0], STRIP):
        bottom = min(top + STRIP, shape[0])
        window = np.interp([top, bottom], (0, shape[0]), rows).tolist(), columns
        try:
            samples = mosaic.read(
                indexes,
                window=window,
                out_shape=(bottom - top, shape[1]),
                resampling=method,
                masked=True,
            )
        except RasterioIOError:
            whole = False
            continue
        bands[top:bottom] = np.moveaxis(samples.data, 0, -1)
        valid[top:bottom] = ~np.ma.getmaskarray(samples).all(axis=0)
    return bands, valid & np.isfinite(bands).all(axis=-1), whole


def _grey(pixels: Grey) -> Grey:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) if pixels.ndim == 3 else pixels
