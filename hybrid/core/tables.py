"""CSV files and workbooks as people and spreadsheets save them."""

import csv
import io
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import TextIO
from unicodedata import normalize

from hybrid.core.errors import HybridError
from hybrid.core.files import replacing
from hybrid.core.text import read_text
from hybrid.core.workbook import read_workbook

HEADER_WITHIN = 50  # rows
UTF8_MARK = "\ufeff"  # without it, Excel reads a file in the system's old code page
_SEPARATORS = ",;\t"
_FORMULA = re.compile(r"'*[=+\-@\t\r]")
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_DECIMAL = re.compile(r"[+-]?\d*([.,])\d+")
_DOUBTFUL = re.compile(r"[+-]?[1-9]\d{0,2}([.,])\d{3}")  # a decimal mark, or thousands
_GROUPED = r"[+-]?[1-9]\d{{0,2}}([{0}]\d{{3}})+({1}\d*)?"


@dataclass(frozen=True)
class Row:
    """One line of a table. Cells are stripped, and an absent column reads as ""."""

    path: Path
    line: int
    cells: Mapping[str, str]
    decimal_marks: str = "."  # those that the table is seen to use

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column_key(column), "")

    def error(self, message: str) -> HybridError:
        return HybridError(f"{self.path}, line {self.line}: {message}")

    def number(self, column: str, *, small: bool = False) -> float | None:
        """The cell as a number (`60%` is 0.6), or None if it is empty.

        A `small` number, such as a latitude, is never in the thousands, so 1,234 is a decimal.
        """
        cell = normalize("NFKC", self[column])
        if not cell:
            return None
        text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", cell.replace("\u2212", "-"))
        text = text.removesuffix("%").rstrip()
        doubtful = not (small or cell.endswith("%")) and _DOUBTFUL.fullmatch(text)
        if doubtful and (mark := doubtful[1]) not in self.decimal_marks:
            raise self.error(
                f'{column} is "{cell}", which could mean {text.replace(mark, "")} or '
                f"{text.replace(mark, self.decimal_marks)}. Write the one that you mean."
            )
        if "," in text and "." in text:
            thousands, point = sorted(",.", key=text.rindex)
            if re.fullmatch(_GROUPED.format(thousands, re.escape(point)), text):
                text = text.replace(thousands, "")
        text = text.replace(",", ".")
        if not _NUMBER.fullmatch(text) or not math.isfinite(float(text)):
            raise self.error(f'{column} is "{cell}", which is not a number such as 12.5.')
        return float(text) / (100 if cell.endswith("%") else 1)


@dataclass(frozen=True)
class CsvTable:
    path: Path
    columns: tuple[str, ...]  # as `column_key` spells them
    rows: tuple[Row, ...]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


@lru_cache(4096)
def column_key(name: str) -> str:
    """`Plastic Bottle`, `plastic-bottle` and `PLASTIC_BOTTLE` are all `plastic_bottle`."""
    return re.sub(r"[\W_]+", "_", normalize("NFKC", name).casefold()).strip("_")


def read_table(
    path: Path, *, required: Sequence[str], aliases: Mapping[str, str] | None = None
) -> CsvTable:
    """Read the rows under the first line that names all the `required` columns.

    `aliases` gives other names for columns, such as {"lat": "latitude"}.
    """
    text = read_workbook(path) if path.suffix.lower() == ".xlsx" else read_text(path)
    separator, header_line, header = _find_header(path, text[: 2**20], required, aliases or {})
    columns = tuple(name for name in header if name)
    if twice := [name for name, count in Counter(columns).items() if count > 1]:
        raise HybridError(f'{path}, line {header_line}: two columns are "{twice[0]}". Rename one.')
    lines = [each for each in _lines(path, text, separator) if each[0] >= header_line]
    titles = [cell.casefold() for cell in lines[0][1]]
    marks = _decimal_marks(cell for _, cells in lines for cell in cells)
    marks = marks or ("," if separator == ";" else ".")
    rows = []
    for line, cells in lines:
        if not any(cells) or [cell.casefold() for cell in cells] == titles:
            continue
        named = {name: cell for name, cell in zip(header, cells, strict=False) if name}
        row = Row(path, line, named, marks)
        if any(cells[len(header) :]):
            raise row.error(
                f"it has {len(cells)} cells, and the header has {len(header)}. "
                f'Put quotes round a cell that has "{separator}" in it.'
            )
        rows.append(row)
    return CsvTable(path, columns, tuple(rows))


def write_rows(
    stream: TextIO, columns: Sequence[str], rows: Iterable[Mapping[str, object]]
) -> None:
    """Write CSV in which a spreadsheet finds no formula. `read_table` undoes the guard."""
    writer = csv.writer(stream, lineterminator="\n")
    writer.writerow([_guard(name) for name in columns])
    writer.writerows([_guard(row.get(name)) for name in columns] for row in rows)


def write_table(path: Path, columns: Sequence[str], rows: Iterable[Mapping[str, object]]) -> None:
    """Write a CSV file that Excel opens with its accents intact."""
    with replacing(path) as scratch, scratch.open("w", encoding="utf-8", newline="") as stream:
        stream.write(UTF8_MARK)
        write_rows(stream, columns, rows)


def _decimal_marks(cells: Iterable[str]) -> str:
    plain = (each for each in map(_DECIMAL.fullmatch, cells) if each)
    return "".join({each[1] for each in plain if not _DOUBTFUL.fullmatch(each[0])})


def _guard(cell: object) -> object:
    risky = isinstance(cell, str) and _FORMULA.match(cell.lstrip(" "))
    return f"'{cell}" if risky and not _NUMBER.fullmatch(str(cell)) else cell


def _unguard(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell


def column_names(cells: Sequence[str], aliases: Mapping[str, str]) -> list[str]:
    """A header's cells as the columns that they name."""
    keys = [column_key(cell) for cell in cells]
    chosen: dict[str, str] = {}  # of a column's several names, its own wins, then the first alias
    for alias, name in aliases.items():
        if alias in keys and name not in keys:
            chosen.setdefault(name, alias)
    renamed = {alias: name for name, alias in chosen.items()}
    return [renamed.get(key, key) for key in keys]


def _lines(
    path: Path, text: str, separator: str, *, strict: bool = True
) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(
        io.StringIO(text), delimiter=separator, skipinitialspace=separator != "\t", strict=strict
    )
    start = 1
    try:
        for cells in reader:
            yield start, [_unguard(cell.strip()) for cell in cells]
            start = reader.line_num + 1
    except csv.Error as error:
        raise HybridError(f"{path}, line {start}: {error}. Check its quotes.") from error


def _find_header(
    path: Path, text: str, required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, int, list[str]]:
    """The line that has most of the required columns; of several, the widest, then the first."""
    wanted = [column_key(name) for name in required]
    candidates = [
        (separator, line, column_names(cells, aliases))
        for separator in _SEPARATORS
        for line, cells in islice(_lines(path, text, separator, strict=False), HEADER_WITHIN)
        if any(cells)
    ]
    if not candidates:
        raise HybridError(f"{path}: it is empty. It needs the columns {', '.join(required)}.")

    def fit(candidate: tuple[str, int, list[str]]) -> tuple[int, int, int]:
        _, line, names = candidate
        return sum(name in names for name in wanted), sum(map(bool, names)), -line

    separator, line, names = max(candidates, key=fit)
    if missing := [name for name in wanted if name not in names]:
        raise HybridError(
            f'{path}: there is no column "{missing[0]}". Line {line} has '
            f"{', '.join(filter(None, names))[:200]}; the header needs {', '.join(required)}."
        )
    return separator, line, names
