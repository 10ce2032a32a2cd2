"""The contact list of a run, brought up to date with its sightings and with the rules."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.core.record import Record
from hybrid.explanation.options import LimeOptions
from hybrid.images.read import read_image
from hybrid.runs import Item, Job
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.merging import is_contact, merge
from hybrid.survey.searching.sightings import Sighting


@dataclass(frozen=True)
class Contact:
    id: int  # of its record in the run
    key: str
    source: str  # its file, as the run names it
    record: Record
    sighting: Sighting


def publish_file(
    domain: Domain, ledger: Ledger, source: str, sightings: Mapping[str, Sighting]
) -> None:
    """Let review begin on one file's contacts while the others are still being searched."""
    background = domain.vocabulary.background
    records = {
        key: each.record for key, each in sightings.items() if is_contact(each.record, background)
    }
    items = [Item(key, record, sightings[key].picture) for key, record in merge(records).items()]
    ledger.run.store(Job(source, "contacts"), items)


def publish(domain: Domain, ledger: Ledger) -> list[Contact]:
    """Merge the sightings of all files, and make the run's records agree. Best rank first."""
    run, rules = ledger.run, domain.rulebook.sha256
    domain.refresh(run)
    kept = {key: (source, sighting) for key, source, sighting in ledger.sightings()}
    records = {key: sighting.record for key, (_, sighting) in kept.items()}
    stale = [key for key, record in records.items() if record.provenance["rules"] != rules]
    records |= zip(stale, domain.decide_many([records[key] for key in stale]), strict=True)
    with run.transaction():
        stored = {entry.key: entry for entry in run.entries()}
        reviewed = {key for key, entry in stored.items() if entry.reviewed}
        listed = {
            key: record
            for key, record in records.items()
            if key in reviewed or is_contact(record, domain.vocabulary.background)
        }
        contacts = merge(listed, preferred=reviewed)
        wanted, present = defaultdict[str, dict](dict), defaultdict[str, dict](dict)
        for key, record in contacts.items():
            if key in stored:  # with its explanation, and whatever a reviewer corrected
                contacts[key] = record = replace(stored[key].record, extra=record.extra)
            wanted[kept[key][0]][key] = record
        for key in stored.keys() & kept.keys():
            if not stored[key].superseded:
                present[kept[key][0]][key] = stored[key].record
        ids = {key: entry.id for key, entry in stored.items()}
        for source in sorted(wanted.keys() | present.keys()):
            if wanted[source] != present[source]:
                items = [
                    Item(key, each, ledger.picture(key)) for key, each in wanted[source].items()
                ]
                ids |= zip(wanted[source], run.store(Job(source, "contacts"), items), strict=True)
    return [
        Contact(ids[key], key, kept[key][0], each, kept[key][1]) for key, each in contacts.items()
    ]


def explained(
    domain: Domain, ledger: Ledger, contact: Contact, out: Path, lime: LimeOptions
) -> Contact:
    """Explain the very picture that was classified, unless that has been done already."""
    record, picture = contact.record, ledger.picture(contact.key)
    earlier = record.explanation or {}
    done = earlier.get("options") == vars(lime) and Path(earlier["report"]).is_file()
    if done or picture is None or not record.facts:
        return contact
    case = replace(domain.examine(read_image(picture)), record=record)
    record = domain.explain(case, out=out, lime=lime, key=contact.key)
    ledger.run.update(contact.id, record)
    return replace(contact, record=record)
