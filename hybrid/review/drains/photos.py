"""Drains that crews photograph."""

from collections.abc import Iterable, Mapping

from hybrid.classification.domain import Domain
from hybrid.monitor.journal import timestamp
from hybrid.monitor.photos import photos_of, visits, work_row, work_rows
from hybrid.monitor.photos.states import standing
from hybrid.monitor.photos.tables import UNPLACED
from hybrid.monitor.severity import Severity
from hybrid.monitor.tracking import Fault
from hybrid.reports.wording import words
from hybrid.review.drains.source import Moment, Row
from hybrid.runs import Run


class PhotoDrains:
    """A `DrainSource`."""

    def __init__(self, run: Run) -> None:
        self._run = run

    def rows(self, domain: Domain) -> Iterable[Row]:
        return work_rows(self._run, domain)

    def row(self, domain: Domain, id: str) -> Row | None:
        row = work_row(self._run, domain, id)
        return row if row and row["record"] else None

    def unseen(self) -> Iterable[tuple[str, str, float | None, float | None, int]]:
        columns = "id, name, latitude, longitude, priority"
        return self._run.query(f"SELECT {columns} FROM monitor_assets ORDER BY rowid")

    def pictures(self, id: str) -> list[int]:
        return [each.record for each in photos_of(self._run, id)]

    def history(self, domain: Domain, id: str, most: int) -> list[Moment]:
        """A line for each visit, with the state in which the crew left the drain."""
        severity, moments = Severity.of(domain), []
        for photos in visits(photos_of(self._run, id))[::-1][:most]:
            first, last = photos[0], standing(photos, severity).photo or photos[-1]
            text = f"A visit with {len(photos)} photo{'s' * (len(photos) > 1)}."
            if first.state != last.state and first.state in severity.work:
                text += f" It began {words(first.state).lower()}."
            time = timestamp(last.time) or ""
            moments.append(Moment(time, words(last.state), text, last.state, last.record))
        return moments

    def faults(self, domain: Domain, id: str) -> Mapping[str, Fault]:
        photos = photos_of(self._run, id)
        return standing(photos, Severity.of(domain)).faults if photos else {}

    def hold(self, id: str, record: int) -> None:
        """Every photo is kept as it is."""

    def unplaced(self) -> int:
        """How many photos wait for a person to place them."""
        sql = "SELECT count(*) FROM monitor_photos WHERE drain IS NULL AND how = ?"
        return self._run.query(sql, [UNPLACED])[0][0]
