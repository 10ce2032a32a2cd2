"""From a picture to evidence: read it, check it and run the detector. The rules have no part."""

import os
from dataclasses import replace
from functools import partial

from hybrid.classification.evidence import Evidence
from hybrid.classification.looks import look_at, with_look
from hybrid.classification.searching import with_contacts
from hybrid.core.errors import HybridError
from hybrid.core.record import DIGITS, UNFAMILIAR, Record
from hybrid.core.version import __version__
from hybrid.images.find import readable
from hybrid.images.palette import photo_likeness
from hybrid.images.picture import Picture
from hybrid.images.quality import fault, is_noise
from hybrid.images.read import ImageSource, read_image
from hybrid.images.region import Region, in_fractions, parse_polygon, polygon_mask
from hybrid.perception.detector import Detector, Observation
from hybrid.perception.view import WHOLE

PASSED_IN_COLOUR = 0.9  # a gate that is less sure of a picture with a photo's colours refuses it
PASSED_IN_PALETTE = 0.1  # and of one whose colours fit a palette
PASSED_WITHOUT_DOUBT = 0.75  # in a domain of photos, where the gate is the only test
DECODED_SIDE = 512  # a large image is decoded smaller, but large enough for the report
SEARCHED_SIDE = 2048  # a search shrinks only a picture whose shorter side is twice this or more


def observe(
    detector: Detector,
    source: ImageSource | Picture,
    *,
    name: str | None = None,
    region: Region | None = None,
    vouched: bool = False,
) -> Evidence:
    """The facts that a detector reads in a picture, or the reason why it gives none.

    A picture that a person has `vouched` for is read whatever the gate and its colours say.
    """
    prepared = prepare(detector, source, name=name, region=region)
    return with_contacts(detector, first_look(detector, prepared, vouched=vouched))


def observe_again(detector: Detector, source: ImageSource | Picture, record: Record) -> Evidence:
    """The look that a record's facts came from, with its maps. Nothing is searched for."""
    region, frame = record.extra.get("region"), record.extra.get("frame")
    prepared = prepare(detector, source, name=record.image, region=region)
    if not (prepared.picture and prepared.view):
        return prepared
    view = detector.view(
        prepared.at_full_size() if frame and prepared.at_full_size else prepared.picture,
        region=None if frame else prepared.view.region,
        frame=tuple(frame or WHOLE),
        inverted=record.extra.get("inverted", False),
    )
    return with_look(prepared, view, detector.observe(view))


def prepare(
    detector: Detector, source: ImageSource | Picture, *, name: str | None, region: Region | None
) -> Evidence:
    """The first step of `observe`: read the picture and make the network's view of it."""
    name, settings = name or name_of(source), detector.settings
    polygon = None if region is None else parse_polygon(region)
    evidence, mask = no_evidence(detector, name), None
    try:
        side = max(DECODED_SIDE, settings.size)
        picture = source if isinstance(source, Picture) else read_image(source, at_least=side)
        evidence = replace(no_evidence(detector, name, picture), extra=picture.capture.to_dict())
        shorter = min(picture.size or picture.pixels.shape[:2])
        is_reduced = shorter > min(picture.pixels.shape[:2])
        if is_reduced and shorter < 2 * SEARCHED_SIDE and not isinstance(source, Picture):
            evidence = replace(evidence, at_full_size=partial(read_image, source))
        if reason := fault(picture):
            return evidence.failed("unusable", reason)
        # A network takes noise for fine sand. A user's own domain may well mean it as a class.
        if settings.foreign in settings.unusable and is_noise(picture):
            return evidence.failed("unusable", "The image is only noise.")
        if polygon is not None:
            mask = polygon_mask(polygon, picture)
            corners = in_fractions(polygon, picture).round(DIGITS).tolist()
            evidence = replace(evidence, extra={**evidence.extra, "region": corners})
    except HybridError as error:
        return evidence.failed("error", readable(str(error)))
    return replace(evidence, view=detector.view(picture, region=mask))


def first_look(detector: Detector, prepared: Evidence, *, vouched: bool = False) -> Evidence:
    """The second step of `observe`: run the network on the whole picture."""
    if not (prepared.picture and prepared.view):
        return prepared
    try:
        view, seen = look_at(detector, prepared.picture, view=prepared.view)
    except HybridError as error:
        return prepared.failed("error", str(error))
    evidence = replace(with_look(prepared, view, seen), doubts=(UNFAMILIAR,) * seen.unfamiliar)
    return evidence if vouched else _gated(detector, evidence, seen)


def _gated(detector: Detector, evidence: Evidence, seen: Observation) -> Evidence:
    """A gate that sees only grey cannot tell a palette from a photo, so the colours are tested."""
    refusal = detector.settings.unusable.get(detector.settings.foreign)
    if not (detector.vocabulary.palette and evidence.picture) or seen.unusable not in (
        None,
        refusal,
    ):
        if seen.unusable:
            return evidence.failed("unusable", seen.unusable)
        if seen.usable < PASSED_WITHOUT_DOUBT:
            message = f"It may not be a usable {evidence.domain} picture."
            return evidence.doubted("domain", message)
        return evidence
    is_photo = photo_likeness(evidence.picture.pixels) == 1
    if refusal and seen.usable < (PASSED_IN_COLOUR if is_photo else PASSED_IN_PALETTE):
        return evidence.failed("unusable", refusal)
    if is_photo:
        return evidence.doubted("colours", "Its colours are like a photo's, and follow no palette.")
    if seen.unusable:
        return evidence.doubted("domain", f"It may not be a {evidence.domain} picture at all.")
    return evidence


def no_evidence(detector: Detector, name: str | None, picture: Picture | None = None) -> Evidence:
    """A picture's name and provenance, to which facts or a failure are still to be added."""
    provenance = {
        "image_sha256": (picture and picture.sha256) or None,
        "model": detector.sha256,
        "rules": None,
        "version": __version__,
        "decided_from": detector.settings.decided_from,
    }
    return Evidence(name, detector.vocabulary.domain, provenance=provenance, picture=picture)


def name_of(source: object) -> str | None:
    """The path of a file, or of a Pillow image that came from one."""
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "filename", None)
    return readable(path) if path else None
