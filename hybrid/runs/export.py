"""Flat rows as CSV, GeoJSON, KML and GPX. A row has a place if it has latitude and longitude."""

import io
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO
from xml.etree import ElementTree
from xml.etree.ElementTree import Element, SubElement

from hybrid import __version__
from hybrid.core.errors import UsageError, suggest
from hybrid.core.files import write
from hybrid.core.record import Record
from hybrid.core.tables import write_rows

Row = Mapping[str, Any]

SPOOL_BYTES = 8 * 2**20
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def record_row(record: Record) -> dict[str, Any]:
    """A record as one line of a table. Its nested extra keys are left out."""
    row: dict[str, Any] = {
        "image": record.image,
        "domain": record.domain,
        "label": record.label,
        "status": record.status,
        "probability": record.probability,
    }
    for name, value in record.extra.items():
        parts = value if isinstance(value, list | tuple) else [value]
        if not any(isinstance(part, list | tuple | dict) for part in parts):
            row[name] = " ".join(map(str, parts)) if parts is value else value
    for name, fact in record.facts.items():
        row[f"{name}_fact" if name in row else name] = (
            fact.value if fact.number is None else fact.number
        )
        if fact.coverage is not None:
            row[f"{name}_coverage"] = fact.coverage
    row["rules"] = " ".join(step.rule for step in record.trace)
    row["message"] = record.message
    if record.explanation:
        row["report"] = record.explanation.get("report")
    return row


def export(path: Path, rows: Iterable[Row], *, name: str = "label", **more: Any) -> None:
    """Write atomically, in the format that the suffix names. The rest is as for `render`."""
    write(path, render(path.suffix.removeprefix("."), rows, name=name, **more))


def render(
    format: str, rows: Iterable[Row], *, name: str = "label", columns: Sequence[str] = ()
) -> str:
    """`name` is the column that titles a point on a map. `columns` come first, even with no rows.

    GPX has no waypoint for a row without a place; the other formats keep every row.
    """
    if format.lower() not in FORMATS:
        raise UsageError(f'There is no export format "{format}". {suggest(format, FORMATS)}')
    if format.lower() == "csv":
        text = io.StringIO()
        write_csv(text, rows, columns=columns)
        return text.getvalue()
    return _MAPS[format.lower()](list(rows), name)


def write_csv(stream: TextIO, rows: Iterable[Row], *, columns: Sequence[str] = ()) -> None:
    """The header is known only after the last row, so a long table waits on disk."""
    keys = dict.fromkeys(columns)
    with SpooledTemporaryFile(SPOOL_BYTES, "w+") as spool:
        for row in rows:
            keys |= dict.fromkeys(row)
            spool.write(json.dumps(dict(row), default=str) + "\n")
        spool.seek(0)
        write_rows(stream, list(keys), map(json.loads, spool))


def _geojson(rows: Sequence[Row], name: str) -> str:
    features = []
    for row in rows:
        place = _place(row)
        point = place and {"type": "Point", "coordinates": place}
        properties = {"name": _title(row, name), **row}
        feature = {"type": "Feature", "geometry": point, "properties": properties}
        features.append(json.dumps(feature, ensure_ascii=False, allow_nan=False, default=str))
    return '{"type": "FeatureCollection", "features": [\n' + ",\n".join(features) + "\n]}\n"


def _kml(rows: Sequence[Row], name: str) -> str:
    root = Element("kml", xmlns="http://www.opengis.net/kml/2.2")
    document = SubElement(root, "Document")
    for row in rows:
        mark = SubElement(document, "Placemark")
        _add(mark, "name", _title(row, name))
        data = SubElement(mark, "ExtendedData")
        for key, value in _filled(row):
            _add(SubElement(data, "Data", name=_NOT_XML.sub(" ", key)), "value", value)
        if place := _place(row):
            _add(SubElement(mark, "Point"), "coordinates", "{:.8f},{:.8f}".format(*place))
    return _xml(root)


def _gpx(rows: Sequence[Row], name: str) -> str:
    about = {"version": "1.1", "creator": f"hybrid {__version__}"}
    root = Element("gpx", about, xmlns="http://www.topografix.com/GPX/1/1")
    for row in rows:
        if place := _place(row):
            point = SubElement(root, "wpt", lat=f"{place[1]:.8f}", lon=f"{place[0]:.8f}")
            _add(point, "name", _title(row, name))
            _add(point, "desc", "; ".join(f"{key}: {value}" for key, value in _filled(row)))
    return _xml(root)


def _place(row: Row) -> tuple[float, float] | None:
    place = row.get("longitude"), row.get("latitude")
    return None if place[0] is None or place[1] is None else (float(place[0]), float(place[1]))


def _title(row: Row, name: str) -> str:
    return str(row.get(name) or row.get("status") or "")


def _filled(row: Row) -> list[tuple[str, Any]]:
    return [(key, value) for key, value in row.items() if value is not None and value != ""]


def _add(parent: Element, tag: str, text: object) -> None:
    SubElement(parent, tag).text = _NOT_XML.sub(" ", str(text))


def _xml(root: Element) -> str:
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{ElementTree.tostring(root, "unicode")}\n'


_MAPS: dict[str, Callable[[Sequence[Row], str], str]] = {
    "geojson": _geojson,
    "kml": _kml,
    "gpx": _gpx,
}
FORMATS = ("csv", *_MAPS)
