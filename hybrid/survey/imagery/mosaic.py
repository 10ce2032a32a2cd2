"""A site's lines laid on one UTM grid, as a GeoTIFF, and the web map's tiles of it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from hybrid.core import geodesy
from hybrid.survey.imagery.draping import drape, unbroken
from hybrid.survey.imagery.lines import Line
from hybrid.survey.imagery.tiles import SIDE, TileCanvas, TiledPicture, open_tiled, tile_png
from hybrid.survey.reading.pieces import Grey, Points

FINEST_CELL_M = 0.1
MAX_TILES = 2**20  # of the whole grid, empty ones too; a wider site gets coarser cells
SITE_GAP_M = 10_000.0  # lines farther than this from all the others have a mosaic of their own
RUNG, STRIP, BLOCK = 32, 256, 16  # rows between rungs, columns that they span, and rungs at a time
EQUATOR_M = 2 * math.pi * geodesy.RADIUS_M
PIXEL_SCALE, TIE_POINT, GEO_KEYS = 33550, 33922, 34735  # GeoTIFF's tags


@dataclass(frozen=True)
class Mosaic:
    picture: TiledPicture

    @property
    def bounds(self) -> Sequence[float]:
        """West, south, east and north. Across the date line, one of them passes 180 degrees."""
        return self.picture.about["bounds"]

    @property
    def cell_m(self) -> float:
        return self.picture.about["cell_m"]

    @property
    def max_zoom(self) -> int:
        """The web map's first zoom level that shows every pixel."""
        parallel_m = EQUATOR_M * math.cos(math.radians(self.bounds[1]))
        return math.ceil(math.log2(parallel_m / SIDE / self.cell_m))

    def web_tile(self, zoom: int, x: int, y: int) -> Grey | None:
        """Over one tile, or over all of the mosaic that a tile holds, the two grids are affine."""
        world, about = SIDE * 2**zoom, self.picture.about
        origin = np.array([x, y]) * SIDE
        edges = _to_web(np.reshape(self.bounds, (2, 2))) * world - origin
        low, high = _extent(edges).clip(0, SIDE)
        if (low >= high).any():
            return None
        corners = np.array([low, (high[0], low[1]), (low[0], high[1]), high])
        metres = _to_grid(about["epsg"])(_from_web((corners + origin) / world))
        cells = (metres - about["corner"]) / (self.cell_m, -self.cell_m)
        matrix = np.linalg.lstsq(np.column_stack([corners, np.ones(4)]), cells)[0].T
        level = max(math.floor(math.log2(np.hypot(*matrix[:, 0])) + 0.5), 0)
        level = min(level, len(self.picture.shapes) - 1)
        matrix, cells = matrix / 2**level, cells / 2**level
        first, last = np.floor(cells.min(axis=0)).astype(int) - 1, cells.max(axis=0).astype(int) + 2
        pixels = self.picture.read((*first.tolist(), *last.tolist()), level)
        matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5 - first  # OpenCV counts from centres
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        total, share = (
            cv2.warpAffine(each.astype(np.float32), matrix, (SIDE, SIDE), flags=flags)
            for each in (pixels, pixels > 0)
        )
        return np.asarray(cv2.convertScaleAbs(total / np.maximum(share, 0.5) * (share >= 0.5)))


def open_mosaic(path: Path) -> Mosaic | None:
    """None if it is missing, or another program has rewritten it."""
    picture = open_tiled(path)
    return Mosaic(picture) if picture else None


def map_tile(mosaics: Sequence[Mosaic], zoom: int, x: int, y: int) -> bytes | None:
    """A tile of the usual web map as a PNG, or None where there is nothing to show."""
    tile = np.zeros((SIDE, SIDE), np.uint8)
    if 0 <= zoom <= 30 and 0 <= y < 2**zoom:
        for mosaic in mosaics:
            middle = (mosaic.bounds[0] + mosaic.bounds[2] + 360) / 720 * 2**zoom
            turns = round((x + 0.5 - middle) / 2**zoom)  # the map repeats round the world
            if (part := mosaic.web_tile(zoom, x - turns * 2**zoom, y)) is not None:
                np.maximum(tile, part, out=tile)
    return tile_png(tile)


def sites_of(lines: Sequence[Line]) -> list[list[Line]]:
    """The lines that have positions, in groups that lie near each other, the largest first."""
    placed = [line for line in lines if line.circle]
    circles = np.array([line.circle for line in placed])
    site = np.arange(len(placed))
    for index, circle in enumerate(circles):
        gaps = np.hypot(*geodesy.offsets(circles[:, :2], circle[:2]).T) - circles[:, 2] - circle[2]
        site[np.isin(site, site[gaps < SITE_GAP_M])] = site[index]
    groups = [[placed[at] for at in np.flatnonzero(site == each)] for each in np.unique(site)]
    return sorted(groups, key=lambda group: -sum(math.prod(line.shape) for line in group))


def write_mosaic(lines: Sequence[Line], path: Path) -> None:
    """Later lines cover earlier ones where they have data. One that is up to date is left alone."""
    names = [line.picture.path.stem for line in lines]
    if (old := open_tiled(path)) and old.about.get("lines") == names:
        return
    centre = np.array(lines[0].picture.about["circle"][:2])
    epsg = (32600 if centre[1] >= 0 else 32700) + int((centre[0] + 180) // 6) % 60 + 1
    degrees = [line.geometry.degrees(_rungs(line).reshape(-1, 2)) for line in lines]
    metres = [_to_grid(epsg)(each) for each in degrees]
    (west, south), (east, north) = _extent(np.concatenate(metres))
    pixels = [math.prod(line.shape) for line in lines]
    usual = np.average([(line.pixel_m or 0) ** 2 for line in lines], weights=pixels) ** 0.5
    coarsest = math.sqrt((east - west) * (north - south) / MAX_TILES) / SIDE
    cell = round(float(max(FINEST_CELL_M, usual, coarsest)), 2)
    corner = math.floor(west / cell) * cell, math.ceil(north / cell) * cell
    shape = int((corner[1] - south) / cell) + 1, int((east - corner[0]) / cell) + 1
    bounds = centre + _extent(geodesy.wrapped(np.concatenate(degrees) - centre))
    about = {"lines": names, "epsg": epsg, "corner": corner, "cell_m": cell}
    with TileCanvas(shape, path.parent) as canvas:
        for line, placed in zip(lines, metres, strict=True):
            cells = ((placed - corner) / (cell, -cell)).reshape(_rungs(line).shape)
            for block in _blocks(line, cells):
                canvas.draw(*block)
        canvas.save(path, about | {"bounds": bounds.ravel().tolist()}, _tags(epsg, corner, cell))


def _rungs(line: Line) -> Points:
    """Points along evenly spaced rows of a line's picture: (rows, columns, 2)."""
    rows, width = range(0, line.shape[0] + RUNG, RUNG), line.shape[1]
    columns = [*range(0, width, STRIP), width]
    return np.stack(np.meshgrid(columns, rows), axis=-1).astype(np.float64)


def _blocks(line: Line, cells: Points) -> Iterator[tuple[int, int, Grey]]:
    """The line in parts, each bent onto the grid, with the column and row where it goes."""
    points = _rungs(line).astype(int)
    for start, stop in unbroken(cells):
        for first, last in pairwise([*range(start, stop, BLOCK), stop]):
            for column in range(cells.shape[1] - 1):
                pixels = line.picture.read((*points[first, column], *points[last, column + 1]))
                if not pixels.any():
                    continue
                rungs = cells[first : last + 1, column : column + 2]
                low, high = np.floor(_extent(rungs.reshape(-1, 2))).astype(int)
                laid = np.zeros((high - low + 2)[::-1], np.uint8)
                drape(laid, pixels, pixels > 0, rungs - low)
                yield int(low[0]), int(low[1]), laid


def _extent(points: Points) -> Points:
    return np.array([np.nanmin(points, axis=0), np.nanmax(points, axis=0)])


def _tags(epsg: int, corner: tuple[float, float], cell: float) -> list[Any]:
    # After their header, the keys say: projected; a pixel is an area; this coordinate system.
    keys = (1, 1, 0, 3, *(1024, 0, 1, 1), *(1025, 0, 1, 1), *(3072, 0, 1, epsg))
    return [
        (PIXEL_SCALE, "d", 3, (cell, cell, 0), True),
        (TIE_POINT, "d", 6, (0, 0, 0, *corner, 0), True),
        (GEO_KEYS, "H", len(keys), keys, True),
    ]


@cache
def _to_grid(epsg: int) -> Callable[[Points], Points]:
    return geodesy.from_degrees(f"EPSG:{epsg}")


def _to_web(degrees: Points) -> Points:
    """As shares of the web map's square, from its top left."""
    longitude, latitude = np.radians(degrees).T
    return np.column_stack([longitude, -np.arcsinh(np.tan(latitude))]) / (2 * np.pi) + 0.5


def _from_web(shares: Points) -> Points:
    x, y = (shares.T - 0.5) * 2 * np.pi
    return np.degrees(np.column_stack([x, np.arctan(np.sinh(-y))]))
