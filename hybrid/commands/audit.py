"""`hybrid audit`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.figures import conclude, points, share, tested_on
from hybrid.commands.output import counted, print_json, print_table, progress, say

if TYPE_CHECKING:
    from hybrid.evaluation.audit import Audit


@usage.command("audit new-photos --model before --model after --out report")
@tested_on
@click.option("--cue", metavar="NAME", help="The cue that outlines the object.")
@click.option(
    "--only",
    type=click.Choice(["background", "stability", "lime"], case_sensitive=False),
    multiple=True,
    help="Run just this check. Can be repeated.",
)
@options.number("--explained", "N", 1, None, "How many images LIME explains.", default=24)
@options.seed
@options.out("Write audit.html here, with difference maps, t-SNE plots and representative picks.")
@options.output_format()
def command(
    domain: str | None,
    workspace: Path | None,
    rules: Path | None,
    models: tuple[Path, ...],
    cue: str | None,
    only: tuple[str, ...],
    explained: int,
    seed: int,
    out: Path | None,
    output_format: str,
    **choice: Any,
) -> None:
    """See whether a model decides by the object, or by what surrounds it.

    IMAGES are labelled folders or CSV files; by default, the images that training held out.
    Objects are moved, removed and cropped out, and images are turned, halved and recoloured.
    """
    import hybrid
    from hybrid.evaluation.audit import CHECKS, audit
    from hybrid.evaluation.selection import Choice

    result = audit(
        hybrid.load(domain, workspace=workspace, rules=rules),
        Choice(**choice),
        models=models,
        cue=cue,
        checks=only or CHECKS,
        explained=explained,
        seed=seed,
        out=out,
        progress=progress,
    )
    if output_format == "json":
        print_json(result)
    else:
        _print(result)
    conclude(result, out and out / "audit.html")


def _print(audit: Audit) -> None:
    from hybrid.evaluation.audit import TITLES

    models, rows = audit.models, []
    for title, path in TITLES.items():
        name, _, kind = path.partition(".")
        figures = [each.label_changes[kind] if kind else getattr(each, name) for each in models]
        if first := next(filter(None, figures), None):
            rows.append([title, first.images, *map(points if "gain" in name else share, figures)])
    if count := max(each.explained for each in models):
        cells = [
            f"{each.lime_on_object:.0%}, on {each.object_area:.0%} of the area"
            if each.explained
            else "-"
            for each in models
        ]
        rows.append(["LIME weight on the object", count, *cells])
    count_said = counted(audit.images, "image")
    say(f"Tested on {audit.source}: {count_said}. In brackets: 95% intervals, by scene.\n")
    print_table(["", "Pictures", *(each.name for each in models)], rows)
