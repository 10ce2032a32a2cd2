"""Which domain a picture belongs to."""

from collections.abc import Sequence
from dataclasses import replace

from hybrid.classification.classifier import Classifier
from hybrid.classification.evidence import Evidence, Failure
from hybrid.classification.observing import FOREIGN, detect, observe
from hybrid.images.region import Region
from hybrid.perception.detector import Detector, Observation

SURE = 0.95  # a gate that is less sure of an image lets the next domain see it too


def choose_domain(
    domains: Sequence[Classifier], prepared: Evidence, *, region: Region | None = None
) -> Evidence:
    """The evidence of the first domain that is sure the picture is its kind, else of the surest.

    `prepared` is the picture as `prepare` gave it for the first domain.
    """
    tried: list[tuple[float, Evidence]] = []
    for domain in domains:
        if tried and prepared.picture:
            seen = observe(domain.detector, prepared.picture, name=prepared.image, region=region)
        else:
            seen = detect(domain.detector, prepared)
        if seen.observation is None or seen.observation.usable >= SURE:
            return seen
        tried.append((_claim(domain.detector, seen.observation), seen))
    _, best = max(tried, key=lambda each: each[0])
    refusals = [f"As {each.domain}: {each.failure.message}" for _, each in tried if each.failure]
    if best.failure and len(refusals) > 1:
        return replace(best, failure=Failure("unusable", " ".join(refusals)))
    return best


def _claim(detector: Detector, seen: Observation) -> float:
    """How sure a domain is that an image is its kind. "Glare hides the drain" is a claim too."""
    spoilt = seen.unusable not in (None, detector.settings.unusable.get(FOREIGN))
    return 1 - seen.usable if spoilt else seen.usable
