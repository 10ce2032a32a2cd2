"""GeoTIFF mosaics and plain waterfall images."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.images.depth import to_bytes
from hybrid.images.quality import fault
from hybrid.images.read import read_image
from hybrid.survey import geodesy
from hybrid.survey.reading.blanks import blank_bands, blank_corners
from hybrid.survey.reading.pieces import (
    FINEST_M,
    MARGIN_M,
    Box,
    Hints,
    Outline,
    Piece,
    Points,
    SurveyFile,
    spans,
    unknown,
)

CORE, STRIP = 3072, 64
MAX_MARGIN = 1024
MAX_PIXELS = 10**11
MOSAIC_ERROR_M = 3.0  # a mosaic does not say how well its lines were navigated


class Blank(HybridError):
    """A file that was read, and shows nothing."""


@dataclass(frozen=True)
class Grid:
    """The geometry of a window on a raster. `affine` takes the file's pixels to its coordinates."""

    pixel_m: float | None
    origin: tuple[int, int] = (0, 0)
    step: tuple[float, float] = (1.0, 1.0)  # the file's pixels in one of the piece's
    affine: Any = None
    to_degrees: Callable[[Points], Points] | None = None

    def metres(self, points: Points) -> Points:
        degrees = self.degrees(points)
        if np.isnan(degrees).any():
            return points * (self.pixel_m or np.nan)
        return geodesy.offsets(degrees, degrees[0])

    def degrees(self, points: Points) -> Points:
        return self.to_degrees(self._coordinates(points)) if self.to_degrees else unknown(points)

    def describe(self, outline: Outline) -> dict[str, Any]:
        corners = np.reshape(outline.box, (2, 2)) * self.step + self.origin
        described: dict[str, Any] = {"box": corners.round().astype(int).ravel().tolist()}
        if self.affine is not None:
            described["uncertainty_m"] = np.hypot(MOSAIC_ERROR_M, self.pixel_m or 0)
            if self.to_degrees is None:
                ((described["easting"], described["northing"]),) = self._coordinates(
                    outline.centre[None]
                )
        return described

    def _coordinates(self, points: Points) -> Points:
        matrix = np.reshape(self.affine[:6], (2, 3))
        return (points * self.step + self.origin) @ matrix[:, :2].T + matrix[:, 2]


def open_image(path: Path, hints: Hints) -> SurveyFile:
    picture = read_image(path)
    if reason := fault(picture):
        raise Blank(f"{path}: {reason}")
    pixels = _grey(picture.pixels)
    valid = ~blank_bands(pixels) & (True if picture.valid is None else picture.valid)

    def piece(down: tuple[int, ...], across: tuple[int, ...]) -> Piece:
        window = np.s_[down[0] : down[3], across[0] : across[3]]
        core = (across[1] - across[0], down[1] - down[0], across[2] - across[0], down[2] - down[0])
        grid = Grid(hints.pixel_size, (across[0], down[0]))
        return Piece(pixels[window], valid[window], core, _place(down, across), grid)

    cuts = product(*(spans(length, CORE, MAX_MARGIN) for length in pixels.shape))
    return SurveyFile([partial(piece, *cut) for cut in cuts], pixels.shape, unvouched=True)


def open_tiff(path: Path, hints: Hints) -> SurveyFile:
    """A TIFF that does not say where it is counts as a plain image."""
    with opened(path) as mosaic:
        affine, shape, crs = mosaic.transform, mosaic.shape, mosaic.crs
    if affine.is_identity or affine.is_degenerate:
        return open_image(path, hints)
    if shape[0] * shape[1] > MAX_PIXELS:
        raise HybridError(f"{path}: it has more than {MAX_PIXELS:,} pixels. Cut it into sheets.")
    system = crs.to_wkt() if crs and (crs.is_projected or crs.is_geographic) else hints.crs
    to_degrees = geodesy.to_degrees(system) if system else None
    middle = np.array(shape[::-1]) / 2 + np.array([(0, 0), (1, 0), (0, 1)])
    sizes = np.linalg.norm(
        Grid(None, affine=affine, to_degrees=to_degrees).metres(middle)[1:], axis=1
    )
    pixel_m, step, notes = hints.pixel_size, np.ones(2), tuple[str, ...]()
    if (sizes > 0).all():
        pixel_m = max(float(sizes.min()), float(sizes.max()) / 4, FINEST_M)
        step = np.where(np.abs(pixel_m / sizes - 1) < 0.02, 1, pixel_m / sizes)
    else:
        notes = ("The mosaic has no usable coordinate system. Add --crs to get positions.",)
    margin = min(int(MARGIN_M / pixel_m), MAX_MARGIN) if pixel_m else MAX_MARGIN
    cuts = (
        spans(length, int(CORE * each) + 1, int(margin * each))
        for length, each in zip(shape, step[::-1], strict=True)
    )
    grid = partial(Grid, pixel_m, affine=affine, to_degrees=to_degrees)
    pieces = [partial(_window, path, grid, step, *cut) for cut in product(*cuts)]
    return SurveyFile(pieces, shape, notes, affine=affine[:6], crs=system)


def _window(
    path: Path,
    grid: Callable[..., Grid],
    step: Points,
    down: tuple[int, ...],
    across: tuple[int, ...],
) -> Piece:
    from rasterio.enums import ColorInterp

    origin, size = (across[0], down[0]), np.array([across[3] - across[0], down[3] - down[0]])
    width, height = (size / step).round().astype(int).clip(1).tolist()
    with opened(path) as mosaic:
        palette = mosaic.colormap(1) if mosaic.colorinterp[0] == ColorInterp.palette else None
        bands, valid, whole = _read(mosaic, down[::3], across[::3], (height, width))
    if palette:
        bands = np.array([palette[index][:3] for index in sorted(palette)], np.uint8)[bands[..., 0]]
    elif bands.dtype != np.uint8:
        bands = to_bytes(bands, valid)
    pixels = _grey(bands if bands.shape[-1] == 3 else bands[..., 0])
    step = size / (width, height)
    core = (np.array([across[1:3], down[1:3]]).T - origin) / step
    return Piece(
        pixels,
        valid & ~blank_corners(pixels),
        tuple(core.round().astype(int).ravel().tolist()),
        _place(down, across),
        grid(origin, tuple(step.tolist())),
        None if whole else "The file is cut off or damaged. What could be read was scanned.",
    )


def _read(
    mosaic: Any, rows: tuple[int, ...], columns: tuple[int, ...], shape: tuple[int, int]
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


def _place(down: tuple[int, ...], across: tuple[int, ...]) -> Box:
    return across[1], down[1], across[2], down[2]


def _grey(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    return np.asarray(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)) if pixels.ndim == 3 else pixels


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """Only as a TIFF and without its overviews: GDAL's other formats can name remote files."""
    import rasterio
    from rasterio.errors import NotGeoreferencedWarning, RasterioError

    path.stat()  # for the usual message about a missing file
    warnings.filterwarnings("ignore", category=NotGeoreferencedWarning)
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=2**27),
            rasterio.open(path.absolute(), driver="GTiff", OVERVIEW_LEVEL="NONE") as mosaic,
        ):
            yield mosaic
    except RasterioError as error:
        raise HybridError(
            f"{path}: the TIFF is damaged ({error.__cause__ or error}). Copy or export it again."
        ) from error
