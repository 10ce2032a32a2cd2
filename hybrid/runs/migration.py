"""From a run of format 1, which knew its inputs by their paths and kept no current state."""

import json
import sqlite3
from pathlib import Path

from hybrid.runs.entries import parse_record, write_entry
from hybrid.runs.jobs import UNFINISHED, WHOLE_BYTES
from hybrid.runs.origin import PLACES, nearest_place, stored_place
from hybrid.runs.schema import INDEXES, JOBS, RECORDS

_KEPT = "id, source, position, original, domain, rules, label, status, latitude, longitude, words"
_SHA256 = "json_extract(record, '$.provenance.image_sha256')"
_STATEMENTS = (
    "DROP TABLE IF EXISTS search",  # the next search makes it again
    "DELETE FROM about WHERE name = 'search_format'",
    "ALTER TABLE reviews ADD COLUMN shown TEXT",
    """UPDATE reviews SET shown = coalesce((
        SELECT label FROM reviews AS earlier
        WHERE record = reviews.record AND id < reviews.id AND action = 'correct'
            AND label IS NOT NULL AND (undone IS NULL OR undone > reviews.time)
        ORDER BY id DESC), machine_label)""",
    f"CREATE TABLE new_jobs {JOBS}",
    f"CREATE TABLE new_records {RECORDS}",
    # A key began with its source. An image's went on with part of its digest.
    f"""INSERT INTO new_records ({_KEPT}, record, digest, key) SELECT {_KEPT}, record, '', CASE
        WHEN instr(key, source || '#') = 1 THEN substr(key, length(source) + 2) ELSE key END
        FROM records""",
    f"""UPDATE new_records SET key = '', digest = iif(original IS NULL, '', ifnull({_SHA256}, ''))
        WHERE key = substr({_SHA256}, 1, 16)""",
    # Ids are never used twice, not even those of records that are gone.
    "DELETE FROM sqlite_sequence WHERE name = 'new_records'",
    "UPDATE sqlite_sequence SET name = 'new_records' WHERE name = 'records'",
    "DROP TABLE records",
    "ALTER TABLE new_records RENAME TO records",
)


def from_format_1(db: sqlite3.Connection) -> sqlite3.Connection:
    """Every record and review stays. The next rerun looks at each input again."""
    for statement in _STATEMENTS:
        db.execute(statement)
    _move_jobs(db)
    for statement in INDEXES:
        db.execute(statement)
    sql = "SELECT id, record FROM records WHERE id IN (SELECT record FROM reviews)"
    for id, text in db.execute(sql).fetchall():
        write_entry(db, id, parse_record(text))
    _relate_places(db)
    return db


def stat_in(stamp: str) -> str:
    """The file's size and time, with which a stamp of format 1 began."""
    words = stamp.split(" ")[:2]
    return " ".join(words) if words[0].isdigit() else ""


def folder_of(db: sqlite3.Connection) -> Path:
    """The folder of the run that is being migrated."""
    (file,) = db.execute("SELECT file FROM pragma_database_list WHERE name = 'main'").fetchone()
    return Path(file).parent


def _move_jobs(db: sqlite3.Connection) -> None:
    sql = """SELECT source, stamp, (SELECT nullif(digest, '') FROM records
        WHERE records.source = jobs.source AND position IS NOT NULL) FROM jobs"""
    for source, stamp, digest in db.execute(sql).fetchall():
        if (stat := stat_in(stamp)) and int(stat.split()[0]) > WHOLE_BYTES:
            digest = None
            db.execute(
                "UPDATE records SET digest = '' WHERE source = ? AND position IS NOT NULL",
                (source,),
            )
        db.execute("INSERT INTO new_jobs VALUES (?, ?, ?, ?)", (source, UNFINISHED, stat, digest))
    db.execute("DROP TABLE jobs")
    db.execute("ALTER TABLE new_jobs RENAME TO jobs")


def _relate_places(db: sqlite3.Connection) -> None:
    about = {name: json.loads(value) for name, value in db.execute("SELECT * FROM about")}
    folder = folder_of(db)
    for name in filter(about.get, PLACES):
        place = stored_place(nearest_place(name, about[name], folder, about.get("domain")), folder)
        db.execute("UPDATE about SET value = ? WHERE name = ?", (json.dumps(place), name))
