"""From lessons to heads. Copies that each leave out some scenes show how the heads will err."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.training.extents import ANY_AT_ALL
from hybrid.training.linear.heads import CueHeads, Heads
from hybrid.training.linear.lessons import Lesson
from hybrid.training.linear.regression import Linear, regress
from hybrid.training.linear.thresholds import (
    USUAL_EDGE,
    USUAL_THRESHOLD,
    outline_edge,
    presence_threshold,
)
from hybrid.training.linear.trunk import EMBEDDING, STRIDES

FOLDS = 4
PRESENT = 0.3  # of a head's attention goes to the cells of its cue, however few they are
CUE_PENALTY, CATEGORY_PENALTY = 5.0, 3.0  # over the number of pictures
FEW = 16  # fewer pictures than this are held back no harder
PROTOTYPES = 256
RELABELLINGS = 3


@dataclass(frozen=True)
class Fitted:
    heads: Heads
    unseen: Mapping[int, Heads]  # for a lesson's number, heads that never saw its scene


def fit_heads(
    lessons: Sequence[Lesson],
    categories: Mapping[str, Sequence[str]],
    *,
    size: int,
    cuts: Sequence[float] = (),
) -> Fitted:
    """Fit a head for each cue that the lessons map, and for each of the categories.

    `cuts` are the shares of a view of that `size` at which the cues' level one starts.
    """
    peak_cells = max(round(min([ANY_AT_ALL, *cuts]) * (size / STRIDES[0]) ** 2), 4)
    folds = _folds(lessons)
    members = np.array([folds != fold for fold in (FOLDS, *range(folds.max() + 1))])  # all, first
    weights = (members * [each.weight for each in lessons]).T  # (lessons, copies)
    summaries = np.array([each.summary for each in lessons])
    chosen = {
        name: _category_heads(
            summaries, [each.values.get(name) for each in lessons], values, weights
        )
        for name, values in categories.items()
    }
    count = lessons[0].wanted.shape[1]
    usual = np.full(count, USUAL_THRESHOLD), np.full(count, USUAL_EDGE)
    drawn = _cue_heads(lessons, weights) if count else []
    copies = [
        Heads(
            summaries[own, :EMBEDDING][:: -(-own.sum() // PROTOTYPES)],
            CueHeads(drawn[at], peak_cells, *usual) if drawn else None,
            {name: heads[at] for name, heads in chosen.items()},
        )
        for at, own in enumerate(members)
    ]
    numbers = [at for at, each in enumerate(lessons) if each.features and folds[at] >= 0]
    if count:
        shows = np.array([(each.wanted > 0.5).any(axis=0) for each in lessons])
        checked = [
            (lessons[at], copies[folds[at] + 1], shows[folds != folds[at]].any(axis=0))
            for at in numbers
        ]
        levels = _levels(checked, count, peak_cells)
        copies = [
            replace(each, cues=CueHeads(linear, peak_cells, *levels))
            for each, linear in zip(copies, drawn, strict=True)
        ]
    return Fitted(copies[0], {at: copies[folds[at] + 1] for at in numbers})


def _folds(lessons: Sequence[Lesson]) -> NDArray[np.intp]:
    """Scenes are dealt in order of what they show. A single scene is in no fold, which is -1."""
    shown = {
        each.scene: (sorted(each.values.items()), (each.wanted > 0.5).any(axis=0).tolist())
        for each in lessons
    }
    places = {scene: at for at, scene in enumerate(sorted(shown, key=shown.__getitem__))}
    return np.array([places[each.scene] % FOLDS if len(shown) > 1 else -1 for each in lessons])


def _category_heads(
    summaries: NDArray[Any],
    said: Sequence[str | None],
    values: Sequence[str],
    weights: NDArray[Any],
) -> list[Linear]:
    wanted = np.array([[each == value for value in values] for each in said])
    known, copies = wanted.any(axis=1), weights.shape[1]
    emphasis = np.repeat(_shares(weights[known]), len(values), axis=1)
    penalty = CATEGORY_PENALTY / max(known.sum(), FEW)
    return regress(
        summaries[known], np.tile(wanted[known], copies), emphasis, penalty=penalty
    ).parts(copies)


def _cue_heads(lessons: Sequence[Lesson], weights: NDArray[Any]) -> list[Linear]:
    """Where only a level is known, the best-scoring cells are taken for the cue, in rounds."""
    rows = np.vstack([each.rows for each in lessons])
    by_row = np.repeat(weights, [len(each.rows) for each in lessons], axis=0)[..., None]
    penalty = CUE_PENALTY / max(len({each.scene for each in lessons}), FEW)
    heads: list[Linear] = []
    for _ in range(1 + RELABELLINGS * any(each.bounds for each in lessons)):
        wanted = np.vstack([_with_levels(each, heads[0] if heads else None) for each in lessons])
        present, absent = wanted > 0.5, wanted <= 0.5
        absent |= ~present & ~absent.any(axis=0)  # until a stroke says where the cue is not
        emphasis = PRESENT * _shares(by_row * present[:, None])
        emphasis += (1 - PRESENT) * _shares(by_row * absent[:, None])
        tiled = np.tile(np.nan_to_num(wanted), weights.shape[1])
        fitted = regress(rows, tiled, emphasis.reshape(len(rows), -1), penalty=penalty)
        heads = fitted.parts(weights.shape[1])
    return heads


def _with_levels(lesson: Lesson, head: Linear | None) -> NDArray[np.float32]:
    """At first, all of a picture that has a level stands for the cue."""
    wanted = lesson.wanted.copy()
    for cue, (low, high) in lesson.bounds.items():
        if head is None:
            wanted[: lesson.even, cue] = 1
            continue
        order = np.argsort(-lesson.rows[: lesson.even].astype(np.float32) @ head.weights[:, cue])
        wanted[order[round(high * lesson.even) :], cue] = 0
        wanted[order[: max(round((3 * low + high) / 4 * lesson.even), 1)], cue] = 1
    return wanted


def _shares(weights: NDArray[Any]) -> NDArray[Any]:
    return np.asarray(weights / np.maximum(weights.sum(axis=0), 1e-9))


def _levels(
    checked: Sequence[tuple[Lesson, Heads, NDArray[np.bool_]]], count: int, peak_cells: int
) -> NDArray[Any]:
    """Each cue's threshold and edge. With each lesson come unseen heads, and the cues they know."""
    by_cue: list[list[Any]] = [[] for _ in range(count)]
    for lesson, heads, taught in checked:
        assert lesson.features and lesson.maps is not None
        # A few strokes say too little of a picture to judge it by.
        if (judged := taught & (np.isnan(lesson.maps).mean(axis=(0, 1)) < 0.5)).any():
            (scores,) = heads.read(lesson.features, "scores")
            for cue in np.flatnonzero(judged):
                by_cue[cue].append((scores[cue], lesson.maps[..., cue]))
    return np.array([(presence_threshold(it, peak_cells), outline_edge(it)) for it in by_cue]).T
