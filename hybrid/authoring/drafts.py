"""A model's first attempt at the outlines of images that nobody has annotated."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations import Annotation, Shape
from hybrid.annotations.model import fitted
from hybrid.annotations.shapes import MODEL_LABELLED, Size
from hybrid.annotations.tracing import polygons
from hybrid.classification.deciding import decide
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Evidence
from hybrid.classification.observing import observe
from hybrid.core.parallel import Report, ordered_map, reported
from hybrid.core.record import Record

TRACED_AT = 512
TOLERANCE = 2.0  # pixels at that size: few enough corners to drag by hand
SMALLEST = 0.0003  # of the image


@dataclass(frozen=True)
class DraftAnnotation:
    annotation: Annotation
    record: Record
    shapes: tuple[Shape, ...]


def least_certain_first(
    domain: Domain, annotations: Sequence[Annotation], report: Report | None = None
) -> list[DraftAnnotation]:
    """Images that could not be read or judged come last, since they would teach least."""

    def draft(annotation: Annotation) -> tuple[Evidence, tuple[Shape, ...]]:
        seen = observe(domain.detector, annotation.image)
        maps = seen.observation.maps if seen.observation and seen.facts else {}
        shapes = (s for cue, each in maps.items() for s in outlines(cue, each, annotation.size))
        return seen.without_pixels(), tuple(shapes)

    drafts = list(reported(ordered_map(draft, annotations), len(annotations), report))
    records = decide(domain.rulebook, [seen for seen, _ in drafts])
    decided = map(DraftAnnotation, annotations, records, (shapes for _, shapes in drafts))
    return sorted(decided, key=lambda each: _certainty(each.record))


def outlines(cue: str, cue_map: NDArray[np.float32], size: Size) -> Iterator[Shape]:
    """A polygon for each patch of the map."""
    width, height = fitted((size[0] * TRACED_AT, size[1] * TRACED_AT), TRACED_AT)
    mask = cv2.resize(cue_map, (width, height), interpolation=cv2.INTER_LINEAR) > 0.5
    for points in polygons(mask, tolerance=TOLERANCE, smallest=SMALLEST * mask.size):
        yield Shape(cue, "polygon", points, cue, frozenset({MODEL_LABELLED}))


def _certainty(record: Record) -> tuple[bool, bool, float]:
    return not record.facts, record.status == "decided", record.probability or 0.0
