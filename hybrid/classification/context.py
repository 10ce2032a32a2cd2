"""Facts that no picture shows, such as rain or length, from a CSV file beside the images."""

import logging
import unicodedata
from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from hybrid.core.errors import UsageError
from hybrid.core.facts import Fact, Variable, Vocabulary
from hybrid.core.tables import Row, column_key, read_table
from hybrid.reasoning.rulebook import Rulebook

CONTEXT_FILE = "context.csv"
MISSING = ("", "-", "n/a", "na", "nan", "null")
ALIASES = dict.fromkeys(("file", "filename", "file_name", "path", "photo", "picture"), "image")

log = logging.getLogger(__name__)


def context_facts(row: Row, rulebook: Rulebook) -> dict[str, Fact]:
    """Only context and measurements are read: levels in a table never replace the detector."""
    facts: dict[str, Fact] = {}
    for variable in rulebook.vocabulary.of_kind("measurement", "context"):
        name, column = variable.name, _column(row, variable)
        text = row[column]
        if text.casefold() in MISSING and text not in variable.values:
            continue
        if variable.kind == "measurement" and text[-1:].isdigit():
            text = str(row.number(column))
        try:
            facts[name] = rulebook.fact(name, text)
        except UsageError as error:
            raise row.error(str(error)) from error
    return facts


class Context:
    """Finds an image's row in the given tables, else in the context.csv of its own folder."""

    def __init__(self, tables: Iterable[Path] = ()) -> None:
        self._tables = {path: _indexed(path) for path in map(Path.absolute, tables)}
        self._given = list(self._tables)
        self._used: set[tuple[Path, int]] = set()
        self._checked: set[tuple[Path, str]] = set()

    def row(self, image: Path) -> Row | None:
        """A row names its image by any tail of its path, or by its name without the suffix."""
        image = image.absolute()
        for table in *self._given, image.parent / CONTEXT_FILE:
            if table not in self._tables:
                self._tables[table] = _indexed(table)
            if rows := self._tables[table]:
                tails = ["/".join(image.parts[start:]) for start in range(len(image.parts))]
                for name in *tails, image.stem:
                    if row := rows.get(_key(name)):
                        self._used.add((row.path, row.line))
                        return row
        return None

    def check_columns(self, row: Row, vocabulary: Vocabulary) -> None:
        """Warn once of a table whose columns seem meant for the domain, but are not read."""
        if (row.path, vocabulary.domain) in self._checked:
            return
        self._checked.add((row.path, vocabulary.domain))
        known = [_column(row, v) for v in vocabulary.of_kind("measurement", "context")]
        others = [column for column in row.cells if column not in known]
        for name in known:
            if name not in row.cells and (close := get_close_matches(name, others, 1)):
                log.warning(
                    '%s: the column "%s" is not read. Name it "%s".', row.path, *close, name
                )
                return
        if not set(known) & set(row.cells):
            wanted = f"It reads {', '.join(known)}." if known else "It reads none."
            log.warning(
                "%s: no column is for the %s domain. %s", row.path, vocabulary.domain, wanted
            )

    def warn_of_strays(self) -> None:
        """A misspelt file name must not silently cost an image its context."""
        for rows in self._tables.values():
            strays = [
                row
                for row in rows.values()
                if (row.path, row.line) not in self._used
                and not (row.path.parent / row["image"].replace("\\", "/")).exists()
            ]
            if strays:
                more = f", nor those of {len(strays) - 1} more rows" if len(strays) > 1 else ""
                log.warning(strays[0].error(f'no image is "{strays[0]["image"]}"{more}.'))


def _column(row: Row, variable: Variable) -> str:
    """A column may state metres, as in "Length (m)" and in the tables that `scan` writes."""
    name = column_key(variable.name)
    return f"{name}_m" if name not in row.cells and f"{name}_m" in row.cells else name


def _indexed(table: Path) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for row in read_table(table, required=["image"], aliases=ALIASES) if table.is_file() else ():
        first = rows.setdefault(_key(row["image"]), row) if row["image"] else row
        if first.cells != row.cells:
            raise row.error(f'"{row["image"]}" is also on line {first.line}. Keep one of them.')
    return rows


def _key(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/").lstrip("/"))
    return unicodedata.normalize("NFC", str(path)).casefold()
