"""Facts that no picture shows, such as rain or length, from a CSV file beside the images."""

import logging
import threading
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.facts import UNKNOWN, Fact
from hybrid.core.tables import Row, column_key, read_table

CONTEXT_FILE = "context.csv"
ALIASES = dict.fromkeys(("file", "filename", "file_name", "path", "photo", "picture"), "image")

log = logging.getLogger(__name__)


class Context:
    """Finds an image's row in the given tables, else in the context.csv of its own folder."""

    def __init__(self, tables: Iterable[Path] = ()) -> None:
        self._lock = threading.Lock()
        self._tables: dict[Path, dict[str, Row] | HybridError] = {}
        self._used: set[tuple[Path, int]] = set()
        self._warned: set[tuple[Path, str]] = set()
        self._given = [path.absolute() for path in tables]
        for path in self._given:
            self._rows(path)

    def row(self, image: Path) -> Row | None:
        """A row names its image by any tail of its path, or by its name without the suffix."""
        image = image.absolute()
        for table in *self._given, image.with_name(CONTEXT_FILE):
            if rows := self._rows(table):
                tails = ["/".join(image.parts[start:]) for start in range(len(image.parts))]
                for name in *tails, image.stem:
                    if row := rows.get(_key(name)):
                        self._used.add((row.path, row.line))
                        return row
        return None

    def facts(self, row: Row, domain: Domain) -> dict[str, Fact]:
        """Only context and measurements are read: levels in a table never replace the detector."""
        variables = domain.vocabulary.of_kind("measurement", "context")
        self._check_columns(row, domain.name, [column_key(each.name) for each in variables])
        facts = {}
        for variable in variables:
            name, text = variable.name, row[variable.name]
            if variable.kind == "measurement" and text.casefold() not in ("", UNKNOWN):
                text = str(row.number(name))
            try:
                facts |= domain.parse({name: text} if text else {})
            except UsageError as error:
                raise row.error(str(error)) from error
        return facts

    def warn_of_strays(self) -> None:
        """A misspelt file name must not silently cost an image its context."""
        for rows in self._tables.values():
            strays = [
                row
                for row in (rows.values() if isinstance(rows, dict) else ())
                if (row.path, row.line) not in self._used
                and not (row.path.parent / row["image"].replace("\\", "/")).exists()
            ]
            if strays:
                more = f", nor those of {len(strays) - 1} more rows" if len(strays) > 1 else ""
                log.warning(strays[0].error(f'no image is "{strays[0]["image"]}"{more}.'))

    def _rows(self, table: Path) -> dict[str, Row]:
        with self._lock:
            if table not in self._tables:
                try:
                    self._tables[table] = _indexed(table) if table.is_file() else {}
                except HybridError as error:
                    self._tables[table] = error
            if isinstance(rows := self._tables[table], HybridError):
                raise HybridError(str(rows))
            return rows

    def _check_columns(self, row: Row, domain: str, known: list[str]) -> None:
        with self._lock:
            if (row.path, domain) in self._warned:
                return
            self._warned.add((row.path, domain))
        for name in known:
            others = [column for column in row.cells if column not in known]
            if name not in row.cells and (close := get_close_matches(name, others, 1, 0.7)):
                log.warning(
                    '%s: the column "%s" is not read. Name it "%s".', row.path, *close, name
                )
                return
        if not set(known) & set(row.cells):
            wanted = f"Its columns are {', '.join(known)}." if known else "It has none."
            log.warning("%s: no column is context of the %s domain. %s", row.path, domain, wanted)


def _indexed(table: Path) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in read_table(table, required=["image"], aliases=ALIASES):
        first = rows.setdefault(_key(row["image"]), row) if row["image"] else row
        if first.cells != row.cells:
            raise row.error(f'"{row["image"]}" is also on line {first.line}. Keep one of them.')
    return rows


def _key(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/").lstrip("/"))
    return unicodedata.normalize("NFC", str(path)).casefold()
