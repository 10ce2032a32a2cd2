"""`hybrid fuse`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import finish, note, print_json, print_table, progress
from hybrid.core.tables import write_rows

if TYPE_CHECKING:
    from hybrid.fusion.agreement import ExpertAgreement

RULES = ("pcr6", "conjunctive", "dempster", "dubois-prade", "vote")
SCORES = ("pignistic", "belief", "plausibility")
SHOWN = 20  # rows of a table in the terminal


def _reliability(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> Any:
    if [each.casefold() for each in values] == ["learn"]:
        return "learn"
    try:
        return {name: float(text) for name, text in options.pairs(ctx, param, values).items()}
    except ValueError:
        raise click.UsageError("--reliability takes a share from 0 to 1, as in ann=0.8.") from None


@usage.command("fuse opinions.csv", "fuse expert-a expert-b --domain seabed --out fused")
@click.argument("opinions", nargs=-1, required=True, type=options.EXISTING)
@options.choice("--rule", RULES, "How opinions are combined.")
@options.choice("--decide", SCORES, "The score by which a class is chosen.")
@click.option(
    "--reliability",
    multiple=True,
    callback=_reliability,
    metavar="learn|EXPERT=SHARE",
    help="Learn how far to trust each expert, or say it, from 0 to 1. Can be repeated.",
)
@options.named_values(
    "--means",
    "LABEL=SET",
    'Read a label as a union ("cobble=rock|sand") or ignorance ("shadow=*").',
)
@options.names("--classes", "All the classes. Default: those in use.")
@options.number(
    "--tile", "PIXELS", 4, None, "For drawings: a tile's side. Default: one that keeps outlines."
)
@options.domain("a workspace's only one, else the labels in the folders")
@options.workspace
@options.out("Write labels for `hybrid train` here; for folders, also conflict maps and a report.")
@options.output_format("csv")
def command(out: Path | None, output_format: str, **settings: Any) -> None:
    """Combine the opinions of experts who disagree.

    OPINIONS is a CSV file of item,annotator,label and perhaps mass (a union is rock|sand, and
    ignorance is *), or a folder of annotations for each expert.
    """
    from hybrid.fusion.fuse import fuse
    from hybrid.fusion.items import FusedItems

    with progress("Fusing") as report:
        fused = fuse(out=out, progress=report, **settings)
    rows: list[list[Any]]
    if isinstance(fused, FusedItems):
        columns = ["item", "decision", "belief", "pignistic", "plausibility", "conflict"]
        rows = [
            [name, item.decision]
            + [vars(item)[score].get(item.decision) for score in columns[2:5]]
            + [item.conflict]
            for name, item in fused.items.items()
        ]
        errors, more = [], ""
    else:
        columns = ["image", "experts", "label", "conflict"]
        rows = [[each.name, len(each.experts), each.label, each.conflict] for each in fused.images]
        errors = [f"Left out: {each}" for each in fused.errors]
        more = f", and the disagreements to {out / 'report.html'}" if out else ""
    if output_format == "json":
        print_json(fused)
    elif output_format == "csv":
        write_rows(sys.stdout, columns, (dict(zip(columns, row, strict=True)) for row in rows))
    else:
        _show(columns, sorted(rows, key=lambda row: -row[-1]), fused.experts)
    if out:
        note(f"Wrote the labels to {out}{more}.")
    finish(errors=errors)


def _show(
    columns: list[str], rows: Sequence[Sequence[object]], experts: Sequence[ExpertAgreement]
) -> None:
    """The rows of most conflict, then the experts who agree least."""
    ranked = sorted(experts, key=lambda each: 2 if each.agreement is None else each.agreement)
    people = [
        [each.expert, each.opinions, each.agreement, each.auto_conflict]
        + [f"{share:.2f}" for share in (each.reliability or {}).values()]
        for each in ranked
    ]
    trusted = [f"on {name}" for name in ranked[0].reliability or ()]
    titles = ["expert", "opinions", "agreement", "auto-conflict", *trusted]
    tables = (columns, rows), (titles, people)
    for header, lines in tables:
        cells = (
            [f"{c:.4f}" if isinstance(c, float) else c for c in line] for line in lines[:SHOWN]
        )
        print_table([title.capitalize() for title in header], cells)
        more = len(lines) - SHOWN
        click.echo(f"... and {more:,} more, in --out or --format json.\n" if more > 0 else "")
