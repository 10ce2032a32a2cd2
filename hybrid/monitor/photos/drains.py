"""The drains that a run knows: its register's assets, and the places that photos and people add."""

import math
import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from hybrid.core import geodesy
from hybrid.monitor.photos.names import tag_of
from hybrid.monitor.register import Asset
from hybrid.runs import Run

LEEWAY_M = 5.0  # a register's own error, and the steps from a photographer to the grate
SEARCHED_M = (50, 500, 5000, 50_000)  # wider and wider, for the drains to offer a person
_PLACE = re.compile(r"place-?(\d{1,9})")
_COLUMNS = "id, name, latitude, longitude, priority"
# A person's place lasts while their word does. One made by photos lasts until there is a register.
_PLACES = f"""(SELECT *, 'place-' || number AS id, '' AS name, {Asset("").priority} AS priority
    FROM monitor_places WHERE iif(
        by_person,
        EXISTS (SELECT 1 FROM monitor_placings this WHERE drain = 'place-' || number AND id =
            (SELECT max(id) FROM monitor_placings WHERE record = this.record AND undone IS NULL)),
        NOT EXISTS (SELECT 1 FROM monitor_assets)))"""


class Fix(NamedTuple):
    """A position, and how far out it may be."""

    latitude: float
    longitude: float
    error_m: float


class Neighbour(NamedTuple):
    asset: Asset
    metres: float
    error_m: float  # of its own position


def has_register(run: Run) -> bool:
    return bool(run.query("SELECT 1 FROM monitor_assets LIMIT 1"))


def all_assets(run: Run) -> Iterator[Asset]:
    """Every drain. They are read only if they are asked for."""
    sql = f"SELECT {_COLUMNS} FROM monitor_assets UNION ALL SELECT {_COLUMNS} FROM {_PLACES}"
    yield from map(Asset._make, run.query(sql))


def keep_assets(run: Run, assets: Sequence[Asset]) -> None:
    """Replace the register. Every photo is then to be matched again."""
    with run.transaction() as db:
        db.execute("DELETE FROM monitor_assets")
        rows = ((each.id.casefold(), tag_of(each.id), *each) for each in assets)
        db.executemany("INSERT INTO monitor_assets VALUES (?,?,?,?,?,?,?)", rows)
        db.execute("UPDATE monitor_photos SET how = NULL")


def add_place(run: Run, fix: Fix, *, by_person: bool) -> str:
    """Returns its id."""
    with run.transaction() as db:
        added = db.execute("INSERT INTO monitor_places VALUES (NULL,?,?,?,?)", (*fix, by_person))
    return f"place-{added.lastrowid}"


def asset(run: Run, id: str) -> Asset | None:
    """The drain with this id, in any letter case."""
    key = " ".join(id.split()).casefold()
    rows = run.query(f"SELECT {_COLUMNS} FROM monitor_assets WHERE key = ?", [key])
    return Asset(*rows[0]) if rows else next(iter(_places_called(run, key)), None)


def is_known_drain(run: Run, id: str) -> bool:
    """Whether the register or a person says that a drain is there, and not only some photos."""
    listed = run.query("SELECT 1 FROM monitor_assets WHERE key = ?", [id.casefold()])
    return bool(listed) or grouped_at(run, id) is None


def grouped_at(run: Run, id: str) -> Fix | None:
    """Where photos made the place with this id, even if a register has since taken over."""
    sql = (
        "SELECT latitude, longitude, error_m FROM monitor_places WHERE number = ? AND NOT by_person"
    )
    rows = run.query(sql, [int(found[1])]) if (found := _PLACE.fullmatch(id)) else []
    return Fix(*rows[0]) if rows else None


def tagged(run: Run, tag: str) -> list[Asset]:
    """The drains whose id could be written so in a file name."""
    rows = run.query(f"SELECT {_COLUMNS} FROM monitor_assets WHERE tag = ?", [tag])
    return [Asset(*row) for row in rows] or _places_called(run, tag)


def neighbours(run: Run, latitude: float, longitude: float, metres: float) -> list[Neighbour]:
    """The drains within this distance, nearest first."""
    across, along = (metres / geodesy.metres_per_degree(latitude)).tolist()
    box = (
        "latitude BETWEEN ?1 - ?3 AND ?1 + ?3"
        " AND min(abs(longitude - ?2), 360 - abs(longitude - ?2)) <= ?4"
    )
    rows = run.query(
        f"SELECT {_COLUMNS}, {LEEWAY_M} FROM monitor_assets WHERE {box}"
        f" UNION ALL SELECT {_COLUMNS}, error_m FROM {_PLACES} WHERE {box}",
        [latitude, longitude, along, across],
    )
    found = [Asset(*row[:-1]) for row in rows]
    listed = zip(found, distances(found, latitude, longitude), rows, strict=True)
    near = (Neighbour(each, away, row[-1]) for each, away, row in listed if away <= metres)
    return sorted(near, key=lambda each: (each.metres, each.asset.id))


def nearby(run: Run, latitude: float, longitude: float, n: int = 5) -> list[tuple[Asset, float]]:
    """Up to `n` of the nearest drains, each with its distance in metres."""
    searches = (neighbours(run, latitude, longitude, metres) for metres in SEARCHED_M)
    return [(each.asset, each.metres) for each in next(filter(None, searches), [])[:n]]


def distances(assets: Sequence[Asset], latitude: float, longitude: float) -> list[float]:
    """Metres to each, or NaN if it has no position."""
    degrees = np.array([(each.longitude, each.latitude) for each in assets], float).reshape(-1, 2)
    offsets: Any = geodesy.offsets(degrees, np.array([longitude, latitude]))
    return [math.hypot(*each) for each in offsets.tolist()]


def _places_called(run: Run, key: str) -> list[Asset]:
    sql = f"SELECT {_COLUMNS} FROM {_PLACES} WHERE number = ?"
    rows = run.query(sql, [int(found[1])]) if (found := _PLACE.fullmatch(key)) else []
    return [Asset(*row) for row in rows]
