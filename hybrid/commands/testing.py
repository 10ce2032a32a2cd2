"""The options and output that `evaluate` and `audit` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options
from hybrid.commands.output import note, printable, warn

if TYPE_CHECKING:
    from pathlib import Path

    from hybrid.evaluation.audit import Audit
    from hybrid.evaluation.evaluate import Evaluation
    from hybrid.evaluation.metrics import Estimate

SHOWN = 10  # findings


def comma_list(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    """A callback for an option that may be repeated, or hold several names between commas."""
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def test_set(command: Any) -> Any:
    """Adds `domain`, `workspace`, `rules`, `models` and the fields of a Choice."""
    decorators = [
        click.argument("paths", nargs=-1, type=options.EXISTING, metavar="[IMAGES]..."),
        options.domain(),
        options.workspace,
        options.rules,
        click.option(
            "--model",
            "models",
            type=options.EXISTING,
            multiple=True,
            help="A model file, or a folder that `hybrid train` wrote. Repeat it to compare.",
        ),
        click.option(
            "--classes",
            multiple=True,
            callback=comma_list,
            metavar="A,B",
            help="Use only the images of these classes.",
        ),
        click.option(
            "--rename",
            multiple=True,
            callback=options.pairs,
            metavar="LABEL=NAME",
            help="Read a label in the files as this cue or class. The recipe's also apply.",
        ),
        click.option("--group", metavar="COLUMN", help="The CSV column that tells scenes apart."),
        click.option(
            "--include-trained",
            is_flag=True,
            help="Keep the images that were trained on. The figures are then marked as too good.",
        ),
    ]
    for decorator in reversed(decorators):
        command = decorator(command)
    return command


def share(figure: Estimate | None) -> str:
    return "-" if figure is None else f"{figure.value:.1%} ({figure.low:.0%}-{figure.high:.0%})"


def points(figure: Estimate | None) -> str:
    if figure is None:
        return "-"
    return f"{100 * figure.value:+.1f} ({100 * figure.low:+.1f} to {100 * figure.high:+.1f})"


def conclude(result: Audit | Evaluation, page: Path | None) -> None:
    """Say what a reader of the figures must know, and fail if an input was left out."""
    findings = result.findings
    for message in [*(finding.message for finding in findings[:SHOWN]), *result.notes]:
        warn(printable(message))
    if len(findings) > SHOWN:
        warn(f"{len(findings) - SHOWN} more findings; --format json lists them all.")
    if page:
        note(f"Wrote {page}")
    if any(finding.severity == "error" for finding in findings):
        raise SystemExit(1)
