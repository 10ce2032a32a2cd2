"""`hybrid scan`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.lime_options import lime_options
from hybrid.commands.output import counted, finish, note, print_table, progress, say, tally
from hybrid.commands.records import print_records
from hybrid.reports.wording import chance_shown, standing

if TYPE_CHECKING:
    from hybrid.survey.scan import Survey

MAX_SHOWN = 40


@usage.command(
    "scan day-1 --out survey",
    "scan line.xtf --out survey --crs EPSG:32619 --explain",
    "scan day-2 --out again --known survey",
    "scan mosaic.tif --out ground --domain seabed",
)
@click.argument("paths", nargs=-1, required=True, metavar="PATH...", type=options.ANY_PATH)
@options.out("Keep the run and its results here, or resume it.", required=True)
@options.domain("sonar, or a workspace's copy of it. seabed maps the ground")
@click.option("--explain", is_flag=True, help="Explain each contact, with a page and a figure.")
@options.output_format("jsonl", "csv")
@click.option("--crs", metavar="CODE", help="The projection of files that do not name theirs.")
@options.number(
    "--layback", "METRES", -1e4, 1e4, "The sonar's distance behind the fix. Default: as logged."
)
@options.number(
    "--pixel-size", "METRES", 0.001, 100, "Of plain images, so that their contacts get a length."
)
@options.number(
    "--tile", "PIXELS", 16, 1024, "A seabed map's tile. Raise it for finer pixels.", default=64
)
@options.number(
    "--threshold", "STRENGTH", 0, 1, "List contacts from this strength. Lower finds more."
)
@click.option(
    "--known",
    type=options.ANY_PATH,
    metavar="FILE",
    help="Known objects: a CSV, GPX or GeoJSON file, or an earlier scan's folder.",
)
@click.option("--project", metavar="TEXT", help="The report's title.")
@click.option("--client", metavar="NAME", help="Whom the report is for.")
@click.option("--analyst", metavar="NAME", help="Who signs the report. Default: its reviewers.")
@options.cluster
@options.workspace
@options.rules
@options.model
@options.reasoner()
@lime_options
def command(
    *,
    paths: tuple[Path, ...],
    out: Path,
    domain: str | None,
    output_format: str,
    workspace: Path | None,
    rules: Path | None,
    model: Path | None,
    reasoner: str,
    **settings: Any,
) -> None:
    """Find the contacts in sonar recordings, mosaics and waterfall images, or their folders.

    Recordings may be XTF, Humminbird, Lowrance, Garmin or EdgeTech.
    The same command resumes a stopped scan, and decides its contacts again after a rule edit.
    A file that cannot be read gets an error record, the rest go on, and the exit status is 1.
    """
    from hybrid.classification.loading import load
    from hybrid.survey.scan import scan

    domain = domain or options.own_copy("sonar", workspace)
    opened = load(domain, workspace=workspace, rules=rules, reasoner=reasoner, model=model)
    with progress("Scanning, MB") as report:
        survey = scan(opened, paths, out, progress=report, **settings)
    failures = [f"Not searched: {each.failure}" for each in survey.summaries if each.failure]
    searched = len(survey.summaries) - len(failures)
    if output_format != "text":
        print_records(survey.records, output_format, detail=False)
    elif not opened.vocabulary.exclusive:
        _print_contacts(survey)
    if searched:
        (say if output_format == "text" else note)(
            f"Tiles: {tally(Counter(each.label or each.status for each in survey.records))}"
            if opened.vocabulary.exclusive
            else _verdict(survey, searched)
        )
        names = [path.name for path in survey.files.values()]
        note(f"Wrote to {out}: {', '.join(names[:12])}{' and more' * (len(names) > 12)}")
        note(f"To check and correct these verdicts: {usage.typed('review', out)}")
    finish(errors=failures)
    if any(record.status == "error" for record in survey.records):
        raise SystemExit(1)


def _print_contacts(survey: "Survey") -> None:
    rows = []
    contacts = [record for record in survey.records if record.extra["box"]]
    for record in contacts[:MAX_SHOWN]:
        at = record.extra
        place = None if at["latitude"] is None else f"{at['latitude']:.6f},{at['longitude']:.6f}"
        seen = f"ping {at['ping']}, {at['side']}" if at["side"] else f"box {at['box']}"
        length = at["length_m"] and f"{at['length_m']:.1f} m"
        verdict = record.label, standing(record), chance_shown(record)
        rows.append(
            (
                f"{at['rank']}{' new' * at.get('new', False)}",
                *verdict,
                length,
                place,
                Path(at["source"]).name,
                seen,
            )
        )
    if rows:
        print_table(("#", "Class", "Status", "Probable", "Length", "Position", "File", "At"), rows)
    if len(contacts) > MAX_SHOWN:
        say(f"... and {len(contacts) - MAX_SHOWN:,} more.")


def _verdict(survey: "Survey", searched: int) -> str:
    count = sum(bool(record.extra["box"]) for record in survey.records)
    found = counted(count, "contact") if count or survey.dismissed else "No contact was found"
    dismissed = f", not counting {survey.dismissed:,} left out in review" * bool(survey.dismissed)
    return (
        f"{found} in the searched part of {counted(searched, 'file')}{dismissed}. "
        "Small, buried or shadowed objects can be missed.\n"
        f"What was not searched is hatched in {survey.files['overview']}."
    )
