"""Ask Pellet for a theory's blocks, and have it confirm what they add up to.

Pellet runs the rules whole, on cases that between them fire every rule, and on numbers at both
sides of each calculation. Nothing is decided from the blocks unless it agrees on every case.
"""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from hybrid.core.errors import HybridError
from hybrid.reasoning import pellet
from hybrid.reasoning.composition import Composition, Probed, probe_images
from hybrid.reasoning.formulas import Cell
from hybrid.reasoning.question import statements
from hybrid.reasoning.space import FactSpace
from hybrid.reasoning.theory import Theory, calculation_input, calculation_marker, number_statement

TRIALS = 4  # places at which a calculation turns
MOST_GUESSES = 100  # more cost more than a second run, in which the probes' answers are known

Image = tuple[str, ...]


class NotConfirmed(HybridError):
    def __init__(self) -> None:
        super().__init__(
            "Pellet does not confirm what was worked out from its answers, which is a fault in "
            "hybrid. Use --reasoner pellet with these rules."
        )


def learn(theory: Theory, space: FactSpace) -> tuple[Probed, bool]:
    """The answers to the probes, and whether the blocks add up. One run as a rule serves both."""
    probes = [probe_images(each, space) for each in theory.probes]
    hopeful = Composition(theory, space, [[True] * len(each) for each in probes])
    cells = [tuple(n % size for size in space.sizes) for n in range(max(space.sizes))]
    if len(guesses := hopeful.around_probes()) <= MOST_GUESSES:
        cells += [*hopeful.witnesses(), *guesses]
    cells *= bool(theory.blocks)
    cases = {cell: tuple(statements(space, cell)) for cell in cells}
    trials = list(_trials(space))
    images = {*cases.values(), *(image for own in probes for image in own)}
    asked = sorted(images | {image for image, _, _ in trials})
    found = dict(zip(asked, pellet.ask(theory, asked, settle=False), strict=True))
    if any(holds != (marker in found[image]) for image, marker, holds in trials):
        raise NotConfirmed
    pairs = zip(theory.probes, probes, strict=True)
    probed = [[probe.marker in found[image] for image in own] for probe, own in pairs]
    composition = Composition(theory, space, probed)
    inferred = {cell: found[image] & theory.symbols for cell, image in cases.items()}
    differing = [cell for cell in cases if composition.inferred(cell) != inferred[cell]]
    unseen = composition.witnesses(seen=frozenset[str]().union(*inferred.values()))
    return probed, bool(theory.blocks) and agrees(theory, space, composition, differing + unseen)


def agrees(
    theory: Theory, space: FactSpace, composition: Composition, cells: Sequence[Cell]
) -> bool:
    """Whether Pellet, running the rules whole, finds what the blocks give for these cells."""
    for settle in False, True:
        images = [statements(space, cell) for cell in cells]
        found = zip(cells, pellet.ask(theory, images, settle=settle) if cells else [], strict=True)
        cells = [cell for cell, own in found if own & theory.symbols != composition.inferred(cell)]
    return not cells


def input_statements(numbers: Mapping[str, float]) -> Image:
    """What Pellet is told so that it carries out calculations on these numbers."""
    return tuple(number_statement(calculation_input(name), each) for name, each in numbers.items())


def _trials(space: FactSpace) -> Iterator[tuple[Image, str, bool]]:
    for number, calculation in enumerate(space.calculations.values()):
        numbers = space.trials(calculation.inputs)
        turns = np.flatnonzero(np.diff(calculation.holds_roughly(numbers), prepend=True))
        for row in (at + step for at in turns[:: len(turns) // TRIALS + 1] for step in (-1, 0)):
            own = {
                name: float(each[row])
                for name, each in numbers.items()
                if not math.isnan(each[row])
            }
            if (holds := calculation.holds(own)) is not None:
                yield input_statements(own), calculation_marker(number), holds
