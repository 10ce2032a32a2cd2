"""GeoPackage 1.2 files of features in WGS 84.

One is a SQLite database with three tables of its own, so it is written as that. GDAL's Python
bindings for it take longer to import than a short recording takes to scan.
"""

import sqlite3
import struct
from collections.abc import Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import shapely

from hybrid.core.files import write

WGS84 = 4326
WGS84_TEXT = (
    'GEOGCS["WGS 84",DATUM["WGS_1984",SPHEROID["WGS 84",6378137,298.257223563]],'
    'PRIMEM["Greenwich",0],UNIT["degree",0.0174532925199433],AXIS["Latitude",NORTH],'
    'AXIS["Longitude",EAST],AUTHORITY["EPSG","4326"]]'
)
SCHEMA = f"""
    PRAGMA application_id = {int.from_bytes(b"GPKG")};
    PRAGMA user_version = 10200;
    CREATE TABLE gpkg_spatial_ref_sys (
        srs_name TEXT NOT NULL, srs_id INTEGER NOT NULL PRIMARY KEY, organization TEXT NOT NULL,
        organization_coordsys_id INTEGER NOT NULL, definition TEXT NOT NULL, description TEXT);
    INSERT INTO gpkg_spatial_ref_sys VALUES
        ('Undefined Cartesian SRS', -1, 'NONE', -1, 'undefined', NULL),
        ('Undefined geographic SRS', 0, 'NONE', 0, 'undefined', NULL),
        ('WGS 84 geodetic', {WGS84}, 'EPSG', {WGS84}, '{WGS84_TEXT}', NULL);
    CREATE TABLE gpkg_contents (
        table_name TEXT NOT NULL PRIMARY KEY, data_type TEXT NOT NULL, identifier TEXT UNIQUE,
        description TEXT DEFAULT '',
        last_change DATETIME NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%fZ','now')),
        min_x DOUBLE, min_y DOUBLE, max_x DOUBLE, max_y DOUBLE,
        srs_id INTEGER REFERENCES gpkg_spatial_ref_sys (srs_id));
    CREATE TABLE gpkg_geometry_columns (
        table_name TEXT NOT NULL UNIQUE REFERENCES gpkg_contents (table_name),
        column_name TEXT NOT NULL, geometry_type_name TEXT NOT NULL,
        srs_id INTEGER NOT NULL REFERENCES gpkg_spatial_ref_sys (srs_id),
        z TINYINT NOT NULL, m TINYINT NOT NULL, PRIMARY KEY (table_name, column_name));
"""
HEADER = struct.pack("<2sBBi", b"GP", 0, 1, WGS84)  # of a geometry: little-endian, no envelope
TYPES = (({bool}, "BOOLEAN"), ({int}, "INTEGER"), ({int, float}, "REAL"))  # and else text


@dataclass(frozen=True)
class GisLayer:
    kind: str  # POINT, MULTILINESTRING or MULTIPOLYGON
    columns: Sequence[str]  # it has these even when empty; its features may have more
    features: Sequence[tuple[Any, Mapping[str, Any]]]  # a Shapely geometry or None, and its values


def write_geopackage(path: Path, layers: Mapping[str, GisLayer]) -> None:
    """Write it atomically."""
    with closing(sqlite3.connect(":memory:")) as db:
        db.executescript(SCHEMA)
        for name, layer in layers.items():
            _add(db, name, layer)
        db.commit()
        write(path, db.serialize())


def _add(db: sqlite3.Connection, name: str, layer: GisLayer) -> None:
    columns, taken = dict[str, str](), {"fid", "geom"}
    for key in dict.fromkeys([*layer.columns, *(key for _, row in layer.features for key in row)]):
        columns[key] = key
        while columns[key].lower() in taken:  # SQL's names ignore case
            columns[key] += "_"
        taken.add(columns[key].lower())
    declared = ["fid INTEGER PRIMARY KEY AUTOINCREMENT NOT NULL", f"geom {layer.kind}"]
    for key, column in columns.items():
        held = {type(row.get(key)) for _, row in layer.features} - {type(None)}
        kind = next((kind for types, kind in TYPES if held and held <= types), "TEXT")
        declared.append(f"{_quoted(column)} {kind}")
    db.execute(f"CREATE TABLE {_quoted(name)} ({', '.join(declared)})")
    db.executemany(
        f"INSERT INTO {_quoted(name)} VALUES (NULL, ?{', ?' * len(columns)})",
        [
            (
                HEADER + shapely.to_wkb(shape) if shape else None,
                *(_cell(row.get(key)) for key in columns),
            )
            for shape, row in layer.features
        ],
    )
    shapes = [shape for shape, _ in layer.features if shape]
    bounds = shapely.total_bounds(shapes).tolist() if shapes else [None] * 4
    db.execute(
        "INSERT INTO gpkg_contents (table_name, data_type, identifier, min_x, min_y, max_x, max_y,"
        " srs_id) VALUES (?1, 'features', ?1, ?2, ?3, ?4, ?5, ?6)",
        (name, *bounds, WGS84),
    )
    sql = "INSERT INTO gpkg_geometry_columns VALUES (?, 'geom', ?, ?, 0, 0)"
    db.execute(sql, (name, layer.kind, WGS84))


def _cell(value: Any) -> Any:
    return value if isinstance(value, int | float | None) else str(value)


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'
