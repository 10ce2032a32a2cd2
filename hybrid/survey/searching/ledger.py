"""What a scan keeps in its run besides the contacts: every sighting, and what was searched.

The contacts are worked out from these, so new lines and new rules never need a file read again.
"""

import json
from collections.abc import Iterator
from dataclasses import replace

from hybrid.core.record import Record
from hybrid.runs import Job, Run
from hybrid.survey.searching.coverage import Patch
from hybrid.survey.searching.sightings import FileSummary, Findings, Sighting

FORMAT = 1
OF_FILE = "source TEXT NOT NULL REFERENCES scan_files ON DELETE CASCADE"
SCHEMA = (
    "CREATE TABLE scan_files (source TEXT PRIMARY KEY, stamp TEXT NOT NULL, summary TEXT NOT NULL)",
    f"""CREATE TABLE scan_sightings (
        key TEXT PRIMARY KEY, {OF_FILE}, record TEXT, place TEXT, picture BLOB)""",
    "CREATE INDEX scan_sightings_by_file ON scan_sightings (source)",
    f"""CREATE TABLE scan_patches (
        {OF_FILE}, position INT, about TEXT, picture BLOB, UNIQUE (source, position))""",
)


class Ledger:
    def __init__(self, run: Run) -> None:
        self.run = run
        run.extend("scan", FORMAT, SCHEMA)

    def holds(self, job: Job) -> bool:
        sql = "SELECT 1 FROM scan_files WHERE source = ? AND stamp = ?"
        return bool(self.run.query(sql, (job.source, job.stamp)))

    def keep(self, job: Job, findings: Findings) -> dict[str, Sighting]:
        """Replace all that is kept of a file. One that failed is tried again next time."""
        stamp = "failed" if findings.summary.failure else job.stamp
        keyed = {f"{job.source}#{each.record.extra['box']}": each for each in findings.sightings}
        with self.run.transaction(durable=False) as db:
            db.execute("DELETE FROM scan_files WHERE source = ?", (job.source,))
            summary = json.dumps(vars(findings.summary))
            db.execute("INSERT INTO scan_files VALUES (?, ?, ?)", (job.source, stamp, summary))
            for key, each in keyed.items():
                texts = json.dumps(each.record.to_dict()), json.dumps([each.inset, each.spot])
                row = key, job.source, *texts, each.picture
                db.execute("INSERT INTO scan_sightings VALUES (?, ?, ?, ?, ?)", row)
            for position, patch in enumerate(findings.patches):
                about = json.dumps({**vars(patch), "picture": None})
                sql = "INSERT INTO scan_patches VALUES (?, ?, ?, ?)"
                db.execute(sql, (job.source, position, about, patch.picture))
        return keyed

    def summaries(self) -> dict[str, FileSummary]:
        rows = self.run.query("SELECT source, summary FROM scan_files ORDER BY source")
        return {source: FileSummary(**json.loads(text)) for source, text in rows}

    def sightings(self) -> Iterator[tuple[str, str, Sighting]]:
        """Each sighting's key, its file and itself, less its picture."""
        sql = "SELECT key, source, record, place FROM scan_sightings ORDER BY key"
        for key, source, record, place in self.run.query(sql):
            yield (
                key,
                source,
                Sighting(Record.from_dict(json.loads(record)), None, *json.loads(place)),
            )

    def picture(self, key: str) -> bytes | None:
        return self.run.query("SELECT picture FROM scan_sightings WHERE key = ?", (key,))[0][0]

    def patches(self, source: str) -> list[Patch]:
        sql = "SELECT about, picture FROM scan_patches WHERE source = ? ORDER BY position"
        rows = self.run.query(sql, (source,))
        return [replace(Patch(**json.loads(about)), picture=picture) for about, picture in rows]
