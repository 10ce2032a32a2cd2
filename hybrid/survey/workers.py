"""Working through a survey's files, here or on a cluster, with progress by their sizes."""

import logging
from collections.abc import Callable, Container, Generator, Iterator, Mapping
from contextlib import closing, suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import groupby
from typing import TypeVar

from hybrid.classification.domain import Domain
from hybrid.core.parallel import cores, ordered_map
from hybrid.runs import Job
from hybrid.survey.reading.companions import companions
from hybrid.survey.searching.sightings import ScanTask

Result = TypeVar("Result")
Progress = Callable[[float, float | None], None]

SMALL_MB, FILES_AT_ONCE = 5.0, 8

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Work:
    domain: Domain
    tasks: Mapping[Job, ScanTask]
    cluster: str | None
    progress: Progress  # in megabytes

    def only(self, jobs: Container[Job]) -> "Work":
        """The same work, on these of its files."""
        return replace(self, tasks={job: task for job, task in self.tasks.items() if job in jobs})

    def results(
        self, function: Callable[..., Result], *, done: Callable[[Job], bool]
    ) -> Iterator[tuple[Job, Result]]:
        """Yield `function([domain], task)` for each job that is not `done` already."""
        sizes = {job: _megabytes(task) for job, task in self.tasks.items() if not done(job)}
        if kept := len(self.tasks) - len(sizes):
            log.info("Files already in the run, unchanged: %d.", kept)
        past, total = 0.0, sum(sizes.values())

        def report(job: Job, share: float) -> None:
            self.progress(past + share * sizes[job], total)

        if self.cluster and sizes:
            results = self._remote(function, list(sizes), self.cluster)
        else:
            results = self._local(function, sizes, report)
        with closing(results):
            for job, result in results:
                yield job, result
                past += sizes[job]
                self.progress(past, total)

    def _local(
        self,
        function: Callable[..., Result],
        sizes: Mapping[Job, float],
        report: Callable[[Job, float], None],
    ) -> Generator[tuple[Job, Result], None, None]:
        """Small files share the cores; a large one fills them by itself, and reports as it goes."""

        def quietly(job: Job) -> tuple[Job, Result]:
            return job, function([self.domain], self.tasks[job])

        for small, jobs in groupby(sizes, key=lambda job: sizes[job] < SMALL_MB):
            if small:
                yield from ordered_map(quietly, jobs, threads=min(cores(), FILES_AT_ONCE))
            else:
                for job in jobs:
                    yield job, function([self.domain], self.tasks[job], partial(report, job))

    def _remote(
        self, function: Callable[..., Result], jobs: list[Job], address: str
    ) -> Generator[tuple[Job, Result], None, None]:
        from hybrid.classification.cluster import Cluster

        tasks = [replace(self.tasks[job], path=self.tasks[job].path.absolute()) for job in jobs]
        with Cluster(address, [self.domain]) as workers:
            for index, result in workers.as_completed(function, tasks):
                yield jobs[index], result


def _megabytes(task: ScanTask) -> float:
    with suppress(OSError):
        return sum(each.stat().st_size for each in (task.path, *companions(task.path))) / 1e6
    return 0.0
