"""Which combinations of facts, and which real images, an edit gives another class."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from itertools import islice, product
from pathlib import Path
from typing import Any

from hybrid.classification.domain import Domain
from hybrid.core.facts import COUNT, UNKNOWN
from hybrid.core.record import Record
from hybrid.images.find import RUN_FILE
from hybrid.reasoning.bins import Bins
from hybrid.reasoning.formulas import Test, rewritten
from hybrid.reasoning.results import settled_result
from hybrid.reasoning.rulebook import Rulebook
from hybrid.reasoning.solver import Formulas
from hybrid.reasoning.space import FactSpace
from hybrid.reasoning.theory import Axis
from hybrid.runs import Run
from hybrid.workbench.regions import FactGrid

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
    space, samples = _shared_space(old, new)
    grid = FactGrid(space)
    before, after = (_deciding(book, space, samples) for book in (old, new))
    pairs = list(product(old.theory.results, new.theory.results))
    alike = old.theory.results == new.theory.results

    def leaf(both: Formulas) -> int | None:
        """The number of the pair of results, or one past the last if the two must be the same."""
        sides = both[: len(before)], both[len(before) :]
        if alike and sides[0] == sides[1]:
            return len(pairs)
        was, now = map(settled_result, sides)
        return None if was is None or now is None else was * len(new.theory.results) + now

    diagram, changes = grid.solver.diagram((*before, *after), leaf), []
    for number, (was, now) in enumerate(pairs):
        if was != now and number in diagram.leaves and grid.can(where := diagram.where(number)):
            changes.append(Change(was, now, grid.count(where), grid.summary(where, MOST_CASES)))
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


def _shared_space(old: Rulebook, new: Rulebook) -> tuple[FactSpace, dict[str, tuple[float, ...]]]:
    """The axes of either; a measurement gets the edges of both, and a number in each bin."""
    by_name: dict[str, list[Axis]] = {}
    for axis in (*new.theory.axes, *old.theory.axes):
        by_name.setdefault(axis.variable.name, []).append(axis)
    axes, samples = [], {}
    for name, own in by_name.items():
        first, variables = own[0].variable, [axis.variable for axis in own]
        if first.kind == "measurement":
            cuts = {cut for each in variables for cut in each.cuts}
            bins = Bins.between(cuts, whole=first.measure == COUNT)
            samples[name] = bins.samples
            shared = replace(first, values=(*bins.names, UNKNOWN), cuts=bins.cuts)
        else:
            values = dict.fromkeys(value for each in variables for value in each.values)
            common = (v for v in values if all(v in each.choices for each in variables))
            shared = replace(first, values=tuple(common))
        axes.append(replace(own[0], variable=shared, statements=((),) * len(shared.values)))
    return FactSpace(axes), samples


def _deciding(book: Rulebook, space: FactSpace, samples: dict[str, tuple[float, ...]]) -> Formulas:
    """The formulas that decide under these rules, on the shared axes."""

    def shared(axis: int, mask: int) -> Test:
        own = book.theory.axes[axis].variable
        place = space.places[own.name]
        values = space.variables[place].values
        if own.name in samples:
            values = (*map(own.value_at, samples[own.name]), UNKNOWN)
        passing = (n for n, value in enumerate(values) if mask >> own.choices.index(value) & 1)
        return place, space.mask(place, passing)

    return tuple(rewritten(book.answers.formulas().deciding, shared))


def _notes(old: Rulebook, new: Rulebook) -> Iterator[str]:
    was = {each.name: each for each in old.vocabulary.variables}
    for now in new.vocabulary.variables:
        before = was.get(now.name, now)
        if now.kind == "cue" and before.cuts != now.cuts:
            cuts = [", ".join(f"{cut:g}" for cut in each.cuts) for each in (before, now)]
            yield f"The cuts of {now.name} moved from {cuts[0]} to {cuts[1]}. Images show that."
        elif now.kind != "measurement" and (odd := {*before.values} ^ {*now.values}):
            yield f"Only one side lets {now.name} be {', '.join(sorted(odd))}; that was left out."
    before_edit, after_edit = ({c.name for c in b.theory.of_kind("override")} for b in (old, new))
    yield from (f"{each} now." for each in sorted(after_edit - before_edit))
    yield from (f"{each} no longer." for each in sorted(before_edit - after_edit))
    axes = (*old.theory.axes, *new.theory.axes)
    for name in dict.fromkeys(axis.variable.name for axis in axes if axis.exact):
        yield f"The rules calculate with {name}, so only some of its values were compared."
