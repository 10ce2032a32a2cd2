"""Paint on a labelme file. A shape that a stroke does not touch stays exactly as it was."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations.documents import read_json
from hybrid.annotations.labelme import empty_document, read_labelme, shape_entry
from hybrid.annotations.model import Annotation, fitted
from hybrid.annotations.names import NOTHING, Names
from hybrid.annotations.shapes import CHECKED, IGNORE, MODEL_LABELLED, Point, Shape, Size, draw
from hybrid.annotations.strokes import (
    ALONE,
    BACKGROUND,
    PARTIAL,
    denial,
    denied_cue,
    finished_cue,
    finished_flag,
)
from hybrid.annotations.tracing import polygons

SIDE = 1280  # strokes are worked out on a canvas whose longer side is this
TOLERANCE = 0.7  # in its pixels
SMALLEST = 4

Area = NDArray[np.bool_]  # on the canvas


def canvas_size(size: Size) -> Size:
    """The size of the canvas for a picture of this size."""
    return fitted((size[0] * SIDE, size[1] * SIDE), SIDE)


def brushed(points: Sequence[Point], width: float, size: Size) -> Area:
    """The trail of a round brush. Its width is a share of the picture's longer side."""
    canvas = np.zeros(canvas_size(size)[::-1], np.uint8)
    trail = (np.array([*points, points[-1]]) * canvas.shape[::-1]).astype(np.int32)
    cv2.polylines(canvas, [trail], False, (1,), max(round(width * SIDE), 4))
    return canvas > 0


def enclosed(points: Sequence[Point], size: Size) -> Area:
    """The inside of a polygon."""
    return draw([Shape("", "polygon", tuple(points))], canvas_size(size)) > 0.5


def enlarged(cue_map: NDArray[np.float32], size: Size) -> Area:
    """Where a map that spans the picture shows its cue."""
    return cv2.resize(cue_map, canvas_size(size), interpolation=cv2.INTER_LINEAR) > 0.5


@dataclass(frozen=True)
class Marks:
    """A labelme file's content. Each change returns a new one, and nothing is written."""

    path: Path
    document: dict[str, Any]
    size: Size  # of the image
    names: Names
    elsewhere: Sequence[Shape] = ()  # in the image's other files, where they can only be denied

    @classmethod
    def open(cls, path: Path, annotation: Annotation, names: Names) -> Self:
        """As a partly drawn file that says all that the file did, or nothing if there is none."""
        blank = empty_document(annotation.image.name, annotation.size, {PARTIAL: True})
        marks = cls(path, read_json(path) if path.is_file() else blank, annotation.size, names)
        own = {shape.points for shape in marks._shapes}
        marks = replace(marks, elsewhere=[it for it in annotation.shapes if it.points not in own])
        if marks._flags.get(PARTIAL):
            return marks
        return marks.finished(set(annotation.cues) - set(annotation.partial))

    def painted(self, area: Area, cue: str, *, alone: bool) -> Self:
        """The cue is in the area. If it is `alone` there, other cues' marks give way."""
        contrary = denial(cue), NOTHING
        kept = self._without(area, cue.__ne__ if alone else contrary.__contains__)
        return kept._with(area, cue, {ALONE} if alone else set())

    def denied(self, area: Area, cue: str) -> Self:
        """The cue is not in the area."""
        return self._without(area, cue.__eq__)._with(area, denial(cue))

    def cleared(self, area: Area) -> Self:
        """None of the cues is in the area."""
        return self._without(area, NOTHING.__ne__)._with(area, BACKGROUND)

    def erased(self, area: Area) -> Self:
        """Nothing is marked in the area."""
        return self._without(area, lambda _: True)

    def finished(self, cues: Collection[str]) -> Self:
        """Every patch of these cues is marked, and of the others only some may be."""
        flags = {flag: on for flag, on in self._flags.items() if not finished_cue(flag, self.names)}
        flags |= {PARTIAL: True} | dict.fromkeys(map(finished_flag, sorted(cues)), True)
        return replace(self, document=self.document | {"flags": flags})

    def checked(self) -> Self:
        """A person vouches for all that is marked, so none of it is a model's draft any more."""

        def own(marked: dict[str, Any]) -> dict[str, Any]:
            flags = marked.get("flags") or {}
            return {flag: on for flag, on in flags.items() if flag != MODEL_LABELLED}

        shapes = [each | {"flags": own(each)} for each in self.document["shapes"]]
        flags = own(self.document) | {CHECKED: True}
        return replace(self, document=self.document | {"shapes": shapes, "flags": flags})

    @property
    def _flags(self) -> dict[str, bool]:
        return self.document.get("flags") or {}

    @property
    def _shapes(self) -> tuple[Shape, ...]:
        return read_labelme(self.path, self.document, self.size).shapes

    def _with(self, area: Area, label: str, flags: Iterable[str] = ()) -> Self:
        added = self._traced(area, Shape(label, "polygon", (), flags=frozenset(flags)))
        return replace(
            self, document=self.document | {"shapes": [*self.document["shapes"], *added]}
        )

    def _without(self, area: Area, gives_way: Callable[[str], bool]) -> Self:
        """`gives_way` is asked of each shape's cue, its denial of one, or NOTHING."""
        size, entries = canvas_size(self.size), []
        left, top, width, height = np.divide(cv2.boundingRect(area.view(np.uint8)), size * 2)

        def hit(shape: Shape) -> Area | None:
            """All of the shape, if some of it must go."""
            x0, y0, x1, y1 = shape.bounds
            gap = max(x0 - left - width, y0 - top - height, left - x1, top - y1)
            meaning = self._meaning(shape) if gap * min(size) <= shape.thickness * SIDE else None
            held = draw([shape], size) > 0.5 if meaning is not None and gives_way(meaning) else None
            return held if held is not None and (held & area).any() else None

        for entry, shape in zip(self.document["shapes"], self._shapes, strict=True):
            if (held := hit(shape)) is None:
                entries.append(entry)
                continue
            about = {key: entry[key] for key in entry.keys() - {"points", "shape_type", "mask"}}
            pieces = self._traced(held & ~area, replace(shape, kind="polygon"))
            entries += [piece | about for piece in pieces]
        marks = replace(self, document=self.document | {"shapes": entries})
        for shape in self.elsewhere:
            if (held := hit(shape)) is not None:
                marks = marks._with(held & area, denial(shape.cue))
        return marks

    def _meaning(self, shape: Shape) -> str | None:
        """None for a shape that speaks of no cue, such as a region. Strokes leave those alone."""
        if denied := denied_cue(shape.label, self.names):
            return denial(denied)
        cue = self.names.cue(shape.label)
        return None if cue in (IGNORE, *self.names.extra) else cue

    def _traced(self, area: Area, like: Shape) -> Iterator[dict[str, Any]]:
        written = read_labelme(self.path, self.document | {"shapes": []}, self.size).size
        for points in polygons(area, tolerance=TOLERANCE, smallest=SMALLEST):
            yield shape_entry(replace(like, points=points), written or self.size)
