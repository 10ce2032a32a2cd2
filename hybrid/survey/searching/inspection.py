"""The objects in a piece of a survey, each with its own picture, facts and measurements."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from hybrid.classification.evidence import Evidence
from hybrid.classification.observing import no_evidence
from hybrid.classification.searching import contact_evidence, search_measures
from hybrid.core.measures import Measure
from hybrid.core.record import UNFAMILIAR
from hybrid.images.picture import Picture
from hybrid.perception import boxes
from hybrid.perception.boxes import Box
from hybrid.perception.detector import Detector
from hybrid.perception.measures import Scale
from hybrid.perception.search import Detection, look_closely, search
from hybrid.perception.view import WHOLE
from hybrid.survey.reading.pieces import Outline, Piece, Points

LARGEST_M = 100.0
LARGEST_CROP = 448  # pixels; a larger one is kept at this size
KEPT_FROM = 0.4  # of the strength from which contacts are listed, so that users can turn that down
AWAY = {"port": (-1.0, 0.0), "starboard": (1.0, 0.0)}


@dataclass(frozen=True)
class Inspection:
    """An object in a piece. `frame` is where the picture of its evidence was cut."""

    evidence: Evidence
    frame: Box
    outline: Outline
    measures: Mapping[str, Measure]

    @property
    def cut_off(self) -> bool:
        """Whether it runs off the picture, or into a part with no data."""
        return "pixels" in self.measures and self.measures["pixels"].at_least


def inspect(detector: Detector, piece: Piece, *, inverted: bool = False) -> list[Inspection]:
    """The objects whose centres lie in the piece's core. The rules have no part in finding them."""
    threshold, pixel_m = detector.settings.listed_from, piece.geometry.pixel_m
    largest = LARGEST_M / pixel_m if pixel_m else math.inf
    found = search(detector, _picture(piece), inverted=inverted, area=piece.core, largest=largest)
    return [
        _inspection(detector, piece, each, more)
        for each, more in zip(found, search_measures(found, threshold), strict=True)
        if each.strength >= KEPT_FROM * threshold and _in_core(each.box, piece.core)
    ]


def inspect_box(detector: Detector, piece: Piece, box: Box) -> Inspection:
    """The same close look at what a person has marked, which is certainly there."""
    seen = replace(look_closely(detector, _picture(piece), box), strength=1.0)
    return _inspection(detector, piece, seen, {"strength": Measure(1.0)})


def _picture(piece: Piece) -> Picture:
    return Picture(piece.pixels, None if piece.valid.all() else piece.valid)


def _in_core(box: Box, core: Box) -> bool:
    """Two pieces can disagree on which holds an object, so both keep what is near their border."""
    (column, row), slack = boxes.centre(box), boxes.longest(box) / 4
    return core[0] - slack <= column < core[2] + slack and core[1] - slack <= row < core[3] + slack


def _inspection(
    detector: Detector, piece: Piece, seen: Detection, more: Mapping[str, Measure]
) -> Inspection:
    corner, geometry, vocabulary = seen.frame[:2], piece.geometry, detector.vocabulary
    points = seen.hull()
    place = geometry.describe(Outline(points))

    def height(start: Points, end: Points) -> float:
        (metres,) = geometry.heights(np.array([start, end]) + corner).tolist()
        return metres if metres > 0 else math.nan  # no shadow falls towards the track

    scale = Scale(geometry.pixel_m, place.get("range_m"), AWAY.get(place.get("side", "")), height)
    blank = no_evidence(detector, None, piece.cut(seen.frame, longest=LARGEST_CROP))
    doubts = (UNFAMILIAR,) * seen.observation.unfamiliar
    blank = replace(blank, extra={"strength": round(seen.strength, 3)}, doubts=doubts)
    cropped = replace(seen, view=replace(seen.view, frame=WHOLE))  # it is a picture of its own
    evidence, outline = contact_evidence(blank, cropped, vocabulary, more, scale)
    return Inspection(evidence, seen.frame, Outline(points), outline.measures)
