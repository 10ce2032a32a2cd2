"""The files that an analyst hands on, all written from the run's current state."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import Any

from hybrid.core.files import write
from hybrid.core.record import Record
from hybrid.images.encode import encode
from hybrid.reports.wording import contact_name, who_decided
from hybrid.runs import Run
from hybrid.runs.export import FORMATS, export, record_row
from hybrid.survey.outputs.overview import draw_overview
from hybrid.survey.outputs.report import render_report, short_names, without_paths
from hybrid.survey.searching.contacts import current_contacts
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.sightings import CONTACT_KEYS

COLUMNS = ("name", "rank", "label", "status", "probability", *CONTACT_KEYS, "decision", "reviewer")
HISTORY_COLUMNS = ("left_out_as", *COLUMNS[1:])
ON_A_PLOTTER = ("name", "latitude", "longitude", "length_m", "width_m", "height_m", "comments")


def output_paths(run: Run) -> dict[str, Path]:
    """A scan's files by kind. They get other names where the usual ones are the user's."""
    stem = run.claim("contact list", "contacts", [f".{kind}" for kind in (*FORMATS, "html")])
    names = {kind: f"{stem}.{kind}" for kind in ("html", *FORMATS)}
    for kind, stem, end in (
        ("overview", "overview", ".png"),
        ("history", "history", ".csv"),
        ("gpkg", "survey", ".gpkg"),
    ):
        names[kind] = run.claim(kind, stem, [end]) + end
    return {kind: run.folder / name for kind, name in names.items()}


def write_outputs(run: Run) -> dict[str, Path]:
    """Returns what was written. A file that a spreadsheet or a GIS holds open stops no other."""
    ledger, files, contacts = Ledger(run), output_paths(run), current_contacts(run)
    summaries, history = ledger.summaries(), list(_history(run))
    names = short_names(each.name for each in summaries.values())
    found = [each for each in contacts if each.record.extra["box"]]
    rows = [{"name": contact_name(each.record), **record_row(each.record)} for each in contacts]
    public = [_public(row, names) for row in rows]
    waypoints = map(_waypoint, public, (each.record for each in contacts))
    blocked: list[OSError] = []
    lists = {"gpx": waypoints, "kml": public, "geojson": rows, "csv": rows, "history": history}
    for kind, listed in lists.items():
        columns = HISTORY_COLUMNS if kind == "history" else COLUMNS
        with _deferring(blocked):
            export(files[kind], listed, name="name", columns=columns)
    coverage = known = None
    if ledger.has_positions():  # which need the survey extra
        from hybrid.survey.known.changes import revisits
        from hybrid.survey.outputs.gis import write_layers
        from hybrid.survey.outputs.survey_area import coverage_of

        coverage = coverage_of(ledger)
        with _deferring(blocked):
            write_layers(files["gpkg"], ledger, coverage.by_source, public, COLUMNS)
        if run.about.get("known_digest"):
            known = run.about["known_name"], *revisits(run, coverage.searched)
    else:
        files.pop("gpkg").unlink(missing_ok=True)
    overview = draw_overview(ledger, summaries, found)
    sections = {"overview": overview, "coverage": coverage, "known": known, "files": files}
    write(files["html"], render_report(run, found, summaries, dismissed=len(history), **sections))
    write(files["overview"], encode(overview, "png"))
    if blocked:
        raise blocked[0]
    return files


@contextmanager
def _deferring(errors: list[OSError]) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        errors.append(error)


def _history(run: Run) -> Iterator[dict[str, Any]]:
    """What people have spoken of, and is no longer a contact."""
    background = run.about.get("background")
    for entry in run.entries():
        if entry.is_dismissed(background):
            why = "rejected" if entry.outcome == "rejected" else f"{entry.outcome} as {background}"
            yield {"left_out_as": why, **record_row(entry.current)}
        elif entry.superseded and entry.said:
            yield {"left_out_as": "superseded", **record_row(entry.current)}


def _public(row: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    name = names.get(row["source"]) or PureWindowsPath(row["source"]).name
    kept = {key: value for key, value in row.items() if key not in ("image", "report")}
    messages = {key: without_paths(row[key], row["source"]) for key in ("message", "why")}
    return kept | messages | {"source": name}


def _waypoint(row: Mapping[str, Any], record: Record) -> dict[str, Any]:
    """A chart plotter shows a line or two."""
    words = {"decision": who_decided(record), "doubt": row["message"]}
    return {key: row.get(key) for key in ON_A_PLOTTER} | words
