"""The rules as a decision table: condensed for reading, or a row for each combination."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import numpy as np

from hybrid.core import files
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.tables import write_table
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reasoning.trace import in_order
from hybrid.reports.pages import render
from hybrid.workbench.regions import Grid, Region

MAX_LINES = 2**20 - 1  # what a spreadsheet holds under its header
_EARLIER = re.compile(rb'\A[^\n]*,class,status,rules\n|<table class="decisions">')


@dataclass(frozen=True)
class Line:
    result: str  # a class, or `no_rule` or `conflict`
    rules: tuple[str, ...]  # that conclude a class throughout the region
    region: Region


def condensed(rulebook: Rulebook) -> list[Line]:
    """Each combination is in exactly one line."""
    table, grid = rulebook.table, Grid.of(rulebook.table)
    table.fill(table.rows)
    classes = set(rulebook.vocabulary.classes)
    deciding: dict[tuple[int, tuple[str, ...]], list[int]] = {}
    for number, outcome in enumerate(table.outcomes):
        names = [each.name for each in in_order(table.theory, outcome) if classes & {*each.gives}]
        result = table.result_of(outcome)
        deciding.setdefault(
            (result, tuple(names if result == table.conflict else names[:1])), []
        ).append(number)
    return [
        Line(table.result_names[result], rules, region)
        for (result, rules), numbers in sorted(deciding.items())
        for region in grid.regions(
            np.isin(table.cells, numbers).reshape(table.shape), overlap=False
        )
    ]


def columns(rulebook: Rulebook) -> list[str]:
    return [*(each.name for each in rulebook.vocabulary.variables), "class", "status", "rules"]


def every_row(rulebook: Rulebook) -> Iterator[dict[str, str | None]]:
    table, variables = rulebook.table, rulebook.vocabulary.variables
    if (count := Grid.of(table).count()) > MAX_LINES:
        raise HybridError(
            f"The table has {count:,} rows, more than a spreadsheet holds. Ask for HTML or text, "
            "which are condensed."
        )
    table.fill(table.rows)
    ends = []
    for outcome in table.outcomes:
        result = table.result_of(outcome)
        name, fired = (
            table.result_names[result],
            (each.name for each in in_order(table.theory, outcome)),
        )
        ends.append(
            (*((name, "decided") if result < table.no_rule else (None, name)), ", ".join(fired))
        )
    cells = table.cells.reshape(table.shape)[np.ix_(*(axis.groups for axis in table.theory.axes))]
    combinations = product(*(each.values for each in variables))
    header = columns(rulebook)
    return (
        dict(zip(header, (*values, *ends[number]), strict=True))
        for values, number in zip(combinations, cells.flat, strict=True)
    )


def page(rulebook: Rulebook) -> str:
    return render(
        "decision_table.html",
        vocabulary=rulebook.vocabulary,
        lines=condensed(rulebook),
        rules=rulebook.rules,
        combinations=Grid.of(rulebook.table).count(),
        source=rulebook.source.rules.name,
    )


def write(rulebook: Rulebook, out: Path) -> list[Path]:
    """To a .csv or .html file, or both into a folder. Only an earlier table is overwritten."""
    named = out.suffix.lower() in (".csv", ".html")
    if out.suffix[1:].isalpha() and not (named or out.is_dir()):
        raise UsageError(f"{out}: a table is written as .csv, which spreadsheets open, or .html.")
    stem = f"{rulebook.vocabulary.domain}-table"
    paths = [out] if named else [out / f"{stem}.csv", out / f"{stem}.html"]
    for path in paths:
        if path.exists() and not _EARLIER.search(path.read_bytes()):
            raise HybridError(f"{path} exists, and is not a decision table. Choose another name.")
    for path in paths:
        if path.suffix.lower() == ".csv":
            write_table(path, columns(rulebook), every_row(rulebook))
        else:
            files.write(path, page(rulebook))
    return paths
