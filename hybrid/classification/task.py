"""The work on a few images of a batch. It shares no state, so a thread or a cluster can do it.

Each step is taken for all the images before the next. The network sweeps the processor's caches,
which makes any Python that runs between two of its passes about twice as slow.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from hybrid.classification.choice import RunPreference, best_claim, completed_look
from hybrid.classification.classifier import Classifier
from hybrid.classification.context import context_facts
from hybrid.classification.deciding import decide
from hybrid.classification.evidence import Case, Evidence
from hybrid.classification.facts import Given, parse_facts
from hybrid.classification.observing import prepare
from hybrid.core.errors import HybridError
from hybrid.core.record import Record
from hybrid.core.tables import Row
from hybrid.images.encode import to_png, to_preview
from hybrid.images.read import ImageSource
from hybrid.images.region import Polygon
from hybrid.perception.detector import Detector
from hybrid.reasoning.rulebook import Rulebook
from hybrid.runs import Job

HELD_BYTES = 4 * 2**20  # of decoded pictures, on each thread


@dataclass(frozen=True)
class ImageTask:
    source: ImageSource
    name: str | None
    facts: Given
    region: Polygon | None
    stored: bool  # whether a run wants its picture
    explained: bool  # whether its pixels and maps are wanted back
    run: RunPreference
    row: Row | None = None  # its context
    job: Job | None = None  # None unless it is a file in a run
    known: Record | None = None  # the answer, if no work is needed


@dataclass(frozen=True)
class ImageResult:
    task: ImageTask
    case: Case
    picture: bytes | None = None  # for the run


def perform(domains: Sequence[Classifier], tasks: Sequence[ImageTask]) -> list[ImageResult]:
    """Each task's result, in order."""
    evidence, pictures = dict[int, Evidence](), dict[int, bytes]()
    for group in _prepared(domains[0].detector, tasks):
        looks = {at: best_claim(domains, it, tasks[at].region, tasks[at].run) for at, it in group}
        chosen = {at: completed_look(domains, each) for at, each in looks.items()}
        for at, each in chosen.items():
            if tasks[at].stored and each.picture:
                # An array exists nowhere else, so the run keeps all of it.
                pictures[at] = (to_preview if tasks[at].job else to_png)(each.picture)
            evidence[at] = each if tasks[at].explained else each.without_pixels()
    cases = {at: Case(task.known) for at, task in enumerate(tasks) if task.known}
    for domain in domains:
        if own := [at for at, each in evidence.items() if each.domain == domain.name]:
            seen, given = zip(
                *(_given(domain.rulebook, tasks[n], evidence[n]) for n in own), strict=True
            )
            for at, record in zip(own, decide(domain.rulebook, seen, given), strict=True):
                cases[at] = evidence[at].case(record)
    return [ImageResult(task, cases[at], pictures.get(at)) for at, task in enumerate(tasks)]


def _prepared(
    detector: Detector, tasks: Sequence[ImageTask]
) -> Iterator[list[tuple[int, Evidence]]]:
    group, held = [], 0
    for at, task in enumerate(tasks):
        if task.known is None:
            prepared = prepare(detector, task.source, name=task.name, region=task.region)
            group.append((at, prepared))
            held += prepared.picture.pixels.nbytes if prepared.picture else 0
        if held > HELD_BYTES:
            yield group
            group, held = [], 0
    yield group


def _given(rulebook: Rulebook, task: ImageTask, evidence: Evidence) -> tuple[Evidence, Given]:
    """An image's context and the user's facts. A bad row of context fails only its own image."""
    try:
        context = context_facts(task.row, rulebook) if task.row and not evidence.failure else {}
    except HybridError as error:
        return evidence.failed("error", str(error)), {}
    return evidence, context | parse_facts(rulebook, task.facts)
