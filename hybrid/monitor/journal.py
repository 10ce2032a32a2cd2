"""The monitor's tables in a run, and the logs that are copied out of them.

A camera's memory and its events are committed together. A log is only ever brought up to date
from the table, by each line's id, so a monitor that dies at any point repeats and loses nothing.
"""

import json
import os
import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from datetime import UTC, datetime
from itertools import zip_longest
from pathlib import Path
from typing import Any

from hybrid.core.errors import HybridError
from hybrid.monitor.camera_faults import SIDE
from hybrid.monitor.folders import MARK_BYTES
from hybrid.monitor.migration import recover_cameras
from hybrid.monitor.register import Camera
from hybrid.monitor.tracking import Track
from hybrid.runs import Run

FORMAT = 2
LOG_FORMAT = 1
LOGS = ("events", "faults")
OF_CAMERA = "json_extract(line, '$.camera') COLLATE NOCASE"
SINCE_FORMAT_1 = (
    "CREATE TABLE monitor_register (camera TEXT, rain TEXT)",
    """CREATE TABLE monitor_pictures (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, camera TEXT NOT NULL,
        name TEXT NOT NULL, milestone INTEGER DEFAULT 0, opened REAL DEFAULT 0)""",
    "CREATE INDEX monitor_pictures_by_camera ON monitor_pictures (camera, name)",
    *(f"CREATE INDEX monitor_{log}_by_camera ON monitor_{log} ({OF_CAMERA})" for log in LOGS),
)
SCHEMA = (
    """CREATE TABLE monitor_cameras (
        id TEXT PRIMARY KEY, version INTEGER, about TEXT, thumbnail BLOB, views BLOB, seen BLOB,
        contents BLOB)""",
    *(f"CREATE TABLE monitor_{log} (id INTEGER PRIMARY KEY, line TEXT)" for log in LOGS),
    *SINCE_FORMAT_1,
)
TAIL_BYTES = 1 << 20  # more than any line


@dataclass(frozen=True)
class Memory:
    """All that is kept of a camera between rounds."""

    version: int = 0  # counts its saves
    track: Track = field(default_factory=Track)
    region: str = ""
    bands: tuple[int, ...] = ()
    seen: Mapping[bytes, bytes] = field(default_factory=dict)  # files' marks, and their contents'
    views: tuple[bytes, ...] = ()
    thumbnail: bytes = b""  # of the picture that the state rests on
    pictured: str = ""  # that picture's name


def timestamp(seconds: float | None) -> str | None:
    if seconds is None:
        return None
    return datetime.fromtimestamp(max(seconds, 0), UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


class Journal:
    def __init__(self, run: Run) -> None:
        self._run = run
        run.extend("monitor", FORMAT, SCHEMA, [_from_format_1])

    def recall(self, camera: str) -> Memory:
        rows = self._run.query("SELECT * FROM monitor_cameras WHERE id = ?", [camera.casefold()])
        if not rows:
            return Memory()
        _, version, text, thumbnail, views, seen, contents = rows[0]
        about = json.loads(text)
        return Memory(
            version,
            Track.from_dict(about["track"]),
            about["region"],
            tuple(about["bands"]),
            dict(
                zip_longest(_pieces(seen, MARK_BYTES), _pieces(contents, MARK_BYTES), fillvalue=b"")
            ),
            tuple(_pieces(views, SIDE * SIDE)),
            thumbnail,
            about.get("pictured", ""),
        )

    def remember(self, camera: str, memory: Memory) -> bool:
        """False, and nothing is saved, if another monitor has saved this camera meanwhile."""
        about = {"track": asdict(memory.track), "region": memory.region, "bands": memory.bands}
        about["pictured"] = memory.pictured
        row = camera.casefold(), memory.version + 1, json.dumps(about), memory.thumbnail
        with self._run.transaction() as db:
            stored = db.execute("SELECT version FROM monitor_cameras WHERE id = ?", row[:1])
            if (stored.fetchone() or [0])[0] != memory.version:
                return False
            blobs = b"".join(memory.views), b"".join(memory.seen), b"".join(memory.seen.values())
            db.execute("INSERT OR REPLACE INTO monitor_cameras VALUES (?,?,?,?,?,?,?)", row + blobs)
        return True

    def keep_register(self, cameras: Sequence[tuple[Camera, str]], agree: int) -> None:
        """Each camera with its rain, so that the work list can be written from the run alone."""
        rows = [(json.dumps(vars(camera), default=str), rain) for camera, rain in cameras]
        with self._run.transaction() as db:
            if db.execute("SELECT * FROM monitor_register ORDER BY rowid").fetchall() != rows:
                db.execute("DELETE FROM monitor_register")
                db.executemany("INSERT INTO monitor_register VALUES (?, ?)", rows)
            self._run.note({"agree": agree})

    def register(self) -> list[tuple[Camera, str]]:
        """The cameras of the last round, each with its rain."""
        rows = self._run.query("SELECT * FROM monitor_register ORDER BY rowid")
        stored = ((json.loads(text), rain) for text, rain in rows)
        return [(Camera(**each | {"folder": Path(each["folder"])}), rain) for each, rain in stored]

    def add(self, log: str, entry: Mapping[str, Any]) -> dict[str, Any]:
        """Returns the entry with its id."""
        with self._run.transaction() as db:
            (last,) = db.execute(f"SELECT coalesce(max(id), 0) FROM monitor_{log}").fetchone()
            line = {"format": LOG_FORMAT, "id": last + 1, **entry}
            db.execute(f"INSERT INTO monitor_{log} VALUES (?, ?)", (last + 1, json.dumps(line)))
        return line

    def lines_of(self, log: str, camera: str, *, last: int) -> list[dict[str, Any]]:
        """A camera's `last` lines in a log, the newest first."""
        sql = f"SELECT line FROM monitor_{log} WHERE {OF_CAMERA} = ? ORDER BY id DESC LIMIT ?"
        return [json.loads(line) for (line,) in self._run.query(sql, [camera, last])]

    def publish(self) -> None:
        """Append what each log file lacks. One that was moved away starts again where it ended."""
        with self._run.transaction() as db:  # which also keeps a second monitor out of the files
            for log in LOGS:
                path, noted = self._run.folder / f"{log}.jsonl", f"monitor_{log}_written"
                last = max(_last_whole_line(path), self._run.about.get(noted, 0))
                sql = f"SELECT id, line FROM monitor_{log} WHERE id > ? ORDER BY id"
                if rows := db.execute(sql, [last]).fetchall():
                    with path.open("ab") as file:
                        file.write("".join(f"{line}\n" for _, line in rows).encode())
                        file.flush()
                        os.fsync(file.fileno())
                    last = rows[-1][0]
                self._run.note({noted: last})


def _from_format_1(db: sqlite3.Connection) -> sqlite3.Connection:
    for statement in SINCE_FORMAT_1:
        db.execute(statement)
    recover_cameras(db)
    db.execute("ALTER TABLE monitor_cameras ADD COLUMN contents BLOB DEFAULT x''")
    latest = "coalesce(json_extract(about, '$.track.latest.time'), 0)"
    db.execute(f"UPDATE monitor_cameras SET about = json_set(about, '$.track.clock', {latest})")
    return db


def _last_whole_line(path: Path) -> int:
    """Its id. Half a line, left by a crash or a full disk, is cut off."""
    with path.open("a+b") as file:
        start = file.seek(max(file.seek(0, os.SEEK_END) - TAIL_BYTES, 0))
        whole, newline, torn = file.read().rpartition(b"\n")
        if torn:
            file.truncate(start + len(whole + newline))
    try:
        return int(json.loads(whole.rstrip().rpartition(b"\n")[2])["id"]) if whole.strip() else 0
    except (ValueError, KeyError, TypeError) as error:
        raise HybridError(f"{path}: its last line is not an event. Move the file away.") from error


def _pieces(blob: bytes, size: int) -> Iterable[bytes]:
    return (blob[start : start + size] for start in range(0, len(blob), size))
