"""Figures, with 95% intervals that allow for the images of one scene being alike."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Z = 1.96
RESAMPLES = 2000
BINS = 10


@dataclass(frozen=True)
class Estimate:
    value: float
    low: float
    high: float
    images: int


@dataclass(frozen=True)
class ClassScore:
    images: int
    precision: Estimate | None
    recall: Estimate | None
    f1: Estimate | None


@dataclass(frozen=True)
class Confusion:
    """`counts[true][said]`. The columns also hold any answers that are never true."""

    rows: list[str]
    columns: list[str]
    counts: list[list[int]]


@dataclass(frozen=True)
class Bin:
    probability: float
    accuracy: float
    images: int


def proportion(hits: ArrayLike, scenes: ArrayLike) -> Estimate | None:
    """Wilson's interval, for the number of independent images that would vary as much.

    That lies between the number of scenes, allowing for their sizes, and the number of images.
    """
    hits = np.asarray(hits, float)
    if not hits.size:
        return None
    index = np.unique(np.asarray(scenes), return_inverse=True)[1]
    sizes, share, count = np.bincount(index), hits.mean(), hits.size
    least = count**2 / (sizes @ sizes)
    residuals = np.bincount(index, hits - share)
    variance = residuals @ residuals / count**2 * len(sizes) / max(len(sizes) - 1, 1)
    n = np.clip(share * (1 - share) / variance, least, count) if variance > 1e-12 else least
    centre = (share + Z**2 / (2 * n)) / (1 + Z**2 / n)
    reach = Z * np.sqrt(share * (1 - share) / n + Z**2 / (4 * n**2)) / (1 + Z**2 / n)
    low, high = np.clip([centre - reach, centre + reach], (0, share), (share, 1)).tolist()
    return Estimate(float(share), low, high, count)


def class_score(true: NDArray[Any], said: NDArray[Any], scenes: NDArray[Any]) -> ClassScore:
    """`true` and `said` mark the images that are of the class, and those that were called so."""
    right = true & said
    precision, recall, overlap = (
        proportion(right[among], scenes[among]) for among in (said, true, true | said)
    )
    f1 = None
    if overlap is not None:  # F1 is a rising function of this overlap, so its interval carries over
        value, low, high = (2 * j / (1 + j) for j in (overlap.value, overlap.low, overlap.high))
        f1 = Estimate(value, low, high, overlap.images)
    return ClassScore(int(true.sum()), precision, recall, f1)


def macro_f1(truths: NDArray[Any], answers: NDArray[Any], scenes: NDArray[Any]) -> Estimate:
    """The mean over the classes that are present.

    Resampling shows no doubt about a class with no mistakes, however few its scenes, so the
    interval is at least as wide as the classes' own intervals make it.
    """
    classes = np.unique(truths)
    true, said = truths[:, None] == classes, answers[:, None] == classes
    sums = _resampled(np.hstack([true & said, true, said]), scenes)
    right, present, called = np.split(sums, 3, axis=1)
    f1 = 2 * right / np.maximum(present + called, 1)
    macro = _spread(f1.sum(axis=1) / (present > 0).sum(axis=1), len(truths))
    scores = (class_score(*pair, scenes).f1 for pair in zip(true.T, said.T, strict=True))
    reaches = [(each.value - each.low, each.high - each.value) for each in scores if each]
    down, up = (np.linalg.norm(reaches, axis=0) / len(classes)).tolist()
    return replace(
        macro, low=min(macro.low, macro.value - down), high=max(macro.high, macro.value + up)
    )


def mean(values: ArrayLike, scenes: ArrayLike) -> Estimate | None:
    """The mean over images, with an interval from resampling their scenes."""
    values = np.asarray(values, float)
    if not values.size:
        return None
    sums = _resampled(np.column_stack([values, np.ones_like(values)]), np.asarray(scenes))
    return _spread(sums[:, 0] / sums[:, 1], len(values))


def difference(first: ArrayLike, second: ArrayLike, scenes: ArrayLike) -> Estimate | None:
    """How much more often `second` is true than `first`, on the same images."""
    return mean(np.asarray(second, float) - np.asarray(first, float), scenes)


def confusion(truths: Sequence[str], answers: Sequence[str], order: Sequence[str]) -> Confusion:
    rows = [name for name in order if name in set(truths)]
    columns = [name for name in dict.fromkeys([*order, *answers]) if name in {*rows, *answers}]
    pairs = Counter(zip(truths, answers, strict=True))
    return Confusion(rows, columns, [[pairs[row, column] for column in columns] for row in rows])


def reliability(probabilities: ArrayLike, right: ArrayLike) -> list[Bin]:
    chances, hits = np.asarray(probabilities, float), np.asarray(right, float)
    index = np.minimum((chances * BINS).astype(int), BINS - 1)
    members = (index == each for each in np.unique(index))
    return [Bin(float(chances[m].mean()), float(hits[m].mean()), int(m.sum())) for m in members]


def calibration_error(bins: Sequence[Bin]) -> float | None:
    """The mean gap between the stated probability and the share that is right."""
    gaps = sum(each.images * abs(each.probability - each.accuracy) for each in bins)
    return gaps / sum(each.images for each in bins) if bins else None


def error_curve(probabilities: ArrayLike, right: ArrayLike) -> list[tuple[float, float]]:
    """(share left to a person, error on the rest), when the least probable are left first."""
    chances, hits = np.asarray(probabilities, float), np.asarray(right, float)
    order = np.argsort(-chances, kind="stable")
    errors = np.cumsum(1 - hits[order]) / np.arange(1, len(order) + 1)
    # No threshold can part images of equal probability.
    ends = np.searchsorted(-chances[order], -chances[order], side="right")
    kept = np.unique(ends[np.linspace(0, len(order) - 1, 51).astype(int)])[::-1]
    return [(1 - int(count) / len(order), float(errors[count - 1])) for count in kept]


def lookup_accuracy(
    keys: Sequence[Hashable], truths: Sequence[str], scenes: Sequence[Any]
) -> Estimate | None:
    """Call each image the commonest class among other scenes' images with the same key."""
    counts: dict[Hashable, Counter[str]] = defaultdict(Counter)
    for key, truth, scene in zip(keys, truths, scenes, strict=True):
        for among in (("key", key), ("key", key, scene), ("all",), ("all", scene)):
            counts[among][truth] += 1
    hits = []
    for key, truth, scene in zip(keys, truths, scenes, strict=True):
        alike = counts["key", key] - counts["key", key, scene]
        overall = counts["all",] - counts["all", scene]
        hits.append(truth == max(overall, key=lambda c: (alike[c], overall[c]), default=None))
    return proportion(hits, scenes)


def _resampled(values: NDArray[Any], scenes: NDArray[Any]) -> NDArray[np.float64]:
    """Column sums: of the sample itself, then of each resampling of its scenes."""
    names, index = np.unique(scenes, return_inverse=True)
    by_scene = np.zeros((len(names), values.shape[1]))
    np.add.at(by_scene, index, values)
    rng = np.random.default_rng(0)
    draws = (rng.integers(len(names), size=len(names)) for _ in range(RESAMPLES))
    sums = (np.bincount(draw, minlength=len(names)) @ by_scene for draw in draws)
    return np.array([by_scene.sum(axis=0), *sums])


def _spread(figures: NDArray[np.float64], images: int) -> Estimate:
    low, high = np.quantile(figures[1:], [0.025, 0.975]).tolist()
    return Estimate(float(figures[0]), low, high, images)
