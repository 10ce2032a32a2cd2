"""What follows for an image, put together from Pellet's answers for the blocks of a theory."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import islice, product

from hybrid.reasoning.formulas import FALSE, Cell, Formula, all_of, among, any_of, joined, values_of
from hybrid.reasoning.solver import Solver
from hybrid.reasoning.space import FactSpace
from hybrid.reasoning.theory import Inferred, Probe, Theory

VARIANTS = 9

Probed = Sequence[Sequence[bool]]  # for each probe, whether it holds in each of its combinations


class Composition:
    def __init__(self, theory: Theory, space: FactSpace, probed: Probed) -> None:
        self._theory, self._space = theory, space
        self._solver, probes = Solver(space.sizes), []
        for probe, answers in zip(theory.probes, probed, strict=True):
            groups = [space.axes[n].groups for n in probe.axes]
            rows = zip(product(*(range(len(each)) for each in groups)), answers, strict=True)
            masks = [(n, [space.mask(n, g) for g in space.axes[n].groups]) for n in probe.axes]
            probes.append(among([row for row, holds in rows if holds], masks))
        self._blocks = [
            (joined(True, b.tests, [probes[n] for n in b.probes]), frozenset(b.needs), b.gives)
            for b in theory.blocks or ()
        ]

    def inferred(self, cell: Cell) -> Inferred:
        """The classes of an image with these facts."""
        waiting = [(needs, gives) for facts, needs, gives in self._blocks if facts.holds(cell)]
        found: set[str] = set()
        while True:
            left = []
            for needs, gives in waiting:
                found.update(gives) if needs <= found else left.append((needs, gives))
            if len(left) == len(waiting):
                return self._theory.symbols.intersection(found)
            waiting = left

    @cached_property
    def formulas(self) -> dict[str, Formula]:
        """For each class that a block gives, the facts that put an image in it."""
        givers: dict[str, list[tuple[Formula, frozenset[str]]]] = {}
        for facts, needs, gives in self._blocks:
            for each in gives:
                givers.setdefault(each, []).append((facts, needs))
        below = {name: _below(name, givers) for name in givers}
        done: dict[tuple[str, frozenset[str]], Formula] = {}

        def formula(name: str, above: frozenset[str]) -> Formula:
            """No class is needed in its own derivation, so a loop is cut where it closes."""
            if name in above or name not in givers:
                return FALSE
            if (key := (name, above & below[name])) not in done:
                done[key] = any_of(
                    all_of([facts, *(formula(each, key[1] | {name}) for each in needs)])
                    for facts, needs in givers[name]
                )
            return done[key]

        lowest_first = sorted(givers, key=lambda name: len(below[name]))
        return {name: formula(name, frozenset()) for name in lowest_first}

    def witnesses(self, seen: Iterable[str] = ()) -> list[Cell]:
        """Cells that between them give every class that can be given, and was not `seen`."""
        cells, seen = list[Cell](), set(seen)
        for turn, name in enumerate(sorted(self._theory.symbols - seen)):
            if name not in seen and (cell := self._example(self.formulas.get(name, FALSE), turn)):
                cells.append(cell)
                seen |= self.inferred(cell)
        return cells

    def around_probes(self) -> list[Cell]:
        """For each block with a probe, cells that meet its other conditions and vary that one."""
        cells = []
        for block, (facts, needs, _) in zip(self._theory.blocks or (), self._blocks, strict=True):
            axes = sorted({axis for n in block.probes for axis in self._theory.probes[n].axes})
            needed = all_of([facts, *(self.formulas.get(each, FALSE) for each in needs)])
            if axes and (cell := self._example(needed, 0)):
                every = list(islice(product(*(self._space.axes[n].groups for n in axes)), 256))
                for groups in every[:: len(every) // VARIANTS + 1]:
                    changed = {axis: group[0] for axis, group in zip(axes, groups, strict=True)}
                    cells.append(tuple(changed.get(n, value) for n, value in enumerate(cell)))
        return cells

    def _example(self, formula: Formula, turn: int) -> Cell | None:
        """Facts that the formula leaves free take other values at each turn."""
        if (box := self._solver.example(formula)) is None:
            return None
        allowed = [values_of(box.get(n, -1), size) for n, size in enumerate(self._space.sizes)]
        return tuple(each[(turn + n) % len(each)] for n, each in enumerate(allowed))


def probe_images(probe: Probe, space: FactSpace) -> list[tuple[str, ...]]:
    """The statements for each combination of the facts that a probe reads."""
    told = [[space.axes[n].statements[g[0]] for g in space.axes[n].groups] for n in probe.axes]
    return [sum(each, ()) for each in product(*told)]


def _below(name: str, givers: dict[str, list[tuple[Formula, frozenset[str]]]]) -> frozenset[str]:
    """The classes that this one can rest on."""
    found, new = set[str](), {name}
    while new:
        new = {each for one in new for _, needs in givers.get(one, ()) for each in needs} - found
        found |= new
    return frozenset(found)
