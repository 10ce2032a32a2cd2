"""`hybrid scan`."""

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hybrid.commands import options
from hybrid.commands.lime_options import lime_options
from hybrid.commands.output import note, print_table, printable, progress
from hybrid.commands.records import percent, print_records
from hybrid.explanation.options import LimeOptions

if TYPE_CHECKING:
    from hybrid.survey.scan import Survey

MAX_SHOWN = 40


@click.command(
    epilog="""\b
Examples:
  hybrid scan day-1 --out survey
  hybrid scan line.xtf --out survey --crs EPSG:32619 --explain
  hybrid scan mosaic.tif --out ground --domain seabed"""
)
@click.argument(
    "paths",
    nargs=-1,
    required=True,
    metavar="PATH...",
    type=click.Path(readable=False, path_type=Path),
)
@options.out("Keep the run and its results here, or resume it.", required=True)
@options.domain("sonar", help="sonar lists contacts; seabed maps the ground.")
@click.option("--explain", is_flag=True, help="Explain each contact, with a page and a figure.")
@options.output_format("jsonl", "csv")
@click.option(
    "--crs", metavar="CODE", help="The system of projected coordinates, if files do not say."
)
@click.option(
    "--layback",
    type=click.FloatRange(-10_000, 10_000),
    metavar="METRES",
    help="How far the sonar was behind the logged position. Default: as the XTF file says.",
)
@click.option(
    "--pixel-size",
    type=click.FloatRange(0.001, 100),
    metavar="METRES",
    help="The size of a pixel in plain images, so that contacts get a length.",
)
@click.option(
    "--tile",
    type=click.IntRange(16, 1024),
    default=64,
    show_default=True,
    metavar="PIXELS",
    help="Seabed maps: the side of a tile. Raise it for a sonar with finer pixels.",
)
@options.cluster
@options.workspace
@options.rules
@options.model
@options.reasoner
@lime_options
def command(
    *,
    paths: tuple[Path, ...],
    out: Path,
    domain: str,
    explain: bool,
    output_format: str,
    crs: str | None,
    layback: float | None,
    pixel_size: float | None,
    tile: int,
    cluster: str | None,
    workspace: Path | None,
    rules: Path | None,
    model: Path | None,
    reasoner: str,
    lime: LimeOptions,
) -> None:
    """Find the contacts in XTF recordings, GeoTIFF mosaics and waterfall images, or their folders.

    The same command resumes a stopped scan, and decides its contacts again after a rule edit.
    A file that cannot be read gets an error record, the rest go on, and the exit status is 1.
    """
    from hybrid.classification.choice import load
    from hybrid.survey.scan import scan

    opened = load(domain, workspace=workspace, rules=rules, reasoner=reasoner, model=model)
    with progress("Scanning, MB") as report:
        survey = scan(
            opened,
            paths,
            out,
            crs=crs,
            layback=layback,
            pixel_size=pixel_size,
            tile=tile,
            explain=explain,
            lime=lime,
            cluster=cluster,
            progress=report,
        )
    if output_format != "text":
        print_records(survey.records, output_format, detail=False)
    say = click.echo if output_format == "text" else note
    if opened.vocabulary.exclusive:
        tiles = Counter(record.label or record.status for record in survey.records)
        say("Tiles: " + ", ".join(f"{count:,} {label}" for label, count in tiles.most_common()))
    else:
        if output_format == "text":
            _print_contacts(survey)
        say(_verdict(survey))
    for summary in survey.summaries:
        if summary.failure:
            note(f"Not searched: {printable(summary.failure)}")
    if names := [path.name for path in survey.files.values()]:
        note(f"Wrote to {out}: {', '.join(names[:8])}{' and more' * (len(names) > 8)}")
    note(f"To check and correct these verdicts: hybrid review {out}")
    if any(record.status == "error" for record in survey.records):
        raise SystemExit(1)


def _print_contacts(survey: "Survey") -> None:
    rows = []
    for record in survey.records[:MAX_SHOWN]:
        at = record.extra
        if at["box"]:
            place = at["latitude"] is not None and f"{at['latitude']:.6f}, {at['longitude']:.6f}"
            seen = f"ping {at['ping']}, {at['side']}" if at["side"] else f"box {at['box']}"
            length = at["length_m"] and f"{at['length_m']:.1f} m"
            verdict = record.label, record.status, record.label and percent(record.probability or 0)
            rows.append(
                (at["rank"], *verdict, length, place or None, Path(at["source"]).name, seen)
            )
    if rows:
        print_table(("#", "Class", "Status", "Probable", "Length", "Position", "File", "At"), rows)


def _verdict(survey: "Survey") -> str:
    count = sum(bool(record.extra["box"]) for record in survey.records)
    searched = sum(not summary.failure for summary in survey.summaries)
    if not searched:
        return "Nothing was searched."
    found = {0: "No contact was found", 1: "1 contact"}.get(count, f"{count:,} contacts")
    return (
        f"{found} in the searched part of {searched:,} file{'s' * (searched > 1)}. Small, buried "
        f"or shadowed objects can be missed. For what was not searched: {survey.files['overview']}"
    )
