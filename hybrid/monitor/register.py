"""The register of cameras, and the file of rain."""

import logging
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import product
from pathlib import Path
from typing import NamedTuple

from hybrid.classification.context import MISSING
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.facts import UNKNOWN, Variable
from hybrid.core.positions import POSITION_ALIASES, number_in, read_position
from hybrid.core.tables import CsvTable, Row, read_table
from hybrid.images.region import Polygon, parse_polygon

MAX_CAMERAS = 100_000
PRIORITIES = {"urgent": 1, "high": 1, "medium": 2, "normal": 2, "": 2, "low": 3}
HEAVY_RAIN = 4.0  # millimetres an hour
EVERY_CAMERA = ("", "*", "all")
_RAIN_UNIT = re.compile(r"mm(?: ?(?:/|per) ?h(?:r|our)?)?$")


def phrases(*choices: str) -> list[str]:
    """A word of each choice, in every combination. A dash leaves the word out."""
    phrases = product(*map(str.split, choices))
    return ["_".join(word for word in each if word != "-") for each in phrases]


def aliases_of(synonyms: Mapping[str, Sequence[str]]) -> dict[str, str]:
    """Where a table has several of a column's other names, the first of them here is used."""
    return {other: name for name, others in synonyms.items() for other in others if other != name}


_SYNONYMS = {
    "id": phrases("camera cam gully drain asset site", "id - no number ref"),
    "folder": [
        *phrases("- picture pictures photo photos image images camera", "folder path directory"),
        *("folder_name", "folder_path", "pictures", "photos", "images"),
    ],
    "region": ["polygon", "roi"],
    "name": [*phrases("street road camera site", "name"), "street", "road", "address", "location"],
    "rain": ["rainfall"],
    "rain_mm_h": phrases("- rain rainfall", "mm_h mm_hr mm_per_hour"),
}
ALIASES = aliases_of(_SYNONYMS) | POSITION_ALIASES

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


class Asset(NamedTuple):
    """A drain that crews photograph: one of a register's, or a place that has photos."""

    id: str
    name: str = ""
    latitude: float | None = None
    longitude: float | None = None
    priority: int = PRIORITIES[""]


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
    warn_of_typos(path, table.columns, ["latitude", "longitude", "region", "priority"])
    return [_camera(row) for row in table]


def warn_of_typos(path: Path, columns: Sequence[str], optional: Sequence[str]) -> None:
    """A misspelt column that may be left out would otherwise pass unseen."""
    for wanted in optional:
        for near in set(get_close_matches(wanted, columns, 1, 0.8)) - {wanted, *ALIASES.values()}:
            log.warning('%s: the column "%s" is not read. Did you mean "%s"?', path, near, wanted)


def _camera(row: Row) -> Camera:
    latitude, longitude = read_position(row) or (None, None)
    try:
        region = parse_polygon(row["region"]) if row["region"] else None
    except UsageError as error:
        raise row.error(str(error)) from error
    folder = row.path.parent / Path(row["folder"].replace("\\", "/")).expanduser()
    name = " ".join(row["name"].split())
    return Camera(
        row["id"], folder.absolute(), name, latitude, longitude, region, read_priority(row)
    )


def read_priority(row: Row) -> int:
    """A number, or a word for one. 1 is the most urgent."""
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


def read_rain(path: Path, cameras: Iterable[Camera | Asset], rain: Variable) -> Mapping[str, str]:
    """The values of `rain`, for `rain_at`. A line that names no drain is for all that have none."""
    try:
        table = read_table(path, required=["rain_mm_h"], aliases=ALIASES)
    except HybridError:
        table = read_table(path, required=["rain"], aliases=ALIASES)
    known = {key.casefold() for camera in cameras for key in (camera.id, camera.name) if key}
    column = _camera_column(table, known)
    values: dict[str, str] = {}
    for row in table:
        key = row[column].casefold()
        if key not in known and key in EVERY_CAMERA:
            key = ""
        elif key not in known:
            log.warning(row.error(f'camera "{row[column]}" is not in the register.'))
        if values.setdefault(key, value := _rain(row, rain)) != value:
            whom = f'camera "{row[column]}"' if key else "every camera"
            raise row.error(f"an earlier line gives other rain for {whom}. Keep only the latest.")
    return values


def rain_at(drain: Camera | Asset, rains: Mapping[str, str]) -> str:
    """By its id, else by its name, else as for all."""
    keys = drain.id.casefold(), drain.name.casefold(), ""
    return next((rains[key] for key in keys if key in rains), UNKNOWN)


def _camera_column(table: CsvTable, known: set[str]) -> str:
    """Whatever its heading, lest one camera's rain be taken for everyone's."""
    named = {key for key in known if not key.isdecimal()}  # a number could be an hour or a rate
    naming = (name for name in table.columns if any(row[name].casefold() in named for row in table))
    return "id" if "id" in table.columns else next(naming, "id")


def _rain(row: Row, rain: Variable) -> str:
    column = "rain_mm_h" if row["rain_mm_h"] else "rain"
    text = row[column].casefold()
    dry, *wet = (value for value in rain.values if value != UNKNOWN)
    words = (
        dict.fromkeys(MISSING, UNKNOWN)
        | {"dry": dry}
        | {value.casefold(): value for value in rain.values}
    )
    if text in words:
        return words[text]
    if not (text[0].isdecimal() or text[0] in ".,"):
        hint = suggest(text, rain.values)
        raise row.error(f'rain is "{row[column]}". {hint} Millimetres an hour will also do.')
    rate = number_in(row, column, _RAIN_UNIT.sub("", text).strip())
    return dry if rate == 0 else wet[0 if rate < HEAVY_RAIN else -1]
