"""One camera's turn in a round: read its new pictures, and say what changed."""

import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from hybrid.classification.deciding import failed_record
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Case
from hybrid.classification.observing import no_evidence
from hybrid.core.errors import HybridError
from hybrid.core.failures import describe
from hybrid.images.find import readable
from hybrid.images.read import read_image
from hybrid.monitor import camera_faults
from hybrid.monitor.arrivals import DRIFT_S, Arrivals, sort_arrivals
from hybrid.monitor.folders import PictureFile, list_pictures, unfilled
from hybrid.monitor.journal import Memory, timestamp
from hybrid.monitor.kept_pictures import MILESTONES, as_item, picture_name, picture_names
from hybrid.monitor.register import Camera
from hybrid.monitor.revising import given_facts, redecided, with_decision
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import (
    CLOCK,
    FROZEN,
    MOVED,
    STALE,
    Reading,
    Track,
    settled,
    with_reading,
    with_sign,
)
from hybrid.runs import Item

WRITING_S = 120  # a broken picture younger than this is taken to be still on its way
FROZEN_AFTER = 2  # repeats, at least: one is just a picture sent twice


@dataclass(frozen=True)
class Policy:
    domain: Domain
    severity: Severity
    agree: int
    stale_s: float


@dataclass
class Visit:
    """Filled in by `revise` and `visit`. Nothing of it is stored yet."""

    camera: Camera
    memory: Memory
    rain: str
    decision: Reading | None
    policy: Policy
    cases: dict[str, tuple[Reading, PictureFile, Case]] = field(default_factory=dict)
    pictures: dict[str, Item] = field(default_factory=dict)  # new ones to keep, by their names
    milestones: list[str] = field(default_factory=list)  # those before and after each change
    events: list[dict[str, Any]] = field(default_factory=list)
    faults: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    read: int = 0
    waiting: set[bytes] = field(default_factory=set)  # the marks of files still being written


def revise(result: Visit) -> None:
    """Apply today's rules, rain, decision and `agree` to the pictures that were read before."""
    policy = result.policy
    track = redecided(result.memory.track, policy.domain, result.rain, policy.severity)
    _advance(result, settled(track, policy.severity, agree=policy.agree), time.time())


def visit(result: Visit) -> None:
    """Revise the camera's state, and then read its new pictures."""
    camera, now = result.camera, time.time()
    if result.memory.region != (region := repr(camera.region)):  # redrawn for the view as it is now
        result.memory = replace(result.memory, region=region, views=())
    revise(result)
    try:
        files = list(list_pictures(str(camera.folder)))
    except OSError as error:
        result.problems.append(
            f"Camera {camera.id}: {readable(describe(error))} Check its folder in the register."
        )
        _set_stale(result, f"Its folder cannot be read: {error.strerror}.", now)
        return

    arrivals = sort_arrivals(files, result.memory.seen, result.memory.track, now)
    for file in arrivals.current:
        _read(result, file, now)
    _read_misdated(result, arrivals, now)
    # A share that is briefly offline looks empty; its pictures must not come back as new.
    if files:
        seen = {mark: each for mark, each in arrivals.seen.items() if mark not in result.waiting}
        result.memory = replace(result.memory, seen=seen)
    if (latest := result.memory.track.latest) is None:
        _set_stale(result, None if result.waiting else "It has sent no picture.", now)
    else:
        overdue = now - latest.time > result.policy.stale_s
        why = "Its pictures have stopped, or its clock is behind."
        _set_stale(result, why if overdue else None, now)
    result.pictures = {name: as_item(camera, *each) for name, each in result.cases.items()}
    result.cases.clear()


def _read(result: Visit, file: PictureFile, now: float) -> None:
    if case := _examine(result, file, now):
        _follow(result, file, case, now)
    else:
        result.waiting.add(file.mark)


def _read_misdated(result: Visit, arrivals: Arrivals, now: float) -> None:
    """Pictures that may not show the drain as it is now never outvote those that do."""
    policy, misdated = result.policy, [*arrivals.late, *arrivals.ahead]
    if not misdated:
        if result.read:
            _advance(result, with_sign(result.memory.track, CLOCK, False, now, agree=1), now)
        return
    last, sound = misdated[-1], result.read > 0
    when = "in the future" if arrivals.ahead else "before its latest one"
    message = f"Its picture {readable(last.name)} is dated {timestamp(last.time)}, {when}."
    # With no picture of a sound date for so long, those that are ahead are all that there is.
    if arrivals.ahead and now - result.memory.track.clock > policy.stale_s:
        for file in arrivals.ahead:
            _read(result, file, now)
    else:
        if not sound and (case := _examine(result, last, now)):
            message += f" It shows {case.record.label or case.record.status}."
        message += f" Misdated pictures that were not counted: {len(misdated):,}."
    message += " Unless they came late, set the camera's clock."
    result.warnings.append(f"Camera {result.camera.id}: {message}")
    track = result.memory.track
    for _ in misdated[: policy.agree]:
        patience = 1 if sound else policy.agree
        track = with_sign(track, CLOCK, not sound, now, agree=patience, message=message)
    _advance(result, track, now)


def _examine(result: Visit, file: PictureFile, now: float) -> Case | None:
    """None if the picture is still being written."""
    name, domain = readable(file.path), result.policy.domain
    try:
        content = Path(file.path).read_bytes()
        if unfilled(content):
            raise HybridError("It ends in zeros: only part of it was written.")
        picture = read_image(content, at_least=domain.detector.settings.size)
    except (HybridError, OSError) as error:
        if abs(now - file.modified_ns / 1e9) < WRITING_S or file.changed():
            return None
        cause = describe(error).removeprefix("The image: ").removeprefix(f"{file.path}: ")
        failed = no_evidence(domain.detector, name).failed("error", readable(f"{name}: {cause}"))
        return Case(failed_record(failed))
    if file.changed():
        return None
    facts = given_facts(domain, result.rain)
    return domain.examine(picture, name=name, facts=facts, region=result.camera.region)


def _follow(result: Visit, file: PictureFile, case: Case, now: float) -> None:
    memory, policy, record = result.memory, result.policy, case.record
    reading = Reading.of(record, min(file.time, now), record.image or "")
    track = with_reading(memory.track, reading, policy.severity, agree=policy.agree)
    if case.picture and file.time <= now + DRIFT_S:
        track = replace(track, clock=max(track.clock, reading.time))
    # Black nights repeat and fogged lenses match nothing, so only usable frames are compared.
    if record.facts and case.picture and case.view:
        bands, view = (
            camera_faults.band_sums(case.picture.pixels),
            camera_faults.sketch(case.view.pixels),
        )
        same, moved = (
            camera_faults.repeats(memory.bands, bands),
            camera_faults.has_moved(memory.views, view),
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
    result.read += 1
    result.cases[picture_name(reading)] = reading, file, case
    needed = picture_names(result.memory.track.all) | set(result.milestones[-MILESTONES:])
    result.cases = {name: each for name, each in result.cases.items() if name in needed}


def _set_stale(result: Visit, message: str | None, now: float) -> None:
    track = result.memory.track
    since = track.latest.time if track.latest else now
    track = with_sign(track, STALE, bool(message), since, agree=1, message=message or "")
    _advance(result, track, now)


def _advance(result: Visit, after: Track, when: float) -> None:
    camera, before = result.camera, result.memory.track
    after = with_decision(after, result.decision, result.policy.severity)
    about = {"camera": camera.id, "name": camera.name, "time": timestamp(when)}
    place = {"latitude": camera.latitude, "longitude": camera.longitude}
    (witness, since), (earlier, _) = after.standing, before.standing
    if witness and witness.state != (previous := earlier and earlier.state):
        change = {"state": witness.state, "previous": previous, "since": timestamp(since)}
        grounds = {key: getattr(witness, key) for key in ("cause", "rule", "why", "picture")}
        grounds["cause"] = result.policy.severity.worded(witness.cause)
        result.events.append(about | change | grounds | place)
        result.milestones += sorted(picture_names([earlier, witness]))
    for name in sorted(before.faults.keys() ^ after.faults.keys()):
        fault = after.faults.get(name) or before.faults[name]
        change = {"fault": name, "change": "began" if name in after.faults else "ended"}
        grounds = {"since": timestamp(fault.since), "why": fault.message}
        result.faults.append(about | change | grounds | place)
    result.memory = replace(result.memory, track=after)
