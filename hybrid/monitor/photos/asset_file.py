"""A council's register of drains, from a table or a GeoJSON file."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.classification.context import MISSING
from hybrid.core import geodesy, geojson
from hybrid.core.errors import HybridError
from hybrid.core.positions import POSITION_ALIASES, read_position
from hybrid.core.tables import Row, column_names, read_table
from hybrid.monitor.register import Asset, aliases_of, phrases, read_priority, warn_of_typos

MAX_ASSETS = 500_000
AREA_MARGIN = 3.0  # degrees; a country may use one grid well beyond the area that it was made for
_THINGS = "asset gully gulley drain inlet unit feature item camera"
ALIASES = POSITION_ALIASES | aliases_of(
    {
        "id": [
            *phrases(_THINGS, "id ref reference no number code"),
            *("ref", "reference", *_THINGS.split(), "site_id", "objectid", "fid"),
        ],
        "name": [*phrases("street road site", "name -"), "address", "location", "description"],
        "easting": phrases("- os grid", "easting eastings east", "- m"),
        "northing": phrases("- os grid", "northing northings north", "- m"),
        "x": phrases("- point", "x", "- coord coordinate"),
        "y": phrases("- point", "y", "- coord coordinate"),
    }
)
DEGREES, GRID, EITHER = ("latitude", "longitude"), ("easting", "northing"), ("x", "y")

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _FeatureRow(Row):
    def error(self, message: str) -> HybridError:
        return HybridError(f"{self.path}, feature {self.line}: {message}")


def read_assets(path: Path, crs: str | None = None) -> list[Asset]:
    """`crs` is the coordinate system of eastings and northings."""
    rows: Sequence[Row]
    if path.suffix.lower() in geojson.SUFFIXES:
        features, own_crs = geojson.read_geojson(path)
        with geojson.reading_geojson(path):
            rows = list(_feature_rows(path, features))
        crs = crs or own_crs
    else:
        rows = read_table(path, required=["id"], aliases=ALIASES).rows
    rows = [
        row for row in map(_blanked, rows) if any(map(str.isalnum, "".join(row.cells.values())))
    ]
    if not 0 < len(rows) <= MAX_ASSETS:
        raise HybridError(f"{path}: it lists {len(rows):,} assets. List 1 to {MAX_ASSETS:,}.")
    columns = {column for row in rows for column in row.cells}
    warn_of_typos(path, sorted(columns), ["priority"])
    first: dict[str, tuple[Asset, Row]] = {}
    for row, (latitude, longitude) in zip(rows, _positions(path, rows, columns, crs), strict=True):
        id, name = (" ".join(row[column].split()) for column in ("id", "name"))
        if not id:
            raise row.error("id is empty. Fill it in, or delete the asset.")
        asset = Asset(id, name, latitude, longitude, read_priority(row))
        if (earlier := first.setdefault(id.casefold(), (asset, row)))[0] != asset:
            raise row.error(
                f'"{id}" is listed twice, here and at {earlier[1].line}. Give each its own id.'
            )
    if nowhere := [each for each in first.values() if each[0].latitude is None]:
        asset, row = nowhere[0]
        more = f", nor have {len(nowhere) - 1:,} more" * (len(nowhere) > 1)
        how = "A photo of such an asset needs the id in its file name."
        log.warning(row.error(f'"{asset.id}" has no position{more}. {how}'))
    return [asset for asset, _ in first.values()]


def _blanked(row: Row) -> Row:
    """A database exports NULL, or the like, for a number that it lacks."""
    numbers = (*DEGREES, *GRID, *EITHER, "priority")
    blank = {name: "" for name in numbers if row.cells.get(name, "").casefold() in MISSING[1:]}
    return replace(row, cells={**row.cells, **blank}) if blank else row


def _feature_rows(path: Path, features: Sequence[geojson.Feature]) -> Iterator[Row]:
    """As the table that a GIS would export. The geometry outranks a position in the properties."""
    keys = list({key: None for each in features for key in each.properties})
    columns = dict(zip(keys, column_names(keys, ALIASES), strict=True))
    for number, feature in enumerate(features, 1):
        cells = {columns[key]: _text(value) for key, value in feature.properties.items()}
        cells = {name: cells[name] for name in cells.keys() - {*DEGREES, *GRID, *EITHER}}
        if "id" not in columns.values() and feature.id is not None:
            cells["id"] = _text(feature.id)
        row = _FeatureRow(path, number, cells)
        if feature.geometry and (point := feature.geometry.get("coordinates", True)):
            kind = feature.geometry["type"]
            if kind != "Point" and (kind != "MultiPoint" or len(point) > 1):
                raise row.error(f"it is a {kind}. Export one point for each drain.")
            x, y, *_ = point if kind == "Point" else point[0]
            cells |= {"x": _text(x), "y": _text(y)}
        yield row


def _text(value: Any) -> str:
    whole = isinstance(value, float) and value.is_integer()
    return str(int(value) if whole else value).strip()


def _positions(
    path: Path, rows: Sequence[Row], columns: set[str], crs: str | None
) -> list[tuple[float, float] | tuple[None, None]]:
    """Latitude and longitude. A register writes 0, 0 where it knows neither."""
    grid = next((pair for pair in (GRID, EITHER) if columns.issuperset(pair)), None)
    if crs and grid:
        places = _from_grid(rows, grid, crs)
    elif columns.issuperset(DEGREES):
        places = [read_position(row) for row in rows]
        if crs:
            log.warning("%s has no eastings and northings, so --crs is not used.", path)
    elif grid:
        places = [_in_degrees(row, grid) for row in rows]
    else:
        places = []
    if not any(places):
        raise HybridError(
            f"{path}: no asset has a position. Give the columns latitude and longitude, or "
            f"easting and northing with --crs. It has {', '.join(sorted(columns))[:200]}."
        )
    return [place if place and any(place) else (None, None) for place in places]


def _in_degrees(row: Row, grid: tuple[str, str]) -> tuple[float, float] | None:
    """A GIS calls its columns x and y whatever they hold."""
    if (pair := _pair(row, grid, small=True)) is None:
        return None
    if grid == GRID or abs(pair[0]) > 180 or abs(pair[1]) > 90:
        raise row.error(
            f"its position is {row[grid[0]]}, {row[grid[1]]}. Name the grid with --crs, such as "
            "--crs EPSG:27700 for the British National Grid."
        )
    return pair[::-1]


def _pair(row: Row, grid: tuple[str, str], *, small: bool) -> tuple[float, float] | None:
    bare = replace(row, cells={column: row[column].removesuffix("m").rstrip() for column in grid})
    east, north = (bare.number(column, small=small) for column in grid)
    if (east is None) != (north is None):
        raise row.error(f"it has half a position. Give both {' and '.join(grid)}, or neither.")
    return (east, north or 0.0) if east is not None and (east or north) else None


def _from_grid(
    rows: Sequence[Row], grid: tuple[str, str], crs: str
) -> list[tuple[float, float] | None]:
    system = geodesy.parse_crs(crs)
    pairs = [_pair(row, grid, small=system.is_geographic) for row in rows]
    degrees = geodesy.to_degrees(crs)(np.array([pair or (np.nan, np.nan) for pair in pairs]))
    west, south, east, north = getattr(system.area_of_use, "bounds", (-180, -90, 180, 90))
    width = (east - west) % 360 or 360
    across = (degrees[:, 0] - west + AREA_MARGIN) % 360 <= width + 2 * AREA_MARGIN
    inside = across & (
        abs(degrees[:, 1] - (north + south) / 2) <= (north - south) / 2 + AREA_MARGIN
    )
    places = []
    for row, pair, fits, place in zip(rows, pairs, inside, degrees.round(7).tolist(), strict=True):
        # Degrees, or thousands that were written with a point, would fall at the grid's origin.
        tiny = pair and system.is_projected and max(map(abs, pair)) < 1000
        if pair and (tiny or not fits):
            raise row.error(
                f"{row[grid[0]]}, {row[grid[1]]} is not a position in {system.name}. Check it, "
                "and --crs."
            )
        places.append((place[1], place[0]) if pair else read_position(row))
    return places
