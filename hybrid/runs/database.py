"""An SQLite file with a format version, and one connection that threads can share."""

import sqlite3
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from hybrid.core.errors import HybridError
from hybrid.core.formats import check_format, migrate

Migration = Callable[[sqlite3.Connection], sqlite3.Connection]

WAIT_S = 60  # for another writer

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
    """An empty file gets the `schema`, and an older one goes through the `migrations`."""

    def __init__(self, path: Path, schema: Sequence[str], migrations: Sequence[Migration]) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._explained():
            self._db = sqlite3.connect(path, WAIT_S, isolation_level=None, check_same_thread=False)
        try:
            self._prepare(schema, migrations)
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

    def _prepare(self, schema: Sequence[str], migrations: Sequence[Migration]) -> None:
        newest = len(migrations) + 1
        if self._version(newest) < newest:
            self._log_ahead()
            with self.transaction() as db:
                if version := self._version(newest):  # another process may have come first
                    migrate(db, version, migrations, self.path)
                else:
                    for statement in schema:
                        db.execute(statement)
                db.execute(f"PRAGMA user_version = {newest}")
        self.query("PRAGMA foreign_keys = ON")  # only now, since a migration replaces tables

    def _version(self, newest: int) -> int:
        ((version, tables),) = self.query(
            "SELECT user_version, (SELECT count(*) FROM sqlite_master) FROM pragma_user_version"
        )
        if version == 0 and tables:
            raise HybridError(f"{self.path}: another program's database. Choose another folder.")
        return version and check_format(version, newest, self.path)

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
