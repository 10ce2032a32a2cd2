"""A lesson: one look at a picture, with what a person said of it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.annotations.model import fitted
from hybrid.classification.evidence import Evidence
from hybrid.core.example import Example
from hybrid.core.facts import CERTAINTY, COVERAGE, Fact, Vocabulary
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector
from hybrid.perception.view import WHOLE, Frame, View, part_of

DETAIL = 1.5  # a lesson's picture is at most this many times as long as the network's size


@dataclass(frozen=True)
class LabelledLook:
    """Whatever is left out was not said, and teaches nothing."""

    picture: Picture
    region: NDArray[np.bool_] | None = None
    inverted: bool = False
    maps: Mapping[str, NDArray[np.float32]] = field(default_factory=dict)  # as an Example's
    facts: Mapping[str, str] = field(default_factory=dict)  # cues' levels and categories' values
    classes: tuple[str, ...] = ()  # its class is one of these
    given: Mapping[str, Fact] = field(default_factory=dict)  # what else the rules were told
    strength: float | None = None  # of the contact that it shows, before any rescoring
    is_contact: bool | None = None  # whether something is really there
    scene: str = ""  # lessons of one scene are held out together
    source: str = ""  # names the record that it came from, in any copy of its run

    @property
    def teaches_facts(self) -> bool:
        """Whether it says anything of the maps and categories."""
        return bool(self.maps or self.facts or self.classes)

    def view(self, detector: Detector) -> View:
        """The picture as the network receives it."""
        return detector.view(self.picture, region=self.region, inverted=self.inverted)

    def within(self, vocabulary: Vocabulary) -> "LabelledLook":
        """Less what the detector does not see, and what the ontology no longer has."""
        seen = {each.name: each.values for each in vocabulary.of_kind("cue", "category")}
        return replace(
            self,
            facts={name: it for name, it in self.facts.items() if it in seen.get(name, ())},
            classes=tuple(each for each in self.classes if each in vocabulary.classes),
        )

    def mirrored(self) -> "LabelledLook":
        """The same lesson, with left and right exchanged."""
        return self._rearranged(lambda plane: plane[:, ::-1].copy())

    def repeated(self, times: float) -> "LabelledLook":
        """The lesson beside its own reflections, so many times as long and as wide."""

        def repeat(plane: NDArray) -> NDArray:
            added = [(0, round(side * max(times - 1, 0))) for side in plane.shape[:2]]
            return np.pad(plane, added + [(0, 0)] * (plane.ndim - 2), "symmetric")

        return self._rearranged(repeat)

    def _rearranged(self, change: Callable[[NDArray], NDArray]) -> "LabelledLook":
        valid = self.picture.valid
        return replace(
            self,
            picture=Picture(change(self.picture.pixels), None if valid is None else change(valid)),
            region=None if self.region is None else change(self.region),
            maps={name: change(drawn) for name, drawn in self.maps.items()},
        )


def lesson_of(example: Example, size: int, frame: Frame = WHOLE) -> LabelledLook:
    """What an example says of the part in `frame`, for a network of this size."""
    part = part_of(Picture(example.pixels, example.valid), frame)
    grid = fitted(part.pixels.shape[1::-1], round(DETAIL * size))

    def shrunk(values: NDArray) -> NDArray:
        return cv2.resize(values, grid, interpolation=cv2.INTER_AREA)

    valid = None if part.valid is None else shrunk(part.valid * np.uint8(255)) > 127
    return LabelledLook(
        Picture(shrunk(part.pixels), valid),
        maps={
            name: shrunk(part_of(Picture(drawn), frame).pixels)  # type: ignore[arg-type]
            for name, drawn in example.maps.items()
        },
        facts=example.facts,
        classes=(example.label,) if example.label else (),
    )


def lesson_in(evidence: Evidence, size: int) -> LabelledLook | None:
    """The look that the evidence's facts came from, with nothing said of it yet."""
    view, picture = evidence.view, evidence.picture
    if not (view and picture):
        return None
    if view.frame != WHOLE and evidence.at_full_size:
        picture = evidence.at_full_size()
    lesson = lesson_of(Example(picture.pixels, valid=picture.valid), size, view.frame)
    return replace(lesson, region=view.region, inverted=view.inverted)


def besides_the_detector(facts: Mapping[str, Fact], vocabulary: Vocabulary) -> dict[str, Fact]:
    """The context and measurements, less those that follow from a cue's or category's fact."""
    kept = vocabulary.of_kind("context", "measurement")
    names = {each.name for each in kept if each.measure not in (COVERAGE, CERTAINTY)}
    return {
        name: fact
        for name, fact in facts.items()
        if fact.source == "user" or (name in names and fact.source != "default")
    }
