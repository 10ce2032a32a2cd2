"""The training loop, with early stopping and a checkpoint to resume from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import keras
import numpy as np

from hybrid.core.errors import HybridError
from hybrid.core.parallel import Report, ordered_map
from hybrid.training.batches import Batch, Batches
from hybrid.training.checkpoint import Checkpoint
from hybrid.training.losses import total_loss
from hybrid.training.muon import Muon
from hybrid.training.networks import Network
from hybrid.training.recipe import Recipe
from hybrid.training.schedule import warmed_cosine

CHECKS = 15  # times in a run that the held-out loss is taken
TRUNK_RATE = 0.25  # pretrained layers learn this much more slowly than new ones


@dataclass(frozen=True)
class FitResult:
    steps: int
    held_out_loss: float | None


class Learner(keras.Model):
    """A model with its loss, so that Keras runs the step on whichever back end it has."""

    def __init__(self, model: keras.Model, unlearning: float) -> None:
        super().__init__()
        self.model, self.unlearning = model, unlearning
        self.built = True

    def call(self, inputs: Any, training: bool = False) -> Any:
        return self.model(inputs, training=training)

    def compute_loss(
        self, x: Any, y: Any, y_pred: Any, sample_weight: Any = None, training: bool = True
    ) -> Any:
        return total_loss(y, y_pred, self.unlearning * training) + sum(self.losses)


def fit(
    network: Network,
    batches: Batches,
    held_out: Sequence[Batch],
    recipe: Recipe,
    *,
    unlearning: float,
    checkpoint: Path,
    scratch: Path,
    report: Report,
) -> FitResult:
    """Leave the network with its best weights, or its last if nothing is held out."""
    frozen = network.trunk if recipe.tune == "frozen" else None
    learner = Learner(network.head if frozen else network.whole, unlearning)
    learner.compile(optimizer=_optimizer(network, recipe, frozen is not None), jit_compile=False)
    learner.optimizer.build(learner.trainable_variables)
    saved = Checkpoint(checkpoint, [*learner.model.variables, *learner.optimizer.variables])
    if frozen:
        held_out = [(_features(frozen, pixels), targets) for pixels, targets in held_out]

    notes = saved.restore()
    step, losses = int(notes.pop("step", 0)), list(notes.pop("losses", ()))
    best = list(notes.values())

    steps = range(step, recipe.steps)
    stream = (
        _kept_features(frozen, batches, steps, recipe, scratch)
        if frozen
        else ordered_map(batches.__getitem__, steps, threads=1)
    )
    first = step
    for inputs, targets in stream:
        learner.reset_metrics()
        if not np.isfinite(learner.train_on_batch(inputs, targets)):
            checkpoint.unlink(missing_ok=True)
            raise HybridError("Training diverged. Set a lower learning_rate in the recipe.")
        step += 1
        report(step - first, recipe.steps - first)
        due = recipe.patience and (recipe.steps - step) % max(recipe.steps // CHECKS, 1) == 0
        last = step == recipe.steps
        if held_out and (due or last):
            learner.reset_metrics()
            losses.append([float(learner.test_on_batch(*batch)) for batch in held_out][-1])
            if losses[-1] == min(losses):
                best = learner.model.get_weights()
            elif len(losses) - 1 - np.argmin(losses) >= recipe.patience:
                break
        kept: dict[str, Any] = {f"best_{i}": each for i, each in enumerate(best)}
        saved.save(now=last, step=step, losses=losses, **kept)
    if losses:
        learner.model.set_weights(best)
    return FitResult(step, min(losses, default=None))


def _optimizer(network: Network, recipe: Recipe, frozen: bool) -> keras.Optimizer:
    def scheduled(rate: float) -> keras.Optimizer:
        schedule = warmed_cosine(rate, recipe.steps, warm=min(recipe.steps // 10, 150))
        return (Muon if recipe.optimizer == "muon" else keras.optimizers.Adam)(schedule)

    if recipe.architecture == "published":
        return keras.optimizers.Adam(recipe.learning_rate or 1e-4)
    rate = recipe.learning_rate or 2e-3
    if frozen or network.trunk is None:
        return scheduled(rate)
    slow, fast = scheduled(rate * TRUNK_RATE), scheduled(rate)
    pretrained = {id(variable) for variable in network.trunk.trainable_variables}
    return keras.optimizers.MultiOptimizer(lambda each: slow if id(each) in pretrained else fast)


def _features(trunk: keras.Model, pixels: Any) -> list[Any]:
    return [each.astype(np.float16) for each in keras.tree.flatten(trunk.predict_on_batch(pixels))]


def _kept_features(
    trunk: keras.Model, batches: Batches, steps: range, recipe: Recipe, scratch: Path
) -> Iterator[Batch]:
    """A frozen trunk sees each of `views` pictures once; its features then come from disk."""
    kept = max(recipe.views // recipe.batch, 1)

    def batch_at(step: int) -> Batch:
        lap, place = divmod(step, kept)
        number = np.random.default_rng([recipe.seed, 2, lap]).permutation(kept)[place]
        path = scratch / f"features-{number if lap else place}.npz"
        if not path.exists():
            pixels, targets = batches[int(number) if lap else place]
            features = _features(trunk, pixels)
            if recipe.steps > kept:
                np.savez(path, *features, **targets)  # type: ignore[arg-type]
            return features, targets
        with np.load(path, allow_pickle=False) as stored:
            targets = dict(stored)
        return [targets.pop(f"arr_{i}") for i in range(len(trunk.outputs))], targets

    return ordered_map(batch_at, steps, threads=1)
