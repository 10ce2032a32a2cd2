"""From a run's photos to its work list."""

import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from hybrid.classification.domain import Domain
from hybrid.monitor.journal import Journal, timestamp
from hybrid.monitor.list_files import PICTURED, Uninspected, WorkList, write_work_list
from hybrid.monitor.photos import drains
from hybrid.monitor.photos.matching import match_photos
from hybrid.monitor.photos.states import standing
from hybrid.monitor.photos.tables import (
    BY_PERSON,
    UNPLACED,
    CrewPhoto,
    photos_of,
    select_photos,
    thumbnail_of,
)
from hybrid.monitor.register import Asset, rain_at
from hybrid.monitor.results import Round
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import Reading, Track
from hybrid.monitor.worklist import (
    HISTORY,
    NOT_INSPECTED,
    CameraStatus,
    Past,
    ranked,
    row_of,
    uninspected_row,
)
from hybrid.reports.wording import who_decided
from hybrid.runs import Run
from hybrid.runs.export import export

PHOTOS_FILE = "photos.csv"
PHOTO_COLUMNS = (
    *("photo", "time", "camera", "placed_by", "reason", "state", "status"),
    *("latitude", "longitude", "position_error_m"),
)

Row = dict[str, Any]


def work_row(run: Run, domain: Domain, drain: str) -> Row | None:
    """One drain's row as of now, with the `record` that its state rests on. Nothing is written."""
    if (asset := drains.asset(run, drain)) is None:
        return None
    if not (photos := photos_of(run, asset.id)):
        return uninspected_row(asset) | {"record": None}
    return _rows(run, Severity.of(domain), photos)[0]


def work_rows(run: Run, domain: Domain) -> list[Row]:
    """The same for every drain that has a photo, in no order."""
    return _rows(run, Severity.of(domain), select_photos(run, "drain IS NOT NULL"))


def publish(run: Run, domain: Domain, done: Round) -> None:
    """Bring the matches, the events and the files up to date, and say in `done` what they are."""
    match_photos(run, domain)
    severity, rain = Severity.of(domain), domain.vocabulary.playing("rain")
    with run.transaction():  # so that two monitors, or a monitor and a review, see one state
        photos = select_photos(run, "how IS NOT NULL")
        found = _statuses(run, severity, photos)
        rows = ranked([status for status, *_ in found], severity, rain.values if rain else ())
        done.events += _events(run, rows)
    Journal(run).publish()
    waiting = [each for each in photos if each.how == UNPLACED]
    waiting.sort(key=lambda each: (each.state not in severity.work, severity.rank(each.state)))
    done.unplaced = [_photo_row(each) for each in waiting]
    pictured = [
        row | {"thumbnail": thumbnail_of(run, each.record) if at < PICTURED else b""}
        for at, (each, row) in enumerate(zip(waiting, done.unplaced, strict=True))
    ]
    rest, unread = _uninspected(run, rows), run.about.get("unread", ())
    statuses = _pictured(run, found, rows)
    write_work_list(run.folder, WorkList(rows, statuses, severity, rest, pictured, unread))
    others = (_photo_row(each) for each in photos if each.how != UNPLACED)
    export(run.folder / PHOTOS_FILE, [*done.unplaced, *others], columns=PHOTO_COLUMNS)
    ranks = range(len(rows) + 1, len(rows) + len(rest.assets) + 1)
    done.work_list = [*rows, *map(uninspected_row, rest.assets, ranks)]


def _rows(run: Run, severity: Severity, photos: Sequence[CrewPhoto]) -> list[Row]:
    found = _statuses(run, severity, photos)
    return [row_of(status, severity) | {"record": shown.record} for status, shown, _ in found]


def _statuses(
    run: Run, severity: Severity, photos: Sequence[CrewPhoto]
) -> list[tuple[CameraStatus, CrewPhoto, list[CrewPhoto]]]:
    """Each drain that these photos are at, with the one that its state rests on, and all of its."""
    by_drain, rains, found = defaultdict(list), run.about.get("rain", {}), []
    for photo in photos:
        if photo.drain:
            by_drain[photo.drain].append(photo)
    for id, own in by_drain.items():
        asset, state = drains.asset(run, id) or Asset(id), standing(own, severity)
        latest = _reading(run, own[-1])
        confirmed = None
        if state.photo:
            confirmed = latest if state.photo is own[-1] else _reading(run, state.photo)
        track = Track(confirmed, state.since, latest, faults=state.faults)
        shown = state.photo if state.photo and track.rests_on(severity) is confirmed else own[-1]
        found.append((CameraStatus(asset, track, rain_at(asset, rains)), shown, own))
    return found


def _reading(run: Run, photo: CrewPhoto) -> Reading:
    record = run.entry(photo.record).current
    reading = Reading.summary(record, photo.time, photo.name)
    if decision := record.extra.get("decision"):
        why = f"{reading.why} {who_decided(record)}".strip()
        return replace(reading, why=why, reviewer=decision["reviewer"])
    return reading


def _pictured(
    run: Run, found: Sequence[tuple[CameraStatus, CrewPhoto, list[CrewPhoto]]], rows: Sequence[Row]
) -> list[CameraStatus]:
    """With their histories, and with thumbnails for as far down the list as the page shows any."""
    first, statuses = {row["camera"] for row in rows[:PICTURED]}, []
    room = PICTURED - len(first)
    order = {row["camera"]: row["rank"] for row in rows}
    for status, shown, own in sorted(found, key=lambda each: order[each[0].camera.id]):
        history = []
        for photo in own[::-1][:HISTORY] if len(own) > 1 else ():
            small = thumbnail_of(run, photo.record) if (room := room - 1) >= 0 else b""
            history.append(Past(timestamp(photo.time), photo.state, _note(photo), small))
        small = thumbnail_of(run, shown.record) if status.camera.id in first else b""
        statuses.append(replace(status, thumbnail=small, history=history))
    return statuses


def _note(photo: CrewPhoto) -> str:
    notes = {
        photo.name: True,
        "uncertain": photo.status == "uncertain",
        "reviewed": photo.reviewed,
        "placed by a person": photo.how == BY_PERSON,
        "the time is its file's": not photo.dated,
    }
    return ", ".join(note for note, holds in notes.items() if holds)


def _photo_row(photo: CrewPhoto) -> Row:
    cells = (
        *(photo.name, timestamp(photo.time), photo.drain, photo.how, photo.reason, photo.state),
        *(photo.status, photo.latitude, photo.longitude, photo.error_m),
    )
    return dict(zip(PHOTO_COLUMNS, cells, strict=True))


def _uninspected(run: Run, rows: Sequence[Row]) -> Uninspected:
    seen = {row["camera"] for row in rows}
    listed = run.query(
        "SELECT id, name, latitude, longitude, priority, line, feature"
        " FROM monitor_assets a JOIN monitor_uninspected u ON u.rowid = a.rowid ORDER BY a.rowid"
    )
    listed = [each for each in listed if each[0] not in seen]
    lines, features = (each[5] for each in listed), (each[6] for each in listed)
    return Uninspected([each[:5] for each in listed], lines, features)


def _events(run: Run, rows: Sequence[Row]) -> list[Row]:
    """One for each drain whose state or action is not what the last list said."""
    journal, events = Journal(run), []
    with run.transaction() as db:
        before = {key: tuple(rest) for key, *rest in db.execute("SELECT * FROM monitor_states")}
        now = {row["camera"].casefold(): row for row in rows}
        for key in before.keys() - now.keys():  # its photos were moved, or it left the register
            db.execute("DELETE FROM monitor_states WHERE key = ?", [key])
            if asset := drains.asset(run, key):
                events.append(_event(uninspected_row(asset), before[key][0]))
        for key, row in now.items():
            if (said := (row["state"], row["action"])) != before.get(key):
                db.execute("INSERT OR REPLACE INTO monitor_states VALUES (?, ?, ?)", (key, *said))
                events.append(_event(row, before[key][0] if key in before else None))
        return [journal.add("events", each) for each in events]


def _event(row: Row, previous: str | None) -> Row:
    when = timestamp(time.time()) if row["state"] == NOT_INSPECTED else row["picture_time"]
    change = {"time": when, "state": row["state"], "previous": previous}
    grounds = ("action", "since", "cause", "rule", "why", "picture", "latitude", "longitude")
    return {"camera": row["camera"], "name": row["name"], **change} | {k: row[k] for k in grounds}
