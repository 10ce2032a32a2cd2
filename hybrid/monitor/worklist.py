"""The ranked work list, as a table, a map layer and a page."""

import base64
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from hybrid.core.facts import UNKNOWN
from hybrid.core.files import write
from hybrid.monitor.journal import timestamp
from hybrid.monitor.register import Camera
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import CANNOT_SEE, CLOCK, FROZEN, STALE, Reading, Track
from hybrid.reports.pages import render
from hybrid.runs.export import export

FILES = ("work-list.html", "work-list.geojson", "work-list.csv")
ACTIONS = ("attend", "check", "none")
UNCONFIRMED = "unconfirmed"
PICTURED = 1000  # rows of the page


@dataclass(frozen=True)
class CameraStatus:
    camera: Camera
    track: Track
    rain: str
    thumbnail: bytes


def ranked(
    statuses: Sequence[CameraStatus], severity: Severity, rains: Sequence[str]
) -> list[dict[str, Any]]:
    """By severity, then priority, then rain, then the longest wait. `rains` go from dry to wet."""
    wetness = {value: place for place, value in enumerate(rains)} | {UNKNOWN: 0.5}

    def urgency(pair: tuple[CameraStatus, dict[str, Any]]) -> tuple[Any, ...]:
        track, row = pair[0].track, pair[1]
        feared = row["state"] if row["action"] == "attend" else track.latest and track.latest.state
        last = len(severity.work)
        grade = severity.work.index(feared) if feared in severity.work else last
        grade = last if row["action"] == "none" else grade
        rest = row["priority"], -wetness[row["rain"]], row["since"] or "", row["camera"]
        return ACTIONS.index(row["action"]), grade, *rest

    pairs = sorted(((each, _row(each, severity)) for each in statuses), key=urgency)
    return [{"rank": rank, **row} for rank, (_, row) in enumerate(pairs, 1)]


def _row(status: CameraStatus, severity: Severity) -> dict[str, Any]:
    camera, track = status.camera, status.track
    shown, since = _shown(track, severity)
    sound = shown.state in severity.clear and not track.faults
    return {
        "camera": camera.id,
        "name": camera.name,
        "action": "attend" if shown.state in severity.work else "none" if sound else "check",
        "state": shown.state,
        "since": timestamp(since),
        "cause": shown.cause,
        "rule": shown.rule,
        "why": shown.why,
        "probability": shown.probability,
        "priority": camera.priority,
        "rain": status.rain,
        "faults": " ".join(sorted(track.faults)),
        "last_confirmed": track.state,
        "latest": track.latest and track.latest.state,
        "latest_status": track.latest and track.latest.status,
        "picture": track.latest and track.latest.picture,
        "picture_time": track.latest and timestamp(track.latest.time),
        "latitude": camera.latitude,
        "longitude": camera.longitude,
        "values": shown.values,
        "reviewer": shown.reviewer,
    }


def _shown(track: Track, severity: Severity) -> tuple[Reading, float | None]:
    """A blockage stands until it is seen to be gone, but "clear" needs a camera that can see."""
    reading, since = track.standing
    if reading and reading.state in severity.work:
        return reading, since
    for name in CLOCK, STALE, CANNOT_SEE, FROZEN:
        if fault := track.faults.get(name):
            if name == CANNOT_SEE and track.latest and severity.is_blind(track.latest.state):
                return track.latest, fault.since
            return Reading(name, fault.since, "", why=fault.message), fault.since
    if reading:
        return reading, since
    why = "Too few pictures agree so far."
    cause = track.latest.cause if track.latest else ""
    return Reading(UNCONFIRMED, 0, "", cause=cause, why=why), None


def write_work_list(
    folder: Path, rows: Sequence[Mapping[str, Any]], statuses: Sequence[CameraStatus]
) -> None:
    """The table comes last, because a spreadsheet that has it open can block it."""
    page, *others = (folder / name for name in FILES)
    by_id = {each.camera.id: each for each in statuses}
    entries = [
        {
            **row,
            "faults": by_id[row["camera"]].track.faults,
            "link": row["picture"] and Path(row["picture"]).as_uri(),
            "thumbnail": base64.b64encode(by_id[row["camera"]].thumbnail).decode()
            if row["rank"] <= PICTURED
            else "",
        }
        for row in rows
    ]
    work = Counter(row["state"] for row in rows if row["action"] == "attend")
    write(page, render("work_list.html", rows=entries, work=work, time=timestamp(time.time())))
    for path in others:
        export(path, rows, name="camera")
