"""The rules as a decision table: condensed for reading, or a row for each combination."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from itertools import islice, product
from pathlib import Path

from hybrid.core import files
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.tables import write_table
from hybrid.reasoning.formulas import Formula
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reasoning.theory import Inferred
from hybrid.reasoning.trace import in_order
from hybrid.reports.pages import render
from hybrid.workbench.regions import FactGrid, Region

MAX_ROWS = 2**18
MOST_LINES = 16  # for one rule, or for all gaps or all conflicts
_EARLIER = re.compile(rb'\A[^\n]*,class,status,rules\n|<table class="decisions">')
Row = dict[str, str | None]


@dataclass(frozen=True)
class TableLine:
    result: str  # a class, or `no_rule` or `conflict`
    rules: tuple[str, ...]  # that conclude a class throughout the region
    region: Region
    whole: bool = True  # if not, the line stands for only some of the combinations in its region


def condensed(rulebook: Rulebook) -> list[TableLine]:
    """Each combination is in exactly one line."""
    theory, formulas = rulebook.theory, rulebook.answers.formulas()
    grid, classes = FactGrid(rulebook.answers.space), set(rulebook.vocabulary.classes)
    givers = sorted(
        (c for c in theory.clauses if classes & {*c.gives}),
        key=lambda c: (c.kind != "rule", c.name),
    )

    def lines(result: str, rules: tuple[str, ...], where: Formula) -> list[TableLine]:
        regions = list(islice(grid.regions(where, overlap=False), MOST_LINES + 1))
        if len(regions) > MOST_LINES:
            return [TableLine(result, rules, grid.hull(where), whole=False)]
        return [TableLine(result, rules or throughout(each.formula), each) for each in regions]

    def throughout(where: Formula) -> tuple[str, ...]:
        return tuple(each.name for each in givers if not grid.can(where & ~formulas.fires(each)))

    found = []
    for result in theory.results:
        left = grid.compact(formulas.gives(result))
        for clause in (each for each in givers if result in each.gives):
            found += lines(result, (clause.name,), left & formulas.fires(clause))
            left = grid.compact(left & ~formulas.fires(clause))
        found += lines(result, (), left)
    return found


def deciding_facts(rulebook: Rulebook, lines: list[TableLine]) -> list[str]:
    """The facts and calculations that some line names. The others change no class."""
    named = {name for line in lines for name in line.region.spans}
    return [name for name in rulebook.answers.space.places if name in named]


def columns(rulebook: Rulebook) -> list[str]:
    """The header of `every_row`."""
    return [*rulebook.answers.space.places, "class", "status", "rules"]


def every_row(rulebook: Rulebook) -> Iterator[Row]:
    """A row for each combination or, if those are too many to read, for each condensed line."""
    answers, theory, header = rulebook.answers, rulebook.theory, columns(rulebook)
    space = answers.space

    def row(values: list[str], result: str, rules: str) -> Row:
        label, status = (
            (result, "decided") if result in theory.vocabulary.classes else (None, result)
        )
        return dict(zip(header, (*values, label, status, rules), strict=True))

    @cache
    def ending(inferred: Inferred) -> tuple[str, str]:
        return theory.result(inferred), ", ".join(each.name for each in in_order(theory, inferred))

    if math.prod(len(each.values) for each in space.variables) > MAX_ROWS:
        return (
            row(
                [line.region.spans.get(name, "any") for name in space.places],
                line.result,
                ", ".join(line.rules) + " (in part)" * (not line.whole),
            )
            for line in condensed(rulebook)
        )
    answers.formulas()  # refuses at once if Pellet would have to be asked too much
    every = product(*(range(len(each.values)) for each in space.variables))
    cells = [cell for cell in every if space.possible.holds(cell)]
    return (
        row([each.values[n] for each, n in zip(space.variables, cell, strict=True)], *ending(found))
        for cell, found in zip(cells, answers.inferred([(cell, ()) for cell in cells]), strict=True)
    )


def page(rulebook: Rulebook) -> str:
    """The condensed table, the levels and the rules, as a page to print."""
    lines = condensed(rulebook)
    return render(
        "decision_table.html",
        vocabulary=rulebook.vocabulary,
        lines=lines,
        rules=rulebook.rules,
        combinations=FactGrid(rulebook.answers.space).count(),
        facts=deciding_facts(rulebook, lines),
        overrides=rulebook.theory.of_kind("override"),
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
