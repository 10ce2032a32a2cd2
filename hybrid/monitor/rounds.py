"""The monitor: rounds over every camera, kept in a run."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice
from pathlib import Path
from typing import Any, Self

from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.facts import UNKNOWN
from hybrid.core.failures import describe
from hybrid.core.parallel import ordered_map
from hybrid.images.encode import to_preview
from hybrid.images.find import RUN_FILE, readable
from hybrid.monitor.journal import LOGS, Journal, timestamp
from hybrid.monitor.register import Camera, read_rain, read_register
from hybrid.monitor.severity import Severity
from hybrid.monitor.visit import Policy, Visit, visit
from hybrid.monitor.worklist import FILES, Standing, ranked, write_work_list
from hybrid.runs import Item, Run

SAVE_EVERY = 32  # cameras; each save waits for the disk

log = logging.getLogger(__name__)


@dataclass
class Round:
    events: list[dict[str, Any]] = field(default_factory=list)
    faults: list[dict[str, Any]] = field(default_factory=list)  # those that began or ended
    work_list: list[dict[str, Any]] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # folders and pictures that failed
    pictures: int = 0
    waiting: int = 0  # pictures that are still being written


class Monitor:
    """Keeps its memory in `out`, so a new one carries on where the last one stopped.

    `rain` is a file, or one of the fact's values for every camera.
    """

    def __init__(
        self,
        domain: Domain,
        register: str | os.PathLike[str],
        out: str | os.PathLike[str],
        *,
        rain: str | os.PathLike[str] | None = None,
        agree: int = 3,
        stale_minutes: float = 120,
    ) -> None:
        if agree < 1 or not stale_minutes > 0:
            raise UsageError("agree must be at least 1, and stale_minutes more than 0.")
        domain = domain.for_run(out)
        self._policy = Policy(domain, Severity.of(domain), agree, 60 * stale_minutes)
        self._register, self._rain_given = Path(register), rain
        self._rains = () if rain is None else domain.vocabulary["rain"].values
        self._read_inputs()
        self._recipe = domain.fingerprint
        folder = Path(out)
        if (folder / RUN_FILE).exists():
            _check_classes(folder, domain)
        else:
            for path in (folder / name for name in (*FILES, *(f"{n}.jsonl" for n in LOGS))):
                if path.exists():
                    raise HybridError(f"{path} would be overwritten. Choose another folder.")
        self._run = Run.open(folder, create=True, about={"kind": "monitor", **domain.origin})
        self._journal = Journal(self._run)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._run.close()

    def accept_views(self, ids: Iterable[str]) -> None:
        """Take these cameras' next pictures as their proper view, which ends a `moved` fault."""
        known = [camera.id for camera in self._cameras]
        for id in ids:
            if id.casefold() not in map(str.casefold, known):
                raise UsageError(
                    f'{self._register} has no camera "{id}". {suggest(id, known)[:200]}'
                )
            with self._run.transaction():
                self._journal.remember(id, replace(self._journal.recall(id), views=()))

    def round(self, report: Callable[[int, int], None] = lambda *_: None) -> Round:
        """Read every camera's new pictures, and write the logs and the work list."""
        done, standings = Round(), list[Standing]()
        visits = ordered_map(self._visit, self._cameras)
        while group := list(islice(visits, SAVE_EVERY)):
            with self._run.transaction():
                standings += [self._save(each, changed, done) for each, changed in group]
            self._journal.publish()
            report(len(standings), len(self._cameras))
        done.work_list = ranked(standings, self._policy.severity, self._rains)
        write_work_list(self._run.folder, done.work_list, standings)
        return done

    def watch(self, every_s: float) -> Iterator[Round]:
        """Rounds without end. A file that is broken or locked for a while does not stop them."""
        while True:
            started = time.monotonic()
            try:
                yield self.round()
            except (HybridError, OSError) as error:
                log.warning("%s Trying again in the next round.", describe(error))
            time.sleep(max(started + every_s - time.monotonic(), 0))
            try:
                self._read_inputs()
            except HybridError as error:
                log.warning("%s Until then, the file's last good version is used.", error)

    def _read_inputs(self) -> None:
        self._cameras: Sequence[Camera] = read_register(self._register)
        given = self._rain_given
        if given is None:
            self._rain: Mapping[str, str] = {}
        elif not (Path(given).exists() or Path(given).suffix):
            if (word := str(given).casefold()) not in self._rains:
                raise UsageError(f'Rain "{given}" is no file. {suggest(word, self._rains)}')
            self._rain = {camera.id: word for camera in self._cameras}
        else:
            variable = self._policy.domain.vocabulary["rain"]
            self._rain = read_rain(Path(given), self._cameras, variable)

    def _visit(self, camera: Camera) -> tuple[Visit, bool]:
        memory = self._journal.recall(camera.id)
        result = visit(camera, memory, self._rain.get(camera.id), self._policy)
        return result, result.memory != memory

    def _save(self, result: Visit, changed: bool, done: Round) -> Standing:
        camera, memory = result.camera, result.memory
        done.problems += result.problems
        done.waiting += result.waiting
        if changed and not self._journal.remember(camera.id, memory):
            memory = self._journal.recall(camera.id)
        elif changed:
            done.events += [self._journal.add("events", each) for each in result.events]
            done.faults += [self._journal.add("faults", each) for each in result.faults]
            done.pictures += result.read
            self._keep_record(result)
        return Standing(camera, memory.track, self._rain.get(camera.id, UNKNOWN), memory.thumbnail)

    def _keep_record(self, result: Visit) -> None:
        """Each camera's latest record can be reviewed like any other."""
        if result.latest is None:
            return
        camera, (frame, case) = result.camera, result.latest
        extra = {"camera": camera.id, "time": timestamp(frame.time), **case.record.extra}
        if camera.latitude is not None:
            extra |= {"latitude": camera.latitude, "longitude": camera.longitude}
        key = readable(f"{camera.id}/{frame.name}@{frame.modified_ns}")
        preview, path = to_preview(case.picture) if case.picture else None, Path(frame.path)
        job = self._run.job(path, self._recipe, source=f"camera {camera.id.casefold()}")
        original = None if frame.changed() else path
        self._run.store(job, [Item(key, replace(case.record, extra=extra), preview, original)])


def _check_classes(folder: Path, domain: Domain) -> None:
    """The remembered states would mean nothing to a domain that has none of their classes."""
    with Run.open(folder) as run:
        labels = {label for (label,) in run.query("SELECT DISTINCT label FROM records") if label}
        earlier = run.about.get("domain", domain.name)
    if earlier != domain.name and labels and labels.isdisjoint(domain.vocabulary.classes):
        raise HybridError(
            f"{folder} holds a run of another domain. Give --domain {earlier}, or another --out."
        )
