"""Working through a survey's files, here or on a cluster, with progress by their sizes."""

import logging
from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from hybrid.classification.domain import Domain
from hybrid.runs import Job
from hybrid.survey.findings import Task

Result = TypeVar("Result")
Progress = Callable[[float, float | None], None]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Work:
    domain: Domain
    tasks: Mapping[Job, Task]
    cluster: str | None
    progress: Progress  # in megabytes

    def results(
        self, function: Callable[..., Result], *, done: Callable[[Job], bool]
    ) -> Iterator[tuple[Job, Result]]:
        """Yield `function([domain], task)` for each job that is not `done` already."""
        sizes = {job: _megabytes(task) for job, task in self.tasks.items() if not done(job)}
        if kept := len(self.tasks) - len(sizes):
            log.info("Files already in the run, unchanged: %d.", kept)
        jobs, past, total = list(sizes), 0.0, sum(sizes.values())
        if self.cluster and jobs:
            from hybrid.classification.cluster import Cluster

            tasks = (self.tasks[job] for job in jobs)
            anywhere = [replace(task, path=task.path.absolute()) for task in tasks]
            with Cluster(self.cluster, [self.domain]) as workers:
                for index, result in workers.as_completed(function, anywhere):
                    yield jobs[index], result
                    self.progress(past := past + sizes[jobs[index]], total)
            return
        for job, size in sizes.items():

            def report(share: float, past: float = past, size: float = size) -> None:
                self.progress(past + share * size, total)

            yield job, function([self.domain], self.tasks[job], report)
            self.progress(past := past + size, total)


def _megabytes(task: Task) -> float:
    with suppress(OSError):
        return task.path.stat().st_size / 1e6
    return 0.0
