"""Splits that keep a scene on one side, and resampling of the training part."""

import logging
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from hybrid.annotations.model import Annotation
from hybrid.annotations.scenes import with_scenes
from hybrid.core.errors import UsageError

PARTS = ("train", "val", "test")

By = Literal["scene", "random"]
Part = tuple[Annotation, ...]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Split:
    train: Part
    val: Part  # for stopping and calibration
    test: Part  # for figures only


def split(
    annotations: Iterable[Annotation],
    *,
    val: float = 0.15,
    test: float = 0.15,
    by: By = "scene",
    stratify: bool = True,
    seed: int = 0,
) -> Split:
    """Deal out whole scenes, or with `by="random"` single images, which lets copies leak.

    Images marked val or test stay so, and then no others join that part. A marked image whose
    scene is also in an earlier part is left out.
    """
    if not (val >= 0 and test >= 0 and val + test < 1):
        raise UsageError(f"val is {val} and test is {test}. They are shares, and sum to under 1.")
    units = _units(annotations, by)
    marked = {each.split for unit in units for each in unit}
    shares = {"val": val * ("val" not in marked), "test": test * ("test" not in marked)}
    parts: dict[str, list[Annotation]] = {name: [] for name in PARTS}
    free, leaked = [], 0
    for unit in units:
        first = min((each.split for each in unit if each.split), key=PARTS.index, default="train")
        kept = [each for each in unit if each.split in (None, first)]
        leaked += len(unit) - len(kept)
        if first == "train":
            free.append(kept)
        else:
            parts[first] += kept
    if leaked:
        log.warning("Left out %d val or test images whose scene is in an earlier part.", leaked)
    dealt = _deal(free, [1 - sum(shares.values()), *shares.values()], stratify, seed)
    divided = Split(*((*parts[name], *more) for name, more in zip(PARTS, dealt, strict=True)))
    untested = {each.label for each in divided.train} - {each.label for each in divided.test}
    if test and (untested - {None} or not divided.test):
        log.warning(
            "No image of %s is held out for testing: there are too few distinct scenes. Add "
            "pictures of other places, or name your own groups in labels.csv.",
            ", ".join(sorted(filter(None, untested))) or "this set",
        )
    return divided


def folds(
    annotations: Iterable[Annotation],
    k: int,
    *,
    by: By = "scene",
    stratify: bool = True,
    seed: int = 0,
) -> list[Part]:
    """k parts of about equal size, for cross-validation. Marked splits play no part."""
    units = _units(annotations, by)
    if not 2 <= k <= len(units):
        raise UsageError(f"{k} folds need from 2 to as many as there are scenes ({len(units)}).")
    return _deal(units, [1 / k] * k, stratify, seed)


def balance(
    annotations: Iterable[Annotation],
    how: Literal["over", "under", "both"],
    *,
    size: int | None = None,
    seed: int = 0,
) -> Part:
    """Repeat the images of small classes, drop some of large ones, or both.

    The aim is `size` images a class; by default the largest, the smallest or the mean class.
    Images without a class are all kept.
    """
    by_class: dict[str | None, list[Annotation]] = defaultdict(list)
    for each in annotations:
        by_class[each.label].append(each)
    kept = by_class.pop(None, [])
    counts = [len(members) for members in by_class.values()] or [0]
    size = size or {"over": max(counts), "under": min(counts)}.get(how, sum(counts) // len(counts))
    rng = np.random.default_rng(seed)
    for members in by_class.values():
        count = {"over": max(size, len(members)), "under": min(size, len(members))}.get(how, size)
        kept += [members[index] for index in np.resize(rng.permutation(len(members)), count)]
    return tuple(kept)


def _units(annotations: Iterable[Annotation], by: By) -> list[list[Annotation]]:
    if by == "random":
        return [[each] for each in annotations]
    scenes = defaultdict(list)
    for each in with_scenes(list(annotations)):
        scenes[each.group].append(each)
    return list(scenes.values())


def _stratum(annotation: Annotation) -> object:
    """The class, or failing that the facts and the cues that are present."""
    cues = frozenset(shape.cue for shape in annotation.shapes)
    return annotation.label or (frozenset(annotation.facts.items()), cues)


def _deal(
    units: list[list[Annotation]], shares: Sequence[float], stratify: bool, seed: int
) -> list[Part]:
    """Give each unit to the part that lacks most of its strata. Large units go first, while
    there is room for them; a stratum's first unit goes to the part with the largest share.
    """
    strata = [Counter(_stratum(each) if stratify else None for each in unit) for unit in units]
    totals = Counter[object]()
    for counts in strata:
        totals.update(counts)
    room = {stratum: np.multiply(shares, total) for stratum, total in totals.items()}
    overall = np.multiply(shares, totals.total())
    open_parts = [part for part, share in enumerate(shares) if share > 0]

    def is_large(index: int) -> bool:
        smallest = min(shares[part] for part in open_parts)
        return any(n > smallest * totals[stratum] / 2 for stratum, n in strata[index].items())

    order = np.random.default_rng(seed).permutation(len(units)).tolist()
    chosen = {}
    for index in sorted(order, key=lambda index: -len(units[index]) * is_large(index)):
        counts = strata[index]
        # The share of its quota that each part would still lack with half of the unit in it.
        lack = sum(n * (room[stratum] - n / 2) / totals[stratum] for stratum, n in counts.items())
        lack = (lack + overall / totals.total() * 1e-3) / np.maximum(shares, 1e-9)
        chosen[index] = part = max(open_parts, key=lack.__getitem__)
        overall[part] -= len(units[index])
        for stratum, n in counts.items():
            room[stratum][part] -= n
    return [
        tuple(each for index, unit in enumerate(units) if chosen[index] == part for each in unit)
        for part in range(len(shares))
    ]
