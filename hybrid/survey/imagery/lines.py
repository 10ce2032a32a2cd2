"""A line: one file's flat picture and its geometry, kept while the file is searched."""

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.core import geodesy
from hybrid.core.errors import UsageError
from hybrid.core.files import replacing
from hybrid.survey.imagery.tiles import SIDE, TileCanvas, TiledPicture, open_tiled, tile_png
from hybrid.survey.reading.georeference import Georeference, Grid
from hybrid.survey.reading.pieces import Box, Geometry, Piece, Points, SurveyFile
from hybrid.survey.reading.swath_geometry import SwathGeometry

CONTEXT, MAX_BOX = 768, 4096  # pixels round a box in its piece, and to a side of the box
MESH = 128  # pixels between the points from which a place is looked for


@dataclass(frozen=True)
class Line:
    """Points and boxes are in the pixels of the whole flat picture."""

    picture: TiledPicture
    geometry: Geometry

    @property
    def shape(self) -> tuple[int, int]:
        return self.picture.shapes[0]

    @property
    def levels(self) -> int:
        """Level 0 is full size, each next one is half as large, and the last is one tile."""
        return len(self.picture.shapes)

    @property
    def pixel_m(self) -> float | None:
        return self.geometry.pixel_m

    @property
    def circle(self) -> Sequence[float] | None:
        """The longitude, latitude and radius in metres that hold it, if it has a position."""
        return self.picture.about["circle"]

    def tile(self, level: int, column: int, row: int) -> bytes | None:
        """A PNG of 256 by 256 pixels, or None where there is nothing to show."""
        if not 0 <= level < self.levels:
            return None
        left, top = column * SIDE, row * SIDE
        return tile_png(self.picture.read((left, top, left + SIDE, top + SIDE), level))

    def piece(self, box: Box) -> tuple[Piece, Box]:
        """A box and its surroundings as the search saw them, and the box within that piece."""
        corners = np.reshape(box, (2, 2)).clip(0, self.shape[::-1])
        if np.ptp(corners, axis=0).max() > MAX_BOX:
            raise UsageError(f"A box may be {MAX_BOX:,} pixels long at most. Draw a smaller one.")
        window = (corners + np.array([[-CONTEXT], [CONTEXT]])).clip(0, self.shape[::-1])
        left, top, right, bottom = window.ravel().tolist()
        place, core = (left, top, right, bottom), (0, 0, right - left, bottom - top)
        pixels, geometry = self.picture.read(place), self.geometry.moved((left, top))
        piece = Piece(pixels, pixels > 0, core, place, geometry, corner=(left, top))
        return piece, tuple((corners - window[0]).ravel().tolist())

    def box_of(self, box: Sequence[float]) -> Box:
        """Where a record's `box`, which is in its file's own pixels, lies in the picture."""
        return self.geometry.box_of(box)

    def height(self, start: Sequence[float], end: Sequence[float]) -> float | None:
        """The metres of height that cast a shadow between two points. Only a recording knows."""
        ends = np.array([start, end], np.float64)
        height = float(max(self.geometry.heights(np.concatenate([ends, ends[::-1]]))))
        return height if height > 0 else None

    def locate(self, longitude: float, latitude: float) -> list[tuple[float, float]]:
        """The points that show a place: one for each time that the sonar passed it."""
        place, circle, pixel_m = np.array([longitude, latitude]), self.circle, self.pixel_m
        if not (circle and pixel_m):
            return []
        if np.hypot(*geodesy.offsets(place, np.array(circle[:2]))) > circle[2]:
            return []

        def away(points: Points) -> Points:
            return geodesy.offsets(self.geometry.degrees(points), place) / pixel_m

        found = list[tuple[float, float]]()
        for column, row in _zeros(away, _mesh(self.shape)).tolist():
            left, top = math.floor(column), math.floor(row)
            is_new = all(math.dist((column, row), each) > 16 for each in found)
            if is_new and self.picture.read((left, top, left + 1, top + 1)).any():
                found.append((column, row))
        return found


def open_line(path: Path) -> Line | None:
    """None if it was not kept, or has been deleted."""
    if not (picture := open_tiled(path)):
        return None
    if grid := picture.about.get("grid"):
        place = grid["place"] and Georeference(**grid["place"])
        return Line(picture, Grid(**grid | {"place": place}))
    if not (table := path.with_suffix(".npy")).exists():
        return None
    return Line(picture, SwathGeometry(np.load(table, mmap_mode="r"), **picture.about["swath"]))


@contextmanager
def keeping_line(file: SurveyFile, path: Path | None) -> Iterator[SurveyFile]:
    """Yield `file`. If the block reads each of its pieces, they are saved as a line at `path`.

    Nothing is saved if the line is there already, or if its folder is not: a cluster's worker
    need not see the run.
    """
    if path is None or not path.parent.is_dir() or open_line(path):
        yield file
        return
    cores = dict[tuple[int, int], tuple[Geometry, int]]()  # by corner, with their heights
    with TileCanvas(file.flat_shape, path.parent) as canvas:

        def keep(read: Callable[[], Piece]) -> Piece:
            piece = read()
            left, top, right, bottom = piece.core
            core = np.s_[top:bottom, left:right]
            corner = piece.corner[0] + left, piece.corner[1] + top
            canvas.draw(*corner, np.maximum(piece.pixels[core], 1) * piece.valid[core])
            cores[corner] = piece.geometry.moved((left, top)), bottom - top
            return piece

        yield replace(file, pieces=[partial(keep, read) for read in file.pieces])
        if len(cores) == len(file.pieces):
            geometry, about = _saved_geometry([cores[corner] for corner in sorted(cores)], path)
            canvas.save(path, about | {"circle": _circle(geometry, file.flat_shape)})


def _saved_geometry(
    cores: Sequence[tuple[Any, int]], path: Path
) -> tuple[Geometry, dict[str, Any]]:
    """The whole picture's geometry, and what `open_line` makes it from."""
    first = cores[0][0]
    if isinstance(first, Grid):
        return first, {"grid": asdict(first)}
    rows = np.concatenate([each.rows[each.top : each.top + height] for each, height in cores])
    with replacing(path.with_suffix(".npy")) as scratch:
        np.save(scratch, rows)
    about = {name: value for name, value in vars(first).items() if name != "rows"}
    return replace(first, rows=rows), {"swath": about}


def _circle(geometry: Geometry, shape: tuple[int, int]) -> list[float] | None:
    places = geometry.degrees(_mesh(shape))
    if not len(places := places[np.isfinite(places).all(axis=1)]) or not geometry.pixel_m:
        return None
    metres = geodesy.offsets(places, places[0])
    centre = geodesy.shifted(places[0], (metres.min(axis=0) + metres.max(axis=0)) / 2)
    radius = np.hypot(*geodesy.offsets(places, centre).T).max() + MESH * geometry.pixel_m
    return [*centre.tolist(), float(radius)]


def _mesh(shape: tuple[int, int]) -> Points:
    """Points at most `MESH` apart, from edge to edge."""
    rows, columns = (np.linspace(0, side, -(-side // MESH) + 1) for side in shape)
    return np.stack(np.meshgrid(columns, rows), axis=-1).reshape(-1, 2)


def _zeros(away: Callable[[Points], Points], mesh: Points) -> Points:
    """Where `away`, in pixels, is zero: by Newton's method, from each mesh point that is near."""
    points = mesh[np.hypot(*away(mesh).T) < MESH]
    if not len(points):
        return points
    for _ in range(8):
        slopes = [(away(points + step) - away(points - step)) / 16 for step in np.eye(2) * 8]
        inverse = np.linalg.pinv(np.nan_to_num(np.stack(slopes, axis=-1)))
        steps = np.einsum("nij,nj->ni", inverse, np.nan_to_num(away(points)))
        points = points - steps.clip(-MESH, MESH)
    return points[np.hypot(*away(points).T) < 3]
