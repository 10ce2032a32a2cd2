"""Latitudes and longitudes as people write them in a table."""

import re
from dataclasses import replace

from hybrid.core.tables import Row

_SECONDS = r"""(?:(?<=['\u2032\u2019 ])([\d.,]+) ?["\u2033\u201d]?)?"""
_DEGREES = rf"([\d.,]+)(?: ?[°º] ?| )?(?:(?<=[°º ])([\d.,]+) ?['\u2032\u2019]? ?{_SECONDS})?"
_PLAIN = re.compile(r"-?[0-9]+\.[0-9]+")
_NAMES = {"latitude": ("latitude", "lat"), "longitude": ("longitude", "lon", "long", "lng")}
POSITION_ALIASES = {
    alias: column
    for column, names in _NAMES.items()
    for before in ("", "gps_")
    for name in names
    for after in ("", "_deg", "_degrees", "_wgs84", "_dd")
    if (alias := before + name + after) != column
}


def read_position(row: Row) -> tuple[float, float] | None:
    """A row's latitude and longitude, or None if both are empty."""
    latitude, longitude = _degrees(row, "latitude", "NS", 90), _degrees(row, "longitude", "EW", 180)
    if latitude is not None and longitude is not None:
        return latitude, longitude
    if (latitude, longitude) != (None, None):
        raise row.error("it has half a position. Give both latitude and longitude, or neither.")
    return None


def number_in(row: Row, column: str, text: str) -> float:
    """The number that a cell has beside its unit, if it is never in the thousands."""
    return replace(row, cells={column: text}).number(column, small=True) or 0.0


def _degrees(row: Row, column: str, poles: str, limit: int) -> float | None:
    """`-1.75`, or as a map shows it: `1.75° W`, `1°45'0"W` or `W001 45.000`."""
    if _PLAIN.fullmatch(row[column]) and abs(float(row[column])) <= limit:
        return float(row[column])
    if not (text := " ".join(row[column].upper().split())):
        return None
    if at := re.fullmatch(rf"([{poles}]?) *{_DEGREES} *([{poles}]?)", text):
        before, *parts, after = at.groups("")
        if any(number_in(row, column, part) >= 60 for part in parts[1:]):
            raise row.error(f'{column} is "{row[column]}". Minutes and seconds are under 60.')
        degrees = sum(number_in(row, column, part) / 60**place for place, part in enumerate(parts))
        degrees *= -1 if poles[1] in before + after else 1
    else:
        degrees = number_in(row, column, text.removesuffix("°"))
    if abs(degrees) > limit:
        raise row.error(
            f'{column} is "{row[column]}". Give WGS 84 degrees, from -{limit} to {limit}, '
            "not grid coordinates."
        )
    return degrees
