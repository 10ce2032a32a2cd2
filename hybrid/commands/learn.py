"""`hybrid learn`."""

from pathlib import Path

import click

from hybrid.commands import options, usage
from hybrid.commands.output import note, print_json, progress, say, shown, warn


@usage.command("learn run", "learn run --workspace harbour", "learn run --undo")
@click.argument("run", type=options.FOLDER)
@options.domain("the only one that was reviewed")
@click.option(
    "--workspace",
    type=options.NEW_FOLDER,
    metavar="DIR",
    help="Where a built-in domain is copied to. Default: the run's workspace, or one in the run.",
)
@click.option("--undo", is_flag=True, help="Put back the model from before the last learning.")
@options.output_format()
def command(
    run: Path, domain: str | None, workspace: Path | None, undo: bool, output_format: str
) -> None:
    """Teach a run's detector what its reviewers said.

    It learns from classes, corrected facts, outlines, and contacts that were kept, added or
    rejected. The new model is used only if it does better on scenes held out from learning.
    """
    from hybrid.learning.learn import learn

    learnt = learn(run, domain=domain, workspace=workspace, undo=undo, progress=progress)
    for sentence in learnt.left_out:
        warn(f"Left out: {sentence}")
    if output_format == "json":
        print_json(learnt.to_dict())
        return
    say("\n".join(learnt.lines()))
    if learnt.replaced:
        say(f"Wrote {shown(learnt.model)}.")
        note("To apply it, run the command that made the run again. Your reviews stay.")
