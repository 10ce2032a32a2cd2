"""What a drain's photos add up to. Nothing here touches a file."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from hybrid.monitor.photos.tables import CrewPhoto
from hybrid.monitor.severity import UNDECIDED, Severity
from hybrid.monitor.tracking import CANNOT_SEE, Fault

MOMENT_S = 20  # no drain is cleared so fast, so photos this close together show one state
VISIT_S = 1800  # a longer pause between two photos is another visit
UNDATED = "undated"


@dataclass(frozen=True)
class Standing:
    """A drain's state is that of `photo`. While it has a fault, it is never all clear."""

    photo: CrewPhoto | None = None  # None if no photo shows the drain
    since: float | None = None
    faults: dict[str, Fault] = field(default_factory=dict)


def visits(photos: Sequence[CrewPhoto]) -> list[list[CrewPhoto]]:
    """Photos that are oldest first, split where the crew went away."""
    found: list[list[CrewPhoto]] = []
    for photo in photos:
        if not found or photo.time - found[-1][-1].time > VISIT_S:
            found.append([])
        found[-1].append(photo)
    return found


def standing(photos: Sequence[CrewPhoto], severity: Severity) -> Standing:
    """The latest photo that shows the drain sets its state, and a job stands until one does."""
    shown: CrewPhoto | None = None
    since, job_open = None, False
    seen = [each for each in photos if not severity.is_blind(each.state)]
    for moment in _moments(seen):
        photo = min(moment, key=lambda each: _weight(each, severity))
        if shown and shown.state in severity.work and photo.state in UNDECIDED:
            continue
        since = since if shown and shown.state == photo.state else photo.time
        shown = photo
        closes = photo.state in severity.clear and (photo.dated or photo.reviewed)
        job_open = photo.state in severity.work or (job_open and not closes)
    faults = {}
    latest = visits(photos)[-1]
    is_job = shown is not None and shown.state in severity.work
    if shown not in latest or (is_job and latest[-1].time - shown.time > MOMENT_S):
        faults[CANNOT_SEE] = Fault(latest[-1].time, "The latest photo does not show its state.")
    if shown and job_open and shown.state in severity.clear:
        message = "The photo has no date, so it may be older than the blockage."
        faults[UNDATED] = Fault(shown.time, f"{message} Accept it in review to close the job.")
    return Standing(shown, since, faults)


def _moments(photos: Sequence[CrewPhoto]) -> list[list[CrewPhoto]]:
    """Counted back from the latest."""
    found: list[list[CrewPhoto]] = []
    for photo in reversed(photos):
        if not found or found[-1][0].time - photo.time > MOMENT_S:
            found.append([])
        found[-1].append(photo)
    return found[::-1]


def _weight(photo: CrewPhoto, severity: Severity) -> tuple[bool, int, bool]:
    """Of views of one moment, a class that a person gave counts first, and then the worst."""
    vouched = photo.reviewed and photo.state not in UNDECIDED
    return not vouched, severity.rank(photo.state), photo.status != "decided"
