"""Which combinations of facts, and which real images, an edit gives another class."""

import math
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError
from hybrid.core.facts import UNKNOWN, Variable
from hybrid.core.record import Record
from hybrid.images.find import RUN_FILE
from hybrid.reasoning.bins import Bins
from hybrid.reasoning.compiler import MAX_ROWS
from hybrid.reasoning.rulebook import Rulebook
from hybrid.runs import Run
from hybrid.workbench.regions import Grid

MOST_CASES = 6  # for each pair of results
BATCH = 2000


@dataclass(frozen=True)
class Change:
    """`old` and `new` are classes, or `no_rule` or `conflict`."""

    old: str
    new: str
    combinations: int
    condition: str


@dataclass(frozen=True)
class ImageChange:
    image: str | None
    old: str
    new: str
    old_rules: tuple[str, ...]
    new_rules: tuple[str, ...]


@dataclass(frozen=True)
class Diff:
    added: tuple[str, ...]
    removed: tuple[str, ...]
    edited: tuple[str, ...]
    notes: tuple[str, ...]  # what else differs, and what the combinations cannot show
    combinations: int
    changes: tuple[Change, ...]
    images_compared: int = 0
    images: tuple[ImageChange, ...] = ()
    failures: tuple[str, ...] = ()  # a message for each image that could not be read

    @property
    def changed(self) -> int:
        return sum(each.combinations for each in self.changes)

    def to_dict(self) -> dict[str, Any]:
        return {"changed": self.changed, **asdict(self)}


def diff(old: Rulebook, new: Rulebook) -> Diff:
    """Compare the two over every combination of facts."""
    variables = _shared_variables(old, new)
    sides = [
        [_groups(book, variable, places) for variable, places in variables] for book in (old, new)
    ]
    pairs = [list(zip(a, b, strict=True)) for a, b in zip(*sides, strict=True)]
    distinct = [list(dict.fromkeys(each)) for each in pairs]
    if math.prod(map(len, distinct)) > 16 * MAX_ROWS:
        raise HybridError("These rule sets read too many different facts to be compared in full.")
    grid = Grid(
        [variable for variable, _ in variables],
        [[own.index(pair) for pair in each] for own, each in zip(distinct, pairs, strict=True)],
    )
    names = list(dict.fromkeys([*old.table.result_names, *new.table.result_names]))
    before, after = (
        _results(book, grid, [[pair[side] for pair in each] for each in distinct], names)
        for side, book in enumerate((old, new))
    )
    changes = []
    for was, now in np.unique(np.stack([before, after], -1)[before != after], axis=0):
        mask = (before == was) & (after == now)
        changes.append(
            Change(names[was], names[now], grid.count(mask), grid.summary(mask, MOST_CASES))
        )
    changes.sort(key=lambda each: -each.combinations)
    was_rules, now_rules = (
        {
            each.name: (sorted(each.swrl.replace("->", "^ ->").split(" ^ ")), each.enabled)
            for each in book.rules
        }
        for book in (old, new)
    )
    return Diff(
        added=tuple(name for name in now_rules if name not in was_rules),
        removed=tuple(name for name in was_rules if name not in now_rules),
        edited=tuple(name for name, rule in now_rules.items() if was_rules.get(name, rule) != rule),
        notes=tuple(_notes(old, new)),
        combinations=grid.count(),
        changes=tuple(changes),
    )


def with_images(found: Diff, old: Domain, new: Domain, records: Iterable[Record]) -> Diff:
    """Decide each record's facts under both rule sets. The network does not run again."""
    compared, images, failures = 0, [], []
    remaining = iter(records)
    while batch := list(islice(remaining, BATCH)):
        failures += [each.message or "" for each in batch if each.status == "error"]
        seen = [each for each in batch if each.facts]
        compared += len(seen)
        for was, now in zip(old.decide_many(seen), new.decide_many(seen), strict=True):
            if (a := was.label or was.status) != (b := now.label or now.status):
                images.append(ImageChange(was.image, a, b, _fired(was), _fired(now)))
    return replace(found, images_compared=compared, images=tuple(images), failures=tuple(failures))


def records_of(domain: Domain, paths: Iterable[Path]) -> Iterator[Record]:
    """The stored records of each run, and new ones for the images among `paths`."""
    for path in paths:
        if (path / RUN_FILE).is_file():
            with Run.open(path) as run:
                yield from (each for each in run.records() if _fits(each, domain))
        else:
            yield from domain.classify_many(path)


def _fits(record: Record, domain: Domain) -> bool:
    """A run can mix domains, and a copy of a domain has another name but the same facts."""
    seen = {each.name for each in domain.vocabulary.of_kind("cue", "category")}
    return bool(record.facts) and all(
        name in seen for name, fact in record.facts.items() if fact.source == "detector"
    )


def _fired(record: Record) -> tuple[str, ...]:
    return tuple(step.rule for step in record.trace)


def _shared_variables(old: Rulebook, new: Rulebook) -> list[tuple[Variable, tuple[float, ...]]]:
    """The variables of either; a measurement gets the edges of both, and a number in each bin."""
    by_name: dict[str, list[Variable]] = {}
    for variable in (*new.vocabulary.variables, *old.vocabulary.variables):
        by_name.setdefault(variable.name, []).append(variable)
    shared: list[tuple[Variable, tuple[float, ...]]] = []
    for first, *others in by_name.values():
        if first.kind == "measurement":
            bins = Bins.between({cut for each in (first, *others) for cut in each.cuts})
            shared.append(
                (replace(first, values=(*bins.names, UNKNOWN), cuts=bins.cuts), bins.samples)
            )
        else:
            values = tuple(v for v in first.values if all(v in each.values for each in others))
            shared.append((replace(first, values=values), ()))
    return shared


def _groups(book: Rulebook, variable: Variable, samples: tuple[float, ...]) -> list[int]:
    """Where each of the shared variable's values lies on this rulebook's axis."""
    for own, axis in zip(book.vocabulary.variables, book.table.theory.axes, strict=True):
        if own.name == variable.name:
            values = [*map(own.value_at, samples), UNKNOWN] if samples else variable.values
            return [axis.groups[own.values.index(value)] for value in values]
    return [0] * len(variable.values)


def _results(
    book: Rulebook, grid: Grid, groups: list[list[int]], names: list[str]
) -> NDArray[np.intp]:
    table, order = book.table, [variable.name for variable in grid.variables]
    crossed = np.broadcast_arrays(*np.ix_(*groups))
    rows = np.ravel_multi_index(
        [crossed[order.index(axis.name)] for axis in table.theory.axes], table.shape
    )
    return np.array([names.index(each) for each in table.result_names])[table.results(rows)]


def _notes(old: Rulebook, new: Rulebook) -> Iterator[str]:
    was = {each.name: each for each in old.vocabulary.variables}
    for now in new.vocabulary.variables:
        before = was.get(now.name, now)
        if now.kind == "cue" and before.cuts != now.cuts:
            cuts = [", ".join(f"{cut:g}" for cut in each.cuts) for each in (before, now)]
            yield f"The cuts of {now.name} moved from {cuts[0]} to {cuts[1]}. Images show that."
        elif now.kind != "measurement" and (odd := {*before.values} ^ {*now.values}):
            yield f"Only one side lets {now.name} be {', '.join(sorted(odd))}; that was left out."
    axes = (*old.table.theory.axes, *new.table.theory.axes)
    for name in dict.fromkeys(axis.name for axis in axes if axis.exact):
        yield f"The rules calculate with {name}, so only some of its values were compared."
