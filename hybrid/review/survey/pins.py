"""A scan's contacts as the map and the lines show them. Few of a record's keys are read."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from hybrid.runs import Run
from hybrid.survey.imagery.lines import Line
from hybrid.survey.reading.pieces import Box

_COLUMNS = """r.id, json_extract(r.record, '$.rank', '$.length_m'), r.label, r.status, r.said,
    r.latitude, r.longitude"""
_LISTED = "r.position IS NOT NULL AND json_extract(r.record, '$.rank')"


@dataclass(frozen=True)
class Pin:
    """`state` is what a person decided or, until then, the verdict's status."""

    id: int
    rank: int
    label: str | None
    state: str
    decided: bool  # by a person
    length_m: float | None
    marked: bool  # by a person, where the search had found nothing
    latitude: float | None
    longitude: float | None
    box: Box | None = None  # in the pixels of a line


def survey_pins(run: Run) -> list[Pin]:
    """Every contact, by rank, with those that people rejected."""
    rows = run.query(f"SELECT {_COLUMNS} FROM records AS r WHERE {_LISTED}")
    return sorted((_pin(row) for row in rows), key=lambda pin: pin.rank)


def line_pins(run: Run, source: str, line: Line) -> list[Pin]:
    """The contacts that were seen in a line, whichever line their records are of."""
    rows = run.query(
        f"SELECT json_extract(s.record, '$.box'), {_COLUMNS} FROM scan_sightings AS s"
        " JOIN scan_sightings AS first ON first.id = ifnull(s.same_as, s.id)"
        " JOIN records AS r ON r.source = first.source AND r.key = CAST(first.id AS TEXT)"
        f" WHERE s.source = ? AND {_LISTED}",
        (source,),
    )
    pins = (replace(_pin(row), box=line.box_of(json.loads(box))) for box, *row in rows)
    return sorted(pins, key=lambda pin: pin.rank)


def _pin(row: Sequence[Any]) -> Pin:
    id, keys, label, status, text, *at = row
    (rank, length), said = json.loads(keys), json.loads(text or "{}")
    decision = said.get("decision", {})
    with suppress(KeyError, ValueError):  # unless it was set to a range, or to unknown
        length = float(decision["corrections"]["length"])
    state = decision.get("outcome", status)
    return Pin(id, rank, label, state, bool(decision), length, "marked_by" in said, *at)
