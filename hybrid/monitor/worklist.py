"""The rows of the work list, and their order."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import PurePath, PureWindowsPath
from typing import Any

from hybrid.core.facts import UNKNOWN
from hybrid.monitor.journal import timestamp
from hybrid.monitor.register import Asset, Camera
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import CANNOT_SEE, CLOCK, FROZEN, STALE, Reading, Track

ACTIONS = ("attend", "check", "none")
UNCONFIRMED, NOT_INSPECTED = "unconfirmed", "not_inspected"
HISTORY = 12  # lines of a drain's history, on the page
COLUMNS = (
    *("rank", "camera", "name", "action", "state", "since", "cause", "rule", "why", "probability"),
    *("priority", "rain", "faults", "last_confirmed", "latest", "latest_status", "picture"),
    *("picture_time", "latitude", "longitude", "values", "reviewer"),
)
_UNSEEN = dict.fromkeys(COLUMNS) | {"action": "check", "state": NOT_INSPECTED, "rain": UNKNOWN}
_UNSEEN |= dict.fromkeys(("cause", "rule", "faults", "values", "reviewer"), "")
_UNSEEN["why"] = "It has no photo, so it is not inspected."


@dataclass(frozen=True)
class Past:
    """One line of a drain's history: a camera's change of state, or a crew's photo."""

    time: str | None
    state: str
    note: str = ""
    thumbnail: bytes = b""


@dataclass(frozen=True)
class CameraStatus:
    """What is known of one drain, from its camera or from crews' photos."""

    camera: Camera | Asset
    track: Track
    rain: str
    thumbnail: bytes = b""  # of the picture that the state rests on
    history: Sequence[Past] = ()  # the newest first


def ranked(
    statuses: Sequence[CameraStatus], severity: Severity, rains: Sequence[str]
) -> list[dict[str, Any]]:
    """A row for each, the most urgent first."""
    rows = (row_of(each, severity) for each in statuses)
    ordered = sorted(rows, key=lambda row: urgency(row, severity, rains))
    return [{"rank": rank, **row} for rank, row in enumerate(ordered, 1)]


def urgency(row: Mapping[str, Any], severity: Severity, rains: Sequence[str]) -> tuple[Any, ...]:
    """By severity, then priority, then rain, then the longest wait. `rains` go from dry to wet."""
    feared = row["state"] if row["action"] == "attend" else row["latest"]
    is_feared = row["action"] != "none" and feared in severity.work
    grade = severity.work.index(feared) if is_feared else len(severity.work)
    wetness = (
        0.5 if row["rain"] == UNKNOWN or row["rain"] not in rains else rains.index(row["rain"])
    )
    rest = row["priority"], -wetness, row["since"] or "", row["camera"]
    return row["state"] == NOT_INSPECTED, ACTIONS.index(row["action"]), grade, *rest


def row_of(status: CameraStatus, severity: Severity) -> dict[str, Any]:
    """A drain's row, without its rank."""
    camera, track = status.camera, status.track
    shown, since = _shown(track, severity)
    sound = shown.state in severity.clear and shown.status != "uncertain" and not track.faults
    why = f"{shown.why} In doubt: {shown.doubt}" if shown.doubt else shown.why
    return {
        "camera": camera.id,
        "name": camera.name,
        "action": "attend" if shown.state in severity.work else "none" if sound else "check",
        "state": shown.state,
        "since": timestamp(since),
        "cause": severity.worded(shown.cause),
        "rule": shown.rule,
        "why": without_paths(why, status),
        "probability": shown.probability,
        "priority": camera.priority,
        "rain": status.rain,
        "faults": " ".join(sorted(track.faults)),
        "last_confirmed": track.state,
        "latest": track.latest and track.latest.state,
        "latest_status": track.latest and track.latest.status,
        "picture": track.latest and _within_folder(track.latest.picture, camera),
        "picture_time": track.latest and timestamp(track.latest.time),
        "latitude": camera.latitude,
        "longitude": camera.longitude,
        "values": shown.values,
        "reviewer": shown.reviewer,
    }


def uninspected_row(asset: Sequence[Any], rank: int | None = None) -> dict[str, Any]:
    """The row of an `Asset` that has no photo."""
    row = _UNSEEN.copy()
    row["camera"], row["name"], row["latitude"], row["longitude"], row["priority"] = asset
    row["rank"] = rank
    return row


def without_paths(text: str, status: CameraStatus) -> str:
    """The list is mailed to others, so a message about a file does not say where it is kept."""
    if isinstance(status.camera, Camera) and (latest := status.track.latest) and latest.picture:
        text = text.replace(latest.picture, _within_folder(latest.picture, status.camera))
        return text.replace(str(status.camera.folder), status.camera.folder.name)
    return text


def _within_folder(picture: str, camera: Camera | Asset) -> str:
    if not isinstance(camera, Camera):
        return picture
    if (path := PurePath(picture)).is_relative_to(camera.folder):
        return path.relative_to(camera.folder).as_posix()
    return PureWindowsPath(picture).name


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
