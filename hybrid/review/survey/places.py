"""Between the lines' pixels and places on the map."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from hybrid.core.errors import UsageError
from hybrid.core.record import Record
from hybrid.runs import Entry, Run
from hybrid.survey.imagery.lines import Line
from hybrid.survey.imagery.store import lines_of
from hybrid.survey.outputs.report import short_names
from hybrid.survey.reading.pieces import Box
from hybrid.survey.searching.contacts import sightings_of
from hybrid.survey.searching.ledger import Ledger

Point = Sequence[float]

RUNG = 256  # pixels between the points of an outline on the map, which bends with the track
LEAST_SIDE_M, CONTEXT = 10.0, 2.0  # a pass shows this much, or this many times the contact's length
MOST_PASSES = 12


@dataclass(frozen=True)
class Pass:
    """One time that the sonar covered a contact's place. `record` is None if it found nothing."""

    source: str
    box: Box  # round the place, in the line's pixels
    record: Record | None


def line_names(run: Run) -> dict[str, str]:
    """Each file's name in the report, by its source."""
    summaries = Ledger(run).summaries()
    names = short_names(each.name for each in summaries.values())
    return {source: names[each.name] for source, each in summaries.items()}


def passes_over(run: Run, entry: Entry) -> list[Pass]:
    """A contact's sightings, its own first, and then the other passes, all at one scale."""
    lines, at = lines_of(run), entry.current.extra
    side_m = max(LEAST_SIDE_M, CONTEXT * (at["length_m"] or 0))
    found: list[tuple[str, Any, Record | None]] = [
        (
            source,
            np.reshape(lines[source].box_of(it.record.extra["box"]), (2, 2)).mean(0),
            it.record,
        )
        for source, it in sightings_of(run, entry.id)
        if source in lines
    ]
    seen = list(found)
    for source, line in lines.items() if at["latitude"] is not None else ():
        near = max(side_m, 3 * (at["uncertainty_m"] or 0)) / (line.pixel_m or 1)
        for point in line.locate(at["longitude"], at["latitude"]):
            if not any(it == source and math.dist(point, own) < near for it, own, _ in seen):
                found.append((source, np.array(point), None))

    def box(source: str, centre: Point) -> Box:
        reach = side_m / 2 / (lines[source].pixel_m or 0.1)
        left, top, right, bottom = (round(each + by) for by in (-reach, reach) for each in centre)
        return left, top, right, bottom

    return [Pass(it, box(it, centre), record) for it, centre, record in found[:MOST_PASSES]]


def line_under(run: Run, corners: Sequence[Point]) -> tuple[str, list[Point]]:
    """The line that the mosaic shows between two corners on the map, and them in its pixels."""
    (west, south), (east, north) = corners
    for source, line in reversed(lines_of(run).items()):  # later lines cover earlier ones
        if centres := line.locate((west + east) / 2, (south + north) / 2):
            centre = np.array(centres[-1])
            # A line is as good as flat over the span of one contact.
            origin, *steps = line.geometry.degrees(centre + np.array([(0, 0), (8, 0), (0, 8)]))
            slopes = (np.array(steps) - origin) / 8
            spans = np.array([(east - west, north - south), (east - west, south - north)]) / 2
            reach = np.abs(spans @ np.linalg.pinv(slopes)).max(axis=0)
            return source, [(centre - reach).tolist(), (centre + reach).tolist()]
    raise UsageError("No line shows this place. Mark it on the mosaic, or on a line's waterfall.")


def outline_on_map(line: Line, box: Box) -> list[list[float]]:
    """A box of a line as a ring of longitude and latitude. Empty if the line has no position."""
    left, top, right, bottom = box
    rows = np.linspace(top, bottom, min((bottom - top) // RUNG + 2, 500))
    ring = [*((left, row) for row in rows), *((right, row) for row in rows[::-1])]
    degrees = line.geometry.degrees(np.array(ring, np.float64))
    return degrees[np.isfinite(degrees).all(axis=1)].round(7).tolist()


def length_between(line: Line, start: Point, end: Point) -> float | None:
    """Metres on the bed between two of a line's pixels, if it has a scale."""
    length = math.dist(*line.geometry.metres(np.array([start, end], np.float64)))
    return length if math.isfinite(length) else None
