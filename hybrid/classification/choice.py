"""Which domain a picture belongs to."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hybrid.classification.classifier import Classifier
from hybrid.classification.evidence import Evidence
from hybrid.classification.observing import first_look, prepare
from hybrid.classification.searching import with_contacts
from hybrid.images.palette import photo_likeness
from hybrid.images.region import Region
from hybrid.perception.detector import Detector

SURE = 0.95  # a domain with a weaker claim to a picture lets the next one see it too
DESPITE_MARKS = 0.97  # a gate this sure outweighs a few stray colours, such as a drawn arrow's
LEAD = 0.25  # a claim that leads by less is a close call, which the run's own domain wins
FIRM = 0.6  # and so is a claim under this, however weak its rivals


@dataclass(frozen=True)
class RunPreference:
    """What a run already says of where its pictures belong."""

    own: Collection[str] = ()  # the domains of its records
    moved: Mapping[str, str] = field(default_factory=dict)  # by reviewers, by a picture's SHA-256


def choose_domain(
    domains: Sequence[Classifier],
    prepared: Evidence,
    *,
    region: Region | None = None,
    run: RunPreference | None = None,
) -> Evidence:
    """The evidence of the domain that has the best claim to a picture. A close call is a doubt.

    `prepared` is the picture as `prepare` gave it for the first domain.
    """
    return completed_look(domains, best_claim(domains, prepared, region, run or RunPreference()))


def completed_look(domains: Sequence[Classifier], chosen: Evidence) -> Evidence:
    """The second step of `choose_domain`: the chosen domain searches and measures the picture."""
    detector = next(each.detector for each in domains if each.name == chosen.domain)
    return with_contacts(detector, chosen)


def best_claim(
    domains: Sequence[Classifier], prepared: Evidence, region: Region | None, run: RunPreference
) -> Evidence:
    """The first step: each domain looks at the picture, until one is sure that it is its kind."""
    picture = prepared.picture

    def evidence_of(domain: Classifier, *, vouched: bool = False) -> Evidence:
        own = prepared
        if domain is not domains[0] and picture:
            own = prepare(domain.detector, picture, name=prepared.image, region=region)
            own = replace(own, at_full_size=prepared.at_full_size)
        return first_look(domain.detector, own, vouched=vouched)

    for domain in domains:
        if picture and domain.name == run.moved.get(picture.sha256):
            return evidence_of(domain, vouched=True)
    if len(domains) == 1 or picture is None or prepared.failure:
        return evidence_of(domains[0])
    claims, seen = dict[str, float](), dict[str, Evidence]()
    photo = photo_likeness(picture.pixels)
    for domain in sorted(domains, key=lambda each: each.name not in run.own):
        evidence = seen[domain.name] = evidence_of(domain)
        claims[domain.name] = _claim(domain.detector, evidence, photo)
        if claims[domain.name] >= SURE:
            return evidence
    willing = [each.name for each in domains if not _is_foreign(each.detector, seen[each.name])]
    if not willing:
        reasons = (f"As {name}: {it.failure.message}" for name, it in seen.items() if it.failure)
        return seen[max(claims, key=claims.__getitem__)].failed("unusable", " ".join(reasons))
    best = max(willing, key=lambda name: claims[name] + LEAD * (name in run.own))
    rival = max(claims.keys() - {best}, key=lambda name: (claims[name], name))
    if seen[best].failure or claims[best] >= max(FIRM, claims[rival] + LEAD):
        return seen[best]
    message = f"It is not clear whether this picture belongs to the {best} or the {rival} domain."
    return seen[best].doubted("domain", message)


def _claim(detector: Detector, evidence: Evidence, photo: float) -> float:
    """How sure a domain is that a picture is its kind. Colours that do not fit it halve that."""
    if evidence.observation is None:
        return 0.0
    usable = evidence.observation.usable
    if detector.vocabulary.palette:
        return usable if usable >= DESPITE_MARKS and photo < 1 else usable * (1 - photo / 2)
    if usable >= SURE:  # a camera may well be grey, and a street nearly so
        return usable
    # "Glare hides the drain" is a claim too.
    spoilt = evidence.failure and not _is_foreign(detector, evidence)
    return (1 - usable if spoilt else usable) * (1 + photo) / 2


def _is_foreign(detector: Detector, evidence: Evidence) -> bool:
    settings = detector.settings
    refusal = evidence.failure and evidence.failure.message
    return refusal is not None and refusal == settings.unusable.get(settings.foreign)
