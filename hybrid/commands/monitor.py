"""`hybrid monitor`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import click

from hybrid.commands import options
from hybrid.commands.output import note, print_json, print_table, printable, progress, to_json, warn

if TYPE_CHECKING:
    from hybrid.monitor import Round

COLUMNS = ("rank", "camera", "state", "since", "cause", "rule", "priority", "faults")
SHOWN = 25


@click.command(
    epilog="""\b
Examples:
  hybrid monitor cameras.csv --out drains
  hybrid monitor cameras.csv --out drains --rain rain.csv --watch"""
)
@click.argument("register", metavar="CAMERAS.csv", type=options.FILE)
@options.out("Keep the work list, the events and the monitor's memory here.", required=True)
@click.option("--rain", type=options.FILE, help="A CSV file of the rain now: id and rain.")
@click.option("--watch", is_flag=True, help="Keep making rounds until stopped.")
@click.option(
    "--every",
    type=click.FloatRange(0, 86_400, min_open=True),
    default=60,
    show_default=True,
    metavar="SECONDS",
    help="The time between rounds, with --watch.",
)
@click.option(
    "--agree",
    type=click.IntRange(1, 100),
    default=3,
    show_default=True,
    metavar="N",
    help="How many pictures in a row must agree before a state changes.",
)
@click.option(
    "--stale",
    type=click.FloatRange(0, min_open=True),
    default=120,
    show_default=True,
    metavar="MINUTES",
    help="Report a camera that has sent nothing for this long.",
)
@click.option(
    "--accept-view",
    multiple=True,
    metavar="ID",
    help="Take a moved camera's new view as its proper one. Can be repeated.",
)
@options.output_format("jsonl")
@options.domain("drain")
@options.workspace
@options.rules
@options.model
def command(
    *,
    register: Path,
    out: Path,
    rain: Path | None,
    watch: bool,
    every: float,
    agree: int,
    stale: float,
    accept_view: tuple[str, ...],
    output_format: str,
    domain: str,
    workspace: Path | None,
    rules: Path | None,
    model: Path | None,
) -> None:
    """Turn drain cameras' pictures into a ranked work list.

    CAMERAS.csv has the columns id and folder, and may have name, latitude, longitude, region and
    priority (1 is the most urgent). Each run reads only the pictures that are new.
    """
    import hybrid
    from hybrid.monitor import Monitor

    if watch and output_format == "json":
        raise click.UsageError("--watch never ends a JSON document. Use --format jsonl.")
    opened = hybrid.load(domain, workspace=workspace, rules=rules, model=model)
    with Monitor(opened, register, out, rain=rain, agree=agree, stale_minutes=stale) as monitor:
        monitor.accept_views(accept_view)
        if watch:
            note(f"Watching. The work list is {out / 'work-list.html'}. Stop with Ctrl+C.")
            reported: list[str] = []
            for done in monitor.watch(every):
                for problem in set(done.problems).difference(reported):
                    warn(printable(problem))
                reported = done.problems
                _print_changes(done, output_format)
        with progress("Cameras") as report:
            done = monitor.round(report)
    if output_format == "json":
        print_json(vars(done))
    elif output_format == "jsonl":
        _print_changes(done, output_format)
    else:
        _print_summary(done, out)
    for problem in done.problems:
        note(f"Error: {printable(problem)}")
    if done.problems:
        raise SystemExit(1)


def _print_changes(done: Round, output_format: str) -> None:
    for change in *done.events, *done.faults:
        what = change.get("state") or f"{change['fault']} {change['change']}"
        line = f"{change['time']}  {change['camera']}: {what}. {change['why']}"
        click.echo(to_json(change) if output_format == "jsonl" else printable(line))


def _print_summary(done: Round, out: Path) -> None:
    rows = done.work_list
    print_table(COLUMNS, ([row[name] for name in COLUMNS] for row in rows[:SHOWN]))
    if len(rows) > SHOWN:
        click.echo(f"... and {len(rows) - SHOWN:,} more.")
    waiting = f" Still being written: {done.waiting:,}." if done.waiting else ""
    note(f"New pictures: {done.pictures:,}. Changes of state: {len(done.events):,}.{waiting}")
    note(f"The work list is {out / 'work-list.html'}, with .csv and .geojson beside it.")
