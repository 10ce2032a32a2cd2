"""A close look at each candidate: crop it as an analyst would, read its facts and outline it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Evidence
from hybrid.classification.observing import observe
from hybrid.survey.reading.pieces import Box, Outline, Piece, Points
from hybrid.survey.searching.candidates import OBJECT, grown, longest, overlap, propose

SHADOW = "shadow"
FILL = 0.6  # the share of the crop's side that the object spans
SMALLEST_CROP, LARGEST_CROP = 80, 448  # pixels; a larger one is kept at this size
LOOKS = 3
FEWEST_PIXELS = 5  # less is speckle
TOO_FEW_TO_NAME = 20  # enlarging so few pixels invents a shape
TOO_FEW_UNSCALED = 48  # with no length, the rules cannot tell a mine-sized thing from a boat
WIDER = 1.7


@dataclass(frozen=True)
class Find:
    """`frame` is where its picture was cut from the piece."""

    evidence: Evidence
    frame: Box
    outline: Outline


def inspect(domain: Domain, piece: Piece) -> Iterator[Find]:
    """The objects whose centres lie in the piece's core. The rules have no part in finding them."""
    tried: list[Box] = []
    taken = np.zeros(piece.pixels.shape, np.uint8)
    for candidate in propose(domain.detector, piece):
        box = candidate.box
        if _within(box, taken) or any(overlap(box, each) > 0.5 for each in tried):
            continue
        tried.append(box)
        find = _close_in(domain, piece, box)
        if find is None or _within(find.outline.box, taken):
            continue
        # The parts of a wreck, its shadow and what lies against it are not contacts of their own.
        covered = np.concatenate([find.outline.points, find.outline.shadows])
        hull = [cv2.convexHull(covered.round().astype(np.int32))]
        cv2.fillPoly(taken, hull, (1,))
        cv2.polylines(taken, hull, True, (1,), max(longest(find.outline.box) // 6, 3))
        left, top, right, bottom = piece.core
        column, row = find.outline.centre
        # Neighbouring pieces can place one object on opposite sides of their border, so both
        # keep what is near it, and the repeat is merged later.
        slack = longest(find.outline.box) / 4
        if left - slack <= column < right + slack and top - slack <= row < bottom + slack:
            yield find


def inspect_box(domain: Domain, piece: Piece, box: Box) -> Find:
    """The object in a box that a person chose. If none can be outlined, the box is its outline."""
    if find := _close_in(domain, piece, box):
        return find
    left, top, right, bottom = grown(box, max(FEWEST_PIXELS - longest(box), 0), piece)
    corners = np.array([(left, top), (right, top), (right, bottom), (left, bottom)], float)
    frame = _frame(box, piece)
    evidence = observe(domain.detector, piece.cut(frame, longest=LARGEST_CROP))
    doubt = "not_outlined", "No object could be outlined here, so its size is that of the mark."
    return Find(evidence.doubted(*doubt), frame, Outline(corners, np.empty((0, 2))))


def _within(box: Box, taken: NDArray[np.uint8]) -> bool:
    area = taken[box[1] : box[3] + 1, box[0] : box[2] + 1]
    return bool(area[len(area) // 2, area.shape[1] // 2]) or area.mean() > 0.5


def _close_in(domain: Domain, piece: Piece, box: Box) -> Find | None:
    """Crop again while the object turns out to be of another size than the crop was made for."""
    for _ in range(LOOKS):
        frame = _frame(box, piece)
        evidence = observe(domain.detector, piece.cut(frame, longest=LARGEST_CROP))
        outline = _outline(evidence, frame, box) if evidence.observation else None
        if not outline or longest(outline.box) < FEWEST_PIXELS:
            return None
        find, box = Find(evidence, frame, outline), outline.box
        if overlap(frame, _frame(box, piece)) > 0.6:
            break
    return _confirmed(domain, piece, find)


def _confirmed(domain: Domain, piece: Piece, find: Find) -> Find:
    """Look again from further off. A shape that changes with the crop is not to be trusted."""
    box, evidence = find.outline.box, find.evidence
    frame = grown(find.frame, int(longest(find.frame) * (WIDER - 1) / 2), piece)
    wide = observe(domain.detector, piece.cut(frame, longest=LARGEST_CROP))
    outline = _outline(wide, frame, box) if wide.observation else None
    # A close crop of a large wreck can lose its faint end, which shows better from afar.
    if outline and SMALLEST_CROP < longest(box) < longest(outline.box) < WIDER * longest(box):
        find = replace(find, outline=outline)
    shapes = [
        each.name for each in domain.vocabulary.of_kind("category") if each.name in evidence.facts
    ]
    steady = bool(wide.facts) and all(
        wide.facts[name].probabilities[evidence.facts[name].value] > 0.5 for name in shapes
    )
    if not steady:
        evidence = evidence.doubted("unsteady_shape", "Its shape reads otherwise from further off.")
    if longest(box) < (TOO_FEW_TO_NAME if piece.geometry.pixel_m else TOO_FEW_UNSCALED):
        message = f"It spans only {longest(box)} pixels, which is too few to name it by."
        evidence = evidence.doubted("small_contact", message)
    return replace(find, evidence=evidence)


def _frame(box: Box, piece: Piece) -> Box:
    low, high = np.reshape(box, (2, 2))
    limit = np.array(piece.pixels.shape[::-1])
    side = max(longest(box) / FILL, SMALLEST_CROP)
    size = np.minimum(np.maximum((high - low) + (1 - FILL) * side, 0.7 * side), limit).astype(int)
    size = np.maximum(size, np.minimum(SMALLEST_CROP, limit))
    start = ((low + high - size) // 2).clip(0, limit - size)
    return tuple(np.concatenate([start, start + size]).tolist())


def _outline(evidence: Evidence, frame: Box, expected: Box) -> Outline | None:
    """The object that covers most of the expected box, with the fragments close to it."""
    assert evidence.observation is not None and evidence.view is not None
    size = evidence.view.pixels.shape[1::-1]
    seen = True if evidence.view.valid is None else evidence.view.valid
    masks: Mapping[str, NDArray[np.bool_]] = {
        name: (cv2.resize(drawn, size) > 0.5) & seen
        for name, drawn in evidence.observation.maps.items()
        if name in (OBJECT, SHADOW)
    }
    origin, scale = np.array(frame[:2]), np.subtract(frame[2:], frame[:2]) / size
    left, top, right, bottom = (
        ((np.reshape(expected, (2, 2)) - origin) / scale).clip(0).astype(int).flat
    )
    reach = max(right - left, bottom - top) // 8 + 1
    _, labels = cv2.connectedComponents(
        cv2.dilate(masks[OBJECT].view(np.uint8), np.ones((reach,) * 2))
    )
    labels = labels * masks[OBJECT]
    votes = np.bincount(labels[top : bottom + 1, left : right + 1].ravel(), minlength=2)[1:]
    if not votes.any():
        return None
    mask = labels == votes.argmax() + 1
    if SHADOW in masks and (lit := mask & ~masks[SHADOW]).sum() > mask.sum() / 4:
        mask = lit  # the object map tends to spill into the shadow
    corners = cv2.convexHull(cv2.findNonZero(mask.view(np.uint8))).reshape(-1, 2) + 0.5
    shadows = _shadows(mask, masks[SHADOW]) if SHADOW in masks else np.empty((0, 2))
    return Outline(corners * scale + origin, shadows * scale + origin)


def _shadows(mask: NDArray[np.bool_], shadow: NDArray[np.bool_]) -> Points:
    """Along each row, the ends of the shadow that lies beside the object, on its darker side."""
    width = mask.shape[1]
    by_side = []
    for flipped in (False, True):
        ends = []
        for row in np.flatnonzero(mask.any(axis=1)).tolist():
            solid, dark = (each[row, ::-1] if flipped else each[row] for each in (mask, shadow))
            edge = int(np.flatnonzero(solid)[-1])
            runs = np.flatnonzero(np.diff(dark, prepend=False, append=False)).reshape(-1, 2)
            runs = runs[(runs[:, 1] > edge + 1) & (runs[:, 0] < edge + width // 20)]
            if len(runs):
                columns = (min(runs[0, 0], edge), runs[-1, 1])
                ends += [(width - each if flipped else each, row + 0.5) for each in columns]
        by_side.append(np.array(ends, float).reshape(-1, 2))
    return max(by_side, key=lambda ends: np.abs(ends[1::2, 0] - ends[::2, 0]).sum())
