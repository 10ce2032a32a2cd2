"""What became of each known object that lies in the searched area."""

from dataclasses import dataclass
from typing import Any

import shapely

from hybrid.core.record import Record
from hybrid.reports.wording import contact_name
from hybrid.runs import Run
from hybrid.survey.known.nearness import DISTANCE, known_objects, nearest
from hybrid.survey.searching.contacts import threshold_of
from hybrid.survey.searching.ledger import Ledger


@dataclass(frozen=True)
class Revisit:
    """A known object that the survey covered. `seen` says as what, or is empty if it was not."""

    name: str
    latitude: float
    longitude: float
    seen: str


def revisits(run: Run, searched: Any) -> tuple[list[Revisit], int]:
    """Those not seen again come first. Also gives how many lie outside `searched`, an area."""
    objects, sightings = known_objects(run), _familiar_sightings(run)
    seen: dict[int, str] = {}
    for (_, words), found in zip(
        sightings, nearest([it for it, _ in sightings], objects), strict=True
    ):
        if found:
            seen.setdefault(found[0], words)
    shapely.prepare(searched)
    covered = shapely.intersects(searched, [each.geometry for each in objects])
    visited = [
        Revisit(each.name, point.y, point.x, seen.get(index, ""))
        for index, each in enumerate(objects)
        if (covered[index] or index in seen) and (point := each.geometry.representative_point())
    ]
    return sorted(visited, key=lambda each: bool(each.seen)), len(objects) - len(visited)


def _familiar_sightings(run: Run) -> list[tuple[Record, str]]:
    """All that was seen at a known place, and what it was taken for. Listed contacts come first."""
    background, threshold = run.about.get("background"), threshold_of(run)
    listed, others = [], []
    for entry in (each for each in run.entries() if not each.superseded):
        if entry.is_dismissed(background):
            others.append((entry.record, "A contact there was dismissed in review."))
        else:
            listed.append((entry.record, f"Contact {contact_name(entry.current)}."))
    ledger = Ledger(run)
    for stored in ledger.sightings(ledger.listable(threshold)).values():
        record = stored.sighting.record
        ruled = any(DISTANCE in step.bindings for step in record.trace if step.decisive)
        if ruled and record.label == background and stored.is_found(threshold):
            others.append((record, f"Set aside by a rule. {record.why}"))
    return [pair for pair in (*listed, *others) if pair[0].extra.get("new") is False]
