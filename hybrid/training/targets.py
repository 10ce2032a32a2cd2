"""What the network should say of a sample."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.facts import LEVELS, Variable, Vocabulary
from hybrid.perception.settings import Settings
from hybrid.training.sample import FULL, IN_BOX, SOMEWHERE, UNLABELLED, Sample

BLACK_BOX = "class"  # the one output of a baseline that names the class directly
MAP_STRIDE = 4
LEAST_FILL = 0.3  # of a box, by the object in it
LEAST_SEEN = 0.002  # of a picture, by an object that nobody boxed

_BYTES = np.arange(256)
_SHARE = np.where(_BYTES <= FULL, _BYTES / FULL, 0).astype(np.float32)
_KNOWN = (_BYTES <= FULL).astype(np.float32)
_LEAST, _MOST = _SHARE.copy(), _SHARE + 1 - _KNOWN
_LEAST[[IN_BOX, SOMEWHERE]] = LEAST_FILL, LEAST_SEEN


def coverage_bounds(
    sample: Sample, names: list[str], vocabulary: Vocabulary, *, region: str | None = None
) -> dict[str, tuple[float, float]]:
    """The least and the greatest share of the region that each map can cover, by its labels."""
    inside = _SHARE[sample.maps[names.index(region)]] > 0.5 if region in names else None
    mask = inside.astype(np.uint8) if inside is not None and inside.any() else None
    bounds = {}
    for name, plane in zip(names, sample.maps, strict=True):
        counts = cv2.calcHist([np.ascontiguousarray(plane)], [0], mask, [256], [0, 256]).ravel()
        shares = counts / counts.sum()
        bounds[name] = float(shares @ _LEAST), float(shares @ _MOST)
        if sample.facts.get(name) in LEVELS and counts[UNLABELLED] == counts.sum():
            edges = (0.0, *vocabulary[name].cuts, 1.0)
            level = LEVELS.index(sample.facts[name])
            bounds[name] = edges[level], edges[level + 1]
    return bounds


def known_level(cue: Variable, bounds: tuple[float, float]) -> str | None:
    """The cue's level, if every coverage within the bounds has the same one."""
    level = cue.value_at(bounds[0])
    return level if level == cue.value_at(max(bounds[1] - 1e-9, bounds[0])) else None


def category_value(sample: Sample, name: str, values: list[str]) -> str | None:
    """The labelled value. A class folder also labels a category that has a value of its name."""
    stated = sample.facts.get(name, sample.label or "").casefold()
    return next((value for value in values if value.casefold() == stated), None)


def targets_of(
    sample: Sample, names: list[str], settings: Settings, vocabulary: Vocabulary
) -> dict[str, NDArray[Any]]:
    """`names` are the sample's maps; `settings` says which outputs the network has."""
    targets = _map_targets(sample, settings, vocabulary) if settings.maps else {}
    levels = {}
    if not settings.maps and any(name in settings.categories for name in names):
        bounds = coverage_bounds(sample, names, vocabulary, region=settings.region)
        cues = set(names) & set(settings.categories)
        levels = {name: known_level(vocabulary[name], bounds[name]) for name in cues}
    for name, values in settings.categories.items():
        value = levels.get(name) or category_value(sample, name, values)
        targets[f"fact_{name}"] = np.array([each == value for each in values], np.float32)
    if settings.unusable:
        reasons = [None, *settings.unusable]
        targets["gate"] = np.array([each == sample.unusable for each in reasons], np.float32)
    if settings.reads_inverted:
        polarity = [not sample.inverted, sample.inverted]
        targets["polarity"] = np.array(polarity, np.float32) * (sample.unusable is None)
    numbered = [vocabulary.background, *vocabulary.classes]
    known = sample.label is not None and sample.label in numbered
    targets["class"] = np.array(numbered.index(sample.label) if known else -1, np.int32)
    return targets


def _map_targets(
    sample: Sample, settings: Settings, vocabulary: Vocabulary
) -> dict[str, NDArray[Any]]:
    grid = (settings.size // MAP_STRIDE,) * 2

    def cells(table: NDArray[np.float32]) -> NDArray[Any]:
        planes = (cv2.LUT(np.ascontiguousarray(plane), table) for plane in sample.maps)
        return np.dstack([cv2.resize(each, grid, interpolation=cv2.INTER_AREA) for each in planes])

    known = cells(_KNOWN)
    wanted = cells(_SHARE) / np.maximum(known, 1e-6)
    bounds = coverage_bounds(sample, settings.maps, vocabulary)
    low, high = np.array(list(bounds.values()), np.float32).T
    # Where a cue is drawn, its cells already hold it to its size, and faint traces are no cue.
    drawn = wanted.max(axis=(0, 1))
    low = np.where(drawn > 0, np.where(drawn > 0.5, low / 4, 0), low).astype(np.float32)
    high = np.where(drawn > 0, 1, high).astype(np.float32)
    emphasis = np.array([1 + 2 * (name == settings.focus) for name in settings.maps], np.float32)
    targets = {"maps": wanted, "known": known, "low": low, "high": high, "emphasis": emphasis}
    if settings.region in settings.maps:
        targets["region"] = np.array([it == settings.region for it in settings.maps], np.float32)
    return targets
