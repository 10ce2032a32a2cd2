"""Facts that no picture shows, such as rain or length, from a table beside the images."""

import logging
import os
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path, PurePosixPath

from hybrid.core.errors import UsageError
from hybrid.core.facts import Fact, Variable, Vocabulary
from hybrid.core.measures import BY_USER, IN_METRES
from hybrid.core.tables import Row, column_key, read_table
from hybrid.reasoning.rulebook import Rulebook

TABLES = ("context.csv", "context.tsv", "context.xlsx")  # in any letter case
UNREAD = ("context.xls", "context.ods", "context.numbers")
MISSING = ("", "-", "n/a", "na", "nan", "null")
ALIASES = dict.fromkeys(("file", "filename", "file_name", "path", "photo", "picture"), "image")

log = logging.getLogger(__name__)


def context_facts(row: Row, rulebook: Rulebook) -> dict[str, Fact]:
    """The facts in an image's row."""
    facts: dict[str, Fact] = {}
    for variable in _tabled(rulebook.vocabulary):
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
    """Finds an image's row: in the given table, else in the nearest one above the image.

    The search starts in the image's own folder, and goes up as far as a folder that was named.
    """

    def __init__(self, table: Path | None = None, named: Iterable[Path] = ()) -> None:
        self._given = _indexed([table.absolute()]) if table else {}
        self._named = {Path(os.path.abspath(path)) for path in named}  # noqa: PTH100
        self._folders: dict[Path, dict[str, Row]] = {}
        self._used: dict[tuple[Path, int], Path] = {}
        self._checked: set[tuple[Path, str]] = set()

    def row(self, image: Path) -> Row | None:
        """A row names its image by any tail of its path, or by its name without the suffix."""
        image = Path(os.path.abspath(image))  # noqa: PTH100
        for rows in filter(None, self._tables_for(image)):
            tails = ["/".join(image.parts[start:]) for start in range(len(image.parts))]
            for row in filter(None, (rows.get(_key(name)) for name in (*tails, image.stem))):
                if (meant := _beside(row)).is_file() and not _is_same(meant, image):
                    continue
                first = self._used.setdefault((row.path, row.line), image)
                if first.parent != image.parent:
                    raise row.error(
                        f'"{row["image"]}" could be {first} or {image}. Write its folder too.'
                    )
                return row
        return None

    def _tables_for(self, image: Path) -> Iterator[dict[str, Row]]:
        yield self._given
        above = list(image.parents)
        top = max((at for at, folder in enumerate(above) if folder in self._named), default=0)
        for folder in above[: top + 1]:
            if folder not in self._folders:
                self._folders[folder] = _indexed(_tables_in(folder))
            yield self._folders[folder]

    def check_columns(self, row: Row, vocabulary: Vocabulary) -> None:
        """Warn once of a table whose columns seem meant for the domain, but are not read."""
        if (row.path, vocabulary.domain) in self._checked:
            return
        self._checked.add((row.path, vocabulary.domain))
        known = [_column(row, v) for v in _tabled(vocabulary)]
        others = [column for column in row.cells if column not in (*known, "image")]
        for name in known:
            if name not in row.cells and (close := get_close_matches(name, others, 1, 0.75)):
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
        for rows in self._given, *self._folders.values():
            strays = [
                row
                for row in rows.values()
                if (row.path, row.line) not in self._used and not _beside(row).exists()
            ]
            if strays:
                more = f", nor those of {len(strays) - 1} more rows" if len(strays) > 1 else ""
                log.warning(strays[0].error(f'no image is "{strays[0]["image"]}"{more}.'))


def _tabled(vocabulary: Vocabulary) -> list[Variable]:
    """What no picture shows by itself. A table never replaces the detector."""
    given = vocabulary.of_kind("measurement", "context")
    return [each for each in given if each.measure in ("", BY_USER, *IN_METRES, "known_distance")]


def _column(row: Row, variable: Variable) -> str:
    """A column may state metres, as in "Length (m)" and in the tables that `scan` writes."""
    name = column_key(variable.name)
    return f"{name}_m" if name not in row.cells and f"{name}_m" in row.cells else name


def _tables_in(folder: Path) -> Iterator[Path]:
    with suppress(OSError):
        for path in sorted(folder.glob("[cC][oO][nN][tT][eE][xX][tT].*")):
            if path.name.lower() in TABLES:
                yield path
            elif path.name.lower() in UNREAD:
                log.warning("%s is not read. Save it as context.csv or context.xlsx.", path)


def _indexed(tables: Iterable[Path]) -> dict[str, Row]:
    rows: dict[str, Row] = {}
    for table in tables:
        for row in read_table(table, required=["image"], aliases=ALIASES):
            first = rows.setdefault(_key(row["image"]), row) if row["image"] else row
            if _filled(first) != _filled(row):
                where = f"line {first.line}" + f" of {first.path.name}" * (first.path != table)
                raise row.error(f'"{row["image"]}" is also on {where}. Keep one of them.')
    return rows


def _filled(row: Row) -> dict[str, str]:
    return {column: cell for column, cell in row.cells.items() if cell}


def _beside(row: Row) -> Path:
    """The file that a row names, if its path starts at the table's folder."""
    return row.path.parent / row["image"].replace("\\", "/")


def _is_same(one: Path, other: Path) -> bool:
    return other.exists() and one.samefile(other)


def _key(name: str) -> str:
    path = PurePosixPath(name.replace("\\", "/").lstrip("/"))
    return unicodedata.normalize("NFC", str(path)).casefold()
