"""From sightings to contacts: one for each object, however often it was seen, in order of rank."""

import math
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import replace
from itertools import count, product
from typing import Any

import numpy as np

from hybrid.core.record import Record
from hybrid.survey import geodesy
from hybrid.survey.searching.candidates import overlap

CELL_M = 150.0  # sightings further apart than this are never compared
SIGMAS = 2.0
SIZE_RATIO = 2.5
PASS_M = 30.0  # within this distance run, a recording cannot have come round again
ORDER = ("decided", "uncertain", "conflict", "no_rule", "unusable", "error")
SEEN_KEYS = ("source", "box", "ping", "time", "latitude", "longitude", "length_m")


def is_contact(record: Record, background: str | None) -> bool:
    """Only what is more likely than not the plain bed is left off the list."""
    if background is None or record.label != background:
        return True
    return (record.probability or 0) < 0.5


def merge(sightings: Mapping[str, Record], *, preferred: Collection[str] = ()) -> dict[str, Record]:
    """Each contact under the key of its best sighting, or of a `preferred` one, best rank first."""

    def quality(key: str) -> tuple[Any, ...]:
        return (
            key not in preferred,
            bool(sightings[key].extra["cut_off"]),
            _rank(sightings[key]),
            key,
        )

    groups: dict[str, list[Record]] = {}
    cells: dict[tuple[Any, ...], list[str]] = defaultdict(list)
    for key in sorted(sightings, key=quality):
        record = sightings[key]
        home, *around = _cells(record)
        near = [other for cell in (home, *around) for other in cells.get(cell, ())]
        gap, best = min(
            ((_gap(groups[each], record), each) for each in near), default=(math.inf, "")
        )
        if gap <= 1:
            groups[best].append(record)
        else:
            groups[key] = [record]
            cells[home].append(key)
    contacts, ranks = {}, count(1)
    for key in sorted(groups, key=lambda key: (_rank(groups[key][0]), key)):
        record, *repeats = groups[key]
        rank = next(ranks) if record.extra["box"] else None  # a file that failed is no contact
        also = [
            {"label": each.label, **{name: each.extra[name] for name in SEEN_KEYS}}
            for each in repeats
        ]
        more = {"sightings": 1 + len(repeats), "also_seen": also}
        contacts[key] = replace(record, extra={"rank": rank, **record.extra, **more})
    return contacts


def _rank(record: Record) -> tuple[float, ...]:
    """Settled verdicts first; among those about as probable, the larger object."""
    chance = round((record.probability or 0) * 10)
    return (
        ORDER.index(record.status),
        -chance,
        -(record.extra["length_m"] or 0),
        -(record.probability or 0),
    )


def _cells(record: Record) -> Iterator[tuple[Any, ...]]:
    """The cell that holds a record, then those next to it. Cells are cubes through the globe."""
    extra = record.extra
    if extra["latitude"] is None:
        yield (extra["source"],)
        return
    north, east = math.radians(extra["latitude"]), math.radians(extra["longitude"])
    direction = math.cos(north) * math.cos(east), math.cos(north) * math.sin(east), math.sin(north)
    x, y, z = (math.floor(each * geodesy.RADIUS_M / CELL_M) for each in direction)
    for i, j, k in product((0, -1, 1), repeat=3):
        yield x + i, y + j, z + k


def _gap(group: list[Record], record: Record) -> float:
    """How far a sighting is from a contact, where up to 1 is the same object."""
    new, best = record.extra, group[0].extra
    # Two things side by side in one pass are two things, however close they lie.
    if together := [each.extra for each in group if _one_pass(each.extra, new)]:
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


def _one_pass(one: Mapping[str, Any], other: Mapping[str, Any]) -> bool:
    apart = abs((one["along_track_m"] or 0) - (other["along_track_m"] or 0))
    return one["source"] == other["source"] and apart < max(2 * (one["length_m"] or 0), PASS_M)
