"""`hybrid fuse`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options
from hybrid.commands.output import note, print_json, print_table, printable, progress
from hybrid.core.errors import HybridError

if TYPE_CHECKING:
    from hybrid.fusion.agreement import Standing
    from hybrid.fusion.method import Method

RULES = ("conjunctive", "dempster", "dubois-prade", "pcr6", "vote")
SHOWN = 20  # rows of a table in the terminal


def _shares(ctx: click.Context, param: click.Parameter, given: tuple[str, ...]) -> dict[str, float]:
    share: Any = click.FLOAT  # its stubs take no text
    named = options.pairs(ctx, param, given)
    return {name: share(text, param, ctx) for name, text in named.items()}


@click.command(epilog="Example: hybrid fuse expert-a/ expert-b/ --domain seabed --out fused")
@click.argument("opinions", nargs=-1, required=True, type=options.EXISTING)
@click.option(
    "--rule",
    type=click.Choice(RULES, case_sensitive=False),
    default="pcr6",
    show_default=True,
    help="How opinions are combined.",
)
@click.option(
    "--decide",
    type=click.Choice(["pignistic", "belief", "plausibility"], case_sensitive=False),
    default="pignistic",
    show_default=True,
    help="The score by which a class is chosen.",
)
@click.option(
    "--reliability",
    multiple=True,
    metavar="EXPERT=SHARE",
    callback=_shares,
    help="Trust an expert only this far, from 0 to 1.",
)
@click.option(
    "--means",
    multiple=True,
    metavar="LABEL=SET",
    callback=options.pairs,
    help='Let a label stand for a union ("cobble=rock|sand") or for ignorance ("shadow=*").',
)
@click.option("--classes", metavar="A,B,...", help="All the classes. Default: those in use.")
@click.option(
    "--tile",
    type=click.IntRange(min=4),
    metavar="PIXELS",
    help="For drawings: a tile's side. Default: small enough to keep outlines. Published: 64.",
)
@options.domain(help="For folders: the domain whose cues and classes the experts used.")
@options.workspace
@options.out("Write labels for `hybrid train` here; for folders, also conflict maps and a report.")
@options.output_format("csv")
def command(
    opinions: tuple[Path, ...],
    rule: str,
    decide: str,
    reliability: dict[str, float],
    means: dict[str, str],
    classes: str | None,
    tile: int | None,
    domain: str | None,
    workspace: Path | None,
    out: Path | None,
    output_format: str,
) -> None:
    """Combine the opinions of experts who disagree.

    OPINIONS is a CSV file of item,annotator,label,mass (a union is rock|sand, and ignorance is *),
    or a folder of annotations for each expert.
    """
    from hybrid.fusion.method import Method

    listed = [name.strip() for name in (classes or "").split(",") if name.strip()]
    method = Method(rule, decide, reliability, means, listed)
    if all(path.is_dir() for path in opinions):
        _folders(opinions, method, domain, workspace, tile, out, output_format)
    elif len(opinions) > 1:
        raise click.UsageError("Give one CSV file, or only folders.")
    else:
        _table(opinions[0], method, out, output_format)


def _table(path: Path, method: Method, out: Path | None, output_format: str) -> None:
    from hybrid.core.tables import write_rows
    from hybrid.fusion.items import fuse_items
    from hybrid.fusion.opinions import read_opinions

    fused = fuse_items(read_opinions(path, method), method)
    if out:
        from hybrid.fusion.storage import write_items

        write_items(out, fused, source=path, rule=method.rule)
        note(f"Wrote the labels to {out}.")
    if output_format == "json":
        print_json(fused)
        return
    columns = ["item", "decision", "belief", "pignistic", "plausibility", "conflict"]
    rows: list[list[Any]] = [
        [name, item.decision]
        + [vars(item)[score].get(item.decision) for score in columns[2:5]]
        + [item.conflict]
        for name, item in fused.items.items()
    ]
    if output_format == "csv":
        write_rows(sys.stdout, columns, (dict(zip(columns, row, strict=True)) for row in rows))
        return
    rows.sort(key=lambda row: -row[-1])
    _show(columns, rows, fused.experts)


def _folders(
    folders: Sequence[Path],
    method: Method,
    name: str | None,
    workspace: Path | None,
    tile: int | None,
    out: Path | None,
    output_format: str,
) -> None:
    import hybrid
    from hybrid.core.tables import write_rows
    from hybrid.core.workspace import own_domains
    from hybrid.fusion.folders import fuse_folders

    vocabulary, extra = None, list[str]()
    if name or len(own_domains(workspace)) == 1:
        domain = hybrid.load(name, workspace=workspace)
        vocabulary = domain.vocabulary
        if domain.model.is_file() and (region := domain.detector.settings.region):
            extra.append(region)
    with progress("Fusing") as report:
        fused = fuse_folders(
            folders, method, vocabulary=vocabulary, extra=extra, tile=tile, out=out, report=report
        )
    columns = ["image", "experts", "label", "conflict"]
    rows = [[each.name, len(each.experts), each.label, each.conflict] for each in fused.images]
    if output_format == "json":
        print_json(fused)
    elif output_format == "csv":
        write_rows(sys.stdout, columns, (dict(zip(columns, row, strict=True)) for row in rows))
    else:
        _show(columns, rows, fused.experts)
    if out:
        note(f"Wrote the labels to {out}, and the disagreements to {out / 'report.html'}.")
    if fused.errors:
        raise HybridError("\n".join(["These were left out:", *map(printable, fused.errors)]))


def _show(
    columns: list[str], rows: Sequence[Sequence[object]], experts: Sequence[Standing]
) -> None:
    """The rows of most conflict, then the experts who agree least."""
    ranked = sorted(experts, key=lambda each: 2 if each.agreement is None else each.agreement)
    standings = [list(vars(each).values()) for each in ranked]
    tables = (columns, rows), (["expert", "opinions", "agreement", "auto-conflict"], standings)
    for header, lines in tables:
        cells = (
            [f"{c:.4f}" if isinstance(c, float) else c for c in line] for line in lines[:SHOWN]
        )
        print_table(header, cells)
        more = len(lines) - SHOWN
        click.echo(f"... and {more:,} more, in --out or --format json.\n" if more > 0 else "")
