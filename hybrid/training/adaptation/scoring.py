"""How often a model contradicts what people said. Each model is run as `classify` runs it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hybrid.core.facts import Fact
from hybrid.core.parallel import ordered_map
from hybrid.perception.detector import Detector
from hybrid.reasoning.rulebook import Rulebook
from hybrid.training.adaptation.features import on_grid
from hybrid.training.adaptation.lessons import LabelledLook

Faults = list[tuple[str, float]]  # for each thing that was said: a measure, and 0 if it is right

CLASSES, FACTS, OUTLINES = "Classes wrong", "Facts wrong", "Outlines wrong, by area"
CLEARED = "Targets taken for background"
FALSE_ALARMS, MISSED = "False alarms listed", "Contacts missed"
NAMED = "Weak sightings listed"
OLD_SCENES = "Wrong on scenes of the old kind"


@dataclass(frozen=True)
class Score:
    """The sum of the faults, each from 0 to 1, in `count` things that were said."""

    name: str
    before: float
    after: float
    count: int

    def __str__(self) -> str:
        return f"{self.name}: {self.before:g} before and {self.after:g} after, of {self.count}"


def scores(before: Faults, after: Faults) -> dict[str, Score]:
    """Both lists are of the same statements."""

    def own(faults: Faults, name: str) -> list[float]:
        return [size for each, size in faults if each == name]

    def total(faults: Faults, name: str) -> float:
        return round(float(sum(own(faults, name))), 2)

    order = CLASSES, CLEARED, FACTS, OUTLINES, FALSE_ALARMS, MISSED, NAMED, OLD_SCENES
    return {
        name: Score(name, total(before, name), total(after, name), count)
        for name in order
        if (count := len(own(before, name)))
    }


def fact_faults(detector: Detector, rulebook: Rulebook, lessons: Sequence[LabelledLook]) -> Faults:
    """In the lessons' classes, facts and outlines."""
    seen = list(ordered_map(lambda each: detector.observe(each.view(detector)), lessons))
    told = [
        {**look.facts, **{name: it for name, it in each.given.items() if name not in each.facts}}
        for each, look in zip(lessons, seen, strict=True)
    ]
    faults, background = Faults(), rulebook.vocabulary.background
    for lesson, look, verdict in zip(lessons, seen, rulebook.decide_many(told), strict=True):
        label = None if look.unusable and lesson.strength is None else verdict.label
        if lesson.classes:
            faults.append((CLASSES, label not in lesson.classes))
        if lesson.classes and background and background not in lesson.classes:
            faults.append((CLEARED, label == background))
        for name, value in lesson.facts.items():
            faults.append((FACTS, look.facts.get(name, Fact.certain("")).value != value))
        for name, drawn in lesson.maps.items():
            shown = look.maps.get(name, np.zeros((32, 32), np.float32))
            faults.append((OUTLINES, _misplaced(shown, on_grid(drawn, shown.shape[::-1]))))
    return faults


def contact_faults(
    lessons: Iterable[LabelledLook], strengths: Iterable[float], listed: float
) -> Faults:
    """With these strengths, and contacts `listed` from that one."""
    faults = Faults()
    for lesson, strength in zip(lessons, strengths, strict=True):
        is_wrong = (strength >= listed) != lesson.is_contact
        faults.append((MISSED if lesson.is_contact else FALSE_ALARMS, is_wrong))
    return faults


def _misplaced(shown: np.ndarray, wanted: np.ndarray) -> float:
    """One less the intersection over the union, where the drawing says anything."""
    known = ~np.isnan(wanted)
    one, other = shown[known] > 0.5, wanted[known] > 0.5
    return float((one ^ other).sum() / max((one | other).sum(), 1))
