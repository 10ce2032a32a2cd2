"""The known objects that a run keeps, and how near each sighting lies to one."""

import hashlib
import math
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely

from hybrid.core import geodesy
from hybrid.core.facts import Vocabulary
from hybrid.core.record import Record
from hybrid.runs import Run
from hybrid.survey.known.files import KnownObject

FORMAT = 1
SCHEMA = ("CREATE TABLE known_objects (name TEXT NOT NULL, geometry BLOB NOT NULL)",)
DISTANCE = "known_distance"  # the measurement that the rules read
KEYS = ("new", "nearest_known", "known_distance_m")
CHART_ERROR_M = 5.0  # one standard deviation of a known position
CELL_DEGREES = 0.1  # sightings this close together share one flat map


def keep_known(run: Run, objects: Sequence[KnownObject], name: str) -> None:
    """Replace the run's known objects. `name` is what the report calls their list."""
    rows = [(each.name, each.geometry.wkb) for each in objects]
    run.extend("known", FORMAT, SCHEMA)
    with run.transaction() as db:
        db.execute("DELETE FROM known_objects")
        db.executemany("INSERT INTO known_objects VALUES (?, ?)", rows)
        digest = hashlib.sha256(repr(rows).encode()).hexdigest()[:16]
        run.note({"known_name": name, "known_digest": digest if rows else None})


def known_objects(run: Run) -> list[KnownObject]:
    """In the order of their file."""
    rows = run.query("SELECT name, geometry FROM known_objects ORDER BY rowid")
    return [KnownObject(name, shapely.from_wkb(geometry)) for name, geometry in rows]


def with_nearest(
    records: Sequence[Record], objects: Sequence[KnownObject], vocabulary: Vocabulary
) -> list[Record]:
    """The records with the nearest object's name and distance. The rules have yet to see them."""
    measurement = next((each for each in vocabulary.variables if each.name == DISTANCE), None)

    def told(record: Record, found: tuple[int, float] | None) -> Record:
        extra = {key: value for key, value in record.extra.items() if key not in KEYS}
        facts = {name: fact for name, fact in record.facts.items() if name != DISTANCE}
        if found:
            name, metres = objects[found[0]].name, round(found[1], 2)
            extra |= dict(zip(KEYS, (metres > _reach(extra), name, metres), strict=True))
            if measurement:
                facts[DISTANCE] = measurement.measured(metres, extra["uncertainty_m"] or 0.0)
        return replace(record, facts=facts, extra=extra)

    return list(map(told, records, nearest(records, objects)))


def nearest(
    records: Sequence[Record], objects: Sequence[KnownObject]
) -> list[tuple[int, float] | None]:
    """For each record with a position, the nearest object's index and its distance in metres."""
    found: list[tuple[int, float] | None] = [None] * len(records)
    places = np.array([[it.extra["longitude"], it.extra["latitude"]] for it in records], float)
    cells = defaultdict[tuple[float, ...], list[int]](list)
    for at, place in enumerate(places if objects else ()):
        if np.isfinite(place).all():
            cells[tuple(place // CELL_DEGREES)].append(at)
    for members in cells.values():
        origin = places[members[0]]
        flat = _flattened([each.geometry for each in objects], origin)
        points = shapely.points(geodesy.offsets(places[members], origin))
        indices = shapely.STRtree(flat).nearest(points)
        metres = shapely.distance(points, flat[indices])
        for at, index, distance in zip(members, indices.tolist(), metres.tolist(), strict=True):
            found[at] = index, distance
    return found


def _flattened(geometries: Sequence[Any], origin: Any) -> Any:
    return shapely.transform(geometries, lambda degrees: geodesy.offsets(degrees, origin))


def _reach(place: Mapping[str, Any]) -> float:
    """The furthest that a known position can lie from a sighting of the same object."""
    error = math.hypot(place["uncertainty_m"] or 0, CHART_ERROR_M)
    return 2 * error + (place["length_m"] or 0) / 2
