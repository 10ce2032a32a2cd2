"""Many images: on every core, in order, and resumable."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.classification.case import Case, examine, name_of, unseen
from hybrid.classification.context import Context
from hybrid.classification.domain import Domain, Given, Region
from hybrid.core.errors import HybridError
from hybrid.core.parallel import ordered_map
from hybrid.core.record import Record
from hybrid.core.tables import Row
from hybrid.explanation.options import LimeOptions
from hybrid.images.encode import to_png, to_preview
from hybrid.images.find import find_images
from hybrid.images.read import Source
from hybrid.images.region import parse_polygon
from hybrid.runs import Item, Job, Run

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Request:
    """What to do with each image. `context` lists CSV files of context facts."""

    facts: Given | None = None
    region: Region | None = None
    explain: bool = False
    seed: int | None = None
    lime: LimeOptions | None = None
    out: str | os.PathLike[str] | None = None
    context: Sequence[Path] = ()


@dataclass(frozen=True)
class _Done:
    case: Case
    job: Job | None = None  # None if there is nothing to store
    picture: bytes | None = None
    original: Path | None = None
    resumed: bool = False


def unfolded(sources: Iterable[Source] | str | os.PathLike[str]) -> Iterator[Source]:
    """The sources, with each folder's images in its place."""
    for source in [sources] if isinstance(sources, str | os.PathLike) else sources:
        is_folder = isinstance(source, str | os.PathLike) and Path(source).is_dir()
        yield from find_images([source]) if is_folder else [source]  # type: ignore[list-item]


def classify_all(
    domains: Sequence[Domain], sources: Iterable[Source], request: Request
) -> Iterator[Record]:
    """Each image goes to the first of `domains` whose detector does not refuse it.

    A wrong request raises at once; the images are read only as records are asked for.
    """
    return _Batch(domains, request).records(sources)


class _Batch:
    def __init__(self, domains: Sequence[Domain], request: Request) -> None:
        self.domains, self.request = domains, request
        self.facts = request.facts or {}
        self.region = None if request.region is None else parse_polygon(request.region)
        self.context = Context(request.context)
        self.lime = request.lime or LimeOptions()
        if request.seed is not None:
            self.lime = replace(self.lime, seed=request.seed)
        self.run: Run | None = None
        domains[0].parse(self.facts)
        self.recipe = f"{domains[0].fingerprint} {self.facts} {self.region}"

    def records(self, sources: Iterable[Source]) -> Iterator[Record]:
        resumed = 0
        with ExitStack() as stack:
            if self.request.out is not None:
                about = {"kind": "classify", **self.domains[0].origin}
                self.run = Run.open(Path(self.request.out), create=True, about=about)
                self._resume(stack.enter_context(self.run))
            for done in stack.enter_context(closing(ordered_map(self._work, sources))):
                resumed += done.resumed
                yield done.case.record if done.resumed else self._finish(done)
        self.context.warn_of_strays()
        if resumed:
            log.info("%s already in the run, unchanged.", _images(resumed))

    def _resume(self, run: Run) -> None:
        self.recipe += "".join(f" {domain.name}" for domain in self.domains)
        present = run.domains()
        for domain in self.domains:
            if domain.name in present and (count := domain.refresh(run)):
                log.info("The rules have changed: %s decided again.", _images(count))

    def _work(self, source: Source) -> _Done:
        """On a worker thread."""
        path = Path(source) if isinstance(source, str | os.PathLike) else None
        job, name = None, name_of(source)
        try:
            row = self.context.row(path) if path else None
        except HybridError as error:
            return _Done(Case(unseen(self.domains[0], name, "error", str(error))))
        if self.run is not None and path is not None:
            job = self.run.job(path, f"{self.recipe} {row and row.cells}")
            if (stored := self.run.finished(job)) and self._holds(stored[0]):
                return _Done(Case(replace(stored[0], image=name)), resumed=True)
        case = self._examine(source, name, row)
        if self.run is None or case.picture is None:
            return _Done(case, job)
        if job is None:
            return _Done(case, Job(case.picture.sha256, self.recipe), to_png(case.picture))
        return _Done(case, job, to_preview(case.picture), path)

    def _holds(self, stored: Record) -> bool:
        """Whether a stored record is what would be computed now."""
        domain = self._domain(stored)
        model, rules = stored.provenance["model"], stored.provenance["rules"]
        if model != domain.detector.sha256 or rules not in (None, domain.rulebook.sha256):
            return False
        if not self.request.explain or not stored.facts:
            return True
        earlier = stored.explanation or {}
        files = [earlier.get("report"), earlier.get("figure")]
        return earlier.get("options") == vars(self.lime) and all(
            name and Path(name).is_file() for name in files
        )

    def _examine(self, source: Source, name: str | None, row: Row | None) -> Case:
        refusals: list[Case] = []
        for domain in self.domains:
            try:
                context = self.context.facts(row, domain) if row else {}
            except HybridError as error:
                return Case(unseen(domain, name, "error", str(error)))
            facts = context | domain.parse(self.facts)
            seen = refusals[0].picture if refusals else None
            case = examine(domain, seen or source, name=name, facts=facts, region=self.region)
            if case.observation is None or not case.observation.unusable:
                return case
            refusals.append(case)
        first = refusals[0]
        if len(refusals) == 1:
            return first
        reasons = " ".join(f"As {each.record.domain}: {each.record.message}" for each in refusals)
        return replace(first, record=replace(first.record, message=reasons))

    def _finish(self, done: _Done) -> Record:
        """On the caller's thread: an explanation uses every core by itself."""
        record = done.case.record
        if self.request.explain:
            out = None if self.request.out is None else Path(self.request.out)
            owner = done.job.source if done.job else None
            record = self._domain(record).explain(done.case, out=out, lime=self.lime, key=owner)
        if self.run is not None and done.job is not None:
            # Another picture under the same name is another record: its reviews do not carry over.
            key = f"{done.job.source}#{(record.provenance['image_sha256'] or '')[:16]}"
            self.run.store(done.job, [Item(key, record, done.picture, done.original)])
        return record

    def _domain(self, record: Record) -> Domain:
        return next(domain for domain in self.domains if domain.name == record.domain)


def _images(count: int) -> str:
    return "1 image was" if count == 1 else f"{count:,} images were"
