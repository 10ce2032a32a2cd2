"""A search's figures: the labelled boxes that its contacts find, and its false alarms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hybrid.annotations.shapes import IGNORE, Size
from hybrid.evaluation.metrics import Estimate, mean, proportion

MARGIN = 0.01  # of the frame's side: how far outside a box a contact's centre may lie
ALARMS = 12  # shown
CURVE_POINTS = 200


@dataclass(frozen=True)
class BoxInFrame:
    """A labelled object or a contact. `box` is left, top, right and bottom, in pixels."""

    image: str
    box: Sequence[float]
    label: str
    strength: float = 1.0


@dataclass(frozen=True)
class SearchedFrame:
    size: Size
    scene: str
    boxes: Sequence[BoxInFrame]  # a contact in one labelled IGNORE is neither found nor false
    contacts: Sequence[BoxInFrame]  # those that a scan lists
    candidates: Sequence[BoxInFrame]  # those that it lists at its most sensitive


@dataclass(frozen=True)
class BoxScore:
    boxes: int
    recall: Estimate | None
    named: dict[str, int]  # the found ones, by the class of their strongest contact


@dataclass(frozen=True)
class CurvePoint:
    """The result of listing only the contacts of at least this strength."""

    strength: float
    false_alarms_a_frame: float
    recall: dict[str, float]


@dataclass(frozen=True)
class SearchScores:
    name: str
    frames: int
    scenes: int
    contacts: int
    false_alarms: dict[str, int]  # by the class that they were given
    false_alarms_a_frame: Estimate | None
    classes: dict[str, BoxScore]  # by the boxes' labels
    curve: list[CurvePoint]  # the strictest first
    misses: list[BoxInFrame]
    worst_false_alarms: list[BoxInFrame]

    def recall_at(self, label: str, false_alarms_a_frame: float) -> float:
        """The best recall of one class of box on the curve, within this many false alarms."""
        allowed = (each for each in self.curve if each.false_alarms_a_frame <= false_alarms_a_frame)
        return max((each.recall[label] for each in allowed), default=0.0)


Match = tuple[BoxInFrame, BoxInFrame | None]  # a labelled box, and its strongest contact


def score_search(name: str, frames: Sequence[SearchedFrame]) -> SearchScores:
    """A contact finds each box that holds its centre. One that lies in no box is a false alarm."""
    results = [matched(frame, frame.contacts) for frame in frames]
    matches = [match for found, _ in results for match in found]
    scenes = [f.scene for f, (found, _) in zip(frames, results, strict=True) for _ in found]
    alarms = sorted((each for _, false in results for each in false), key=lambda c: -c.strength)
    classes = {}
    for label, count in Counter(box.label for box, _ in matches).most_common():
        own = [at for at, (box, _) in enumerate(matches) if box.label == label]
        contacts = [matches[at][1] for at in own]
        recall = proportion([each is not None for each in contacts], [scenes[at] for at in own])
        classes[label] = BoxScore(count, recall, _labels([each for each in contacts if each]))
    return SearchScores(
        name,
        len(frames),
        len({frame.scene for frame in frames}),
        sum(len(frame.contacts) for frame in frames),
        _labels(alarms),
        mean([len(false) for _, false in results], [frame.scene for frame in frames]),
        classes,
        _curve(frames, list(classes)),
        [box for box, contact in matches if contact is None],
        alarms[:ALARMS],
    )


def matched(
    frame: SearchedFrame, contacts: Sequence[BoxInFrame]
) -> tuple[list[Match], list[BoxInFrame]]:
    """Each box with its contact, and the false alarms."""
    ranked = sorted(contacts, key=lambda each: -each.strength)
    centres = np.reshape([each.box for each in ranked], (-1, 2, 2)).mean(axis=1)
    corners = np.reshape([each.box for each in frame.boxes], (-1, 1, 2, 2))
    margin = MARGIN * np.array(frame.size)
    inside = ((corners[:, :, 0] - margin <= centres) & (centres <= corners[:, :, 1] + margin)).all(
        2
    )
    matches = [
        (box, ranked[held.argmax()] if held.any() else None)
        for box, held in zip(frame.boxes, inside, strict=True)
        if box.label != IGNORE
    ]
    return matches, [ranked[at] for at in np.flatnonzero(~inside.any(axis=0))]


def _curve(frames: Sequence[SearchedFrame], labels: Sequence[str]) -> list[CurvePoint]:
    results = [matched(frame, frame.candidates) for frame in frames]
    alarms = np.array([each.strength for _, false in results for each in false])
    found = {label: list[float]() for label in labels}
    for box, contact in (match for matches, _ in results for match in matches):
        found[box.label].append(contact.strength if contact else -1)
    # Recall rises only at a found box's strength. The weakest contact ends the curve.
    strengths = {each for own in found.values() for each in own if each >= 0}
    steps = sorted(strengths.union(np.sort(alarms)[:1].tolist()), reverse=True)
    kept = np.unique(np.linspace(0, len(steps) - 1, min(len(steps), CURVE_POINTS)).round())
    return [
        CurvePoint(
            least,
            int((alarms >= least).sum()) / len(frames),
            {label: float((np.array(own) >= least).mean()) for label, own in found.items()},
        )
        for least in (steps[int(at)] for at in kept)
    ]


def _labels(contacts: Sequence[BoxInFrame]) -> dict[str, int]:
    return dict(Counter(each.label for each in contacts).most_common())
