"""hybrid annotate"""

import shlex
from pathlib import Path

import click

from hybrid.commands import options
from hybrid.commands.output import note, print_json, print_table, progress


@click.command(epilog="Example: hybrid annotate photos --workspace roofs --prefill")
@click.argument("folder", type=options.FOLDER, required=False)
@options.domain()
@options.workspace
@options.model
@click.option(
    "--prefill",
    is_flag=True,
    help="Let the model draft outlines on images that have none, least certain first.",
)
@click.option(
    "--limit",
    type=click.IntRange(1, 9999),
    default=50,
    show_default=True,
    metavar="N",
    help="How many images to draft.",
)
@options.out("Save labels here, and not beside the images: one folder for each expert.")
@click.option("--no-open", is_flag=True, help="Print the labelme command, and do not run it.")
@options.output_format()
def command(
    folder: Path | None,
    domain: str | None,
    workspace: Path | None,
    model: Path | None,
    prefill: bool,
    limit: int,
    out: Path | None,
    no_open: bool,
    output_format: str,
) -> None:
    """Outline the domain's cues in labelme.

    FOLDER is by default the one that the domain trains on. Tick "checked" on an image that has
    none of the cues, or whose draft you have corrected.
    """
    import hybrid
    from hybrid.authoring.annotate import find_labelme, open_labelme, prepare
    from hybrid.reports.wording import percent

    opened = hybrid.load(domain, workspace=workspace, model=model)
    program = ["labelme"] if no_open else find_labelme()
    with progress("Drafting") as report:
        session = prepare(opened, folder, out=out, prefill=limit * prefill, report=report)
    rows = [
        {"image": each.annotation.image, "label": each.record.label}
        | {"probability": each.record.probability, "outlines": len(each.shapes)}
        for each in session.drafts
    ]
    if output_format == "text" and rows:
        print_table(
            ["Image", "Label", "Probability", "Outlines"],
            [
                [
                    d.annotation.image.name,
                    d.record.label,
                    percent(d.record.probability),
                    len(d.shapes),
                ]
                for d in session.drafts
            ],
        )
    edited = session.recovered + (0 if no_open else open_labelme(program, session))
    if output_format == "json":
        print_json({"command": [*program, *session.arguments], "drafts": rows, "edited": edited})
    elif no_open:
        click.echo(shlex.join([*program, *session.arguments]))
    if edited:
        note(f"Edited drafts kept as labels: {edited}. Run `hybrid train` to learn from them.")
    if no_open and rows:
        note("After editing, run `hybrid annotate` again: it turns edited drafts into labels.")
