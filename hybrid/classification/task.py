"""The work on one image of a batch. It shares no state, so a thread or a cluster can do it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from hybrid.classification.case import Case, examine, unseen
from hybrid.classification.context import context_facts
from hybrid.classification.domain import Domain, Given
from hybrid.core.errors import HybridError
from hybrid.core.record import Record
from hybrid.core.tables import Row
from hybrid.images.encode import to_png, to_preview
from hybrid.images.read import Source
from hybrid.images.region import Polygon
from hybrid.runs import Job


@dataclass(frozen=True)
class Task:
    source: Source
    name: str | None
    facts: Given
    region: Polygon | None
    is_file: bool
    stored: bool  # whether a run wants its picture
    row: Row | None = None  # its context
    job: Job | None = None
    known: Record | None = None  # the answer, if no work is needed


@dataclass(frozen=True)
class Result:
    task: Task
    case: Case
    picture: bytes | None = None


def perform(domains: Sequence[Domain], task: Task) -> Result:
    if task.known is not None:
        return Result(task, Case(task.known))
    case = _first_accepted(domains, task)
    if not task.stored or case.picture is None:
        return Result(task, case)
    # An array exists nowhere else, so the run keeps all of it.
    return Result(task, case, (to_preview if task.is_file else to_png)(case.picture))


def perform_remotely(domains: Sequence[Domain], tasks: Sequence[Task]) -> list[Result]:
    """Pixels and maps stay on the worker."""
    results = (perform(domains, task) for task in tasks)
    return [replace(result, case=Case(result.case.record)) for result in results]


def _first_accepted(domains: Sequence[Domain], task: Task) -> Case:
    refusals: list[Case] = []
    for domain in domains:
        try:
            context = context_facts(task.row, domain) if task.row else {}
        except HybridError as error:
            return Case(unseen(domain, task.name, "error", str(error)))
        facts = context | domain.parse(task.facts)
        decoded = refusals[0].picture if refusals else None
        case = examine(
            domain, decoded or task.source, name=task.name, facts=facts, region=task.region
        )
        if case.observation is None or not case.observation.unusable:
            return case
        refusals.append(case)
    first = refusals[0]
    if len(refusals) == 1:
        return first
    reasons = " ".join(f"As {each.record.domain}: {each.record.message}" for each in refusals)
    return replace(first, record=replace(first.record, message=reasons))
