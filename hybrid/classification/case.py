"""One image, from its pixels to its record."""

import os
from dataclasses import dataclass, replace
from typing import Any

from hybrid import __version__
from hybrid.classification.domain import Domain, Region
from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact, Variable
from hybrid.core.record import DIGITS, Record
from hybrid.images.find import readable
from hybrid.images.picture import Picture
from hybrid.images.quality import fault, is_noise
from hybrid.images.read import Source, read_image
from hybrid.images.region import in_fractions, parse_polygon, polygon_mask
from hybrid.perception.detector import Observation
from hybrid.perception.levels import level_probabilities
from hybrid.perception.settings import Settings
from hybrid.perception.view import View

FOREIGN = "other"  # a gate's reason for refusing a picture of another kind
DECODED_SIDE = 512  # a large image is decoded smaller, but large enough for the report


@dataclass(frozen=True)
class Case:
    """`picture` is None if the image could not be read; the others if the network did not run."""

    record: Record
    picture: Picture | None = None
    view: View | None = None
    observation: Observation | None = None


def look(
    domain: Domain,
    source: Source | Picture,
    *,
    name: str | None = None,
    region: Region | None = None,
) -> Case:
    """Run the detector. Unless the image is of no use, the record still awaits the rules."""
    return observe(domain, prepare(domain, source, name=name, region=region))


def prepare(
    domain: Domain, source: Source | Picture, *, name: str | None, region: Region | None
) -> Case:
    """Read an image and make its view. One that is of no use gets none, and its final record."""
    detector, name = domain.detector, name or name_of(source)
    polygon = None if region is None else parse_polygon(region)
    picture, mask, extra = None, None, {}
    try:
        side = max(DECODED_SIDE, detector.settings.size)
        picture = source if isinstance(source, Picture) else read_image(source, at_least=side)
        if reason := fault(picture):
            return Case(unseen(domain, name, "unusable", reason, picture), picture)
        # A network takes noise for fine sand. A user's own domain may well mean it as a class.
        if FOREIGN in detector.settings.unusable and is_noise(picture):
            return Case(
                unseen(domain, name, "unusable", "The image is only noise.", picture), picture
            )
        if polygon is not None:
            mask = polygon_mask(polygon, picture)
            extra["region"] = in_fractions(polygon, picture).round(DIGITS).tolist()
    except HybridError as error:
        return Case(unseen(domain, name, "error", str(error), picture), picture)
    provenance = {**_provenance(domain, picture), "decided_from": detector.settings.decided_from}
    record = Record(name, domain.name, None, "no_rule", provenance=provenance, extra=extra)
    return Case(record, picture, detector.view(picture, region=mask))


def observe(domain: Domain, case: Case) -> Case:
    """Run the network on a prepared case."""
    record, picture, view = case.record, case.picture, case.view
    if view is None:
        return case
    try:
        seen = domain.detector.observe(view)
    except HybridError as error:
        return Case(unseen(domain, record.image, "error", str(error), picture), picture)
    if seen.unusable:
        record = unseen(domain, record.image, "unusable", seen.unusable, picture)
    else:
        facts = {name: _rounded(fact) for name, fact in seen.facts.items()}
        record = replace(record, facts=facts, unfamiliar=seen.unfamiliar)
    return Case(record, picture, view, seen)


def name_of(source: object) -> str | None:
    path = source if isinstance(source, str | os.PathLike) else getattr(source, "filename", None)
    return readable(path) if path else None


def unseen(
    domain: Domain, name: str | None, status: Any, message: str, picture: Picture | None = None
) -> Record:
    """The record of an image that gave no facts."""
    provenance = _provenance(domain, picture)
    return Record(name, domain.name, None, status, message=readable(message), provenance=provenance)


def relevelled(fact: Fact, variable: Variable, settings: Settings) -> Fact:
    """A cue's stored coverage, under other cuts."""
    assert fact.coverage is not None
    spread = settings.spreads.get(variable.name)
    chances = level_probabilities(fact.coverage, variable.cuts, spread).tolist()
    by_level = dict(zip(variable.values, chances, strict=True))
    return _rounded(replace(fact, value=variable.value_at(fact.coverage), probabilities=by_level))


def _rounded(fact: Fact) -> Fact:
    """The rules get what the record shows, so a stored record decides again to the same digits."""
    chances = {value: round(each, DIGITS) for value, each in fact.probabilities.items()}
    return Fact(fact.value, chances, fact.coverage and round(fact.coverage, DIGITS))


def _provenance(domain: Domain, picture: Picture | None) -> dict[str, Any]:
    return {
        "image_sha256": (picture and picture.sha256) or None,
        "model": domain.detector.sha256,
        "rules": None,
        "version": __version__,
    }
