"""`hybrid monitor`."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from hybrid.commands import options, usage
from hybrid.commands.output import (
    counted,
    finish,
    note,
    print_json,
    print_table,
    progress,
    say,
    to_json,
    warn,
)

if TYPE_CHECKING:
    from hybrid.monitor import Round

SHOWN = 25


@usage.command(
    "monitor photos --assets gullies.xlsx --out drains",
    "monitor photos --assets gullies.csv --crs EPSG:27700 --out drains",
    "monitor cameras.csv --out drains --rain rain.csv --watch",
)
@click.argument("register", metavar="FOLDER|CAMERAS.csv", type=options.EXISTING)
@options.out("Keep the work list, the events and the monitor's memory here.", required=True)
@click.option(
    "--assets",
    type=options.FILE,
    help="The register of drains, as CSV, .xlsx or GeoJSON. Default: the one that --out holds, "
    "and without one photos are grouped by place.",
)
@click.option(
    "--crs", metavar="EPSG:CODE", help="The grid of the register's eastings and northings."
)
@options.number(
    "--fix-error fix_error_m",
    "METRES",
    0.0,
    100,
    "How far out a photo's position may be, if it does not say. Default: as before, or 10.",
    min_open=True,
)
@click.option(
    "--rain",
    type=click.Path(dir_okay=False),
    metavar="FILE|VALUE",
    help="The rain now: a CSV file of id and rain, or none, light or heavy for every drain.",
)
@click.option("--watch", is_flag=True, help="Keep making rounds until stopped.")
@options.number(
    "--every", "SECONDS", 0.0, 86_400, "Between rounds, with --watch.", default=60, min_open=True
)
@options.number(
    "--agree", "N", 1, 100, "How many of a camera's pictures in a row must agree.", default=3
)
@options.number(
    "--stale", "MINUTES", 0.0, None, "Report a camera silent this long.", default=120, min_open=True
)
@click.option(
    "--accept-view",
    multiple=True,
    metavar="ID",
    help="Take a moved camera's new view as its proper one. Can be repeated.",
)
@options.output_format("jsonl")
@options.domain("drain, or a workspace's copy of it")
@options.workspace
@options.rules
@options.model
def command(
    *,
    register: Path,
    out: Path,
    assets: Path | None,
    crs: str | None,
    fix_error_m: float | None,
    rain: str | None,
    watch: bool,
    every: float,
    agree: int,
    stale: float,
    accept_view: tuple[str, ...],
    output_format: str,
    domain: str | None,
    **opening: Any,
) -> None:
    """Turn crews' photos, or drain cameras' pictures, into a ranked work list.

    FOLDER holds photos as they came off the phones. Each goes to the asset that its position or
    its file name points to. The register has the columns id, latitude and longitude (or easting
    and northing), and may have name and priority.

    CAMERAS.csv has the columns id and folder, and may have name, latitude, longitude, region and
    priority (1 is the most urgent). Each run reads only the pictures that are new.
    """
    import hybrid
    from hybrid.monitor import Monitor

    if watch and output_format == "json":
        raise click.UsageError("--watch never ends a JSON document. Use --format jsonl.")
    opened = hybrid.load(domain or options.own_copy("drain", opening["workspace"]), **opening)
    source = click.get_current_context().get_parameter_source
    for name in ("agree", "stale") if register.is_dir() else ():
        if source(name) is not ParameterSource.DEFAULT:
            warn(f"--{name} is for cameras, and has no effect on photos.")
    settings: Any = {"assets": assets, "crs": crs, "fix_error_m": fix_error_m, "rain": rain}
    with Monitor(opened, register, out, agree=agree, stale_minutes=stale, **settings) as monitor:
        monitor.accept_views(accept_view)
        if watch:
            note(f"Watching. The work list is {out / 'work-list.html'}. Stop with Ctrl+C.")
            with suppress(KeyboardInterrupt):
                _print_rounds(monitor.watch(every), output_format)
            return
        with progress("Photos" if register.is_dir() else "Cameras") as report:
            done = monitor.round(report)
    if output_format == "json":
        print_json(vars(done))
    elif output_format == "jsonl":
        _print_changes(done, output_format)
    else:
        _print_summary(done, out, agree)
    finish(warnings=done.warnings, errors=done.problems)


def _print_rounds(rounds: Iterable[Round], output_format: str) -> None:
    """A problem that lasts is told once."""
    reported: set[str] = set()
    for done in rounds:
        unplaced = [f"{each['photo']} is not placed. {each['reason']}" for each in done.unplaced]
        told = [*done.problems, *done.warnings, *unplaced]
        finish(warnings=[each for each in told if each not in reported])
        reported = set(told)
        _print_changes(done, output_format)


def _print_changes(done: Round, output_format: str) -> None:
    for change in *done.events, *done.faults:
        what = change.get("state") or f"{change['fault']} {change['change']}"
        line = f"{change['time']}  {change['camera']}: {what}. {change['why']}"
        click.echo(to_json(change)) if output_format == "jsonl" else say(line)


def _print_summary(done: Round, out: Path, agree: int) -> None:
    from hybrid.monitor.worklist import NOT_INSPECTED, UNCONFIRMED

    def cells(row: dict[str, Any]) -> list[object]:
        why = row["cause"] or row["why"]
        if row["state"] == UNCONFIRMED and row["latest"]:
            why = f"The last picture shows {row['latest']}."
        since = row["since"] and row["since"][:16].replace("T", " ")
        faults = " ".join(each for each in row["faults"].split() if each != row["state"])
        return [*map(row.get, ("rank", "camera", "name", "action", "state")), since, faults, why]

    rows = [row for row in done.work_list if row["state"] != NOT_INSPECTED]
    header = "#", "Drain", "Name", "Action", "State", "Since (UTC)", "Faults", "Why"
    print_table(header, map(cells, rows[:SHOWN]))
    if len(rows) > SHOWN:
        say(f"... and {len(rows) - SHOWN:,} more.")
    if unseen := len(done.work_list) - len(rows):
        say(f"Not inspected: {counted(unseen, 'asset')}.")
    if done.unplaced:
        say(f"\n{counted(len(done.unplaced), 'photo')} to place, in: {usage.typed('review', out)}")
        columns = "photo", "state", "reason"
        listed = ([each[key] for key in columns] for each in done.unplaced[:SHOWN])
        print_table(("Photo", "Shows", "Why it is not placed"), listed)
    waiting = f" Still being written: {done.waiting:,}." if done.waiting else ""
    note(
        f"{counted(done.pictures, 'new picture')}, {counted(len(done.events), 'change')}.{waiting}"
    )
    if any(row["state"] == UNCONFIRMED for row in rows):
        note(f"A camera is {UNCONFIRMED} until {agree} pictures in a row agree. See --agree.")
    note(f"Wrote {out / 'work-list.html'}, with .csv, .geojson and .gpx beside it.")
