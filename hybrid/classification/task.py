"""The work on a few images of a batch. It shares no state, so a thread or a cluster can do it.

Each step is taken for all the images before the next. The network sweeps the processor's caches,
which makes any Python that runs between two of its passes about twice as slow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from hybrid.classification.case import FOREIGN, Case, observe, prepare, unseen
from hybrid.classification.context import context_facts
from hybrid.classification.domain import Domain, Given
from hybrid.core.errors import HybridError
from hybrid.core.record import Record
from hybrid.core.tables import Row
from hybrid.images.encode import to_png, to_preview
from hybrid.images.read import Source
from hybrid.images.region import Polygon
from hybrid.perception.detector import Observation
from hybrid.runs import Job

SURE = 0.95  # a gate that is less sure of an image lets the next domain see it too
HELD_BYTES = 4 * 2**20  # of decoded pictures, on each thread


@dataclass(frozen=True)
class Task:
    source: Source
    name: str | None
    facts: Given
    region: Polygon | None
    stored: bool  # whether a run wants its picture
    explained: bool  # whether its pixels and maps are wanted back
    row: Row | None = None  # its context
    job: Job | None = None  # None unless it is a file in a run
    known: Record | None = None  # the answer, if no work is needed


@dataclass(frozen=True)
class Result:
    task: Task
    case: Case
    picture: bytes | None = None


def perform(domains: Sequence[Domain], tasks: Sequence[Task]) -> list[Result]:
    results: list[Result] = []
    for group in _prepared(domains[0], [task for task in tasks if task.known is None]):
        cases = [(task, _best_fit(domains, task, case)) for task, case in group]
        results += [_packed(task, case) for task, case in cases]
    for domain in domains:
        results = _decided(domain, results)
    fresh = iter(results)
    return [Result(task, Case(task.known)) if task.known else next(fresh) for task in tasks]


def _prepared(domain: Domain, tasks: Sequence[Task]) -> Iterator[list[tuple[Task, Case]]]:
    group, held = [], 0
    for task in tasks:
        case = prepare(domain, task.source, name=task.name, region=task.region)
        group.append((task, case))
        held += case.picture.pixels.nbytes if case.picture else 0
        if held > HELD_BYTES:
            yield group
            group, held = [], 0
    yield group


def _best_fit(domains: Sequence[Domain], task: Task, case: Case) -> Case:
    """The first domain that is sure the image is its kind, else the surest."""
    tried: list[tuple[float, Case]] = []
    for domain in domains:
        if tried and case.picture:
            case = prepare(domain, case.picture, name=task.name, region=task.region)
        case = observe(domain, case)
        if case.observation is None or case.observation.usable >= SURE:
            return case
        tried.append((_claim(domain, case.observation), case))
    _, best = max(tried, key=lambda each: each[0])
    refusals = [each.record for _, each in tried if each.record.status == "unusable"]
    if best.record.status != "unusable" or len(refusals) == 1:
        return best
    reasons = " ".join(f"As {each.domain}: {each.message}" for each in refusals)
    return replace(best, record=replace(best.record, message=reasons))


def _claim(domain: Domain, seen: Observation) -> float:
    """How sure a domain is that an image is its kind. "Glare hides the drain" is a claim too."""
    spoilt = seen.unusable not in (None, domain.detector.settings.unusable.get(FOREIGN))
    return 1 - seen.usable if spoilt else seen.usable


def _packed(task: Task, case: Case) -> Result:
    picture = None
    if task.stored and case.picture:
        # An array exists nowhere else, so the run keeps all of it.
        picture = (to_preview if task.job else to_png)(case.picture)
    return Result(task, case if task.explained else Case(case.record), picture)


def _decided(domain: Domain, results: Sequence[Result]) -> list[Result]:
    """Apply the domain's rules to those of the results that it accepted."""
    records, given = [result.case.record for result in results], {}
    for at, result in enumerate(results):
        task = result.task
        if records[at].domain == domain.name and records[at].status == "no_rule":
            try:
                context = context_facts(task.row, domain) if task.row else {}
            except HybridError as error:
                records[at] = unseen(domain, task.name, "error", str(error))
            else:
                given[at] = context | domain.parse(task.facts)
    decided = domain.decide_many([records[at] for at in given], list(given.values()))
    for at, record in zip(given, decided, strict=True):
        records[at] = record
    pairs = zip(results, records, strict=True)
    return [replace(result, case=replace(result.case, record=record)) for result, record in pairs]
