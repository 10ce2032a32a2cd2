"""A run's SQLite file: its tables, and one connection that threads can share."""

import sqlite3
import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid.core.errors import HybridError

FORMAT = 1
WAIT_S = 60  # for another writer

SCHEMA = (
    "CREATE TABLE about (name TEXT PRIMARY KEY, value TEXT NOT NULL)",
    "CREATE TABLE jobs (source TEXT PRIMARY KEY, stamp TEXT NOT NULL) WITHOUT ROWID",
    """CREATE TABLE records (
        id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE,
        source TEXT NOT NULL, position INTEGER, original TEXT,
        domain TEXT, rules TEXT, label TEXT, status TEXT, latitude REAL, longitude REAL,
        reviewed INTEGER NOT NULL DEFAULT 0, words TEXT, record TEXT NOT NULL)""",
    "CREATE INDEX records_by_source ON records (source, position)",
    "CREATE INDEX records_by_rules ON records (domain, rules)",
    """CREATE TABLE pictures (
        id INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE, data BLOB NOT NULL)""",
    "CREATE TABLE names (name TEXT PRIMARY KEY COLLATE NOCASE, owner TEXT NOT NULL UNIQUE)",
    """CREATE TABLE reviews (
        id INTEGER PRIMARY KEY AUTOINCREMENT, record INTEGER NOT NULL REFERENCES records,
        reviewer TEXT NOT NULL, time TEXT NOT NULL, action TEXT NOT NULL, label TEXT,
        facts TEXT NOT NULL, comment TEXT NOT NULL, machine_label TEXT, undone TEXT)""",
    "CREATE INDEX reviews_by_record ON reviews (record)",
    # The queue's index: each filter is a tag, under which the records stand in queue order.
    """CREATE TABLE tags (
        tag TEXT, rank REAL, id INTEGER REFERENCES records ON DELETE CASCADE,
        PRIMARY KEY (tag, rank, id)) WITHOUT ROWID""",
    "CREATE INDEX tags_by_record ON tags (id)",
    "CREATE TABLE counts (tag TEXT PRIMARY KEY, count INTEGER NOT NULL) WITHOUT ROWID",
    """CREATE TRIGGER tagged AFTER INSERT ON tags BEGIN
        INSERT INTO counts VALUES (new.tag, 1) ON CONFLICT (tag) DO UPDATE SET count = count + 1;
        END""",
    """CREATE TRIGGER untagged AFTER DELETE ON tags BEGIN
        UPDATE counts SET count = count - 1 WHERE tag = old.tag; END""",
    f"PRAGMA user_version = {FORMAT}",
)
ADVICE = {
    "SQLITE_FULL": "Free some space and run the same command again; it will resume.",
    "SQLITE_IOERR": "Check the disk and its free space, then run the same command again.",
    "SQLITE_BUSY": "Another program is writing to this run. Try again when it has finished.",
    "SQLITE_NOTADB": "Choose another folder.",
    "SQLITE_CORRUPT": "Restore it from a copy, or choose another folder.",
    "SQLITE_READONLY": "Copy the run to a folder that you can write to.",
    "SQLITE_CANTOPEN": "Choose a folder that you can write to.",
}


class Database:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            self._db = sqlite3.connect(path, WAIT_S, isolation_level=None, check_same_thread=False)
        try:
            self._prepare()
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._db.close()

    def query(self, sql: str, parameters: Sequence[Any] = ()) -> list[Any]:
        with self._lock, self._explained():
            return self._db.execute(sql, parameters).fetchall()

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[sqlite3.Connection]:
        """All of the block's writes or none. Inside another transaction, it joins that one.

        Every commit outlasts a killed process; a `durable` one also outlasts a power cut.
        """
        with self._lock, self._explained():
            if self._db.in_transaction:
                yield self._db
                return
            self._db.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
            self._db.execute("BEGIN IMMEDIATE")
            with self._db:
                yield self._db

    def _prepare(self) -> None:
        self.query("PRAGMA foreign_keys = ON")
        if self._version() == 0:
            self._log_ahead()
            with self.transaction() as db:
                for statement in SCHEMA if self._version() == 0 else ():
                    db.execute(statement)

    def _version(self) -> int:
        ((version, tables),) = self.query(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        )
        if version == 0 and tables:
            raise HybridError(f"{self.path}: another program's database. Choose another folder.")
        if version not in (0, FORMAT):
            raise HybridError(
                f"{self.path}: the run has format {version}, and this release reads {FORMAT}. "
                "Upgrade hybrid."
            )
        return version

    def _log_ahead(self) -> None:
        # SQLite does not wait for its turn here, so two processes that start together collide.
        deadline = time.monotonic() + WAIT_S
        with self._explained():
            while True:
                try:
                    self._db.execute("PRAGMA journal_mode = WAL")
                    return
                except sqlite3.OperationalError as error:
                    if "BUSY" not in error.sqlite_errorname or time.monotonic() > deadline:
                        raise
                    time.sleep(0.01)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            kind = "_".join(getattr(error, "sqlite_errorname", "").split("_")[:2])
            if kind not in ADVICE:
                raise
            raise HybridError(f"{self.path}: {error}. {ADVICE[kind]}") from error
