"""The contact list of a run, brought up to date with its sightings, rules and reviews."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import count
from typing import Any

from hybrid.classification.classifier import Classifier
from hybrid.core.errors import UsageError
from hybrid.core.record import Record
from hybrid.runs import Entry, Item, Run
from hybrid.runs.entries import record_text
from hybrid.survey.searching.ledger import Ledger, StoredSighting
from hybrid.survey.searching.merging import ListedSighting, is_contact, merge, rank_key
from hybrid.survey.searching.sightings import Sighting

SEEN_KEYS = ("source", "box", "ping", "time", "latitude", "longitude", "length_m")


@dataclass(frozen=True)
class Contact:
    """An object, however often it was seen, or a file that was not searched."""

    entry: Entry
    source: str  # its file, as the run names it
    sighting: Sighting  # the one that its record is of, less its picture
    record: Record  # its current state


def current_contacts(run: Run) -> list[Contact]:
    """The contacts by rank, less those that people dismissed; then the files that failed."""
    entries = [each for each in run.current_entries() if each.is_contact]
    stored = Ledger(run).sightings([int(each.key) for each in entries])
    contacts = [
        Contact(entry, seen.source, seen.sighting, entry.current)
        for entry in entries
        if (seen := stored.get(int(entry.key)))
    ]
    return sorted(contacts, key=_listed_order)


def sightings_of(run: Run, record: int) -> list[tuple[str, Sighting]]:
    """Each sighting of a contact with its source and its picture, the contact's own first."""
    ledger, entry = Ledger(run), run.entry(record)
    if not entry.is_contact:
        return []
    own = int(entry.key)
    stored = ledger.sightings([own, *ledger.repeats(own)])
    return [
        (each.source, replace(each.sighting, picture=ledger.picture(id)))
        for id, each in sorted(stored.items(), key=lambda pair: pair[0] != own)
    ]


def threshold_of(run: Run) -> float:
    """The strength from which a sighting is listed: the run's own, or else its detector's."""
    about = run.about
    return about.get("listed_from", 0.0) if about.get("threshold") is None else about["threshold"]


def set_threshold(run: Run, domain: Classifier, threshold: float | None) -> None:
    """List weaker or only stronger sightings, without a search. None is the detector's own."""
    check_threshold(threshold)
    run.note({"threshold": threshold})
    update_contacts(run, domain)


def check_threshold(threshold: float | None) -> None:
    """Raise unless it is a strength, or None."""
    if threshold is not None and not 0 <= threshold <= 1:
        raise UsageError(f"The threshold is {threshold}. Give a strength from 0 to 1.")


def is_outdated(run: Run, domain: Classifier) -> bool:
    """Whether the list needs `update_contacts`. A decision does not.

    An undo may. So does a mark or a threshold that was stored just before a kill or a full disk.
    """
    about = run.about
    return (about.get("ranked"), about.get("listed_for")) != (_basis(run, domain), _asked(run))


def update_contacts(run: Run, domain: Classifier) -> None:
    """Merge the sightings of all files, and make the run's records agree.

    Contacts keep their ranks until a file is searched or the rules change.
    """
    ledger, background = Ledger(run), domain.vocabulary.background
    _decide_sightings(ledger, domain)
    with run.transaction():
        ledger.drop_lost()
        threshold = threshold_of(run)
        stored = ledger.sightings(ledger.listable(threshold))
        entries = {int(entry.key): entry for entry in run.entries() if entry.is_contact}
        listed = {
            id: ListedSighting(each.source, each.sighting.record, entries.get(id), each.lost)
            for id, each in stored.items()
            if _is_listed(each, entries.get(id), background, threshold)
        }
        groups = merge(listed)
        for head, group in groups.items():
            _gather_reviews(run, [entries[id] for id in (head, *group.all) if id in entries])
        ledger.link({id: head for head, group in groups.items() for id in group.passes})
        basis = _basis(run, domain)
        ranks = _ranks(listed, groups, background, afresh=run.about.get("ranked") != basis)
        names = {source: each.name for source, each in ledger.summaries().items()}
        records = {
            id: _contact_record(listed[id], rank, [listed[it] for it in groups[id].passes], names)
            for id, rank in ranks.items()
        }
        _store(ledger, records, stored, entries)
        run.note({"ranked": basis, "listed_for": _asked(run), "background": background})
    domain.refresh(run)


def _basis(run: Run, domain: Classifier) -> dict[str, str | None]:
    """All that a sighting's verdict depends on besides its facts, as its provenance has it."""
    return {"rules": domain.rulebook.sha256, "known": run.about.get("known_digest")}


def _asked(run: Run) -> list[float]:
    """It changes when a person does something that adds a contact or takes one away."""
    (counts,) = run.query("SELECT count(undone), total(action = 'mark') FROM reviews")
    return [*counts, threshold_of(run)]


def _decide_sightings(ledger: Ledger, domain: Classifier) -> None:
    """Those that met other rules or known objects. It can be slow, so the run is not held."""
    basis, listable = _basis(ledger.run, domain), ledger.listable(threshold_of(ledger.run))
    stale = {
        id: record
        for id, each in ledger.sightings(listable).items()
        if (record := each.sighting.record).extra["box"]
        and any(record.provenance.get(key) != value for key, value in basis.items())
    }
    records = list(stale.values())
    if records and "known_digest" in ledger.run.about:
        from hybrid.survey.known.nearness import known_objects, with_nearest

        told = with_nearest(records, known_objects(ledger.run), domain.vocabulary)
        records = [replace(each, provenance={**each.provenance, **basis}) for each in told]
    decided = dict(zip(stale, domain.decide_many(records), strict=True))
    with ledger.run.transaction(durable=False):
        now = ledger.sightings(stale)
        ledger.rewrite({id: decided[id] for id in now if now[id].sighting.record == stale[id]})


def _is_listed(
    stored: StoredSighting, entry: Entry | None, background: str | None, threshold: float
) -> bool:
    """What a person has spoken of stays, whatever the machine makes of it now."""
    record = stored.sighting.record
    if not record.extra["box"]:
        return not stored.lost
    if entry and entry.said:
        return True
    return stored.is_found(threshold) and is_contact(record, background)


def _gather_reviews(run: Run, entries: Sequence[Entry]) -> None:
    """Contacts that turn out to be one object become the first, which gets all their reviews."""
    with run.transaction() as db:
        for other in (each for each in entries[1:] if each.said):
            db.execute("UPDATE reviews SET record = ? WHERE record = ?", (entries[0].id, other.id))
            for each in entries[0], other:
                run.update(each.id, each.record)


def _ranks(
    listed: Mapping[int, ListedSighting],
    heads: Mapping[int, Any],
    background: str | None,
    *,
    afresh: bool,
) -> dict[int, int | None]:
    """In order of rank. A file that failed is no contact, and has none."""

    def order(id: int) -> tuple[Any, ...]:
        seen = listed[id]
        decided = seen.entry if seen.entry and seen.entry.reviewed else None
        dismissed = bool(decided and decided.is_dismissed(background))
        record = replace(seen.record, status=decided.current.status) if decided else seen.record
        return dismissed, rank_key(record), seen.source, seen.record.extra["box"] or []

    live = {id: it for id in heads if (it := listed[id].entry) and not it.superseded}
    kept = {} if afresh else {id: entry.record.extra["rank"] for id, entry in live.items()}
    free = count(max(filter(None, kept.values()), default=0) + 1)
    return {
        id: (kept.get(id) or next(free)) if listed[id].record.extra["box"] else None
        for id in sorted(heads, key=order)
    }


def _contact_record(
    seen: ListedSighting,
    rank: int | None,
    repeats: Sequence[ListedSighting],
    names: Mapping[str, str],
) -> Record:
    """An explanation stays while all that its page shows is still true."""
    also = [
        {"label": each.record.label}
        | {key: each.record.extra[key] for key in SEEN_KEYS}
        | {"source": names[each.source]}
        for each in repeats
    ]
    name, earlier = names[seen.source], seen.entry and seen.entry.record
    listing = {"rank": rank, "source": name, "sightings": 1 + len(repeats), "also_seen": also}
    extra = {"rank": rank, **seen.record.extra, **listing}
    record = replace(seen.record, image=name, explanation=None, extra=extra)
    if earlier and earlier.explanation and earlier.extra["rank"] == rank:
        explained = replace(record, explanation=earlier.explanation)
        if replace(explained, extra=earlier.extra) == earlier:
            return explained
    return record


def _store(
    ledger: Ledger,
    records: Mapping[int, Record],
    stored: Mapping[int, StoredSighting],
    entries: Mapping[int, Entry],
) -> None:
    """Write only the files whose contacts have changed."""
    wanted, present = defaultdict[str, dict](dict), defaultdict[str, dict](dict)
    for id, record in records.items():
        wanted[stored[id].source][id] = record_text(record)
    sql = "SELECT source, key FROM records JOIN scan_files USING (source) WHERE position >= 0"
    for source, key in ledger.run.query(sql):
        present[source][int(key)] = record_text(entries[int(key)].record)
    for source in sorted({*wanted, *present}):
        if wanted[source] != present[source]:
            items = [Item(str(id), records[id], ledger.picture(id)) for id in wanted[source]]
            ledger.run.replace_records(source, items)


def _listed_order(contact: Contact) -> tuple[Any, ...]:
    rank = contact.record.extra["rank"]
    return rank is None, rank or 0, rank_key(contact.record), contact.source
