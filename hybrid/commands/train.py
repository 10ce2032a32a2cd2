"""`hybrid train`."""

import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import note, print_json, print_table, progress, say, shown


@usage.command("train --workspace pests --check", "train --workspace pests --tune late")
@options.workspace
@options.domain("a workspace's only one")
@click.option("--recipe", type=options.FILE, help="The recipe to follow, in place of the domain's.")
@options.out("Write the model here, and leave the domain's own as it is.")
@click.option("--data", type=options.EXISTING, multiple=True, help="Train on these images instead.")
@click.option("--tune", metavar="frozen|late|most|full", help="How much of the trunk learns.")
@click.option("--architecture", metavar="NAME", help="linear, shared, per-cue or a baseline.")
@click.option("--backbone", metavar="NAME", help="The pretrained trunk, such as EfficientNetB0.")
@click.option("--weights", type=options.FILE, help="The backbone's weights, instead of a download.")
@click.option(
    "--start", metavar="DOMAIN|FILE", help="Start from a built-in model or a weights.npz."
)
@options.number("--steps", "N", 1, None, "The most steps to take.")
@options.number("--seed", "N", 0, None, "The same seed gives the same result.")
@options.named_values("--set settings", "NAME=VALUE", "Change a setting, such as split.by=random.")
@click.option("--check", is_flag=True, help="Report on the labels, and do not train.")
@options.output_format()
def command(
    workspace: Path | None,
    domain: str | None,
    out: Path | None,
    settings: dict[str, str],
    check: bool,
    output_format: str,
    **named: Any,
) -> None:
    """Train a domain's detector from its recipe.

    By default this fits linear heads, in seconds. --tune, --steps and the like train with Keras,
    which resumes after an interruption. The previous model stays until the new one is whole.
    """
    from hybrid.classification.loading import load
    from hybrid.training.job import plan_training, train

    named["settings"] = {name: _value(text) for name, text in settings.items()}
    if check:
        plan = plan_training(load(domain, workspace=workspace), **named)
        for line in plan.summary.lines() if plan.recipe.data else ():
            (say if output_format == "text" else note)(line)
        if output_format == "json":
            print_json(plan.summary.to_dict())
        raise SystemExit(any(each.severity == "error" for each in plan.summary.findings))
    trained = train(domain, workspace=workspace, out=out, progress=progress, **named)
    if output_format == "json":
        print_json(asdict(trained) | {"model": str(trained.model), "card": str(trained.card)})
        return
    if trained.unlearning:
        print_table(
            ["Lambda", "Validation loss"], [[*map(str, r)] for r in trained.unlearning.items()]
        )
    if trained.held_out:
        rows = [
            [n, f"{s.right / s.images:.1%}", str(s.images)] for n, s in trained.held_out.items()
        ]
        print_table(["Fact", "Right", "Validation images"], rows)
    say(f"Wrote {shown(trained.model)} and its card.")
    note(f"To test it: {usage.next_command('evaluate', *(['--model', out] if out else []))}")


def _value(text: str) -> Any:
    """A TOML value, or the text itself, so that words need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text
