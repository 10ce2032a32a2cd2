"""A round over every camera."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice

from hybrid.core.parallel import Report, ordered_map
from hybrid.monitor.journal import Journal
from hybrid.monitor.kept_pictures import KeptPictures, picture_name, thumbnail
from hybrid.monitor.list_files import WorkList, write_work_list
from hybrid.monitor.register import Camera
from hybrid.monitor.results import Round
from hybrid.monitor.revising import decisions_on, revise_records
from hybrid.monitor.visit import Policy, Visit
from hybrid.monitor.worklist import HISTORY, CameraStatus, Past, ranked
from hybrid.reports.wording import words
from hybrid.runs import Run

SAVE_EVERY = 32  # cameras; each save waits for the disk


def make_round(
    run: Run,
    cameras: Sequence[tuple[Camera, str]],
    policy: Policy,
    work: Callable[[Visit], None],
    report: Report,
) -> Round:
    journal, done, statuses = Journal(run), Round(), list[CameraStatus]()
    rains = {camera.id.casefold(): rain for camera, rain in cameras}
    revise_records(run, policy.domain, rains)
    decisions = decisions_on(run, policy.severity)

    def turn(camera: Camera) -> tuple[Visit, bool]:
        memory, key = journal.recall(camera.id), camera.id.casefold()
        work(result := Visit(camera, memory, rains[key], decisions.get(key), policy))
        _picture_the_state(run, result)
        return result, result.memory != memory

    visits = ordered_map(turn, [camera for camera, _ in cameras])
    while group := list(islice(visits, SAVE_EVERY)):
        with run.transaction():
            statuses += [_save(run, journal, each, changed, done) for each, changed in group]
        journal.publish()
        report(len(statuses), len(cameras))
    rain = policy.domain.vocabulary.playing("rain")
    done.work_list = ranked(statuses, policy.severity, rain.values if rain else ())
    write_work_list(run.folder, WorkList(done.work_list, statuses, policy.severity))
    return done


def _save(run: Run, journal: Journal, result: Visit, changed: bool, done: Round) -> CameraStatus:
    camera, memory = result.camera, result.memory
    done.problems += result.problems
    done.waiting += len(result.waiting)
    if changed and not journal.remember(camera.id, memory):
        memory = journal.recall(camera.id)
    elif changed:
        done.events += [journal.add("events", each) for each in result.events]
        done.faults += [journal.add("faults", each) for each in result.faults]
        done.warnings += result.warnings
        done.pictures += result.read
        kept = KeptPictures(run, camera.id)
        for name, item in result.pictures.items():
            kept.add(name, item, result.policy.domain.fingerprint)
        kept.tidy(memory.track, result.milestones)
    events = journal.lines_of("events", camera.id, last=HISTORY)
    history = [Past(each["since"], each["state"], words(each["cause"])) for each in events]
    return CameraStatus(camera, memory.track, result.rain, memory.thumbnail, history)


def _picture_the_state(run: Run, result: Visit) -> None:
    """Give the work list a thumbnail of the picture that the state rests on."""
    reading = result.memory.track.rests_on(result.policy.severity)
    if reading and (name := picture_name(reading)) != result.memory.pictured:
        item = result.pictures.get(name) or KeptPictures(run, result.camera.id).item(name)
        small = thumbnail(item) if item else b""
        result.memory = replace(result.memory, thumbnail=small, pictured=name)
