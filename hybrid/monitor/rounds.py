"""A round over every camera."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path

from hybrid.core.parallel import Report, ordered_map
from hybrid.images.encode import to_preview
from hybrid.images.find import readable
from hybrid.monitor.journal import Journal, timestamp
from hybrid.monitor.register import Camera
from hybrid.monitor.results import Round
from hybrid.monitor.revising import revise_records
from hybrid.monitor.visit import Policy, Visit
from hybrid.monitor.worklist import CameraStatus, ranked, write_work_list
from hybrid.runs import Item, Run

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
    decisions = revise_records(run, policy.domain, rains)

    def turn(camera: Camera) -> tuple[Visit, bool]:
        memory, key = journal.recall(camera.id), camera.id.casefold()
        work(result := Visit(camera, memory, rains[key], decisions.get(key), policy))
        return result, result.memory != memory

    visits = ordered_map(turn, [camera for camera, _ in cameras])
    while group := list(islice(visits, SAVE_EVERY)):
        with run.transaction():
            statuses += [_save(run, journal, each, changed, done) for each, changed in group]
        journal.publish()
        report(len(statuses), len(cameras))
    rain = policy.domain.vocabulary.playing("rain")
    done.work_list = ranked(statuses, policy.severity, rain.values if rain else ())
    write_work_list(run.folder, done.work_list, statuses)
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
        _keep_record(run, result)
    return CameraStatus(camera, memory.track, result.rain, memory.thumbnail)


def _keep_record(run: Run, result: Visit) -> None:
    """Each camera's latest record can be reviewed like any other."""
    if result.latest is None or (reading := result.memory.track.latest) is None:
        return
    camera, (file, case) = result.camera, result.latest
    extra = {**case.record.extra, "camera": camera.id, "time": timestamp(reading.time)}
    if camera.latitude is not None:
        extra |= {"latitude": camera.latitude, "longitude": camera.longitude}
    key = readable(f"{camera.id}/{file.name}@{file.modified_ns}")
    preview, path = to_preview(case.picture) if case.picture else None, Path(file.path)
    job = run.job(path, result.policy.domain.fingerprint, source=f"camera {camera.id.casefold()}")
    original = None if file.changed() else path
    run.store(job, [Item(key, replace(case.record, extra=extra), preview, original)])
