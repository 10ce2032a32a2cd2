"""Marks and maps as SVG paths on the drawing canvas, which stay sharp at any zoom."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from hybrid.annotations import Annotation, Shape
from hybrid.annotations.marking import TOLERANCE, Area, canvas_size
from hybrid.annotations.names import NOTHING
from hybrid.annotations.shapes import draw


@dataclass(frozen=True)
class Layer:
    """The paths of one cue, or of the background if it has no name."""

    cue: str
    present: str
    absent: str


def path_of(area: Area) -> str:
    """To be filled by the even-odd rule."""
    contours, _ = cv2.findContours(area.view(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    rings = (cv2.approxPolyDP(each, TOLERANCE, closed=True).ravel() for each in contours)
    return "".join(f"M{' '.join(map(str, ring.tolist()))}Z" for ring in rings if len(ring) > 4)


def marked_layers(annotation: Annotation, cues: Iterable[str]) -> list[Layer]:
    """What people have marked, from the background up."""

    def area(shapes: Iterable[Shape], cue: str) -> Area:
        own, size = [each for each in shapes if each.cue == cue], canvas_size(annotation.size)
        return draw(own, size) > 0.5 if own else np.zeros(size[::-1], bool)

    layers = []
    for cue in (NOTHING, *cues):
        absent = area(annotation.absent, cue)
        layers.append(Layer(cue, path_of(area(annotation.shapes, cue) & ~absent), path_of(absent)))
    return layers
