"""The records of a run, stored so that a job can stop at any moment and resume."""

import json
import os
import sqlite3
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import count, product
from pathlib import Path
from typing import Any, Self

from hybrid.core.errors import HybridError
from hybrid.core.formats import migrate
from hybrid.core.record import Record
from hybrid.images.find import RUN_FILE
from hybrid.runs.database import Database, Migration
from hybrid.runs.entries import ENTRY, UNDECIDED, Entry, parse_record, write_entry
from hybrid.runs.jobs import ABSENT, UNFINISHED, InputFiles, Job
from hybrid.runs.migration import from_format_1
from hybrid.runs.origin import PLACES, found_place, stored_place
from hybrid.runs.pages import remove_pages, with_pages_in
from hybrid.runs.schema import SCHEMA

BATCH = 500
REDECIDED_AT_ONCE = 2000
ABANDONED_S = 600
HAS_REVIEWS = "EXISTS (SELECT 1 FROM reviews WHERE reviews.record = records.id)"

Decide = Callable[[list[Record], list[Mapping[str, str]]], Iterable[Record]]


@dataclass(frozen=True)
class Item:
    """A record to store. Reviews follow its input's content and its `key` within that input."""

    key: str
    record: Record
    picture: bytes | None = None  # a PNG or JPEG file
    original: Path | None = None  # the user's own image file, if the record is of a whole one


class Run(Database):
    """Threads may share one Run, and processes may each open the same folder."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder.resolve() / RUN_FILE, SCHEMA, [from_format_1])
        self.inputs = InputFiles(self)
        self._named = folder

    @classmethod
    def open(
        cls,
        folder: str | os.PathLike[str],
        *,
        create: bool = False,
        about: Mapping[str, Any] | None = None,
    ) -> Self:
        """`about` says how the records were made: `kind`, `domain`, `workspace`, `rules`..."""
        folder = Path(folder)
        if create:
            folder.mkdir(parents=True, exist_ok=True)
        elif not (folder / RUN_FILE).is_file():
            raise HybridError(
                f"{folder} is not a run: it has no {RUN_FILE}. Make one with the --out option of "
                "`hybrid classify`, `scan` or `monitor`."
            )
        run = cls(folder)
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
        """The run's folder, as a whole path."""
        return self.path.parent

    @property
    def about(self) -> dict[str, Any]:
        """What has been noted of the run. Its workspace, rules and model are where they are now."""
        about = {name: json.loads(value) for name, value in self.query("SELECT * FROM about")}
        for name in filter(about.get, PLACES):
            about[name] = found_place(name, about[name], self.folder, about.get("domain"))
        return about

    def note(self, about: Mapping[str, Any]) -> None:
        """Add to `about`. One folder never mixes two commands' runs."""
        places = {
            name: stored_place(about[name], self.folder) for name in filter(about.get, PLACES)
        }
        rows = [(name, json.dumps(value)) for name, value in {**about, **places}.items()]
        with self.transaction() as db:
            kind = self.about.get("kind")
            if kind and kind != about.get("kind", kind):
                raise HybridError(
                    f"{self.folder} holds a run of `hybrid {kind}`. Choose another folder."
                )
            db.executemany("INSERT OR REPLACE INTO about VALUES (?, ?)", rows)

    def extend(
        self,
        owner: str,
        version: int,
        statements: Iterable[str],
        migrations: Sequence[Migration] = (),
    ) -> None:
        """Give a command its own tables, once. Their version is one more than their migrations."""
        assert version == len(migrations) + 1
        if self.about.get(key := f"{owner}_format") == version:
            return
        with self.transaction() as db:
            if found := self.about.get(key):
                migrate(db, found, migrations, f"{self.folder}, {owner} tables")
            else:
                for statement in statements:
                    db.execute(statement)
            self.note({key: version})

    def job(
        self, path: Path, settings: str, *, sidecars: Iterable[Path] = (), source: str | None = None
    ) -> Job:
        """Call this before reading `path`. Its result depends on `settings` and `sidecars` too.

        If the run knew the file under another name, all that it knew moves to this one. That is
        not done for a job with a `source` of its own, such as a camera.
        """
        job = self.inputs.job(path, settings, sidecars, source or self.inputs.source_of(path))
        if source or not job.digest:
            return job
        own = self.query("SELECT stamp, stat, digest FROM jobs WHERE source = ?", (job.source,))
        stamp, stat, digest = own[0] if own else (None, None, None)
        same_file = digest == job.digest or (digest is None and stat == job.stat)
        if stamp != job.stamp and (earlier := self.inputs.earlier_source(job)):
            if not (same_file and self.has_reviews(job.source)):
                self.rename(earlier, job.source)
                same_file, stat = True, None
            elif not self.has_reviews(earlier):
                self.forget(earlier)
        if same_file and (stat, digest) != (job.stat, job.digest):
            with self.transaction(durable=False) as db:
                sql = "UPDATE jobs SET stat = ?, digest = ? WHERE source = ?"
                db.execute(sql, (job.stat, job.digest, job.source))
        return job

    def rename(self, old: str, new: str) -> None:
        """Give an input another source. One that had that source stays only for its reviews."""
        with self.transaction(durable=False) as db:
            self.forget(new)
            for before, after in (new, "\0"), (old, new), ("\0", old):
                db.execute("UPDATE jobs SET source = ? WHERE source = ?", (after, before))
                db.execute("UPDATE names SET owner = ? WHERE owner = ?", (after, before))
            sql = "UPDATE records SET original = source WHERE source = ? AND original IS NOT NULL"
            db.execute(sql, (new,))

    def forget(self, source: str) -> None:
        """Take an input out of the run. Its records with reviews stay, as superseded."""
        with self.transaction(durable=False) as db:
            self.replace_records(source, [])
            db.execute("UPDATE jobs SET stamp = ? WHERE source = ?", (UNFINISHED, source))
            if not self.has_reviews(source):
                db.execute("DELETE FROM jobs WHERE source = ?", (source,))

    def has_reviews(self, source: str) -> bool:
        """Whether anyone has ever said anything of one of the input's records."""
        sql = f"SELECT 1 FROM records WHERE source = ? AND {HAS_REVIEWS} LIMIT 1"
        return bool(self.query(sql, (source,)))

    def finished(self, job: Job) -> list[Entry] | None:
        """The entries of a job that was stored with this very stamp."""
        rows = self.query(
            f"SELECT {ENTRY} FROM jobs LEFT JOIN records ON records.source = jobs.source"
            " AND position IS NOT NULL WHERE jobs.source = ? AND stamp = ? ORDER BY position",
            (job.source, job.stamp),
        )
        if not rows or job.stamp == ABSENT:
            return None
        return [self._entry(row) for row in rows if row[0]]

    def store(self, job: Job, items: Iterable[Item]) -> list[int]:
        """Replace the input's records, all or none, and return their ids.

        A job that gave an `error` record is not finished, so the next run tries it again. A file
        that cannot be found, as on a disk that is unplugged, keeps the records that it had.
        """
        if job.stamp == ABSENT:
            return []
        items = list(items)
        failed = any(item.record.status == "error" for item in items)
        with self.transaction(durable=False):
            self.save_job(replace(job, stamp=UNFINISHED) if failed else job)
            return self.replace_records(job.source, items, digest=job.digest)

    def save_job(self, job: Job) -> None:
        """The first half of `store`, for a command that makes its records later."""
        with self.transaction(durable=False) as db:
            db.execute(
                "INSERT INTO jobs VALUES (?1, ?2, ?3, ?4)"
                " ON CONFLICT (source) DO UPDATE SET stamp = ?2, stat = ?3, digest = ?4",
                (job.source, job.stamp, job.stat, job.digest),
            )

    def replace_records(self, source: str, items: Sequence[Item], digest: str = "") -> list[int]:
        """The second half of `store`. Records that go take their explanations' pages with them."""
        with self.transaction(durable=False) as db:
            sql = "SELECT id, record FROM records WHERE source = ? AND position IS NOT NULL"
            before = {id: parse_record(text) for id, text in db.execute(sql, (source,))}
            after = dict(self._put(db, source, digest, at, item) for at, item in enumerate(items))
            for id in before.keys() - after.keys():
                db.execute("UPDATE records SET position = NULL WHERE id = ?", (id,))
                sql = f"DELETE FROM records WHERE id = ? AND NOT {HAS_REVIEWS}"
                if not db.execute(sql, (id,)).rowcount:
                    write_entry(db, id, replace(before[id], explanation=None))
        remove_pages(self, [*before.values(), *(item.record for item in items)], after.values())
        return list(after)

    def add_record(self, source: str, item: Item) -> int:
        """Add one record after the others of an input, and return its id."""
        with self.transaction(durable=False) as db:
            sql = "SELECT count(*) FROM records WHERE source = ?"
            return self._put(db, source, "", db.execute(sql, (source,)).fetchone()[0], item)[0]

    def update(self, id: int, record: Record, corrected: Record | None = None) -> None:
        """Replace one record, and bring its state up to date with its reviews."""
        with self.transaction(durable=False) as db:
            before = self.entry(id).record
            after = write_entry(db, id, record, corrected)
        remove_pages(self, [before, record], [after])

    def supersede(self, id: int, superseded: bool = True) -> None:
        """Take a record out of the queue and the outputs, or put it back. The run keeps it."""
        with self.transaction(durable=False) as db:
            sql = "UPDATE records SET position = ? WHERE id = ?"
            db.execute(sql, (None if superseded else 0, id))
            self.update(id, self.entry(id).record)

    def discard(self, id: int) -> None:
        """Delete a record, and its input if it has no other. One with reviews is superseded."""
        with self.transaction(durable=False) as db:
            sql = f"DELETE FROM records WHERE id = ? AND NOT {HAS_REVIEWS} RETURNING source"
            if deleted := db.execute(sql, (id,)).fetchone():
                others = "SELECT 1 FROM records WHERE source = ?1"
                db.execute(f"DELETE FROM jobs WHERE source = ?1 AND NOT EXISTS ({others})", deleted)
            elif self.query("SELECT 1 FROM records WHERE id = ? AND position IS NOT NULL", (id,)):
                self.supersede(id)

    def entry(self, id: int) -> Entry:
        """The record with this id, with what people said of it."""
        rows = self.query(f"SELECT {ENTRY} FROM records WHERE id = ?", (id,))
        if not rows:
            raise HybridError(f"{self.folder} has no record {id}.")
        return self._entry(rows[0])

    def entries(self, *, superseded: bool = True) -> Iterator[Entry]:
        """Every record in the order stored, superseded ones too, read a few at a time."""
        last, which = 0, "" if superseded else "AND position IS NOT NULL"
        sql = f"SELECT {ENTRY} FROM records WHERE id > ? {which} ORDER BY id LIMIT {BATCH}"
        while rows := self.query(sql, (last,)):
            yield from map(self._entry, rows)
            last = rows[-1][0]

    def current_entries(self) -> Iterator[Entry]:
        """The entries that outputs show: none is superseded, or a contact that was dismissed."""
        background = self.about.get("background")
        live = self.entries(superseded=False)
        return (entry for entry in live if not entry.is_dismissed(background))

    def records(self) -> Iterator[Record]:
        """The run's current records, in which a person's decision stands for the verdict."""
        return (entry.current for entry in self.current_entries())

    def domains(self) -> set[str]:
        """The names of the domains that its records belong to."""
        return {name for (name,) in self.query("SELECT DISTINCT domain FROM records")}

    def refresh(self, domain: str, rules: str, decide: Decide) -> int:
        """Apply these rules to the domain's records and corrections that they have not seen.

        Returns how many records other rules had decided. `decide` can be slow, so the run is not
        held meanwhile. A record that another writer has changed by then is left alone.
        """
        sql = "SELECT id, rules FROM records WHERE domain = ?1 AND rules"
        stale = self.query(f"{sql} < ?2 UNION ALL {sql} > ?2", (domain, rules))
        for start in range(0, len(stale), REDECIDED_AT_ONCE):
            ids = ",".join(str(id) for id, _ in stale[start : start + REDECIDED_AT_ONCE])
            sql = f"SELECT {ENTRY} FROM records WHERE id IN ({ids})"
            before = self.query(sql)
            results = _decided([self._entry(row) for row in before], rules, decide)
            with self.transaction(durable=False):
                now = set(self.query(sql))
                for row, (record, corrected) in zip(before, results, strict=True):
                    if row in now:
                        self.update(row[0], record, corrected)
        return sum(earlier != UNDECIDED for _, earlier in stale)

    def picture(self, id: int) -> bytes | None:
        """The run's own copy of a record's picture, as a PNG or JPEG file."""
        rows = self.query("SELECT data FROM pictures WHERE id = ?", (id,))
        return rows[0][0] if rows else None

    def original(self, id: int) -> Path | None:
        """The user's image file, if it is still as it was when the record was made."""
        rows = self.query(
            "SELECT original, stat, jobs.digest FROM records JOIN jobs USING (source)"
            " WHERE id = ? AND (position IS NOT NULL OR records.digest = jobs.digest)"
            " AND original IS NOT NULL",
            (id,),
        )
        return self.inputs.path_of(rows[0][0]) if rows and self.inputs.holds(*rows[0]) else None

    def claim(self, owner: str, stem: str, suffixes: Sequence[str]) -> str:
        """A file name for `owner` that is the same each time, and was nobody's before."""
        with self.transaction() as db:
            if claimed := db.execute("SELECT name FROM names WHERE owner = ?", (owner,)).fetchone():
                return claimed[0]
            names = (stem if number == 1 else f"{stem}-{number}" for number in count(1))
            name = next(name for name in names if self._free(name, suffixes))
            db.execute("INSERT INTO names VALUES (?, ?)", (name, owner))
            return name

    def release(self, owner: str, suffixes: Sequence[str]) -> None:
        """Give up `owner`'s file name, and delete the files that have it."""
        with self.transaction() as db:
            sql = "DELETE FROM names WHERE owner = ? RETURNING name"
            for (name,), end in product(db.execute(sql, (owner,)).fetchall(), suffixes):
                (self.folder / (name + end)).unlink(missing_ok=True)

    def _free(self, name: str, suffixes: Sequence[str]) -> bool:
        taken = self.query("SELECT 1 FROM names WHERE name = ?", (name,))
        return not taken and not any((self.folder / (name + end)).exists() for end in suffixes)

    def _put(
        self, db: sqlite3.Connection, source: str, digest: str, at: int, item: Item
    ) -> tuple[int, Record]:
        """Into the row that holds this thing already: the input's own, or a superseded one."""
        found = db.execute(
            "SELECT id FROM records WHERE source = ?1 AND key = ?2 AND digest = ?3 UNION ALL"
            " SELECT id FROM records WHERE source = ?1 AND key = ?2 AND digest = '' UNION ALL"
            " SELECT id FROM records WHERE position IS NULL AND key = ?2 AND digest = ?3"
            " AND ?3 <> '' LIMIT 1",
            (source, item.key, digest),
        ).fetchone()
        original = item.original and self.inputs.source_of(item.original)
        (id,) = db.execute(
            "INSERT INTO records (id, source, digest, key, position, original, record)"
            " VALUES (?1, ?2, ?3, ?4, ?5, ?6, '') ON CONFLICT (id)"
            " DO UPDATE SET source = ?2, digest = ?3, position = ?5, original = ?6 RETURNING id",
            (found and found[0], source, digest, item.key, at, original),
        ).fetchone()
        if item.picture is not None:
            db.execute("INSERT OR REPLACE INTO pictures VALUES (?, ?)", (id, item.picture))
        return id, write_entry(db, id, item.record)

    def _entry(self, row: Sequence[Any]) -> Entry:
        entry = Entry.from_row(row)
        return replace(entry, record=with_pages_in(entry.record, self._named))


def _decided(
    entries: Sequence[Entry], rules: str, decide: Decide
) -> list[tuple[Record, Record | None]]:
    """Each entry's record under these rules, and the same with its corrections if it has any."""
    asked: dict[tuple[int, bool], tuple[Record, Mapping[str, str]]] = {}
    for entry in entries:
        if entry.record.provenance.get("rules") != rules:
            asked[entry.id, False] = entry.record, {}
        if entry.decision and (corrections := entry.decision["corrections"]):
            asked[entry.id, True] = entry.record, corrections
    records, given = [it for it, _ in asked.values()], [it for _, it in asked.values()]
    answers = dict(zip(asked, decide(records, given), strict=True))
    return [(answers.get((it.id, False), it.record), answers.get((it.id, True))) for it in entries]


def _sweep(folder: Path) -> None:
    """Remove the scratch files of writes that a kill cut short. A live write's is younger."""
    for scratch in folder.glob(f".{'[0-9a-f]' * 12}.part*"):
        with suppress(OSError):
            if time.time() - scratch.stat().st_mtime > ABANDONED_S:
                scratch.unlink()
