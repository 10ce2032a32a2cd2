"""A person's word on where a photo was taken. It follows the photo's content, and can be undone."""

from hybrid.classification.classifier import Classifier
from hybrid.core.errors import HybridError, UsageError
from hybrid.monitor.photos import drains
from hybrid.monitor.photos.matching import match_photos
from hybrid.monitor.photos.tables import UNPLACED, placings_of, select_photos
from hybrid.runs import Run
from hybrid.runs.reviews import now

Where = str | tuple[float, float] | None


def place_photo(run: Run, domain: Classifier, record: int, where: Where, *, reviewer: str) -> int:
    """Returns the placing's id.

    `where` is a drain's id, the latitude and longitude of a new one, or None to set it aside.
    """
    with run.transaction() as db:
        if not select_photos(run, "p.record = ?", [record]):
            raise HybridError(f"{run.folder} has no photo {record}.")
        added = db.execute(
            "INSERT INTO monitor_placings VALUES (NULL, ?, ?, ?, ?, NULL) RETURNING id",
            (record, _drain_at(run, where), reviewer, now()),
        ).fetchone()
        _reopen(run, record)
    match_photos(run, domain)
    return added[0]


def place_named(run: Run, domain: Classifier, name: str, where: Where, *, reviewer: str) -> int:
    """The same by a file's name. Of several photos with that name, an unplaced one is meant."""
    found = select_photos(run, "? IN (SELECT value FROM json_each(names))", [name])
    found = [each for each in found if each.how == UNPLACED] or found
    if len(found) != 1:
        raise UsageError(f'{len(found)} photos are called "{name}". photos.csv lists their names.')
    return place_photo(run, domain, found[0].record, where, reviewer=reviewer)


def undo_placing(run: Run, domain: Classifier, placing: int) -> None:
    """Take a placing back. It stays in the photo's history."""
    with run.transaction() as db:
        sql = (
            "UPDATE monitor_placings SET undone = coalesce(undone, ?) WHERE id = ? RETURNING record"
        )
        if not (found := db.execute(sql, (now(), placing)).fetchall()):
            raise HybridError(f"{run.folder} has no placing {placing}.")
        _reopen(run, found[0][0])
    match_photos(run, domain)


def _drain_at(run: Run, where: Where) -> str | None:
    if where is None:
        return None
    if isinstance(where, str):
        if (found := drains.asset(run, where)) is None:
            raise UsageError(f'There is no drain "{where}". Check its id in the register.')
        return found.id
    if not (abs(where[0]) <= 90 and abs(where[1]) <= 180):
        raise UsageError(f"{where[0]}, {where[1]} is not a latitude and a longitude in degrees.")
    return drains.add_place(run, drains.Fix(*where, drains.LEEWAY_M), by_person=True)


def _reopen(run: Run, record: int) -> None:
    """A new drain may have come or gone with the placing, and with it the place of other photos."""
    with run.transaction() as db:
        db.execute("UPDATE monitor_photos SET how = NULL WHERE record = ?", [record])
        for placing in placings_of(run, record):
            db.execute(
                "UPDATE monitor_photos SET how = NULL WHERE EXISTS (SELECT 1 FROM monitor_places"
                " WHERE by_person AND 'place-' || number = ?1) AND (drain = ?1 OR how = ?2)",
                [placing.drain, UNPLACED],
            )
