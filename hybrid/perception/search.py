"""Search a picture at full size: find where objects might be, then look closely at each."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.images.picture import Picture
from hybrid.perception import boxes
from hybrid.perception.boxes import Box
from hybrid.perception.candidates import FROM_AFAR, large_candidates, patches, small_candidates
from hybrid.perception.detector import Detector, Observation
from hybrid.perception.finder import distinct
from hybrid.perception.measures import patch_in
from hybrid.perception.rescoring import rescored
from hybrid.perception.view import View, filled

LOOKS = 3
SURELY_WHOLE = 0.66  # an object of this strength takes in even a stronger part of itself
FEWEST_PIXELS = 4  # a shorter outline is speckle
CLOSE_LOOK_WEIGHT = 0.3  # of its log-odds, beside those of whatever proposed the object
EVIDENT = 0.9  # a first look that is this sure of an object needs no search to find it
CLOSE_ENOUGH = 0.22  # an object that spans this share of a view gains nothing from a closer one
STRONG_PEAK = 0.4  # each such peak of the finder's gets a close look
MOST_PER_MEGAPIXEL = 24  # and of fainter ones, only so many


@dataclass(frozen=True)
class Detection:
    """An object, and the close look that was taken at it. Boxes are in the picture's pixels.

    `mask` spans the view. If the detector outlined nothing it is empty, and `box` as proposed.
    """

    box: Box
    frame: Box
    strength: float  # how surely something is there, from 0 to 1
    view: View
    observation: Observation
    mask: NDArray[np.bool_]

    def hull(self) -> NDArray[np.float64]:
        """The corners of the outline's convex hull or, with no outline, of the box."""
        if not self.mask.any():
            return np.array(self.box, float)[[0, 1, 2, 1, 2, 3, 0, 3]].reshape(4, 2)
        corner, far = np.reshape(self.frame, (2, 2))
        cells = cv2.convexHull(cv2.findNonZero(self.mask.view(np.uint8))).reshape(-1, 2) + 0.5
        return cells * (far - corner) / self.mask.shape[::-1] + corner


def search(
    detector: Detector,
    picture: Picture,
    *,
    inverted: bool = False,
    area: Box | None = None,
    largest: float = math.inf,
    first: tuple[View, Observation] | None = None,
) -> list[Detection]:
    """Every object in or near the area, faint ones too, strongest first.

    `largest` is the length in pixels of the largest object that is sought, and `first` a look
    at the whole picture, if one has been taken.
    """
    shape = picture.pixels.shape
    area = area or boxes.whole(shape)
    positive = Picture(~picture.pixels, picture.valid) if inverted else picture
    wide = large_candidates(detector, positive, area, largest, whole_seen=first is not None)
    if first:
        frame = boxes.placed(first[0].frame, (0, 0), shape[1::-1], shape)
        wide += patches(first[1].maps[detector.focus], frame, picture)
    found = [
        look_closely(detector, picture, each.box, inverted=inverted, proposed=each.strength)
        for each in distinct(wide, 0.5)
    ]
    kept: list[Detection] = []
    for each in sorted(found, key=lambda each: -boxes.longest(each.box)):
        if each.mask.any() and not _part_of(each.box, kept, each.strength):
            kept.append(each)
    if detector.searches:
        grey = filled(Picture(positive.pixels), grey=True)
        peaks = small_candidates(detector, grey, boxes.grown(area, boxes.SMALLEST_LOOK, shape))
        most = max(MOST_PER_MEGAPIXEL * (area[2] - area[0]) * (area[3] - area[1]) / 1e6, 2)
        for rank, peak in enumerate(peaks):
            wanted = rank < most or peak.strength >= STRONG_PEAK
            if wanted and _shows_data(picture, peak.box) and not _part_of(peak.box, kept, 1):
                each = _look(detector, picture, peak.box, inverted, peak.strength)
                kept = [other for other in kept if not _repeats(other, each)]
                if not _part_of(each.box, kept, each.strength):
                    kept.append(each)
    return sorted(kept, key=lambda each: -each.strength)


def evident_object(
    detector: Detector, picture: Picture, view: View, observation: Observation
) -> Detection | None:
    """The main object in a first look at a whole picture, if there is no doubt that it is there."""
    whole = boxes.whole(picture.pixels.shape)
    mask, box = outlined(detector, view, observation, whole, whole)
    if not mask.any() or _confirmation(detector, observation) < EVIDENT:
        return None
    if boxes.longest(box) >= CLOSE_ENOUGH * boxes.longest(whole):
        return Detection(
            box, whole, contact_strength(detector, observation, FROM_AFAR), view, observation, mask
        )
    closer = look_closely(detector, picture, box, inverted=view.inverted)
    return closer if _confirmation(detector, closer.observation) >= EVIDENT else None


def look_closely(
    detector: Detector,
    picture: Picture,
    box: Box,
    *,
    inverted: bool = False,
    proposed: float = FROM_AFAR,
) -> Detection:
    """Crop round a box, and again while the object turns out to be of another size."""
    for _ in range(LOOKS):
        seen = _look(detector, picture, box, inverted, proposed)
        if boxes.overlap(seen.frame, boxes.close_frame(seen.box, picture.pixels.shape)) > 0.6:
            break
        box = seen.box
    return seen


def outlined(
    detector: Detector, view: View, observation: Observation, frame: Box, expected: Box
) -> tuple[NDArray[np.bool_], Box]:
    """The mask and box of the object that covers most of the expected box, with its fragments."""
    size = view.pixels.shape[1::-1]
    drawn = cv2.resize(observation.maps[detector.focus], size) > 0.5
    drawn &= True if view.valid is None else view.valid
    scale = np.subtract(frame[2:], frame[:2]) / size
    there = boxes.placed(expected, -np.divide(frame[:2], scale), 1 / scale, drawn.shape)
    mask = patch_in(drawn, boxes.window(there), reach=boxes.longest(there) // 8 + 1)
    left, top, across, down = cv2.boundingRect(mask.view(np.uint8))
    box = boxes.placed((left, top, left + across, top + down), frame[:2], scale, frame[:1:-1])
    is_outline = across > 0 and boxes.longest(box) >= FEWEST_PIXELS
    return (mask, box) if is_outline else (np.zeros_like(mask), expected)


def _look(
    detector: Detector, picture: Picture, box: Box, inverted: bool, proposed: float
) -> Detection:
    shape = picture.pixels.shape
    frame = boxes.close_frame(box, shape)
    view = detector.view(picture, frame=boxes.in_shares(frame, shape), inverted=inverted)
    observation = detector.observe(view)
    mask, box = outlined(detector, view, observation, frame, box)
    return Detection(
        box, frame, contact_strength(detector, observation, proposed), view, observation, mask
    )


def _confirmation(detector: Detector, observation: Observation) -> float:
    """How surely a look shows something of interest: by its categories, or else by its map."""
    chances = [
        sum(chance * weights.get(value, 1) for value, chance in fact.probabilities.items())
        for name, weights in detector.settings.interest.items()
        if (fact := observation.facts.get(name))
    ]
    return min(chances) if chances else float(observation.maps[detector.focus].max())


def contact_strength(detector: Detector, observation: Observation, proposed: float) -> float:
    """How surely something is there, given a close look and the strength of its proposal."""
    confirmed = _confirmation(detector, observation)
    odds = _odds(proposed) * _odds(confirmed) ** CLOSE_LOOK_WEIGHT
    return rescored(odds / (1 + odds), observation.rescoring)


def _odds(chance: float) -> float:
    return (chance + 0.01) / (1.01 - chance)


def _shows_data(picture: Picture, box: Box) -> bool:
    return picture.valid is None or bool(picture.valid[boxes.window(box)].any())


def _part_of(box: Box, others: Iterable[Detection], strength: float) -> bool:
    """A wreck's parts, and what lies against it, are not objects of their own."""
    return any(
        other.strength >= min(strength, SURELY_WHOLE) and _touches(other, boxes.centre(box))
        for other in others
    )


def _repeats(weaker: Detection, one: Detection) -> bool:
    return weaker.strength < one.strength and boxes.overlap(weaker.box, one.box) > 0.3


def _touches(detection: Detection, point: tuple[float, float]) -> bool:
    margin = max(boxes.longest(detection.box) // 6, 6)
    low, high = np.reshape(detection.box, (2, 2))
    if not ((low - margin <= point).all() and (point <= high + margin).all()):
        return False
    if not detection.mask.any():
        return True
    hull = detection.hull().astype(np.float32)
    return bool(cv2.pointPolygonTest(hull, point, measureDist=True) > -margin)
