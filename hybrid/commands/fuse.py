"""`hybrid fuse`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import finish, note, print_json, print_table, progress

if TYPE_CHECKING:
    from hybrid.fusion.agreement import ExpertAgreement
    from hybrid.fusion.method import Method

RULES = ("pcr6", "conjunctive", "dempster", "dubois-prade", "vote")
SCORES = ("pignistic", "belief", "plausibility")
SHOWN = 20  # rows of a table in the terminal


@usage.command("fuse opinions.csv", "fuse expert-a expert-b --domain seabed --out fused")
@click.argument("opinions", nargs=-1, required=True, type=options.EXISTING)
@options.choice("--rule", RULES, "How opinions are combined.")
@options.choice("--decide", SCORES, "The score by which a class is chosen.")
@options.named_values("--reliability", "EXPERT=SHARE", "Trust an expert only so far, from 0 to 1.")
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
def command(
    opinions: tuple[Path, ...],
    rule: str,
    decide: str,
    reliability: dict[str, str],
    means: dict[str, str],
    classes: list[str],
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

    try:
        shares = {name: float(text) for name, text in reliability.items()}
    except ValueError:
        raise click.UsageError("--reliability takes a share from 0 to 1, as in ann=0.8.") from None
    method = Method(rule, decide, shares, means, classes)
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
    finish(errors=[f"Left out: {each}" for each in fused.errors])


def _show(
    columns: list[str], rows: Sequence[Sequence[object]], experts: Sequence[ExpertAgreement]
) -> None:
    """The rows of most conflict, then the experts who agree least."""
    ranked = sorted(experts, key=lambda each: 2 if each.agreement is None else each.agreement)
    agreements = [list(vars(each).values()) for each in ranked]
    tables = (columns, rows), (["expert", "opinions", "agreement", "auto-conflict"], agreements)
    for header, lines in tables:
        cells = (
            [f"{c:.4f}" if isinstance(c, float) else c for c in line] for line in lines[:SHOWN]
        )
        print_table([title.capitalize() for title in header], cells)
        more = len(lines) - SHOWN
        click.echo(f"... and {more:,} more, in --out or --format json.\n" if more > 0 else "")
