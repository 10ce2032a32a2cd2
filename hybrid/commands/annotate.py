"""`hybrid annotate`."""

from pathlib import Path
from typing import Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import counted, note, print_json, print_table, progress
from hybrid.reports.wording import percent


@usage.command("annotate --workspace roofs", "annotate photos --workspace roofs --prefill")
@click.argument("folder", type=options.FOLDER, required=False)
@options.domain()
@options.workspace
@options.model
@click.option(
    "--prefill",
    is_flag=True,
    help="Let the model draft outlines on images that have none, least certain first.",
)
@options.number("--limit", "N", 1, 9999, "How many images to draft.", default=50)
@options.out("Save labels here, and not beside the images: one folder for each expert.")
@click.option("--no-open", is_flag=True, help="Print the labelme command, and do not run it.")
@options.output_format()
def command(
    folder: Path | None,
    domain: str | None,
    prefill: bool,
    limit: int,
    out: Path | None,
    no_open: bool,
    output_format: str,
    **opening: Any,
) -> None:
    """Outline the domain's cues in labelme.

    FOLDER is by default the one that the domain trains on. Tick "checked" on an image that has
    none of the cues, or whose draft you have corrected.
    """
    import hybrid
    from hybrid.authoring.annotate import find_labelme, open_labelme, prepare

    opened = hybrid.load(domain, **opening)
    program = ["labelme"] if no_open else find_labelme()
    with progress("Drafting") as report:
        session = prepare(opened, folder, out=out, prefill=limit * prefill, report=report)
    rows: list[dict[str, Any]] = [
        {"image": each.annotation.image, "label": each.record.label}
        | {"probability": each.record.probability, "outlines": len(each.shapes)}
        for each in session.drafts
    ]
    if output_format == "text" and rows:
        print_table(
            ["Image", "Label", "Probable", "Outlines"],
            ([r["image"].name, r["label"], percent(r["probability"]), r["outlines"]] for r in rows),
        )
    edited = session.recovered + (0 if no_open else open_labelme(program, session))
    if output_format == "json":
        print_json({"command": [*program, *session.arguments], "drafts": rows, "edited": edited})
    elif no_open:
        click.echo(usage.quoted(*program, *session.arguments))
    if edited:
        kept = counted(edited, "edited draft")
        note(f"Kept {kept} as labels. To learn from them: {usage.next_command('train')}")
    if no_open and rows:
        again = usage.next_command("annotate", session.folder, "--no-open")
        note(f"To turn the drafts into labels once they are edited: {again}")
