"""One camera's turn in a round: read its new pictures, and say what changed."""

import io
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from PIL import Image, ImageDraw

from hybrid.classification.deciding import failed_record
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Case
from hybrid.classification.observing import no_evidence
from hybrid.core.errors import HybridError
from hybrid.core.failures import describe
from hybrid.images.find import readable
from hybrid.images.read import read_image
from hybrid.monitor import steadiness
from hybrid.monitor.folders import Frame, in_order, list_frames, unfilled
from hybrid.monitor.journal import Memory, timestamp
from hybrid.monitor.register import Camera
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import (
    FROZEN,
    MOVED,
    STALE,
    Reading,
    Track,
    settled,
    with_reading,
    with_sign,
)

WRITING_S = 120  # a broken picture younger than this is taken to be still on its way
FIRST_LOOK = 50  # of a new camera's pictures, only the newest are read
FROZEN_AFTER = 2  # repeats, at least: one is just a picture sent twice


@dataclass(frozen=True)
class Policy:
    domain: Domain
    severity: Severity
    agree: int
    stale_s: float


@dataclass
class Visit:
    """Filled in by `visit`. Nothing of it is stored yet."""

    camera: Camera
    memory: Memory
    latest: tuple[Frame, Case] | None = None
    events: list[dict[str, Any]] = field(default_factory=list)
    faults: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    read: int = 0
    waiting: int = 0


def visit(camera: Camera, memory: Memory, rain: str | None, policy: Policy) -> Visit:
    if memory.region != (region := repr(camera.region)):  # redrawn for the view as it is now
        memory = replace(memory, region=region, views=())
    result, now = Visit(camera, memory), time.time()
    # `agree` may be lower than when the last pictures were read.
    _advance(result, settled(memory.track, policy.severity, agree=policy.agree), now)
    try:
        frames = {frame.mark: frame for frame in list_frames(str(camera.folder))}
    except OSError as error:
        result.problems.append(
            f"Camera {camera.id}: {readable(describe(error))} Check its folder in the register."
        )
        _set_stale(result, f"Its folder cannot be read: {error.strerror}.", now)
        return result

    fresh = in_order([frames[mark] for mark in frames.keys() - memory.seen])
    unread = set()
    for frame in fresh if memory.track.latest else fresh[-FIRST_LOOK:]:
        latest = result.memory.track.latest
        if latest and frame.time < latest.time - policy.stale_s:
            continue  # a late upload of old pictures says nothing of the drain today
        if case := _examine(frame, camera, rain, policy.domain, now):
            _follow(result, frame, case, policy, now)
        else:
            unread.add(frame.mark)
    result.waiting = len(unread)
    # A share that is briefly offline looks empty; its pictures must not come back as new.
    if frames:
        result.memory = replace(result.memory, seen=frozenset(frames.keys() - unread))
    latest = result.memory.track.latest
    if latest is None:
        _set_stale(result, None if unread else "It has sent no picture.", now)
    else:
        overdue = now - latest.time > policy.stale_s
        _set_stale(result, "Its pictures have stopped." if overdue else None, now)
    if result.latest and (picture := result.latest[1].picture):
        thumbnail = _thumbnail(Image.fromarray(picture.pixels), picture.size, camera)
        result.memory = replace(result.memory, thumbnail=thumbnail)
    return result


def _examine(
    frame: Frame, camera: Camera, rain: str | None, domain: Domain, now: float
) -> Case | None:
    """None if the picture is still being written."""
    name = readable(frame.path)
    try:
        content = Path(frame.path).read_bytes()
        if unfilled(content):
            raise HybridError("It ends in zeros: only part of it was written.")
        picture = read_image(content, at_least=domain.detector.settings.size)
    except (HybridError, OSError) as error:
        if abs(now - frame.time) < WRITING_S or frame.changed():
            return None
        cause = describe(error).removeprefix("The image: ").removeprefix(f"{frame.path}: ")
        failed = no_evidence(domain.detector, name).failed("error", readable(f"{name}: {cause}"))
        return Case(failed_record(failed))
    if frame.changed():
        return None
    facts = {"rain": rain} if rain else None
    return domain.examine(picture, name=name, facts=facts, region=camera.region)


def _follow(result: Visit, frame: Frame, case: Case, policy: Policy, now: float) -> None:
    memory, record = result.memory, case.record
    reading = Reading.of(record, min(frame.time, now), record.image or "")
    track = with_reading(memory.track, reading, policy.severity, agree=policy.agree)
    # Black nights repeat and fogged lenses match nothing, so only usable frames are compared.
    if record.facts and case.picture and case.view:
        bands, view = steadiness.band_sums(case.picture.pixels), steadiness.sketch(case.view.pixels)
        same, moved = (
            steadiness.repeats(memory.bands, bands),
            steadiness.has_moved(memory.views, view),
        )
        patience = max(policy.agree - 1, FROZEN_AFTER) if same else 1
        track = with_sign(track, FROZEN, same, reading.time, agree=patience)
        blind = policy.severity.is_blind(reading.state)
        if moved is None:  # another view, unless a blockage or its removal accounts for it
            moved = blind or not {reading.state, memory.track.state} & set(policy.severity.work)
        track = with_sign(track, MOVED, moved, reading.time, agree=policy.agree)
        # The first view catches a slow creep; the last follows the seasons.
        views = memory.views if moved or blind else (*memory.views[:1], view)
        result.memory = replace(memory, bands=bands, views=views)
    if record.status == "error":
        result.problems.append(f"Camera {result.camera.id}: {record.message}")
    _advance(result, track, reading.time)
    result.latest, result.read = (frame, case), result.read + 1


def _set_stale(result: Visit, message: str | None, now: float) -> None:
    track = result.memory.track
    since = track.latest.time if track.latest else now
    track = with_sign(track, STALE, bool(message), since, agree=1, message=message or "")
    _advance(result, track, now)


def _advance(result: Visit, after: Track, when: float) -> None:
    camera, before = result.camera, result.memory.track
    about = {"camera": camera.id, "name": camera.name, "time": timestamp(when)}
    place = {"latitude": camera.latitude, "longitude": camera.longitude}
    if (witness := after.confirmed) and after.state != before.state:
        change = {"state": after.state, "previous": before.state, "since": timestamp(after.since)}
        grounds = {key: getattr(witness, key) for key in ("cause", "rule", "why", "picture")}
        result.events.append(about | change | grounds | place)
    for name in sorted(before.faults.keys() ^ after.faults.keys()):
        fault = after.faults.get(name) or before.faults[name]
        change = {"fault": name, "change": "began" if name in after.faults else "ended"}
        grounds = {"since": timestamp(fault.since), "why": fault.message}
        result.faults.append(about | change | grounds | place)
    result.memory = replace(result.memory, track=after)


def _thumbnail(image: Image.Image, size: tuple[int, int] | None, camera: Camera) -> bytes:
    width, height = size or image.size
    small = image.reduce(max(max(image.size) // 240, 1)).convert("RGB")
    if camera.region:
        if max(map(max, camera.region)) <= 1:
            width = height = 1
        corners = [(x * small.width / width, y * small.height / height) for x, y in camera.region]
        ImageDraw.Draw(small).line([*corners, corners[0]], fill="#ffd400", width=2)
    file = io.BytesIO()
    small.save(file, "JPEG", quality=70)
    return file.getvalue()
