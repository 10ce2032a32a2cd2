"""What changes a camera's state without a picture: other rain, other rules, a person's decision."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import datetime

from hybrid.classification.classifier import Classifier
from hybrid.core.facts import UNKNOWN
from hybrid.core.record import Record
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import CANNOT_SEE, Reading, Track, with_sign
from hybrid.reports.wording import who_decided
from hybrid.runs import Run
from hybrid.runs.entries import Entry, parse_record


def given_facts(domain: Classifier, rain: str, *, is_asset: bool = True) -> dict[str, str]:
    """The rain, and that a register has a drain here, as the domain's rules take them."""
    known = {"rain": rain, "asset": "present" if is_asset else UNKNOWN}
    found = ((domain.vocabulary.playing(role), value) for role, value in known.items())
    return {it.name: value for it, value in found if it and value != UNKNOWN and value in it.values}


def redecided(track: Track, domain: Classifier, rain: str, severity: Severity) -> Track:
    """The track as it would be had its last pictures been read under these rules and this rain."""
    if track.basis == (basis := f"{domain.rulebook.sha256} {rain}"):
        return track
    old = [each for each in (*track.recent, track.confirmed, track.latest) if each and each.record]
    records = _in_rain(domain, [(parse_record(each.record), rain) for each in old])
    new = {
        each: Reading.of(record, each.time, each.picture)
        for each, record in zip(old, records, strict=True)
    }

    def seen(reading: Reading | None) -> Reading | None:
        reading = reading and new.get(reading, reading)
        return None if reading is None or severity.is_blind(reading.state) else reading

    latest = track.latest and new.get(track.latest, track.latest)
    if latest and track.latest:
        blind = severity.is_blind(latest.state)
        if blind != severity.is_blind(track.latest.state):
            track = with_sign(track, CANNOT_SEE, blind, latest.time, agree=1, message=latest.why)
    recent = tuple(filter(None, map(seen, track.recent)))
    return replace(
        track, basis=basis, latest=latest, recent=recent, confirmed=seen(track.confirmed)
    )


def revise_records(run: Run, domain: Classifier, rains: Mapping[str, str]) -> None:
    """Bring the cameras' current records up to date. `rains` goes by their ids in lower case."""
    if variable := domain.vocabulary.playing("rain"):
        outdated = {
            entry.id: (entry.record, rain)
            for entry in run.current_entries()
            if (fact := entry.record.facts.get(variable.name))
            and (rain := rains.get(_camera(entry.record), fact.value)) != fact.value
        }
        revised = _in_rain(domain, list(outdated.values()))
        with run.transaction(durable=False):
            live = {id for (id,) in run.query("SELECT id FROM records WHERE position IS NOT NULL")}
            for (id, (before, _)), record in zip(outdated.items(), revised, strict=True):
                if id in live and run.entry(id).record == before:  # or another monitor was here
                    run.update(id, record)
    domain.refresh(run)


def decisions_on(run: Run, severity: Severity, camera: str | None = None) -> dict[str, Reading]:
    """The decision on each camera's latest reviewed picture, by its id in lower case.

    A picture in which neither the machine nor the person sees the drain says nothing of it.
    """
    which = "camera = ?" if camera else "id IN (SELECT record FROM reviews)"
    rows = run.query(
        f"SELECT camera, id FROM monitor_pictures JOIN records USING (id)"
        f" WHERE {which} AND reviewed ORDER BY name DESC, id DESC",
        [camera.casefold()] if camera else [],
    )
    found: dict[str, Reading] = {}
    for key, id in rows:
        if key not in found and _shows_drain(entry := run.entry(id), severity):
            found[key] = _decision(entry)
    return found


def _shows_drain(entry: Entry, severity: Severity) -> bool:
    machine, person = entry.record.label or entry.record.status, entry.current.label
    return not all(map(severity.is_blind, [machine, person or machine]))


def with_decision(track: Track, decision: Reading | None, severity: Severity) -> Track:
    """The track under a person's word, for as long as that speaks of the drain as it is now."""
    if decision is None or decision.time <= track.lapsed:
        return replace(track, decided=None)
    if _stands(decision, track, severity):
        return replace(track, decided=decision)
    return replace(track, decided=None, lapsed=decision.time)


def _stands(decision: Reading, track: Track, severity: Severity) -> bool:
    """An overruled detector will repeat its mistake, so more of the same changes nothing."""
    if not track.recent or int(track.recent[0].time) <= decision.time:
        return True
    outvoted = decision.status == "accepted" and decision.state != track.state
    if outvoted or int(track.since or 0) > decision.time:
        return False
    witness = track.confirmed or track.recent[-1]
    return decision.state in severity.work or _levels(decision) == _levels(witness)


def _levels(reading: Reading) -> dict[str, str]:
    facts = parse_record(reading.record).facts if reading.record else {}
    return {name: fact.value for name, fact in facts.items() if fact.source == "detector"}


def _decision(entry: Entry) -> Reading:
    record = entry.current
    decision, taken = record.extra["decision"], datetime.fromisoformat(record.extra["time"])
    reading = Reading.of(record, taken.timestamp(), record.image or "")
    return replace(
        reading,
        status="accepted" if decision["machine_label"] == record.label else decision["outcome"],
        why=f"{reading.why} {who_decided(record)}".strip(),
        reviewer=decision["reviewer"],
        record=Reading.of(entry.record, 0, "").record,  # as the detector saw it
    )


def _in_rain(domain: Classifier, rains: list[tuple[Record, str]]) -> list[Record]:
    """Each record decided again in the rain beside it, and not in that which it was taken in."""
    old = domain.vocabulary.playing("rain")
    dry = [
        replace(each, facts={n: f for n, f in each.facts.items() if not old or n != old.name})
        for each, _ in rains
    ]
    return domain.decide_many(dry, [given_facts(domain, rain) for _, rain in rains])


def _camera(record: Record) -> str:
    return record.extra.get("camera", "").casefold()
