"""Many images: on every core, in order, and resumable."""

import logging
import os
from collections import defaultdict
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from hybrid.classification.choice import RunPreference
from hybrid.classification.classifier import Classifier
from hybrid.classification.context import Context
from hybrid.classification.explaining import explain_case
from hybrid.classification.facts import Given, parse_facts
from hybrid.classification.moves import preference_of
from hybrid.classification.observing import name_of
from hybrid.classification.task import ImageResult, ImageTask, perform
from hybrid.core.errors import UsageError
from hybrid.core.files import PathLike
from hybrid.core.measures import unsupplied
from hybrid.core.parallel import cores, ordered_map
from hybrid.core.record import Record
from hybrid.explanation.options import LimeOptions
from hybrid.images.find import find_inputs
from hybrid.images.pages import pages_of
from hybrid.images.read import ImageSource
from hybrid.images.region import Region, parse_polygon
from hybrid.runs import Entry, Item, Job, Run

THREAD_CHUNK = 8
CLUSTER_CHUNK = 32  # a cluster's task costs a few milliseconds to schedule

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What to do with each image."""

    facts: Given | None = None
    region: Region | None = None
    explain: bool = False
    seed: int | None = None
    lime: LimeOptions | None = None
    out: PathLike | None = None
    context: PathLike | None = None  # a table of context facts
    cluster: str | None = None  # a Dask scheduler's address


def unfolded(sources: Iterable[ImageSource] | PathLike) -> Iterator[ImageSource]:
    """The sources, with each folder's images in its place."""
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        if isinstance(source, str | os.PathLike):
            if Path(source).is_dir():
                yield from find_inputs([source])
                continue
            if later := pages_of(Path(source))[1:]:
                log.warning("%s has more pages. To read them, name each, as %s.", source, later[0])
        yield source


def classify_all(
    domains: Sequence[Classifier],
    sources: Iterable[ImageSource],
    request: Request,
    named: Iterable[Path] = (),
) -> Iterator[Record]:
    """Each image goes to the one of `domains` whose kind of picture it is.

    A wrong request raises at once; the images are read only as records are asked for.
    `named` are the paths that the user gave: a folder's context table serves all images in it.
    """
    return _Batch([each.for_run(request.out) for each in domains], request, named).records(sources)


def refresh_run(run: Run, domains: Iterable[Classifier]) -> None:
    """Bring the run's records up to date with the domains' rules, and say if any were not."""
    present = run.domains()
    for domain in domains:
        if domain.name in present and (count := domain.refresh(run)):
            log.info("The rules have changed. Decided again from stored facts: %s.", f"{count:,}")


class _Batch:
    def __init__(
        self, domains: Sequence[Classifier], request: Request, named: Iterable[Path]
    ) -> None:
        if request.cluster and request.explain:
            raise UsageError("Explanations are made on this machine. Leave out --cluster.")
        self.domains, self.request = domains, request
        self.facts = request.facts or {}
        self.region = None if request.region is None else parse_polygon(request.region)
        self.context = Context(Path(request.context) if request.context else None, named)
        self.lime = request.lime or LimeOptions()
        if request.seed is not None:
            self.lime = replace(self.lime, seed=request.seed)
        self.out = None if request.out is None else Path(request.out)
        self.run: Run | None = None
        self.preference = RunPreference()
        given, names = (
            parse_facts(domains[0].rulebook, self.facts),
            [domain.name for domain in domains],
        )
        values = {name: fact.number or fact.value for name, fact in sorted(given.items())}
        self.stamp = f"{domains[0].fingerprint} {names} {values} {self.region}"

    def records(self, sources: Iterable[ImageSource]) -> Iterator[Record]:
        resumed, had = 0, defaultdict[str, set[str]](set)  # the facts that each domain got
        with ExitStack() as stack:
            if self.out is not None:
                about = {"kind": "classify", **self.domains[0].origin}
                self.run = stack.enter_context(Run.open(self.out, create=True, about=about))
                refresh_run(self.run, self.domains)
                self.preference = preference_of(self.run)
            chunks = stack.enter_context(closing(self._results(map(self._task, sources))))
            for result in chain.from_iterable(chunks):
                resumed += result.task.known is not None
                record = result.task.known or self._finish(result)
                had[record.domain] |= {
                    n for n, it in record.facts.items() if it.source != "default"
                }
                yield record
        self.context.warn_of_strays()
        for domain in filter(lambda each: had[each.name], self.domains):
            for name, sentence in unsupplied(domain.vocabulary):
                if name not in had[domain.name]:
                    log.warning(sentence)
        if resumed:
            log.info("Already in the run, and not looked at again: %s.", f"{resumed:,}")

    def _results(self, tasks: Iterator[ImageTask]) -> Generator[list[ImageResult], None, None]:
        if self.request.cluster is None:
            chunks = _chunks(tasks, most=1 if self.request.explain else THREAD_CHUNK)
            yield from ordered_map(partial(perform, self.domains), chunks)
        else:
            from hybrid.classification.cluster import Cluster

            with Cluster(self.request.cluster, self.domains) as cluster:
                yield from cluster.map(perform, _chunks(tasks, most=CLUSTER_CHUNK))

    def _task(self, source: ImageSource) -> ImageTask:
        name, row, job, known = name_of(source), None, None, None
        if isinstance(source, str | os.PathLike):
            source = Path(source).absolute() if self.request.cluster else Path(source)
            row = self.context.row(source)
            if self.run is not None:
                job = self.run.job(source, f"{self.stamp} {row and row.cells}")
                known = self._known(self.run, job, name)
        elif isinstance(source, np.ndarray):
            source = source.copy()  # it is read later, and a camera may reuse its buffer
        stored, explained = self.run is not None, self.request.explain
        return ImageTask(
            source,
            name,
            self.facts,
            self.region,
            stored,
            explained,
            self.preference,
            row,
            job,
            known,
        )

    def _known(self, run: Run, job: Job, name: str | None) -> Record | None:
        """The run's current record of a file, under the name that the file has now."""
        entry = next(iter(run.finished(job) or ()), None)
        if entry is None or not self._holds(entry):
            return None
        if entry.record.image != name:
            run.update(entry.id, replace(entry.record, image=name))
            return self._current(run, entry.id)
        return entry.current

    def _current(self, run: Run, id: int) -> Record:
        if (entry := run.entry(id)).reviewed:
            self._domain(entry.record).refresh(run)
            entry = run.entry(id)
        return entry.current

    def _holds(self, entry: Entry) -> bool:
        """Whether a stored record is what would be computed now."""
        domain = self._domain(stored := entry.record)
        model, rules = stored.provenance["model"], stored.provenance["rules"]
        if model != domain.detector.sha256 or rules not in (None, domain.rulebook.sha256):
            return False
        if not stored.facts:
            return len(self.domains) == 1  # else another domain's model may now accept it
        if not self.request.explain or entry.is_overruled:
            return True
        earlier = stored.explanation or {}
        files = [earlier.get("report"), earlier.get("figure")]
        present = all(name and Path(name).is_file() for name in files)
        return present and earlier.get("options") == vars(self.lime)

    def _finish(self, result: ImageResult) -> Record:
        """On the caller's thread: an explanation uses every core by itself."""
        task, record = result.task, result.case.record
        domain, job, digest = self._domain(record), task.job, record.provenance["image_sha256"]
        if task.row and record.facts:
            self.context.check_columns(task.row, domain.vocabulary)
        if job is None and digest:
            job = Job(digest, self.stamp)
        if self.request.explain and job is not None:
            record = explain_case(domain, result.case, out=self.out, lime=self.lime, key=job.source)
        if self.run is not None and job is not None:
            original = task.source if isinstance(task.source, Path) else None
            for id in self.run.store(job, [Item("", record, result.picture, original)]):
                record = self._current(self.run, id)
        return record

    def _domain(self, record: Record) -> Classifier:
        return next(domain for domain in self.domains if domain.name == record.domain)


def _chunks(tasks: Iterable[ImageTask], *, most: int) -> Iterator[list[ImageTask]]:
    """Small at first, so that a short batch uses every core. Pixels in memory travel alone."""
    chunk, ramp = [], 2 * cores()
    for number, task in enumerate(tasks):
        chunk.append(task)
        if len(chunk) >= min(number / ramp, most) or not isinstance(task.source, Path):
            yield chunk
            chunk = []
    if chunk:
        yield chunk
