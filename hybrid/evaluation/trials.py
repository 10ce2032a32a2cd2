"""Shows each model every altered version of every image."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.annotations import IGNORE, Annotation, LabelProblem, Shape
from hybrid.classification.evidence import Evidence
from hybrid.core.errors import HybridError
from hybrid.core.facts import Vocabulary
from hybrid.core.parallel import Report, ordered_map, reported
from hybrid.evaluation import alterations
from hybrid.evaluation.tested_model import TestedModel
from hybrid.images.picture import Picture

ORIGINAL = "original"
CHUNK = 200  # images whose records are held at once


@dataclass(frozen=True)
class Trial:
    """One model's answer to one version of an image."""

    annotation: Annotation
    kind: str
    label: str | None
    embedding: NDArray[np.float32] | None  # of the original only


class Bench:
    """The images of an audit, where their objects are, and ground to put them on."""

    def __init__(
        self,
        annotations: Sequence[Annotation],
        vocabulary: Vocabulary,
        *,
        cue: str | None,
        side: int,
        seed: int,
    ) -> None:
        self.annotations, self.side, self.seed = annotations, side, seed
        self.background = vocabulary.background
        self.grounds = [
            each for each in annotations if each.label and each.label == self.background
        ]
        self._classes = {name.casefold() for name in vocabulary.classes}
        # Unless it is named, the object is whatever is drawn on no background image.
        common = {shape.cue for each in self.grounds for shape in each.shapes}
        drawn = {name for each in annotations for name in each.cues}
        self._cues = {cue} if cue else drawn - common
        votes = []
        for annotation in annotations[:: len(annotations) // 16 + 1]:
            with suppress(HybridError):  # its own trial reports it
                votes.append(alterations.is_one_hue(annotation.picture(at_least=128)))
        self.one_hue = sum(votes) > 0.7 * len(votes)

    def objects(self, annotation: Annotation) -> list[Shape]:
        """Its shapes of the object's cue, and any that are labelled with a class."""
        if annotation.label in (None, self.background):
            return []
        return [
            shape
            for shape in annotation.shapes
            if shape.cue in self._cues
            or (shape.cue == IGNORE and shape.label.casefold() in self._classes)
        ]

    def versions(self, index: int, checks: Collection[str]) -> Iterator[tuple[str, Picture]]:
        annotation = self.annotations[index]
        picture = annotation.picture(at_least=self.side)
        yield ORIGINAL, picture
        if "stability" in checks:
            yield from alterations.harmless(picture, one_hue=self.one_hue)
        if "background" not in checks or not (shapes := self.objects(annotation)):
            return
        area = alterations.object_area(shapes, picture)
        kept = alterations.boxes_round(area, margin=alterations.MARGIN)
        if not 0 < kept.mean() <= 1 - alterations.MIN_BACKGROUND:
            return
        yield from (("beside", crop) for crop in alterations.beside(picture, kept))
        if others := [each for each in self.grounds if each.group != annotation.group]:
            chosen = others[np.random.default_rng([self.seed, index]).integers(len(others))]
            ground = chosen.picture(at_least=self.side)
            pair = alterations.exchanged(picture, kept, ground, one_hue=self.one_hue)
            yield from zip(("moved", "removed"), pair, strict=True)


def run_trials(
    tested: Sequence[TestedModel], bench: Bench, checks: Collection[str], report: Report | None
) -> tuple[list[list[Trial]], list[LabelProblem]]:
    """Each model's trials; an image's original comes before its other versions."""
    findings = []

    def show(index: int) -> list[list[tuple[Trial, Evidence]]]:
        annotation, rows = bench.annotations[index], []
        try:
            for kind, picture in bench.versions(index, checks):
                row = []
                for model in tested:
                    evidence = model.observe(picture)
                    seen: Any = evidence.observation if kind == ORIGINAL else None
                    row.append(
                        (
                            Trial(annotation, kind, None, seen and seen.embedding),
                            evidence.without_pixels(),
                        )
                    )
                rows.append(row)
        except HybridError as error:
            findings.append(LabelProblem("error", "unreadable", str(error)))
        return rows

    trials: list[list[Trial]] = [[] for _ in tested]
    total = len(bench.annotations)
    shown = reported(ordered_map(show, range(total)), total, report)
    while chunk := list(islice(shown, CHUNK)):
        rows = list(chain.from_iterable(chunk))
        for own, model, column in zip(trials, tested, zip(*rows, strict=True), strict=False):
            given = [trial.annotation.given for trial, _ in column]
            records = model.decide([evidence for _, evidence in column], given)
            pairs = zip(column, records, strict=True)
            own += [replace(trial, label=record.label) for (trial, _), record in pairs]
    return trials, findings
