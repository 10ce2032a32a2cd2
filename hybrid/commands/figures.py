"""The options and output that `evaluate` and `audit` share."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options
from hybrid.commands.output import finish, note

if TYPE_CHECKING:
    from pathlib import Path

    from hybrid.evaluation.audit import Audit
    from hybrid.evaluation.evaluate import Evaluation
    from hybrid.evaluation.metrics import Estimate

SHOWN = 10  # findings of each severity


def tested_on(command: Any) -> Any:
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
        options.names("--classes", "Use only the images of these classes."),
        options.named_values("--rename", "LABEL=NAME", "Read a label as this cue or class."),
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

    def messages(severity: str) -> list[str]:
        found = [each.message for each in result.findings if each.severity == severity]
        more = f"{len(found) - SHOWN:,} more; --format json lists them all."
        return found[:SHOWN] + [more] * (len(found) > SHOWN)

    if page:
        note(f"Wrote {page}")
    finish(warnings=[*messages("warning"), *result.notes], errors=messages("error"))
