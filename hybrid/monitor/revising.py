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


def rain_fact(domain: Classifier, rain: str) -> dict[str, str]:
    """The rain as the domain's rules take it, if they do."""
    variable = domain.vocabulary.playing("rain")
    return {variable.name: rain} if variable and rain != UNKNOWN else {}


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


def revise_records(run: Run, domain: Classifier, rains: Mapping[str, str]) -> dict[str, Reading]:
    """Bring each camera's record up to date, and give the decision on its latest reviewed one.

    Both `rains` and the result go by the cameras' ids in lower case.
    """
    if variable := domain.vocabulary.playing("rain"):
        outdated = {
            entry.id: (entry.record, rain)
            for entry in run.entries()
            if not entry.superseded
            and (fact := entry.record.facts.get(variable.name))
            and (rain := rains.get(_camera(entry.record), fact.value)) != fact.value
        }
        revised = _in_rain(domain, list(outdated.values()))
        with run.transaction(durable=False):
            live = {id for (id,) in run.query("SELECT id FROM records WHERE position IS NOT NULL")}
            for (id, (before, _)), record in zip(outdated.items(), revised, strict=True):
                if id in live and run.entry(id).record == before:  # or another monitor was here
                    run.update(id, record)
    domain.refresh(run)
    reviewed = (run.entry(id) for (id,) in run.query("SELECT id FROM records WHERE reviewed"))
    of_cameras = [entry for entry in reviewed if _camera(entry.record)]
    of_cameras.sort(key=lambda entry: entry.record.extra["time"])
    return {_camera(entry.record): _decision(entry) for entry in of_cameras}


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
    if decision.status == "accepted" or int(track.since or 0) > decision.time:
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
    return domain.decide_many(dry, [rain_fact(domain, rain) for _, rain in rains])


def _camera(record: Record) -> str:
    return record.extra.get("camera", "").casefold()
