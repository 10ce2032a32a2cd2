"""From sightings to contacts: one for each object, however often it was seen."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

import numpy as np

from hybrid.core import geodesy
from hybrid.core.record import Record
from hybrid.perception.boxes import overlap
from hybrid.runs import Entry

CELL_M = 150.0  # sightings further apart than this are never compared
SIGMAS = 2.0
SIZE_RATIO = 2.5
PASS_M = 30.0  # within this distance run, a recording cannot have come round again
ORDER = ("decided", "uncertain", "conflict", "no_rule", "unusable", "error")


@dataclass(frozen=True)
class ListedSighting:
    """A sighting that is to be listed, and its entry in the run if it is a contact already."""

    source: str
    record: Record
    entry: Entry | None = None
    lost: bool = False


@dataclass
class Repeats:
    """A contact's other sightings. Those in `passes` are each from a pass of their own."""

    all: list[int] = field(default_factory=list)
    passes: list[int] = field(default_factory=list)


def is_contact(record: Record, background: str | None) -> bool:
    """Only what is more likely than not the plain bed is left off the list."""
    if background is None or record.label != background:
        return True
    return (record.probability or 0) < 0.5


def merge(sightings: Mapping[int, ListedSighting]) -> dict[int, Repeats]:
    """Each contact under the id of its best sighting, or of the one that people have reviewed."""

    def quality(id: int) -> tuple[Any, ...]:
        seen = sightings[id]
        entry, extra = seen.entry, seen.record.extra
        unreviewed = not (entry and entry.reviewed), not (entry and entry.said)
        flaws = seen.lost, bool(extra["cut_off"])
        return unreviewed, flaws, rank_key(seen.record), seen.source, extra["box"] or []

    groups: dict[int, Repeats] = {}
    cells: dict[tuple[Any, ...], list[int]] = defaultdict(list)

    def members(head: int) -> list[ListedSighting]:
        return [sightings[id] for id in (head, *groups[head].all)]

    for id in sorted(sightings, key=quality):
        seen = sightings[id]
        home, *around = _cells(seen)
        near = (other for cell in (home, *around) for other in cells.get(cell, ()))
        gaps = {other: _gap(members(other), seen) for other in near}
        best = min(gaps, key=gaps.__getitem__, default=None)
        if best is None or gaps[best] > 1:
            groups[id] = Repeats()
            cells[home].append(id)
            continue
        if not any(_one_pass(each, seen) for each in members(best)):
            groups[best].passes.append(id)
        groups[best].all.append(id)
    return groups


def rank_key(record: Record) -> tuple[float, ...]:
    """Settled verdicts first; among those about as probable, the larger object."""
    chance = round((record.probability or 0) * 10)
    return (
        ORDER.index(record.status),
        -chance,
        -(record.extra["length_m"] or 0),
        -(record.probability or 0),
    )


def _cells(seen: ListedSighting) -> Iterator[tuple[Any, ...]]:
    """The cell that holds a sighting, then those next to it. Cells are cubes through the globe."""
    extra = seen.record.extra
    if extra["latitude"] is None:
        yield (seen.source,)
        return
    north, east = math.radians(extra["latitude"]), math.radians(extra["longitude"])
    direction = math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)
    x, y, z = (math.floor(each * geodesy.RADIUS_M / CELL_M) for each in direction)
    for i, j, k in product((0, -1, 1), repeat=3):
        yield x + i, y + j, z + k


def _gap(group: Sequence[ListedSighting], seen: ListedSighting) -> float:
    """How far a sighting is from a contact, where up to 1 is the same object."""
    new, best = seen.record.extra, group[0].record.extra
    decisions = [it.entry.decision for it in (group[0], seen) if it.entry and it.entry.decision]
    if len({each["label"] for each in decisions}) > 1:
        return math.inf  # people have told them apart
    # Two things side by side in one pass are two things, however close they lie.
    if together := [each.record.extra for each in group if _one_pass(each, seen)]:
        same = any(
            new["box"] and each["box"] and overlap(each["box"], new["box"]) > 0.3
            for each in together
        )
        return 0.0 if same else math.inf
    if any(each[name] is None for each in (new, best) for name in ("latitude", "length_m")):
        return math.inf
    short, long = sorted((new, best), key=lambda each: each["length_m"])
    if long["length_m"] > SIZE_RATIO * short["length_m"] + 1 and not short["cut_off"]:
        return math.inf
    places = np.array([(each["longitude"], each["latitude"]) for each in (new, best)])
    allowed = (
        SIGMAS * math.hypot(new["uncertainty_m"], best["uncertainty_m"]) + long["length_m"] / 3
    )
    return float(np.linalg.norm(geodesy.offsets(places[0], places[1]))) / allowed


def _one_pass(first: ListedSighting, second: ListedSighting) -> bool:
    one, other = first.record.extra, second.record.extra
    apart = abs((one["along_track_m"] or 0) - (other["along_track_m"] or 0))
    return first.source == second.source and apart < max(2 * (one["length_m"] or 0), PASS_M)
