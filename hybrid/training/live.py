"""Heads that follow a person's strokes as they are drawn."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.stats import rankdata

from hybrid.annotations.model import Annotation, fitted
from hybrid.core.errors import HybridError
from hybrid.core.parallel import ordered_map
from hybrid.perception.settings import Settings
from hybrid.perception.view import make_view
from hybrid.training.extents import SIZES, Extent, extents_of, fitting_size
from hybrid.training.linear.fitting import fit_heads
from hybrid.training.linear.heads import Heads
from hybrid.training.linear.lessons import Lesson, lesson_of
from hybrid.training.linear.trunk import Features, features_of

KEPT = 96  # pictures whose features stay in memory
CHECKED = 24  # pictures on which thresholds are set
RANKED = 40  # pictures that are looked at to find the most useful


class LiveLearner:
    """It fits the heads that `hybrid train` would, and redoes only what a change calls for.

    Threads may share it. Nothing is written.
    """

    def __init__(self) -> None:
        self._fitting = threading.Lock()
        self._features = lru_cache(KEPT)(_features)
        self._extents: dict[Path, tuple[Annotation, list[Extent]]] = {}
        self._lessons: dict[Path, tuple[object, Lesson]] = {}
        self._state: tuple[Heads | None, list[str], int] = None, [], SIZES[0]

    def fit(self, annotations: Sequence[Annotation], cues: Sequence[str]) -> None:
        """Learn from these pictures, in place of those before. Unreadable ones are passed over."""
        with self._fitting:
            drawn = [each for each in annotations if each.cues]
            self._extents = {each.image: (each, self._extents_of(each)) for each in drawn}
            extents = [it for _, each in self._extents.values() for it in each if it.cue in cues]
            shown = {each.cue for each in extents}
            taught, size = [cue for cue in cues if cue in shown], fitting_size(extents)

            def lesson(at: int) -> tuple[Path, tuple[object, Lesson]] | None:
                with suppress(HybridError):
                    return drawn[at].image, self._lesson(drawn[at], taught, size, len(drawn), at)
                return None

            self._lessons = dict(
                filter(None, ordered_map(lesson, range(len(drawn) * bool(taught))))
            )
            lessons = [each for _, each in self._lessons.values()]
            self._state = fit_heads(lessons, {}, size=size).heads if lessons else None, taught, size

    def maps(self, annotation: Annotation) -> dict[str, NDArray[np.float32]]:
        """The map of each cue that has been marked somewhere, spanning the picture."""
        heads, cues, size = self._state
        if heads is None:
            return {}
        (maps,) = heads.read(self._seen(annotation, size), "maps")
        return {cue: maps[..., at] for at, cue in enumerate(cues)}

    def most_useful(self, annotations: Sequence[Annotation]) -> list[Annotation]:
        """First those of which the heads are least sure, and which are least like any they know."""
        heads, _, size = self._state
        if heads is None or heads.cues is None:
            return list(annotations)
        edges = heads.cues.edges[:, None, None]

        def promise(at: int) -> tuple[int, float, float] | None:
            with suppress(HybridError):
                scores, novelty = heads.read(self._seen(annotations[at], size), "scores", "novelty")
                return at, float(np.exp(-np.abs(scores - edges)).mean()), float(novelty)
            return None

        spread = range(0, len(annotations), max(-(-len(annotations) // RANKED), 1))
        rows = np.array([each for each in ordered_map(promise, spread) if each]).reshape(-1, 3)
        ranks = rankdata(rows[:, 1]) + rankdata(rows[:, 2])
        best = rows[np.argsort(-ranks, kind="stable"), 0].astype(int).tolist()
        return [annotations[at] for at in dict.fromkeys([*best, *range(len(annotations))])]

    def _extents_of(self, annotation: Annotation) -> list[Extent]:
        before, extents = self._extents.get(annotation.image, (None, []))
        return extents if before == annotation else extents_of(annotation)

    def _lesson(
        self, annotation: Annotation, cues: list[str], size: int, among: int, place: int
    ) -> tuple[object, Lesson]:
        key = annotation, cues, size, _stamp(annotation.image), place < CHECKED
        if (kept := self._lessons.get(annotation.image)) and kept[0] == key:
            return kept
        drawn = annotation.maps(fitted(annotation.size, 2 * size))
        unknown = np.full((1, 1), np.nan, np.float32)
        maps = [drawn.get(cue, unknown) for cue in cues]
        scene, features = annotation.group or annotation.image.name, self._seen(annotation, size)
        return key, lesson_of(scene, features, maps, among=among, checked=place < CHECKED)

    def _seen(self, annotation: Annotation, size: int) -> Features:
        return self._features(annotation.image, size, _stamp(annotation.image))


def _features(image: Path, size: int, stamp: object) -> Features:
    """`stamp` is there for the cache, so that a file which has changed is read again."""
    picture = Annotation(image, (size, size)).picture(at_least=size)
    return features_of(make_view(picture, Settings(size, [], {})).pixels)


def _stamp(image: Path) -> int | None:
    return image.stat().st_mtime_ns if image.exists() else None
