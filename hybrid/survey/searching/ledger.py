"""What a scan keeps in its run besides the contacts: every sighting, and what was searched.

The contacts are worked out from these, so new lines and new rules never need a file read again.
"""

import json
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace

import numpy as np

from hybrid.core.record import Record
from hybrid.runs import Job, Run
from hybrid.runs.entries import parse_record, record_text
from hybrid.runs.jobs import ABSENT, UNFINISHED
from hybrid.survey.searching.coverage import Patch
from hybrid.survey.searching.ledger_tables import FORMAT, SCHEMA, from_format_1
from hybrid.survey.searching.matching import Place, match
from hybrid.survey.searching.sightings import FileSummary, Findings, Sighting

REVIEWED = "(SELECT key + 0 FROM records WHERE id IN (SELECT record FROM reviews))"


@dataclass(frozen=True)
class StoredSighting:
    """A `lost` one was not given by the latest search of its file."""

    source: str
    sighting: Sighting  # less its picture
    lost: bool

    def is_found(self, threshold: float) -> bool:
        """Whether the latest search gave it, with at least this strength. A mark has none."""
        strength = self.sighting.record.extra.get("strength", 1.0)
        return not self.lost and strength is not None and strength >= threshold


class Ledger:
    """A run's scan tables. Opening one makes or migrates them."""

    def __init__(self, run: Run) -> None:
        self.run = run
        run.extend("scan", FORMAT, SCHEMA, [from_format_1])

    def holds(self, job: Job) -> bool:
        """Whether this very work has been done."""
        sql = "SELECT 1 FROM jobs WHERE source = ? AND stamp = ? AND stamp <> ?"
        return bool(self.run.query(sql, (job.source, job.stamp, ABSENT)))

    def take_over_copy(self, job: Job) -> None:
        """If the run knows a new file only as a copy elsewhere, move all that it knows here."""
        sql = "SELECT source, stamp FROM jobs WHERE source = ? OR digest = ?"
        known = dict(self.run.query(sql, (job.source, job.digest or None)))
        copies = [source for source, stamp in known.items() if stamp.startswith(f"{job.content} ")]
        if copies and job.source not in known:
            self.run.rename(copies[0], job.source)

    def keep(self, job: Job, findings: Findings) -> bool:
        """Store a file's search. A failure never replaces an earlier search, and gives False.

        A sighting that is a listed one seen again takes its id, and so its contact's reviews.
        """
        with self.run.transaction(durable=False) as db:
            if findings.summary.failure and self.patches(job.source):
                return False
            self._confirm_pixels(job, findings)
            self.run.save_job(replace(job, stamp=UNFINISHED) if findings.summary.failure else job)
            self._save_summary(job.source, findings.summary)
            db.execute("UPDATE scan_sightings SET lost = 1 WHERE source = ?", (job.source,))
            earlier = {} if findings.summary.failure else self._earlier_ids(job, findings)
            for index, sighting in enumerate(findings.sightings):
                self.add(job.source, sighting, earlier.get(index))
            db.execute("DELETE FROM scan_patches WHERE source = ?", (job.source,))
            for position, patch in enumerate(findings.patches):
                about = json.dumps({**vars(patch), "picture": None})
                sql = "INSERT INTO scan_patches VALUES (?, ?, ?, ?)"
                db.execute(sql, (job.source, position, about, patch.picture))
            self.run.note({"ranked": None})
        return True

    def add(self, source: str, sighting: Sighting, id: int | None = None) -> int:
        """Store a sighting in a file that the run holds, in place of the one with this id."""
        place = sighting.inset, sighting.spot, sighting.frame
        texts = record_text(sighting.record), json.dumps(place)
        with self.run.transaction(durable=False) as db:
            stored = db.execute(
                "INSERT OR REPLACE INTO scan_sightings (id, source, digest, record, place, picture)"
                " SELECT ?, source, digest, ?, ?, ? FROM jobs WHERE source = ?",
                (id, *texts, sighting.picture, source),
            )
            if id:
                sql = "UPDATE records SET source = ?1 WHERE source <> ?1 AND key = ?2"
                db.execute(sql, (source, str(id)))
        return int(stored.lastrowid or 0)

    def listed_as(self, source: str, sighting: Sighting) -> int | None:
        """The id of the record that this sighting of a file is listed under already."""
        rows = self.run.query(
            "SELECT records.id, s.record FROM scan_sightings AS s JOIN records"
            " ON key = CAST(ifnull(same_as, s.id) AS TEXT) WHERE s.source = ? AND position >= 0",
            (source,),
        )
        listed = {id: place for id, text in rows if (place := json.loads(text))["box"]}
        return match(listed, [sighting.record.extra], same_pixels=listed).get(0)

    def lost_in_same_pixels(self, source: str) -> dict[int, Place]:
        """The reviewed sightings that a file's latest search missed, if their boxes still hold."""
        rows = self.run.query(
            "SELECT id, record FROM scan_sightings JOIN jobs USING (source, digest)"
            f" WHERE source = ? AND lost AND id IN {REVIEWED}",
            (source,),
        )
        return {id: place for id, text in rows if (place := json.loads(text))["box"]}

    def rewrite(self, records: Mapping[int, Record]) -> None:
        """Replace the records of these sightings."""
        rows = [(record_text(record), id) for id, record in records.items()]
        with self.run.transaction(durable=False) as db:
            db.executemany("UPDATE scan_sightings SET record = ? WHERE id = ?", rows)

    def drop_lost(self) -> None:
        """Forget the lost sightings of which nobody has said anything."""
        with self.run.transaction(durable=False) as db:
            db.execute(f"DELETE FROM scan_sightings WHERE lost AND id NOT IN {REVIEWED}")

    def drop_missing_failures(self) -> None:
        """A file that was never read and is not there, such as a mistyped name, leaves the run."""
        for source, summary in self.summaries().items():
            if summary.failure and not self.run.inputs.path_of(source).exists():
                self.run.forget(source)

    def name_files(self, names: Mapping[str, str]) -> None:
        """Call each of these sources as the user has now given it."""
        for source, summary in self.summaries().items():
            if names.get(source, summary.name) != summary.name:
                self._save_summary(source, replace(summary, name=names[source]))

    def summaries(self) -> dict[str, FileSummary]:
        """Each file's, by its source."""
        rows = self.run.query("SELECT source, summary FROM scan_files ORDER BY source")
        return {source: FileSummary(**json.loads(text)) for source, text in rows}

    def listable(self, threshold: float) -> list[int]:
        """The ids of all the sightings but the weak ones that are not contacts. Most are weak."""
        rows = self.run.query(
            "SELECT id FROM scan_sightings WHERE id IN (SELECT key + 0 FROM records)"
            " OR ifnull(json_extract(record, '$.strength'), 1) >= ?",
            (threshold,),
        )
        return [id for (id,) in rows]

    def sightings(self, ids: Collection[int]) -> dict[int, StoredSighting]:
        """Those with these ids."""
        among = f"WHERE id IN ({','.join(map(str, ids))})"
        sql = f"SELECT id, source, record, place, lost FROM scan_sightings {among} ORDER BY id"
        return {
            id: StoredSighting(source, Sighting(parse_record(text), None, *json.loads(place)), lost)
            for id, source, text, place, lost in self.run.query(sql)
        }

    def link(self, same_as: Mapping[int, int]) -> None:
        """Note which sightings repeat which."""
        with self.run.transaction(durable=False) as db:
            held = dict(db.execute("SELECT id, same_as FROM scan_sightings WHERE same_as"))
            changed = (id for id in {*held, *same_as} if held.get(id) != same_as.get(id))
            sql = "UPDATE scan_sightings SET same_as = ? WHERE id = ?"
            db.executemany(sql, [(same_as.get(id), id) for id in changed])

    def repeats(self, id: int) -> list[int]:
        """The other sightings of the contact that this one stands for."""
        rows = self.run.query("SELECT id FROM scan_sightings WHERE same_as = ?", (id,))
        return [each for (each,) in rows]

    def picture(self, id: int) -> bytes | None:
        """The crop that a sighting's facts were read from."""
        rows = self.run.query("SELECT picture FROM scan_sightings WHERE id = ?", (id,))
        return rows[0][0] if rows else None

    def patches(self, source: str) -> list[Patch]:
        """What was searched of a file."""
        sql = "SELECT about, picture FROM scan_patches WHERE source = ? ORDER BY position"
        rows = self.run.query(sql, (source,))
        return [replace(Patch(**json.loads(about)), picture=picture) for about, picture in rows]

    def has_positions(self) -> bool:
        """Whether any part of any file has a known place on the earth."""
        rungs = (
            json.loads(text)["rungs"]
            for (text,) in self.run.query("SELECT about FROM scan_patches")
        )
        return any(np.isfinite(each).any() for each in rungs)

    def _save_summary(self, source: str, summary: FileSummary) -> None:
        with self.run.transaction(durable=False) as db:
            sql = "INSERT OR REPLACE INTO scan_files VALUES (?, ?)"
            db.execute(sql, (source, json.dumps(vars(summary))))

    def _confirm_pixels(self, job: Job, findings: Findings) -> None:
        """If the file shows what it did, as when only its header changed, the old boxes hold."""
        rows = self.run.query("SELECT stat, digest FROM jobs WHERE source = ?", (job.source,))
        if not rows or findings.summary.failure:
            return
        (stat, digest), looks = rows[0], [each.picture for each in self.patches(job.source)]
        same = digest == job.digest or looks == [each.picture for each in findings.patches]
        if not digest:  # format 1 kept none
            same = same or stat.split()[:1] in ([], job.stat.split()[:1])
        with self.run.transaction(durable=False) as db:
            db.execute(
                "UPDATE scan_sightings SET digest = ?"
                " WHERE source = ? AND (digest IS NULL OR digest = ?)",
                (job.digest if same else digest or "", job.source, digest),
            )

    def _earlier_ids(self, job: Job, findings: Findings) -> dict[int, int]:
        rows = self.run.query(
            "SELECT s.id, s.digest, s.record FROM scan_sightings AS s CROSS JOIN records"
            " ON records.source = s.source AND key = CAST(s.id AS TEXT)"
            " WHERE s.source = ? OR (lost AND s.digest = ?)",
            (job.source, job.digest),
        )
        old = {id: place for id, _, text in rows if (place := json.loads(text))["box"]}
        same_pixels = {id for id, digest, _ in rows if digest == job.digest}
        new = [each.record.extra for each in findings.sightings]
        return match(old, new, same_pixels=same_pixels)
