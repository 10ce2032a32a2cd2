"""Many examples from one simulator, on every core."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np

from hybrid.core.errors import UsageError, suggest
from hybrid.core.example import Example
from hybrid.core.parallel import ordered_map
from hybrid.simulation import SIMULATORS


def draw_examples(
    name: str,
    *,
    count: int,
    size: int = 224,
    kinds: Sequence[str] = (),
    materials: Path | None = None,
    seed: int = 0,
) -> Iterator[Example]:
    """The `kinds` take turns. Each example depends only on the seed and its own number."""
    if name not in SIMULATORS:
        raise UsageError(f'There is no simulator for "{name}". {suggest(name, SIMULATORS)}')
    simulator = SIMULATORS[name](materials)
    for kind in kinds:
        if kind not in simulator.kinds:
            raise UsageError(
                f'The {name} simulator draws no "{kind}". {suggest(kind, simulator.kinds)}'
            )

    def draw(number: int) -> Example:
        kind = kinds[number % len(kinds)] if kinds else None
        return simulator.draw(np.random.default_rng([seed, number]), size=size, kind=kind)

    return ordered_map(draw, range(count))
