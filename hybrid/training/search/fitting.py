"""Train the finder in rounds. After each, its false alarms are sought out to be trained on."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import keras
import numpy as np

from hybrid.core.parallel import Report, ordered_map
from hybrid.perception import boxes
from hybrid.perception.finder import candidates_in, padded
from hybrid.training.checkpoint import Checkpoint
from hybrid.training.recipe import Search
from hybrid.training.schedule import warmed_cosine
from hybrid.training.search.batches import Mistake, SearchBatches
from hybrid.training.search.material import Material
from hybrid.training.search.network import finder_loss

MINED_AT = (0.12, 0.3, 0.5, 0.72)  # shares of the steps
FAINTEST_MISTAKE = 0.06
MISTAKES_A_PICTURE = 10


def fit_finder(
    finder: keras.Model,
    search: Search,
    materials: Sequence[Material],
    *,
    seed: int,
    checkpoint: Path,
    report: Report,
) -> None:
    """Train it in place. It resumes from the checkpoint, if there is one."""
    schedule = warmed_cosine(search.learning_rate, search.steps, warm=search.steps // 30)
    optimizer = keras.optimizers.AdamW(schedule, weight_decay=0.05)
    optimizer.exclude_from_weight_decay(var_names=["bias", "gamma", "beta"])
    finder.compile(optimizer, finder_loss, jit_compile=False)
    optimizer.build(finder.trainable_variables)
    saved = Checkpoint(checkpoint, [*finder.variables, *optimizer.variables])
    first = int(saved.restore().get("step", 0))

    batches = SearchBatches(materials, search.batch, seed)
    edges = [0, *(round(share * search.steps) for share in MINED_AT), search.steps]
    for start, stop in pairwise(edges):
        if stop <= first:
            continue
        if start:
            batches.mistakes = [_mistakes(finder, each) for each in materials]
        steps = range(max(start, first), stop)
        stream = ordered_map(batches.__getitem__, steps, threads=1)
        for step, (planes, target) in zip(steps, stream, strict=True):
            finder.train_on_batch(planes.astype(np.float32), target)
            report(step + 1 - first, search.steps - first)
            saved.save(now=step + 1 == search.steps, step=step + 1)


def _mistakes(finder: keras.Model, material: Material) -> list[Mistake]:
    """Where the finder sees an object that is not there, worst first."""
    found = []
    for ground in material.grounds:
        answer = finder.predict_on_batch(padded(ground.planes)[None].astype(np.float32))[0]
        wrong = [
            each
            for each in candidates_in(answer, FAINTEST_MISTAKE)
            if not any(boxes.overlap(each.box, box) for box, _ in ground.objects)
        ]
        found += [(each, ground) for each in wrong[:MISTAKES_A_PICTURE]]
    found.sort(key=lambda pair: -pair[0].strength)
    return [(ground, boxes.centre(each.box)) for each, ground in found]
