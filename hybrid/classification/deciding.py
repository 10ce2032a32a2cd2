"""From evidence to a record, by the rules. This is the only place where records are made."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import chain, islice
from typing import TYPE_CHECKING

from hybrid.classification.contact_list import most_significant, stored_contacts
from hybrid.classification.doubts import probability_doubts
from hybrid.classification.evidence import Evidence, Failure
from hybrid.classification.facts import Given, cue_fact, cuts_digest, parse_facts
from hybrid.core.facts import UNKNOWN, Vocabulary
from hybrid.core.record import DIGITS, Record
from hybrid.core.verdict import Verdict
from hybrid.core.version import __version__

if TYPE_CHECKING:
    from hybrid.reasoning.rulebook import Rulebook


def decide(
    rulebook: Rulebook, evidence: Sequence[Evidence], given: Sequence[Given] | None = None
) -> list[Record]:
    """A record for each piece of evidence, asking Pellet at most once. `given` facts override.

    A picture with contacts gets the verdict of the most significant one.
    """
    groups = [list(map(it.of_contact, range(len(it.contacts)))) or [it] for it in evidence]
    for each, group, more in zip(evidence, groups, given or (), strict=False):
        if len(group) > 1 and parse_facts(rulebook, more) != _of_the_picture(rulebook, more):
            # A correction is about the contact that is shown without it.
            (shown,) = decide(rulebook, [each], [_of_the_picture(rulebook, more)])
            at = [contact.extra["box"] for contact in group].index(shown.extra["box"])
            group.insert(0, group.pop(at))
    shared = [
        _of_the_picture(rulebook, more) if at else more
        for more, group in zip(given or (), groups, strict=False)
        for at in range(len(group))
    ]
    records = iter(_decide_each(rulebook, list(chain.from_iterable(groups)), shared))
    return [
        most_significant(list(islice(records, len(it.contacts))), rulebook.vocabulary.background)
        if it.contacts
        else next(records)
        for it in evidence
    ]


def _of_the_picture(rulebook: Rulebook, given: Given) -> Given:
    """Context, and what is withheld. Any other fact speaks of the first contact alone."""
    return {
        name: fact
        for name, fact in parse_facts(rulebook, given).items()
        if rulebook.vocabulary[name].kind == "context" or fact.value == UNKNOWN
    }


def _decide_each(
    rulebook: Rulebook, evidence: Sequence[Evidence], given: Sequence[Given]
) -> list[Record]:
    pairs = zip(evidence, given or [{}] * len(evidence), strict=True)
    facts = {
        at: rulebook.complete({**each.facts, **parse_facts(rulebook, more)})
        for at, (each, more) in enumerate(pairs)
        if not each.failure
    }
    verdicts = dict(zip(facts, rulebook.decide_completed([*facts.values()]), strict=True))
    vocabulary = rulebook.vocabulary
    stamps = {"rules": rulebook.sha256, "cuts": cuts_digest(vocabulary), "version": __version__}

    def record(at: int, each: Evidence) -> Record:
        provenance = {"image_sha256": None, "model": None, **each.provenance, **stamps}
        stated = replace(each, facts=facts[at], provenance=provenance)
        return verdict_record(stated, verdicts[at], background=vocabulary.background)

    return [
        failed_record(each) if each.failure else record(at, each)
        for at, each in enumerate(evidence)
    ]


def verdict_record(evidence: Evidence, verdict: Verdict, *, background: str | None) -> Record:
    """The record of a verdict, with every doubt. A doubt never changes the label."""
    decided_from = evidence.provenance.get("decided_from", 0)
    weighed = probability_doubts(verdict, decided_from=decided_from, background=background)
    doubts = (*verdict.doubts, *weighed, *evidence.doubts)
    if verdict.label and doubts:
        message = " ".join(doubt.message for doubt in doubts)
        verdict = replace(verdict, status="uncertain", message=message)
    ranked = sorted(verdict.probabilities.items(), key=lambda pair: -pair[1])
    return Record(
        evidence.image,
        evidence.domain,
        verdict.label,
        verdict.status,
        probability=verdict.probability and round(verdict.probability, DIGITS),
        message=verdict.message,
        probabilities={name: round(chance, DIGITS) for name, chance in ranked},
        facts=evidence.facts,
        trace=verdict.trace,
        doubts=doubts,
        values=verdict.values,
        provenance=evidence.provenance,
        extra=evidence.extra,
    )


def failed_record(evidence: Evidence) -> Record:
    """The record of a picture that gave no facts."""
    assert evidence.failure is not None
    return Record(
        evidence.image,
        evidence.domain,
        None,
        evidence.failure.status,
        message=evidence.failure.message,
        provenance=evidence.provenance,
        extra=evidence.extra,
    )


def stored_evidence(
    record: Record, vocabulary: Vocabulary, spreads: Callable[[], Mapping[str, Sequence[float]]]
) -> Evidence:
    """What a record was decided from. The model's `spreads` are read only if cuts have moved."""
    cuts = cuts_digest(vocabulary)

    def relevelled(evidence: Evidence) -> Evidence:
        facts = dict(evidence.facts)
        for cue in vocabulary.of_kind("cue"):
            if (fact := facts.get(cue.name)) and fact.coverage is not None:
                anew = cue_fact(cue, fact.coverage, spreads())
                facts[cue.name] = replace(anew, source=fact.source)
        return replace(evidence, facts=facts, contacts=tuple(map(relevelled, evidence.contacts)))

    failure = None
    if record.status == "unusable" or record.status == "error":
        failure = Failure(record.status, record.message or "")
    evidence = Evidence(
        record.image,
        record.domain,
        record.facts,
        tuple(doubt for doubt in record.doubts if doubt.about == "picture"),
        failure,
        record.provenance,
        {key: it for key, it in record.extra.items() if key not in ("why_not", "contacts")},
        contacts=stored_contacts(record),
    )
    return evidence if record.provenance.get("cuts", cuts) == cuts else relevelled(evidence)
