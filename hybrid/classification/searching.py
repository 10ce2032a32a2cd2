"""A picture's contacts. It counts as bare ground only if a search at full size finds none."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from hybrid.classification.evidence import NOT_OUTLINED, Evidence
from hybrid.classification.looks import look_at, with_look
from hybrid.classification.measuring import measured_outline, region_measures, with_measurements
from hybrid.core.facts import Vocabulary
from hybrid.core.measures import Measure
from hybrid.images.picture import Picture
from hybrid.perception import boxes
from hybrid.perception.borders import content_box
from hybrid.perception.detector import Detector
from hybrid.perception.measures import Measured, Scale, count_neighbours
from hybrid.perception.search import Detection, evident_object, search
from hybrid.perception.view import filled, part_of

CROP_SIDE = 640  # a picture up to this size, with an evident object, is a crop of that object
SMALLEST_CLEARED = 64  # pixels a side; less could not show a target and the ground round it
FAINT = 0.7  # of the strength from which contacts are listed
MOST_CONTACTS = 50
SIZES = ("pixels", "length", "width", "range")


def with_contacts(detector: Detector, evidence: Evidence) -> Evidence:
    """The first look at a picture, completed. A detector with no finder only measures it."""
    picture, view, seen = evidence.picture, evidence.view, evidence.observation
    if evidence.failure or not (detector.searches and picture and view and seen):
        more = region_measures(view, seen, detector.settings.region) if view and seen else None
        return with_measurements(evidence, detector.vocabulary, more=more)
    is_crop = max(picture.size or picture.pixels.shape) <= CROP_SIDE and view.region is None
    if is_crop and (evident := evident_object(detector, picture, view, seen)):
        return _led_by(detector, evidence, picture, [evident])

    full = evidence.at_full_size() if evidence.at_full_size else picture
    content = content_box(filled(Picture(full.pixels), grey=True))
    if boxes.overlap(content, boxes.whole(full.pixels.shape)) < 0.9:
        view, seen = look_at(detector, full, frame=boxes.in_shares(content, full.pixels.shape))
        evidence = with_look(evidence, view, seen) if view.region is None else evidence
    found = search(detector, full, inverted=view.inverted, first=(view, seen))
    found = [each for each in found if _in_region(each, evidence, full)]
    threshold = detector.settings.listed_from
    if listed := [each for each in found if each.strength >= threshold]:
        return _led_by(detector, evidence, full, listed[:MOST_CONTACTS])

    width, height = part_of(full, view.frame).pixels.shape[1::-1]
    strongest = found[0].strength if found else 0.0
    if strongest >= FAINT * threshold:
        column, row = map(round, boxes.centre(_in_source(found[0].box, full)))
        message = f"Something faint shows at column {column}, row {row}."
        evidence = evidence.doubted("faint_contact", message)
    if min(width, height) < SMALLEST_CLEARED:
        message = f"At {width} x {height} pixels, it is too small to show that nothing is there."
        evidence = evidence.doubted("too_small", message)
    if full.size not in (None, full.pixels.shape[1::-1]):
        message = "It is too large to search at full size here. Use `hybrid scan`."
        evidence = evidence.doubted("too_large", message)
    return with_measurements(evidence, detector.vocabulary, more={"strength": Measure(strongest)})


def search_measures(found: Sequence[Detection], threshold: float) -> list[dict[str, Measure]]:
    """What only the search knows of each object: its strength, and how many like it lie near."""
    centres, spans = [boxes.centre(it.box) for it in found], [boxes.longest(it.box) for it in found]
    counted = [each.strength >= FAINT * threshold for each in found]
    return [
        {"strength": Measure(each.strength), "neighbours": near}
        for each, near in zip(found, count_neighbours(centres, spans, counted), strict=True)
    ]


def contact_evidence(
    blank: Evidence,
    found: Detection,
    vocabulary: Vocabulary,
    more: Mapping[str, Measure],
    scale: Scale | None = None,
) -> tuple[Evidence, Measured]:
    """What a close look shows, measured. Of an object with no outline, only the size is known."""
    view, seen, mask = found.view, found.observation, found.mask
    size = np.subtract(found.frame[2:], found.frame[:2])
    if not (outlined := mask.any()):
        mask, cells = mask.copy(), mask.shape[::-1] / size
        corner = -np.multiply(found.frame[:2], cells)
        mask[boxes.window(boxes.placed(found.box, corner, cells, mask.shape))] = True
        blank = replace(blank, doubts=(*blank.doubts, NOT_OUTLINED))
    outline = measured_outline(view, seen, vocabulary, mask, size=size.tolist(), scale=scale)
    if not outlined:
        outline = Measured({it: each for it, each in outline.measures.items() if it in SIZES})
    evidence = with_look(blank, view, seen)
    return with_measurements(evidence, vocabulary, outline=outline, more=more), outline


def _led_by(
    detector: Detector, whole: Evidence, picture: Picture, found: Sequence[Detection]
) -> Evidence:
    """The picture's evidence, with that of its strongest contact until the rules have spoken."""
    vocabulary, contacts = detector.vocabulary, []
    for each, more in zip(found, search_measures(found, 0), strict=True):
        box = _in_source(each.box, picture)
        extra = {"box": list(box), "strength": round(each.strength, 3)}
        contact = replace(whole, doubts=(), extra=extra)
        contacts.append(contact_evidence(contact, each, vocabulary, more)[0])
    size = list(picture.size or picture.pixels.shape[1::-1])
    return replace(whole, extra={**whole.extra, "size": size}, contacts=tuple(contacts)).of_contact(
        0
    )


def _in_source(box: boxes.Box, picture: Picture) -> boxes.Box:
    shape = picture.size[::-1] if picture.size else picture.pixels.shape[:2]
    return boxes.placed(box, (0, 0), shape[1] / picture.pixels.shape[1], shape)


def _in_region(found: Detection, evidence: Evidence, picture: Picture) -> bool:
    region = evidence.view.region if evidence.view else None
    if region is None:
        return True
    scale = np.divide(region.shape[::-1], picture.pixels.shape[1::-1])
    return bool(region[boxes.window(boxes.placed(found.box, (0, 0), scale, region.shape))].any())
