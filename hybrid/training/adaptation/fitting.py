"""Fit the correction of a model's maps and categories, by Adam on kept features."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from hybrid.perception.detector import softmax
from hybrid.training.adaptation.correction import UNSEEN
from hybrid.training.adaptation.features import Array, FeatureLayer, InnerFeatures
from hybrid.training.adaptation.kernels import Kernel
from hybrid.training.adaptation.losses import StatementLoss, drawing_slopes

STEPS, BATCH = 120, 16
MAP_RATE, CATEGORY_RATE = 0.004, 0.05
NEW_CUE_RATE = 8  # times as fast, since there is nothing to unlearn
WHITENING = 0.25  # 0.5 would take all correlation out of the features
DRAWN, KEPT, RESTYLED = 2.0, 2.5, 1.5  # the weights of maps, beside 1 for a class or a level
CATEGORY_PENALTY = 0.2


@dataclass(frozen=True)
class FittedCorrection:
    """As `MapCorrection` and `OutputCorrection` hold them."""

    weights: list[Array]
    bias: Array
    categories: dict[str, Array]


def fit_facts(
    taught: Sequence[InnerFeatures],
    kept: Sequence[InnerFeatures],
    restyled: Sequence[InnerFeatures],
    *,
    maps: Sequence[str],
    loss: StatementLoss,
    kernel: Kernel,
) -> FittedCorrection:
    """Learn what is `taught`, and the maps of `restyled` scenes. `kept` ones stay as they are."""
    rng, known = np.random.default_rng(0), len(taught[0].logits)
    looks = [*taught, *kept, *restyled]
    likeness = kernel.features([each.outputs["embedding"] for each in looks])
    means, bases = _standardised([*taught[:: len(taught) // 50 + 1], *kept[:50]])
    starts = [
        np.pad(it.logits, [(0, len(maps) - known), (0, 0)], constant_values=UNSEEN) for it in looks
    ]
    wanted = [_drawn(each, maps) for each in looks]
    groups = np.split(np.arange(len(looks)), np.cumsum([len(taught), len(kept)]))
    for at in groups[1]:
        wanted[at][:known] = expit(looks[at].logits)
    questions = [loss.question(each) for each in taught]

    rates = MAP_RATE * np.where(np.arange(len(maps)) < known, 1, NEW_CUE_RATE)
    layers = [_Adam((len(each), len(maps)), rates) for each in bases]
    bias = _Adam((1, len(maps)), rates)
    heads = {
        name: _Adam((len(kernel.centres), len(looks[0].outputs[f"fact_{name}"])), CATEGORY_RATE)
        for name in loss.categories
    }

    def plain() -> tuple[list[Array], Array]:
        weights = [basis @ each.value for basis, each in zip(bases, layers, strict=True)]
        return weights, bias.value[0] - sum(map(np.dot, means, weights))

    steps = max(STEPS, 4 * len(taught) // BATCH)
    for step in range(steps):
        weights, offset = plain()
        slopes, total = [np.zeros_like(each) for each in weights], np.zeros_like(offset)
        pulls = {name: CATEGORY_PENALTY / len(taught) * it.value for name, it in heads.items()}
        for at, share, weight in _batch(groups, rng):
            look = looks[at]
            logits = (
                starts[at] + offset[:, None] + sum(map(FeatureLayer.spread, look.layers, weights))
            )
            before = {name: look.outputs[f"fact_{name}"] for name in heads}
            after = {name: before[name] + likeness[at] @ heads[name].value for name in heads}
            slope = weight * drawing_slopes(logits, wanted[at])
            if at < len(taught):
                stated = loss.slopes(look, questions[at], logits, after)
                slope, by_value = slope + stated.maps, stated.categories
            else:
                by_value = {name: softmax(after[name]) - softmax(before[name]) for name in heads}
            for name, pull in by_value.items():
                pulls[name] += share * np.outer(likeness[at], pull)
            slope = (share * slope).astype(np.float32)
            total += slope.sum(axis=1)
            for layer, gathered in zip(look.layers, slopes, strict=True):
                gathered += layer.gathered(slope)
        pace = min(2 * (1 - step / steps), 1)
        bias.step(total[None], pace)
        for layer_weights, basis, mean, gathered in zip(layers, bases, means, slopes, strict=True):
            layer_weights.step(basis.T @ (gathered - np.outer(mean, total)), pace)
        for name, summed in pulls.items():
            heads[name].step(summed, pace)
    return FittedCorrection(*plain(), {f"fact_{name}": each.value for name, each in heads.items()})


class _Adam:
    """One step size serves each column, so that a feature which says little moves little."""

    def __init__(self, shape: tuple[int, int], rate: np.ndarray | float) -> None:
        self.value, self._rate = np.zeros(shape, np.float32), rate
        self._mean, self._square, self._count = np.zeros(shape), np.zeros(shape[1]), 0

    def step(self, slope: np.ndarray, pace: float) -> None:
        self._count += 1
        self._mean += 0.1 * (slope - self._mean)
        self._square += 0.01 * (np.square(slope).mean(axis=0) - self._square)
        size = np.sqrt(self._square / (1 - 0.99**self._count)) + 1e-6
        self.value -= pace * self._rate * self._mean / (1 - 0.9**self._count) / size


def _batch(
    groups: Sequence[np.ndarray], rng: np.random.Generator
) -> Iterator[tuple[int, float, float]]:
    """Some of each group: a look's number, its share of the group's loss, and its maps' weight."""
    sizes = BATCH, BATCH // 2, BATCH // 2
    for group, most, weight in zip(groups, sizes, (DRAWN, KEPT, RESTYLED), strict=True):
        chosen = rng.permutation(group)[:most]
        yield from ((at, 1 / len(chosen), weight) for at in chosen.tolist())


def _drawn(look: InnerFeatures, maps: Sequence[str]) -> Array:
    wanted = np.full((len(maps), len(look.area)), np.nan, np.float32)
    for name in look.drawn.keys() & maps:
        wanted[maps.index(name)] = look.drawn[name]
    return wanted


def _standardised(looks: Sequence[InnerFeatures]) -> tuple[list[Array], list[Array]]:
    """For each resolution, the features' mean and a matrix that evens them out."""
    means, bases = [], []
    for layers in zip(*(each.layers for each in looks), strict=True):
        rows = (each.values.reshape(-1, each.values.shape[2]) for each in layers)
        cells = np.concatenate([each[:: len(each) // 97 + 1] for each in rows])
        mean, spread = cells.mean(axis=0), cells.std(axis=0)
        spread += spread.mean() / 10 + 1e-6
        standard = (cells - mean) / spread
        sizes, axes = np.linalg.eigh(standard.T @ standard / len(cells))
        means.append(mean)
        bases.append(axes * (sizes.clip(0) + 0.1) ** -WHITENING @ axes.T / spread[:, None])
    return means, bases
