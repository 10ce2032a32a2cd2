"""Where a raster lies: by its own tags or tie points, or by a world file and a .prj beside it."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any
from warnings import filterwarnings

import numpy as np

from hybrid.core import geodesy
from hybrid.core.errors import HybridError, UsageError, require_extra
from hybrid.core.text import read_bytes, read_text
from hybrid.survey.reading.companions import gdal_file, projection_file, world_file
from hybrid.survey.reading.pieces import Box, Outline, Points, unknown

# GDAL may open nothing else, since its other formats can name remote files.
DRIVERS = {".tif": "GTiff", ".tiff": "GTiff", ".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
MAX_GDAL_FILE_BYTES = 16 * 2**20
MAX_TIES = 1000  # more are thinned out
MOSAIC_ERROR_M = 3.0  # a mosaic does not say how well its lines were navigated


@dataclass(frozen=True)
class Georeference:
    """From a file's pixels to its coordinates, by an affine map or by a spline through ties."""

    affine: Sequence[float] = ()
    ties: Sequence[Sequence[float]] = ()  # column, row, x and y
    crs: str | None = None

    @cached_property
    def coordinates(self) -> Callable[[Points], Points]:
        if self.affine:
            matrix = np.reshape(self.affine, (2, 3))
            return lambda points: points @ matrix[:, :2].T + matrix[:, 2]
        from scipy.interpolate import RBFInterpolator

        return RBFInterpolator(*np.hsplit(np.array(self.ties), 2))

    @cached_property
    def to_degrees(self) -> Callable[[Points], Points]:
        return geodesy.to_degrees(self.crs) if self.crs else unknown


@dataclass(frozen=True)
class Grid:
    """The geometry of a window on a raster."""

    pixel_m: float | None
    place: Georeference | None = None
    step: Sequence[float] = (1.0, 1.0)  # the file's pixels in one of the picture's
    corner: Sequence[float] = (0, 0)  # of the window, in the picture's pixels

    def moved(self, corner: tuple[int, int]) -> "Grid":
        return replace(self, corner=np.add(self.corner, corner).tolist())

    def metres(self, points: Points) -> Points:
        degrees = self.degrees(points)
        if np.isnan(degrees).any():
            return points * (self.pixel_m or np.nan)
        return geodesy.offsets(degrees, degrees[0])

    def degrees(self, points: Points) -> Points:
        if not self.place:
            return unknown(points)
        return self.place.to_degrees(self.place.coordinates(self._in_file(points)))

    def describe(self, outline: Outline) -> dict[str, Any]:
        corners = self._in_file(np.reshape(outline.box, (2, 2)))
        described: dict[str, Any] = {"box": corners.round().astype(int).ravel().tolist()}
        if self.place:
            described["uncertainty_m"] = np.hypot(MOSAIC_ERROR_M, self.pixel_m or 0)
            if not self.place.crs:
                (centre,) = self.place.coordinates(self._in_file(outline.centre[None]))
                described["easting"], described["northing"] = centre
        return described

    def heights(self, shadows: Points) -> Points:
        return unknown(shadows[::2, 0])

    def box_of(self, box: Sequence[float]) -> Box:
        corners = np.reshape(box, (2, 2)) / self.step - self.corner
        return tuple(corners.round().astype(int).ravel().tolist())

    def _in_file(self, points: Points) -> Points:
        return (points + self.corner) * self.step


def georeference_of(path: Path, crs: str | None) -> Georeference | None:
    """What the file says of itself outranks the files beside it, and they outrank `crs`."""
    place, driver = Georeference(), DRIVERS.get(path.suffix.lower())
    if beside := driver and gdal_file(path):
        read_bytes(beside, limit=MAX_GDAL_FILE_BYTES)  # GDAL would parse one of any size
    if driver == "GTiff" or beside:
        place = _tagged(path)
    if not (place.affine or place.ties):
        if not (world := world_file(path)):
            return None
        place = replace(place, affine=_read_world_file(world))
    require_extra("survey", "pyproj", "shapely")
    return replace(place, crs=place.crs or _read_projection(path, crs))


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """An image in GDAL, without its overviews, which can name remote files."""
    require_extra("survey", "rasterio", "pyproj")
    import rasterio
    from rasterio.errors import NotGeoreferencedWarning, RasterioError

    path.stat()  # for the usual message about a missing file
    filterwarnings("ignore", category=NotGeoreferencedWarning)
    driver = DRIVERS[path.suffix.lower()]
    try:
        with (
            rasterio.Env(GDAL_CACHEMAX=2**27, GDAL_GEOREF_SOURCES="PAM,INTERNAL,TABFILE"),
            rasterio.open(path.absolute(), driver=driver, OVERVIEW_LEVEL="NONE") as image,
        ):
            yield image
    except RasterioError as error:
        raise HybridError(
            f"{path}: the image is damaged ({error.__cause__ or error}). Copy or export it again."
        ) from error


def _tagged(path: Path) -> Georeference:
    with opened(path) as image:
        affine, (ties, tied_crs), crs = image.transform, image.gcps, image.crs
    place = Georeference()
    if not (affine.is_identity or affine.is_degenerate):
        place = Georeference(affine[:6])
    elif ties:
        place = _tied(path, [(each.col, each.row, each.x, each.y) for each in ties])
        crs = tied_crs or crs
    on_earth = crs and (crs.is_projected or crs.is_geographic)
    return replace(place, crs=crs.to_wkt() if on_earth else None)


def _tied(path: Path, given: list[tuple[float, ...]]) -> Georeference:
    ties = np.array(given)
    ties = ties[np.unique(ties[:, :2], axis=0, return_index=True)[1]]
    if len(ties) == 2:  # opposite corners of a picture with north at the top
        ties = np.vstack([ties, np.where([True, False, True, False], *ties)])
    ties = np.random.default_rng(0).permutation(ties)[:MAX_TIES]
    pixels = np.column_stack([ties[:, :2], np.ones(len(ties))])
    if not np.isfinite(ties).all() or np.linalg.matrix_rank(pixels) < 3:
        raise HybridError(
            f"{path}: its tie points lie on one line, so they do not say where it is. Georeference "
            "it again with three or more that do not."
        )
    matrix = np.linalg.lstsq(pixels, ties[:, 2:])[0]
    if np.abs(pixels @ matrix - ties[:, 2:]).max() < 0.5 * np.abs(matrix[:2]).max():
        return Georeference(matrix.T.ravel().tolist())
    return Georeference(ties=ties.tolist())


def _read_world_file(path: Path) -> tuple[float, ...]:
    """Its six numbers place the middle of the first pixel, and an affine map places its corner."""
    try:
        a, d, b, e, x, y = map(float, read_text(path).replace(",", ".").split())
    except ValueError:
        a = d = b = e = x = y = np.nan
    if not np.isfinite(a + d + b + e + x + y) or a * e == b * d:
        raise HybridError(
            f"{path}: a world file holds six numbers, one on each line, that give a pixel a size. "
            "Export it again, or remove it to scan the image without positions."
        )
    return a, b, x - (a + b) / 2, d, e, y - (d + e) / 2


def _read_projection(image: Path, given: str | None) -> str | None:
    if not (path := projection_file(image)):
        return given
    try:
        return geodesy.parse_crs(read_text(path).strip()).to_wkt()
    except UsageError as error:
        if given:
            return given
        raise HybridError(
            f"{path}: it names no known coordinate system. Add --crs, such as --crs EPSG:32619."
        ) from error
