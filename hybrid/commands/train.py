"""`hybrid train`."""

import os
import tomllib
from dataclasses import asdict
from importlib import import_module
from pathlib import Path
from typing import Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import note, print_json, print_table, progress, say, shown
from hybrid.core.errors import UsageError, require_extra
from hybrid.core.workspace import BUILT_IN


@usage.command("train --workspace pests --check", "train --workspace pests --tune late")
@options.workspace
@options.domain("a workspace's only one")
@click.option("--recipe", type=options.FILE, help="The recipe to follow, in place of the domain's.")
@options.out("Write the model here, and leave the domain's own as it is.")
@click.option("--data", type=options.EXISTING, multiple=True, help="Train on these images instead.")
@click.option("--tune", metavar="frozen|late|most|full", help="How much of the trunk learns.")
@click.option("--architecture", metavar="NAME", help="shared, per-cue, black-box or published.")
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
    recipe: Path | None,
    out: Path | None,
    data: tuple[Path, ...],
    settings: dict[str, str],
    check: bool,
    output_format: str,
    **named: Any,
) -> None:
    """Train a domain's detector from its recipe.

    After an interruption, the same command resumes. The previous model stays until the new one
    has been checked.
    """
    from hybrid.classification.loading import default_domain
    from hybrid.core.workspace import find_domain
    from hybrid.reasoning.rulebook import Rulebook
    from hybrid.training.plan import make_plan
    from hybrid.training.recipe import read_recipe

    files = find_domain(domain, workspace) if domain else default_domain(workspace)
    if files.root == BUILT_IN and not (out or check or (domain and Path.cwd() == BUILT_IN)):
        raise UsageError(
            f"{files.name} is built in, and training would replace its model. Give --workspace "
            f"or --out, or copy it with `hybrid new NAME --from {files.name}`."
        )
    changes = {name: _value(text) for name, text in settings.items()}
    changes |= {name: _named(value) for name, value in named.items() if value is not None}
    if data:
        changes |= {"data": [{"path": str(path.resolve())} for path in data], "simulated": []}
    plan = make_plan(read_recipe(recipe or files.recipe, changes), Rulebook.open(files), files.root)
    for line in plan.summary.lines() if plan.recipe.data else ():
        (say if check and output_format == "text" else note)(line)
    if check:
        if output_format == "json":
            print_json(plan.summary.to_dict())
        raise SystemExit(any(each.severity == "error" for each in plan.summary.findings))

    require_extra("train", "keras", "onnx", "tf2onnx")
    _load_keras_quietly()
    from hybrid.training.train import train

    trained = train(plan, out or files.detector, progress=progress)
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


def _load_keras_quietly() -> None:
    """TensorFlow's C++ logs to the terminal as it loads, whatever its log level."""
    terminal = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
            import_module("keras")
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)


def _value(text: str) -> Any:
    """A TOML value, or the text itself, so that words need no quotes."""
    try:
        return tomllib.loads(f"value = {text}")["value"]
    except tomllib.TOMLDecodeError:
        return text


def _named(value: Any) -> Any:
    is_file = isinstance(value, Path) or str(value).endswith(".npz")
    return str(Path(value).resolve()) if is_file else value
