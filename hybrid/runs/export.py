"""Flat rows as CSV, GeoJSON, KML and GPX. A row has a place if it has latitude and longitude."""

import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from html import escape
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, TextIO

from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.files import replacing
from hybrid.core.record import Record
from hybrid.core.tables import UTF8_MARK, write_rows
from hybrid.core.version import __version__

Row = Mapping[str, Any]

SPOOL_BYTES = 8 * 2**20
_XML = '<?xml version="1.0" encoding="UTF-8"?>\n'
_FEATURE = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str)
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
        if fact.coverage is not None and f"{name}_coverage" not in record.facts:
            row[f"{name}_coverage"] = fact.coverage
    if limits := [name for name, fact in record.facts.items() if fact.at_least]:
        row["at_least"] = " ".join(limits)
    row["rules"] = " ".join(step.rule for step in (*record.argument, *record.asides))
    row["why"] = record.why
    row["doubts"] = " ".join(doubt.kind for doubt in record.doubts)
    row["message"] = record.message
    row |= _review_cells(record)
    row |= {f"{name}_value" if name in row else name: it for name, it in record.values.items()}
    if record.explanation:
        row["report"] = record.explanation.get("report")
    return row


def to_dataframe(records: Iterable[Record]) -> Any:
    """A pandas DataFrame with a row for each record, and the columns of `--format csv`."""
    try:
        import pandas
    except ImportError:
        raise HybridError("A DataFrame needs pandas. Run: pip install pandas") from None
    return pandas.DataFrame(list(map(record_row, records)))


def _review_cells(record: Record) -> dict[str, Any]:
    cells = {}
    if decision := record.extra.get("decision"):
        corrections = (f"{name}={value}" for name, value in decision["corrections"].items())
        cells = {
            "decision": decision["outcome"],
            "reviewer": decision["reviewer"],
            "reviewed_at": decision["time"],
            "machine_label": decision["machine_label"],
            "machine_status": decision["machine_status"],
            "corrections": " ".join(corrections),
        }
    if comments := record.extra.get("comments"):
        cells["comments"] = "\n".join(f"{each['by']}: {each['text']}" for each in comments)
    return cells


def export(path: Path, rows: Iterable[Row], **options: Any) -> None:
    """Write atomically, in the format that the suffix names. The options are `write_as`'s."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        write_as(stream, path.suffix.removeprefix("."), rows, **options)


def render(format: str, rows: Iterable[Row], **options: Any) -> str:
    write_as(text := io.StringIO(), format, rows, **options)
    return text.getvalue()


def write_as(
    stream: TextIO,
    format: str,
    rows: Iterable[Row],
    *,
    name: str = "label",
    columns: Sequence[str] = (),
) -> None:
    """`name` is the column that titles a point on a map. `columns` come first, even with no rows.

    GPX has no waypoint for a row without a place; the other formats keep every row. Only one row
    is in memory at a time.
    """
    if format.lower() not in FORMATS:
        raise UsageError(f'There is no export format "{format}". {suggest(format, FORMATS)}')
    if format.lower() == "csv":
        stream.write(UTF8_MARK)
        write_csv(stream, rows, columns=columns)
    else:
        stream.writelines(_MAPS[format.lower()](rows, name))


def write_csv(stream: TextIO, rows: Iterable[Row], *, columns: Sequence[str] = ()) -> None:
    """The header is known only after the last row, so a long table waits on disk."""
    keys = dict.fromkeys(columns)
    with SpooledTemporaryFile(SPOOL_BYTES, "w+") as spool:
        for row in rows:
            keys |= dict.fromkeys(row)
            spool.write(json.dumps(dict(row), default=str) + "\n")
        spool.seek(0)
        write_rows(stream, list(keys), map(json.loads, spool))


def json_array(values: Iterable[object]) -> Iterator[str]:
    """The pieces of a JSON array with a value on each line."""
    return _array(map(json.dumps, values))


def feature_text(row: Row, name: str) -> str:
    """A row as one GeoJSON feature."""
    geometry = (place := _place(row)) and {"type": "Point", "coordinates": place}
    properties = {"name": _title(row, name), **row}
    return _FEATURE.encode({"type": "Feature", "geometry": geometry, "properties": properties})


def feature_collection(features: Iterable[str]) -> Iterator[str]:
    """The pieces of a GeoJSON file."""
    yield '{"type": "FeatureCollection", "features": '
    yield from _array(features)
    yield "}\n"


def _array(texts: Iterable[str]) -> Iterator[str]:
    yield "["
    for number, text in enumerate(texts):
        yield (",\n" if number else "\n") + text
    yield "\n]"


def _geojson(rows: Iterable[Row], name: str) -> Iterator[str]:
    return feature_collection(feature_text(row, name) for row in rows)


def _kml(rows: Iterable[Row], name: str) -> Iterator[str]:
    yield f'{_XML}<kml xmlns="http://www.opengis.net/kml/2.2"><Document>\n'
    for row in rows:
        yield f"<Placemark><name>{_text(_title(row, name))}</name><ExtendedData>\n"
        for key, value in _filled(row):
            yield f'  <Data name="{_text(key)}"><value>{_text(value)}</value></Data>\n'
        yield "</ExtendedData>"
        if place := _place(row):
            yield "<Point><coordinates>{:.8f},{:.8f}</coordinates></Point>".format(*place)
        yield "</Placemark>\n"
    yield "</Document></kml>\n"


def _gpx(rows: Iterable[Row], name: str) -> Iterator[str]:
    about = f'version="1.1" creator="hybrid {__version__}"'
    yield f'{_XML}<gpx {about} xmlns="http://www.topografix.com/GPX/1/1">\n'
    for row in rows:
        if place := _place(row):
            rest = (pair for pair in _filled(row) if pair[0] not in (name, "latitude", "longitude"))
            details = "; ".join(f"{key}: {value}" for key, value in rest)
            yield f'<wpt lat="{place[1]:.8f}" lon="{place[0]:.8f}">'
            yield f"<name>{_text(_title(row, name))}</name><desc>{_text(details)}</desc></wpt>\n"
    yield "</gpx>\n"


def _place(row: Row) -> tuple[float, float] | None:
    place = row.get("longitude"), row.get("latitude")
    return None if place[0] is None or place[1] is None else (float(place[0]), float(place[1]))


def _title(row: Row, name: str) -> str:
    return str(row.get(name) or row.get("status") or "")


def _filled(row: Row) -> list[tuple[str, Any]]:
    return [(key, value) for key, value in row.items() if value is not None and value != ""]


def _text(value: object) -> str:
    return escape(_NOT_XML.sub(" ", str(value)))


_MAPS = {"geojson": _geojson, "kml": _kml, "gpx": _gpx}
FORMATS = ("csv", *_MAPS)
