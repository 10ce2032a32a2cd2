"""Contacts at places that people chose, outlined, measured and decided as the search's own are."""

import math
from contextlib import suppress
from dataclasses import replace

import numpy as np

from hybrid.classification.domain import Domain
from hybrid.core import geodesy
from hybrid.core.errors import HybridError, UsageError
from hybrid.perception.boxes import Box
from hybrid.runs import Item, Run
from hybrid.runs.reviews import add_review
from hybrid.survey.imagery.lines import Line
from hybrid.survey.imagery.store import line_of
from hybrid.survey.searching.contacts import update_contacts
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.matching import Place
from hybrid.survey.searching.sightings import Sighting, sighting_at

MOVED_M = 1.5  # more than a box's centre differs from a small outline's


def mark_contact(run: Run, domain: Domain, source: str, box: Box, reviewer: str) -> int:
    """Add what lies in a box of a file's line, and return its record's id. A click is a tiny box.

    The mark is a review, so it can be undone. Marking a contact that is listed already adds none.
    """
    ledger = Ledger(run)
    if not (line := line_of(run, source)):
        raise HybridError("The run holds no picture of this file. Scan it again.")
    sighting = _look(ledger, domain, source, line, box)
    with run.transaction():
        if listed := ledger.listed_as(source, sighting):
            return listed
        key = str(ledger.add(source, sighting))
        record = replace(sighting.record, extra={"rank": None, **sighting.record.extra})
        added = run.add_record(source, Item(key, record, sighting.picture))
        mark = add_review(run, added, reviewer=reviewer, action="mark")
    update_contacts(run, domain)  # which may find it to be a contact of another line
    return int(run.query("SELECT record FROM reviews WHERE id = ?", (mark.id,))[0][0])


def remeasure_lost(ledger: Ledger, domain: Domain, source: str) -> None:
    """Where a file's position or scale was corrected, move what only people had found in it."""
    lost = ledger.lost_in_same_pixels(source)
    if not (line := line_of(ledger.run, source) if lost else None):
        return
    for id, place in lost.items():
        box = line.box_of(place["box"])
        if _has_moved(place, line, box):
            with suppress(UsageError):  # the box is off the data now, so it stays as it was
                again = _look(ledger, domain, source, line, box)
                # A recording that is read from another channel has other samples in that box.
                if abs((again.record.extra["range_m"] or 0) - (place["range_m"] or 0)) <= _slack(
                    place
                ):
                    ledger.add(source, again, id)


def _has_moved(place: Place, line: Line, box: Box) -> bool:
    """Or has gained a position or a scale."""
    centre = line.geometry.degrees(np.reshape(box, (1, 2, 2)).mean(axis=1))[0]
    if place["latitude"] is None:
        return bool(np.isfinite(centre[0]) or (line.pixel_m and place["length_m"] is None))
    before = np.array([place["longitude"], place["latitude"]])
    return math.hypot(*geodesy.offsets(centre, before)) > _slack(place)


def _slack(place: Place) -> float:
    return max(MOVED_M, (place["length_m"] or 0) / 4)


def _look(ledger: Ledger, domain: Domain, source: str, line: Line, box: Box) -> Sighting:
    corners = np.sort(np.reshape(box, (2, 2)), axis=0).round().astype(int)
    piece, inner = line.piece(tuple(corners.ravel().tolist()))
    left, top, right, bottom = inner
    if not piece.valid[top : bottom + 1, left : right + 1].any():
        raise UsageError("Nothing was recorded there. Mark a place that shows the bed.")
    sighting = sighting_at(domain, ledger.summaries()[source].name, piece, inner)
    whole = len(ledger.patches(source)) == 1  # else which patch it lies in is not known
    centre = corners.mean(axis=0) / line.shape[::-1]
    return replace(sighting, spot=[0, *centre.tolist()] if whole else ())
