"""The records of a run, stored so that a job can stop at any moment and resume."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any, Self

from hybrid.core.errors import HybridError
from hybrid.core.record import Record
from hybrid.images.find import RUN_FILE, readable
from hybrid.runs.database import Database

ABSENT = "absent"  # the stamp of a file that cannot be found
BATCH = 500
REDECIDED_AT_ONCE = 2000
ABANDONED_S = 600
ENTRY = "records.id, key, record, reviewed, position IS NULL"  # the columns of an Entry

# The queue's order: what the rules could not settle, then doubt, then what could not be seen.
URGENCY = {"conflict": 0, "no_rule": 1, "uncertain": 2, "error": 4, "unusable": 5, "decided": 6}
REVIEWED = 10


@dataclass(frozen=True)
class Job:
    """One input's work. It is done again when `stamp` differs from the stored one."""

    source: str
    stamp: str


@dataclass(frozen=True)
class Item:
    """A record to store. Reviews follow `key`, so it must be the same at every rerun."""

    key: str
    record: Record
    picture: bytes | None = None  # a PNG or JPEG file
    original: Path | None = None  # the user's own image file, if the record is of a whole one


@dataclass(frozen=True)
class Entry:
    """A stored record. One that a rerun no longer gives stays, `superseded`, for its reviews."""

    id: int
    key: str
    record: Record
    reviewed: bool = False
    superseded: bool = False

    @classmethod
    def from_row(cls, row: Sequence[Any]) -> "Entry":
        return cls(row[0], row[1], _parsed(row[2]), bool(row[3]), bool(row[4]))


class Run(Database):
    """Threads may share one Run, and processes may each open the same folder."""

    @classmethod
    def open(
        cls, folder: Path, *, create: bool = False, about: Mapping[str, Any] | None = None
    ) -> Self:
        """`about` says how the records were made: `kind`, `domain`, `workspace`, `rules`..."""
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not (folder / RUN_FILE).is_file():
            raise HybridError(
                f"{folder} is not a run: it has no {RUN_FILE}. Make one with the --out option of "
                "`hybrid classify`, `scan` or `monitor`."
            )
        run = cls(folder.resolve() / RUN_FILE)
        try:
            if about:
                run.note(about)
                _sweep(run.folder)
        except BaseException:
            run.close()
            raise
        return run

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __bool__(self) -> bool:
        return True  # even when empty

    def __len__(self) -> int:
        return sum(count for (count,) in self.query("SELECT count FROM counts WHERE tag = ''"))

    @property
    def folder(self) -> Path:
        return self.path.parent

    @property
    def about(self) -> dict[str, Any]:
        return {name: json.loads(value) for name, value in self.query("SELECT * FROM about")}

    def note(self, about: Mapping[str, Any]) -> None:
        """Add to `about`. One folder never mixes two commands' runs."""
        with self.transaction() as db:
            kind = self.about.get("kind")
            if kind and kind != about.get("kind", kind):
                raise HybridError(
                    f"{self.folder} holds a run of `hybrid {kind}`. Choose another folder."
                )
            rows = [(name, json.dumps(value, default=os.fspath)) for name, value in about.items()]
            db.executemany("INSERT OR REPLACE INTO about VALUES (?, ?)", rows)

    def extend(self, owner: str, version: int, statements: Iterable[str]) -> None:
        """Give a command its own tables, once. They have a format version of their own."""
        with self.transaction() as db:
            found = self.about.get(f"{owner}_format")
            if found is None:
                self.note({f"{owner}_format": version})
                for statement in statements:
                    db.execute(statement)
            elif found != version:
                raise HybridError(
                    f"{self.folder}: its {owner} tables have format {found}, and this release "
                    f"reads {version}. Upgrade hybrid."
                )

    def job(self, path: Path, recipe: str) -> Job:
        """Call this before reading `path`. `recipe` names all else that the result depends on."""
        try:
            stat = path.stat()
        except OSError:
            return Job(self._relative(path), ABSENT)
        return Job(self._relative(path), f"{stat.st_size} {stat.st_mtime_ns} {recipe}")

    def finished(self, job: Job) -> list[Record] | None:
        """The records of a job that was stored with this very stamp."""
        rows = self.query(
            "SELECT record FROM jobs LEFT JOIN records ON records.source = jobs.source"
            " AND position IS NOT NULL WHERE jobs.source = ? AND stamp = ? ORDER BY position",
            (job.source, job.stamp),
        )
        return [_parsed(text) for (text,) in rows if text] if rows else None

    def store(self, job: Job, items: Iterable[Item]) -> list[int]:
        """Replace the source's records, all or none, and return their ids.

        A job that gave an `error` record is not finished, so the next run tries it again. A file
        that cannot be found, as on a disk that is unplugged, keeps the records that it had.
        """
        items = list(items)
        with self.transaction(durable=False) as db:
            known = db.execute("SELECT 1 FROM jobs WHERE source = ?", (job.source,)).fetchone()
            if known and job.stamp == ABSENT:
                return []
            db.execute("UPDATE records SET position = NULL WHERE source = ?", (job.source,))
            ids = [self._put(db, job, position, item) for position, item in enumerate(items)]
            left = "FROM records WHERE source = ? AND position IS NULL"
            unreviewed = "NOT EXISTS (SELECT 1 FROM reviews WHERE reviews.record = records.id)"
            db.execute(f"DELETE {left} AND {unreviewed}", (job.source,))
            failed = any(item.record.status == "error" for item in items)
            stamp = "failed" if failed else job.stamp
            db.execute("INSERT OR REPLACE INTO jobs VALUES (?, ?)", (job.source, stamp))
        return ids

    def update(self, id: int, record: Record) -> None:
        """Replace one record. Its picture and reviews stay."""
        with self.transaction(durable=False) as db:
            reviews = db.execute(
                "SELECT action, comment FROM reviews WHERE record = ? AND undone IS NULL", (id,)
            ).fetchall()
            reviewed = any(action != "comment" for action, _ in reviews)
            words = [record.image, record.label, record.message, *(text for _, text in reviews)]
            columns = {
                "domain": record.domain,
                "rules": record.provenance.get("rules"),
                "label": record.label,
                "status": record.status,
                "latitude": record.extra.get("latitude"),
                "longitude": record.extra.get("longitude"),
                "reviewed": reviewed,
                "words": "\n".join(filter(None, words)).casefold(),
                "record": json.dumps(record.to_dict(), separators=(",", ":"), allow_nan=False),
            }
            changes = ", ".join(f"{name} = ?" for name in columns)
            db.execute(f"UPDATE records SET {changes} WHERE id = ?", (*columns.values(), id))
            rank = URGENCY[record.status] + (record.probability or 0) + REVIEWED * reviewed
            tags = {(tag, rank, id) for tag in _tags(record, reviewed)}
            held = set(db.execute("SELECT * FROM tags WHERE id = ?", (id,)))
            db.executemany("DELETE FROM tags WHERE tag = ? AND rank = ? AND id = ?", held - tags)
            db.executemany("INSERT INTO tags VALUES (?, ?, ?)", tags - held)

    def entry(self, id: int) -> Entry:
        rows = self.query(f"SELECT {ENTRY} FROM records WHERE id = ?", (id,))
        if not rows:
            raise HybridError(f"{self.folder} has no record {id}.")
        return Entry.from_row(rows[0])

    def entries(self) -> Iterator[Entry]:
        """Every record in the order stored, read a few at a time."""
        last = 0
        sql = f"SELECT {ENTRY} FROM records WHERE id > ? ORDER BY id LIMIT {BATCH}"
        while rows := self.query(sql, (last,)):
            yield from map(Entry.from_row, rows)
            last = rows[-1][0]

    def records(self) -> Iterator[Record]:
        """The records of the latest work on each source."""
        return (entry.record for entry in self.entries() if not entry.superseded)

    def domains(self) -> set[str]:
        return {name for (name,) in self.query("SELECT DISTINCT domain FROM records")}

    def redecide(
        self, domain: str, rules: str, decide: Callable[[list[Record]], Iterable[Record]]
    ) -> int:
        """Replace the domain's records that other rules than these decided. Returns how many.

        `decide` can be slow, so the run is not held meanwhile. A record that another writer has
        changed by then is left alone.
        """
        stale = self.query(
            "SELECT id FROM records WHERE domain = ? AND rules <> ?", (domain, rules)
        )
        for start in range(0, len(stale), REDECIDED_AT_ONCE):
            ids = ",".join(str(id) for (id,) in stale[start : start + REDECIDED_AT_ONCE])
            sql = f"SELECT id, record FROM records WHERE id IN ({ids})"
            before = self.query(sql)
            after = decide([_parsed(text) for _, text in before])
            with self.transaction(durable=False):
                now = dict(self.query(sql))
                for (id, text), record in zip(before, after, strict=True):
                    if now.get(id) == text:
                        self.update(id, record)
        return len(stale)

    def picture(self, id: int) -> bytes | None:
        rows = self.query("SELECT data FROM pictures WHERE id = ?", (id,))
        return rows[0][0] if rows else None

    def original(self, id: int) -> Path | None:
        """The user's image file, if it is still as it was when the record was made."""
        rows = self.query(
            "SELECT original, stamp FROM records JOIN jobs USING (source)"
            " WHERE id = ? AND position IS NOT NULL AND original IS NOT NULL",
            (id,),
        )
        for original, stamp in rows:
            path = (self.folder / original).resolve()
            if stamp.startswith(self.job(path, "").stamp):
                return path
        return None

    def claim(self, owner: str, stem: str, suffixes: Sequence[str]) -> str:
        """A file name for `owner` that is the same each time, and was nobody's before."""
        with self.transaction() as db:
            if claimed := db.execute("SELECT name FROM names WHERE owner = ?", (owner,)).fetchone():
                return claimed[0]
            names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            name = next(name for name in names if self._free(name, suffixes))
            db.execute("INSERT INTO names VALUES (?, ?)", (name, owner))
            return name

    def _free(self, name: str, suffixes: Sequence[str]) -> bool:
        taken = self.query("SELECT 1 FROM names WHERE name = ?", (name,))
        return not taken and not any((self.folder / (name + end)).exists() for end in suffixes)

    def _put(self, db: sqlite3.Connection, job: Job, position: int, item: Item) -> int:
        original = None if item.original is None else self._relative(item.original)
        db.execute(
            "INSERT INTO records (key, source, position, original, record) VALUES (?, ?, ?, ?, '')"
            " ON CONFLICT (key) DO UPDATE SET source = excluded.source,"
            " position = excluded.position, original = excluded.original",
            (item.key, job.source, position, original),
        )
        (id,) = db.execute("SELECT id FROM records WHERE key = ?", (item.key,)).fetchone()
        self.update(id, item.record)
        if item.picture is not None:
            db.execute("INSERT OR REPLACE INTO pictures VALUES (?, ?)", (id, item.picture))
        return id

    def _relative(self, path: Path) -> str:
        """Seen from the run, so that a run and its inputs can move together."""
        path = Path(os.path.realpath(path))
        if path.anchor == self.folder.anchor:
            path = Path(os.path.relpath(path, self.folder))
        return readable(path.as_posix())


def _parsed(text: str) -> Record:
    return Record.from_dict(json.loads(text))


def _sweep(folder: Path) -> None:
    """Remove the scratch files of writes that a kill cut short. A live write's is younger."""
    for scratch in folder.glob(f".{'[0-9a-f]' * 12}.part*"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > ABANDONED_S:
                scratch.unlink()


def _tags(record: Record, reviewed: bool) -> set[str]:
    return {
        "",
        f"status:{record.status}",
        f"reviewed:{'yes' if reviewed else 'no'}",
        *([f"label:{record.label}"] if record.label else []),
        *(f"rule:{step.rule}" for step in record.trace),
        *(f"fact:{name}={fact.value}" for name, fact in record.facts.items()),
    }
