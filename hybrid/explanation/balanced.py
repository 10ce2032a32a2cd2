"""LIME on a balanced design, which stops sampling once the ranking has settled."""

from concurrent.futures import Executor
from itertools import islice

import numpy as np
from numpy.typing import NDArray

from hybrid.explanation.options import LimeOptions
from hybrid.explanation.perturb import hide, neutral_fill
from hybrid.explanation.probe import LimeProbe, Reading
from hybrid.explanation.result import Surrogate
from hybrid.explanation.sampling import balanced_blocks, ridge, stability

FIRST_BLOCKS = 2  # one block leaves nothing over to measure the noise with
MOST_BLOCKS = 3
BUDGET = 192  # samples; small blocks go on until this is spent
SETTLED = 0.8
BATCH = 4  # small batches stay in the processor's cache


def fit_balanced(
    probe: LimeProbe, regions: NDArray[np.intp], options: LimeOptions, pool: Executor
) -> tuple[list[Surrogate], int]:
    """A surrogate for each of the probe's targets, and the number of samples that it took."""
    rng, count = np.random.default_rng(options.seed), int(regions.max()) + 1
    fill = neutral_fill(probe.view)

    def read(rows: NDArray[np.bool_]) -> Reading:
        return probe.read(np.stack([hide(probe.view.pixels, fill, row[regions]) for row in rows]))

    def score(rows: NDArray[np.bool_]) -> NDArray[np.float64]:
        return probe.scores(pool.map(read, np.split(rows, range(BATCH, len(rows), BATCH))))

    blocks = balanced_blocks(count, rng)
    shown = next(blocks)
    block = len(shown)
    wanted = options.samples // 2 * 2 if options.samples else FIRST_BLOCKS * block
    shown = np.vstack([shown, *islice(blocks, (wanted - 1) // block)])[:wanted]
    scores = score(shown)
    while options.samples is None and len(shown) + block <= max(BUDGET, MOST_BLOCKS * block):
        if stability(shown, scores[:, 0], paired=True) >= SETTLED:
            break
        rows = next(blocks)
        shown, scores = np.vstack([shown, rows]), np.vstack([scores, score(rows)])

    # Each sample hides about half of the picture, so all are equally near: weighing them by
    # distance would only undo the balance.
    fitted = zip(probe.targets, *ridge(shown, scores), scores.T, strict=True)
    return [
        Surrogate(target, weights, float(fit), stability(shown, column, paired=True))
        for target, weights, fit, column in fitted
    ], len(shown)
