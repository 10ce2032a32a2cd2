"""The register of cameras, and the file of rain."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.facts import UNKNOWN, Variable
from hybrid.core.tables import Row, read_table
from hybrid.images.region import Polygon, parse_polygon

MAX_CAMERAS = 100_000
PRIORITIES = {"high": 1, "medium": 2, "normal": 2, "": 2, "low": 3}
HEAVY_RAIN = 4.0  # millimetres an hour
EVERY_CAMERA = ("", "*", "all")
_SYNONYMS = {
    "id": ("camera", "camera_id"),
    "folder": ("picture_folder", "image_folder", "pictures", "images", "path", "directory"),
    "latitude": ("lat",),
    "longitude": ("lon", "long", "lng"),
    "region": ("polygon", "roi"),
    "name": ("street", "address", "location"),
    "rain": ("rainfall",),
    "rain_mm_h": ("mm_h", "mm_per_hour", "rain_mm_per_hour", "rainfall_mm_h"),
}
ALIASES = {other: name for name, others in _SYNONYMS.items() for other in others}

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Camera:
    id: str
    folder: Path
    name: str = ""
    latitude: float | None = None
    longitude: float | None = None
    region: Polygon | None = None
    priority: int = PRIORITIES[""]  # 1 is the most urgent


def read_register(path: Path) -> list[Camera]:
    table = read_table(path, required=["id", "folder"], aliases=ALIASES)
    if not 0 < len(table) <= MAX_CAMERAS:
        raise HybridError(f"{path}: it lists {len(table):,} cameras. List 1 to {MAX_CAMERAS:,}.")
    lines: dict[str, int] = {}
    for row in table:
        for column in ("id", "folder"):
            if not row[column]:
                raise row.error(f"{column} is empty. Fill it in, or delete the line.")
        if (first := lines.setdefault(row["id"].casefold(), row.line)) != row.line:
            raise row.error(f'camera "{row["id"]}" is also on line {first}. Give each its own id.')
    return [_camera(row) for row in table]


def _camera(row: Row) -> Camera:
    latitude, longitude = _degrees(row, "latitude", 90), _degrees(row, "longitude", 180)
    if (latitude is None) != (longitude is None):
        raise row.error("it has half a position. Give both latitude and longitude, or neither.")
    try:
        region = parse_polygon(row["region"]) if row["region"] else None
    except UsageError as error:
        raise row.error(str(error)) from error
    folder = row.path.parent / Path(row["folder"].replace("\\", "/")).expanduser()
    name = " ".join(row["name"].split())
    return Camera(row["id"], folder.absolute(), name, latitude, longitude, region, _priority(row))


def _degrees(row: Row, column: str, limit: int) -> float | None:
    degrees = row.number(column)
    if degrees is not None and abs(degrees) > limit:
        raise row.error(
            f'{column} is "{row[column]}". Give WGS 84 degrees, from -{limit} to {limit}, '
            "not grid coordinates."
        )
    return degrees


def _priority(row: Row) -> int:
    text = row["priority"].casefold()
    if text in PRIORITIES:
        return PRIORITIES[text]
    if text[0] == "p" and text[1:].isdecimal():
        return int(text[1:])
    number = row.number("priority") if text[0].isdecimal() else None
    if number is None or not number.is_integer():
        raise row.error(
            f'priority is "{row["priority"]}". Write a whole number (1 is the most urgent), or '
            "high, medium or low."
        )
    return int(number)


def read_rain(path: Path, cameras: Sequence[Camera], rain: Variable) -> Mapping[str, str]:
    """Each camera's value of `rain`. A line without an id is for all that have no line."""
    try:
        table = read_table(path, required=["rain_mm_h"], aliases=ALIASES)
    except HybridError:
        table = read_table(path, required=["rain"], aliases=ALIASES)
    known = {camera.id.casefold() for camera in cameras}
    values: dict[str, str] = {}
    for row in table:
        key = row["id"].casefold()
        if key not in known and key in EVERY_CAMERA:
            key = ""
        elif key not in known:
            log.warning(row.error(f'camera "{row["id"]}" is not in the register.'))
        if values.setdefault(key, value := _rain(row, rain)) != value:
            whom = f'camera "{row["id"]}"' if key else "every camera"
            raise row.error(f"an earlier line gives other rain for {whom}. Keep only the latest.")
    everywhere = values.get("", UNKNOWN)
    return {camera.id: values.get(camera.id.casefold(), everywhere) for camera in cameras}


def _rain(row: Row, rain: Variable) -> str:
    column = "rain_mm_h" if row["rain_mm_h"] else "rain"
    text = row[column].casefold() or UNKNOWN
    for value in rain.values:
        if value.casefold() == text:
            return value
    rate = row.number(column) if text[0].isdecimal() or text[0] in ".," else None
    if rate is None:
        hint = suggest(text, rain.values)
        raise row.error(f'rain is "{row[column]}". {hint} Millimetres an hour will also do.')
    dry, *wet = (value for value in rain.values if value != UNKNOWN)
    return dry if rate == 0 else wet[0 if rate < HEAVY_RAIN else -1]
