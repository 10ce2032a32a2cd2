"""The monitor: round after round, kept in a run."""

import logging
import math
import os
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from pathlib import Path
from typing import Self

from hybrid.classification.domain import Domain
from hybrid.classification.loading import DomainLike, as_domain
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.facts import UNKNOWN
from hybrid.core.failures import describe
from hybrid.core.parallel import Report
from hybrid.images.find import RUN_FILE
from hybrid.monitor.journal import LOGS, Journal
from hybrid.monitor.register import Camera, read_rain, read_register
from hybrid.monitor.results import Round
from hybrid.monitor.rounds import make_round
from hybrid.monitor.severity import Severity
from hybrid.monitor.visit import Policy, revise, visit
from hybrid.monitor.worklist import FILES
from hybrid.runs import Run

log = logging.getLogger(__name__)


class Monitor:
    """Keeps its memory in `out`, so a new one carries on where the last one stopped.

    `rain` is a file, or one of the fact's values for every camera.
    """

    def __init__(
        self,
        domain: DomainLike,
        register: str | os.PathLike[str],
        out: str | os.PathLike[str],
        *,
        rain: str | os.PathLike[str] | None = None,
        agree: int = 3,
        stale_minutes: float = 120,
    ) -> None:
        if agree < 1 or not stale_minutes > 0:
            raise UsageError("agree must be at least 1, and stale_minutes more than 0.")
        domain = as_domain(domain).for_run(out)
        self._policy = Policy(domain, Severity.of(domain), agree, 60 * stale_minutes)
        self._register, self._rain_given = Path(register), rain
        self._read_inputs()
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

    def round(self, report: Report = lambda *_: None) -> Round:
        """Read every camera's new pictures, and write the logs and the work list."""
        cameras = [(camera, self._rain.get(camera.id, UNKNOWN)) for camera in self._cameras]
        self._journal.keep_register(cameras, self._policy.agree)
        return make_round(self._run, cameras, self._policy, visit, report)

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
                self._read_rules()
                self._read_inputs()
            except HybridError as error:
                log.warning("%s Until then, the file's last good version is used.", error)

    def _read_inputs(self) -> None:
        self._cameras: Sequence[Camera] = read_register(self._register)
        given, domain = self._rain_given, self._policy.domain
        if given is None:
            self._rain: Mapping[str, str] = {}
        elif (variable := domain.vocabulary.playing("rain")) is None:
            raise UsageError(f"The {domain.name} domain has no fact for rain. Leave out --rain.")
        elif not (Path(given).exists() or Path(given).suffix):
            if (word := str(given).casefold()) not in variable.values:
                raise UsageError(f'Rain "{given}" is no file. {suggest(word, variable.values)}')
            self._rain = {camera.id: word for camera in self._cameras}
        else:
            self._rain = read_rain(Path(given), self._cameras, variable)

    def _read_rules(self) -> None:
        domain = copy(self._policy.domain).for_run(self._run.folder)  # a copy reads its files anew
        if domain.rulebook.sha256 != self._policy.domain.rulebook.sha256:
            self._policy = replace(self._policy, domain=domain, severity=Severity.of(domain))


def refresh_work_list(run: Run, domain: Domain) -> None:
    """Write a monitor's work list and events again, after a review or a change of rules."""
    if cameras := Journal(run).register():
        policy = Policy(domain, Severity.of(domain), run.about["agree"], stale_s=math.inf)
        make_round(run, cameras, policy, revise, lambda *_: None)


def _check_classes(folder: Path, domain: Domain) -> None:
    """The remembered states would mean nothing to a domain that has none of their classes."""
    with Run.open(folder) as run:
        labels = {label for (label,) in run.query("SELECT DISTINCT label FROM records") if label}
        earlier = run.about.get("domain", domain.name)
    if earlier != domain.name and labels and labels.isdisjoint(domain.vocabulary.classes):
        raise HybridError(
            f"{folder} holds a run of another domain. Give --domain {earlier}, or another --out."
        )
