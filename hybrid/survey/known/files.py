"""Known objects from a CSV, GPX or GeoJSON file, or from an earlier survey's run."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely
from shapely.geometry import shape

from hybrid.core.errors import HybridError
from hybrid.core.geojson import Feature, read_geojson, reading_geojson
from hybrid.core.markup import parse_xml
from hybrid.core.positions import POSITION_ALIASES, read_position
from hybrid.core.tables import read_table
from hybrid.core.text import read_bytes
from hybrid.images.find import RUN_FILE
from hybrid.reports.wording import contact_name
from hybrid.runs import Run

MAX_OBJECTS = 200_000
NAME_COLUMNS = ("name", "title", "objnam", "object", "label", "description", "id")
ALIASES = POSITION_ALIASES | dict.fromkeys(NAME_COLUMNS[1:], "name")

Found = Iterator[tuple[object, Any]]  # each object's name, if it has one, and its geometry


@dataclass(frozen=True)
class KnownObject:
    """`geometry` is a Shapely point, line or area in degrees."""

    name: str
    geometry: Any


def read_known(path: Path) -> list[KnownObject]:
    """An object with no name is called by its place in the file."""
    path = path.parent if path.name == RUN_FILE else path
    reader = _from_run if path.is_dir() else READERS.get(path.suffix.lower())
    if reader is None:
        raise HybridError(
            f"{path}: known objects are read from {', '.join(READERS)} files, or from the folder "
            "of an earlier scan. Save it as one of these."
        )
    objects = []
    for number, (name, geometry) in enumerate(reader(path), 1):
        name = " ".join(str("" if name is None else name).split()) or f"object {number}"
        west, south, east, north = geometry.bounds
        if not (-180 <= west <= east <= 180 and -90 <= south <= north <= 90):
            raise HybridError(
                f'{path}: "{name}" lies at {west:g}, {south:g}. Give longitude and then latitude '
                "in WGS 84 degrees, not grid coordinates."
            )
        if number > MAX_OBJECTS:
            raise HybridError(f"{path}: it has over {MAX_OBJECTS:,} objects. Keep those nearby.")
        objects.append(KnownObject(name, shapely.force_2d(geometry)))
    return objects


def _from_table(path: Path) -> Found:
    table = read_table(path, required=["latitude", "longitude"], aliases=ALIASES)
    placed = [(row["name"], place) for row in table if (place := read_position(row))]
    if table and not placed:
        raise HybridError(f"{path}: no line has a position. Fill in latitude and longitude.")
    for name, (latitude, longitude) in placed:
        yield name, shapely.Point(longitude, latitude)


def _from_gpx(path: Path) -> Found:
    try:
        waypoints = parse_xml(read_bytes(path)).findall("{*}wpt")
        places = [(float(each.get("lon", "")), float(each.get("lat", ""))) for each in waypoints]
    except ValueError as error:
        raise HybridError(f"{path}: it is not valid GPX: {error}. Export it again.") from error
    if not waypoints:
        raise HybridError(f"{path}: it has no waypoints. Tracks and routes are not objects.")
    for waypoint, place in zip(waypoints, places, strict=True):
        yield waypoint.findtext("{*}name") or waypoint.findtext("{*}desc"), shapely.Point(place)


def _from_geojson(path: Path) -> Found:
    features, _ = read_geojson(path)
    with reading_geojson(path, shapely.errors.ShapelyError):
        found = [(_name(each), shape(each.geometry)) for each in features if each.geometry]
    return ((name, geometry) for name, geometry in found if not geometry.is_empty)


def _name(feature: Feature) -> object:
    given = feature.properties
    return next((given[key] for key in NAME_COLUMNS if key in given), feature.id)


def _from_run(folder: Path) -> Found:
    with Run.open(folder) as run:
        records = [record for record in run.records() if record.extra.get("rank")]
    placed = [record for record in records if record.extra["latitude"] is not None]
    if records and not placed:
        raise HybridError(f"{folder}: none of its contacts has a position. Scan it with --crs.")
    for record in sorted(placed, key=lambda record: record.extra["rank"]):
        place = record.extra["longitude"], record.extra["latitude"]
        yield f"{contact_name(record)} in {folder.resolve().name}", shapely.Point(place)


READERS: Mapping[str, Callable[[Path], Found]] = {
    ".csv": _from_table,
    ".tsv": _from_table,
    ".txt": _from_table,
    ".xlsx": _from_table,
    ".gpx": _from_gpx,
    ".geojson": _from_geojson,
    ".json": _from_geojson,
}
