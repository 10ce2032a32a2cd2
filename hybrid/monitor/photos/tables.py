"""What a run keeps of crews' photos, beside their records. docs/formats.md describes the tables."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from hybrid.runs import Run

FORMAT = 1
FORM = "photos"  # what the run's `about` says under `form`
SCHEMA = (
    """CREATE TABLE monitor_assets (
        key TEXT NOT NULL UNIQUE, tag TEXT NOT NULL, id TEXT NOT NULL, name TEXT NOT NULL,
        latitude REAL, longitude REAL, priority INTEGER NOT NULL)""",
    "CREATE INDEX assets_by_tag ON monitor_assets (tag)",
    "CREATE INDEX assets_by_place ON monitor_assets (latitude, longitude)",
    "CREATE TABLE monitor_uninspected (line TEXT, feature TEXT)",
    """CREATE TABLE monitor_places (
        number INTEGER PRIMARY KEY AUTOINCREMENT, latitude REAL NOT NULL, longitude REAL NOT NULL,
        error_m REAL, by_person INTEGER NOT NULL)""",
    "CREATE INDEX places_by_place ON monitor_places (latitude, longitude)",
    "CREATE TABLE monitor_files (mark BLOB PRIMARY KEY, digest TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE monitor_photos (
        record INTEGER PRIMARY KEY REFERENCES records, names TEXT NOT NULL, time REAL NOT NULL,
        dated INTEGER NOT NULL, latitude REAL, longitude REAL, error_m REAL,
        drain TEXT COLLATE NOCASE, how TEXT, reason TEXT NOT NULL DEFAULT '', thumbnail BLOB)""",
    "CREATE INDEX photos_by_drain ON monitor_photos (drain)",
    """CREATE TABLE monitor_placings (
        id INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL REFERENCES records,
        drain TEXT, reviewer TEXT NOT NULL, time TEXT NOT NULL, undone TEXT)""",
    "CREATE INDEX placings_by_record ON monitor_placings (record)",
    "CREATE INDEX placings_by_drain ON monitor_placings (drain)",
    "CREATE TABLE monitor_states (key TEXT PRIMARY KEY, state TEXT, action TEXT) WITHOUT ROWID",
)
# How a photo came to its drain, or to none. It is null while that is still to be worked out.
BY_POSITION, BY_NAME, BY_PERSON, SET_ASIDE, UNPLACED = "position", "name", "person", "aside", ""


@dataclass(frozen=True)
class CrewPhoto:
    """One picture, however many copies of it there are. Times are seconds since 1970."""

    record: int
    names: Sequence[str]  # of its files, within their folder
    time: float
    dated: bool  # False if `time` is only its file's
    latitude: float | None
    longitude: float | None
    error_m: float | None
    drain: str | None
    how: str | None
    reason: str  # why it is at no drain
    state: str  # its class, or its status if it has none, with people's decisions counted
    status: str
    reviewed: bool

    @property
    def name(self) -> str:
        return self.names[0]


@dataclass(frozen=True)
class Placing:
    """Where a person said that a photo was taken. With no drain, they set it aside."""

    id: int
    record: int
    drain: str | None
    reviewer: str
    time: str
    undone: str | None


def select_photos(run: Run, where: str, parameters: Sequence[Any] = ()) -> list[CrewPhoto]:
    """The photos that meet an SQL condition, oldest first."""
    rows = run.query(
        "SELECT p.record, names, time, dated, p.latitude, p.longitude, error_m, drain, how, reason,"
        " coalesce(label, status), status, reviewed FROM monitor_photos p"
        f" JOIN records ON id = p.record WHERE {where} ORDER BY time, p.record",
        parameters,
    )
    return [CrewPhoto(record, json.loads(names), *rest) for record, names, *rest in rows]


def photos_of(run: Run, drain: str) -> list[CrewPhoto]:
    """A drain's photos, oldest first."""
    return select_photos(run, "drain = ?", [drain])


def unplaced(run: Run) -> list[CrewPhoto]:
    """The photos that wait for a person to place them, each with the reason."""
    return select_photos(run, "drain IS NULL AND how = ?", [UNPLACED])


def set_aside(run: Run) -> list[CrewPhoto]:
    """The photos of which a person has said that they show no drain."""
    return select_photos(run, "drain IS NULL AND how = ?", [SET_ASIDE])


def placings_of(run: Run, record: int) -> list[Placing]:
    """Oldest first, with those that were taken back."""
    sql = "SELECT * FROM monitor_placings WHERE record = ? ORDER BY id"
    return [Placing(*row) for row in run.query(sql, [record])]


def thumbnail_of(run: Run, record: int) -> bytes:
    """A photo as a small JPEG file."""
    return run.query("SELECT thumbnail FROM monitor_photos WHERE record = ?", [record])[0][0]
