"""A scan's own tables in a run, and their migration from format 1."""

import json
import sqlite3
from pathlib import Path

from hybrid.runs.migration import folder_of, stat_in
from hybrid.runs.schema import OF_INPUT

FORMAT = 2
TABLES = ("scan_sightings", "scan_patches", "scan_files")
SCHEMA = (
    f"CREATE TABLE scan_files ({OF_INPUT} UNIQUE, summary TEXT NOT NULL)",
    # A sighting's id is its contact's key. `digest` is of the file in whose pixels its box lies.
    f"""CREATE TABLE scan_sightings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, {OF_INPUT}, digest TEXT,
        lost INTEGER NOT NULL DEFAULT 0, same_as INTEGER, record TEXT, place TEXT, picture BLOB)""",
    "CREATE INDEX scan_sightings_by_file ON scan_sightings (source)",
    "CREATE INDEX lost_sightings ON scan_sightings (digest) WHERE lost",
    f"""CREATE TABLE scan_patches (
        {OF_INPUT}, position INT, about TEXT, picture BLOB, UNIQUE (source, position))""",
)


def from_format_1(db: sqlite3.Connection) -> sqlite3.Connection:
    """Format 1 knew a sighting by its box, and dropped a reviewed one that a rerun did not give."""
    db.execute("DROP INDEX scan_sightings_by_file")
    for table in TABLES:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    for statement in SCHEMA:
        db.execute(statement)
    db.execute("INSERT INTO scan_files SELECT source, summary FROM old_scan_files")
    db.execute("INSERT INTO scan_patches SELECT * FROM old_scan_patches")
    for source, stamp in db.execute("SELECT source, stamp FROM old_scan_files").fetchall():
        db.execute("UPDATE jobs SET stat = ? WHERE source = ?", (stat_in(stamp), source))
    rows = db.execute(
        "SELECT source, substr(key, length(source) + 2), 0, record, place, picture"
        " FROM old_scan_sightings UNION ALL"
        " SELECT source, key, 1, record, '[[], []]', data"
        " FROM records LEFT JOIN pictures USING (id)"
        " WHERE source || '#' || key NOT IN (SELECT key FROM old_scan_sightings)"
        " AND source IN (SELECT source FROM scan_files)"  # not a picture dropped on the review app
    )
    for source, key, *rest in rows.fetchall():
        sql = "INSERT INTO scan_sightings (source, lost, record, place, picture) VALUES (?,?,?,?,?)"
        id = db.execute(sql, (source, *rest)).lastrowid
        db.execute("UPDATE records SET key = ? WHERE source = ? AND key = ?", (id, source, key))
    for table in TABLES:
        db.execute(f"DROP TABLE old_{table}")
    _remove_stray_pages(db)
    return db


def _remove_stray_pages(db: sqlite3.Connection) -> None:
    """Those of contacts that have since been merged, replaced or decided again."""
    sql = "SELECT record FROM records WHERE position IS NOT NULL"
    explanations = (json.loads(text)["explanation"] for (text,) in db.execute(sql))
    used = {Path(each["report"]).stem for each in explanations if each and each["report"]}
    for (name,) in db.execute("SELECT name FROM names WHERE owner LIKE '%#[%]'").fetchall():
        for suffix in () if name in used else (".html", ".png"):
            (folder_of(db) / f"{name}{suffix}").unlink(missing_ok=True)
