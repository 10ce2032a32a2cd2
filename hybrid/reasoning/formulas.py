"""Conditions on facts, as Boolean formulas.

A cell gives each axis one value, by its index. A mask is a set of one axis's values, with a bit
for each. The last value's bit is repeated upwards for ever, so that whatever the axis's size the
full set is -1 and the complement is `~mask`. A box gives masks to some of the axes.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property

Cell = tuple[int, ...]
Box = Mapping[int, int]
Test = tuple[int, int]  # an axis and a mask


class Formula:
    """All of its tests and parts hold or, if not `every`, some. Only `joined` makes one."""

    def __init__(self, every: bool, tests: tuple[Test, ...], parts: frozenset["Formula"]) -> None:
        self.every, self.tests, self.parts = every, tests, parts
        self._hash = hash((every, tests, parts))
        self.axes = 0  # a bit for each axis that it tests
        for axis, _ in tests:
            self.axes |= 1 << axis
        for part in parts:
            self.axes |= part.axes

    def __hash__(self) -> int:
        return self._hash

    def __eq__(self, other: object) -> bool:
        return (
            isinstance(other, Formula)
            and self._hash == other._hash
            and (self.every, self.tests, self.parts) == (other.every, other.tests, other.parts)
        )

    def __and__(self, other: "Formula") -> "Formula":
        return all_of([self, other])

    def __or__(self, other: "Formula") -> "Formula":
        return any_of([self, other])

    def __invert__(self) -> "Formula":
        return self._negation

    @cached_property
    def _negation(self) -> "Formula":
        tests = [(axis, ~mask) for axis, mask in self.tests]
        return joined(not self.every, tests, [~part for part in self.parts])

    @cached_property
    def influence(self) -> dict[int, float]:
        """For each axis, roughly how much of the formula its value settles."""
        found: dict[int, float] = {}
        share = 0.9 / max(len(self.parts), 1)
        for part in self.parts:
            for axis, each in part.influence.items():
                found[axis] = found.get(axis, 0.0) + share * each
        for axis, _ in self.tests:
            found[axis] = found.get(axis, 0.0) + 1.0
        return found

    def holds(self, cell: Cell) -> bool:
        """Whether it is true of these values."""
        every = self.every
        for axis, mask in self.tests:
            if mask >> cell[axis] & 1 != every:
                return not every
        if self.parts:
            return (all if every else any)(part.holds(cell) for part in self.parts)
        return every


TRUE = Formula(True, (), frozenset())
FALSE = Formula(False, (), frozenset())


def joined(every: bool, tests: Iterable[Test], parts: Iterable[Formula]) -> Formula:
    """The simplified formula. One that tests nothing is TRUE or FALSE itself."""
    neutral, settled = (TRUE, FALSE) if every else (FALSE, TRUE)
    tests, kept = list(tests), set[Formula]()
    for part in parts:
        if part is settled:
            return settled
        if part.every == every or (len(part.tests) == 1 and not part.parts):
            tests += part.tests
            kept |= part.parts
        else:
            kept.add(part)
    masks: dict[int, int] = {}
    for axis, mask in tests:
        masks[axis] = masks.get(axis, -1) & mask if every else masks.get(axis, 0) | mask
    if (0 if every else -1) in masks.values():
        return settled
    own = tuple(sorted(test for test in masks.items() if test[1] not in (0, -1)))
    if not own and len(kept) < 2:
        return kept.pop() if kept else neutral
    return Formula(every or len(own) + len(kept) == 1, own, frozenset(kept))


def all_of(parts: Iterable[Formula]) -> Formula:
    """True where every part is."""
    return joined(True, (), parts)


def any_of(parts: Iterable[Formula]) -> Formula:
    """True where some part is."""
    return joined(False, (), parts)


def inside(box: Box) -> Formula:
    """True of the cells in the box."""
    return joined(True, box.items(), ())


def mask_of(values: Iterable[int], size: int) -> int:
    """The mask of these values of an axis."""
    mask = sum(1 << value for value in set(values))
    return mask - (1 << size) if mask >> (size - 1) else mask


def values_of(mask: int, size: int) -> list[int]:
    """The values in a mask."""
    return [value for value in range(size) if mask >> value & 1]


def among(rows: Iterable[Sequence[int]], axes: Sequence[tuple[int, Sequence[int]]]) -> Formula:
    """True of these rows. For each column, `axes` has its axis and the mask of each entry."""
    if not axes:
        return TRUE if any(True for _ in rows) else FALSE
    (axis, masks), rests = axes[0], dict[int, list[Sequence[int]]]()
    for row in rows:
        rests.setdefault(row[0], []).append(row[1:])
    branches: dict[Formula, int] = {}
    for entry, rest in rests.items():
        branch = among(rest, axes[1:])
        branches[branch] = branches.get(branch, 0) | masks[entry]
    return any_of(joined(True, [(axis, mask)], [branch]) for branch, mask in branches.items())


def rewritten(formulas: Iterable[Formula], change: Callable[[int, int], Test]) -> list[Formula]:
    """The formulas with each test changed, as for other axes."""
    done: dict[Formula, Formula] = {}

    def visit(formula: Formula) -> Formula:
        if formula not in done:
            tests = (change(*test) for test in formula.tests)
            done[formula] = joined(formula.every, tests, map(visit, formula.parts))
        return done[formula]

    return [visit(each) for each in formulas]


def merged(boxes: Iterable[Box]) -> list[dict[int, int]]:
    """The boxes, with those that differ only in one axis's mask made one."""
    found = [dict(sorted(box.items())) for box in boxes]
    for axis in sorted({axis for box in found for axis in box}):
        by_rest: dict[object, dict[int, int]] = {}
        for box in found:
            rest = axis in box, tuple(test for test in box.items() if test[0] != axis)
            if by_rest.setdefault(rest, box) is not box and axis in box:
                by_rest[rest][axis] |= box[axis]
        found = list(by_rest.values())
    return found
