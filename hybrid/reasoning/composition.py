"""What follows for an image, put together from Pellet's answers for the blocks of a theory."""

from collections.abc import Sequence
from functools import cached_property
from itertools import product

from hybrid.reasoning import pellet
from hybrid.reasoning.formulas import FALSE, Cell, Formula, all_of, among, any_of, joined, values_of
from hybrid.reasoning.solver import Solver
from hybrid.reasoning.space import FactSpace
from hybrid.reasoning.theory import Inferred, Theory

Probed = Sequence[Sequence[bool]]  # for each probe, whether it holds in each of its combinations


class Composition:
    def __init__(self, theory: Theory, space: FactSpace, probed: Probed) -> None:
        self._theory, self._space = theory, space
        probes = []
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
        """For each class that matters, the facts that put an image in it."""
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
        found = {name: formula(name, frozenset()) for name in lowest_first}
        return {name: found.get(name, FALSE) for name in self._theory.symbols}

    def witnesses(self) -> list[Cell]:
        """Cells that between them fire every rule that can fire, and take every value."""
        space, solver = self._space, Solver(self._space.sizes)
        cells = [tuple(n % size for size in space.sizes) for n in range(max(space.sizes))]
        seen = set[str]().union(*map(self.inferred, cells))
        for turn, (name, formula) in enumerate(sorted(self.formulas.items())):
            if name not in seen and (box := solver.example(formula)) is not None:
                allowed = [values_of(box.get(n, -1), size) for n, size in enumerate(space.sizes)]
                cells.append(tuple(each[(turn + n) % len(each)] for n, each in enumerate(allowed)))
                seen |= self.inferred(cells[-1])
        return cells


def ask_probes(theory: Theory, space: FactSpace) -> Probed:
    """Pellet's answer to each probe, for each combination of the facts that it reads."""
    asked = [
        [
            tuple(
                line
                for n, group in zip(probe.axes, groups, strict=True)
                for line in space.axes[n].statements[group[0]]
            )
            for groups in product(*(space.axes[n].groups for n in probe.axes))
        ]
        for probe in theory.probes
    ]
    images = list({image: None for each in asked for image in each})
    found: dict[tuple[str, ...], Inferred] = {}
    for at in range(0, len(images), theory.batch):
        batch = images[at : at + theory.batch]
        found |= zip(batch, pellet.realize(theory.axioms + theory.probe_rules, batch), strict=True)
    pairs = zip(theory.probes, asked, strict=True)
    return [[probe.marker in found[image] for image in own] for probe, own in pairs]


def _below(name: str, givers: dict[str, list[tuple[Formula, frozenset[str]]]]) -> frozenset[str]:
    """The classes that this one can rest on."""
    found, new = set[str](), {name}
    while new:
        new = {each for one in new for _, needs in givers.get(one, ()) for each in needs} - found
        found |= new
    return frozenset(found)
