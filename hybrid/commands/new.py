"""`hybrid new`."""

from dataclasses import asdict
from pathlib import Path

import click

from hybrid.commands import options, usage
from hybrid.commands.output import print_json, say
from hybrid.core.errors import UsageError


@usage.command(
    "new pests --from-folders photos",
    "new roofs --cues moss,rust --classes Mossy,Rusty,Sound",
    "new gullies --from drain",
)
@click.argument("name")
@click.option(
    "--from-folders",
    type=options.FOLDER,
    metavar="DIR",
    help="Photos in a folder for each class. The domain can be trained at once.",
)
@click.option("--from", "original", metavar="DOMAIN", help="Copy this domain, with its model.")
@options.names("--cues --cue", "What is visible and covers area. Default: as drawn on --images.")
@options.names("--classes --class", "The verdicts that rules can give.")
@click.option("--background", metavar="CLASS", help='The class that means "nothing here".')
@options.named_values("--context", "NAME=A,B", "A fact that you supply, such as season=wet,dry.")
@click.option(
    "--images",
    type=options.EXISTING,
    metavar="PATH",
    help="The images to train on. Default: the workspace's images folder.",
)
@click.option(
    "--workspace",
    type=options.NEW_FOLDER,
    metavar="DIR",
    help="Put the domain in this workspace, and not in a new one called NAME.",
)
@options.output_format()
def command(
    name: str,
    from_folders: Path | None,
    original: str | None,
    cues: list[str],
    classes: list[str],
    background: str | None,
    context: dict[str, str],
    images: Path | None,
    workspace: Path | None,
    output_format: str,
) -> None:
    """Make the workspace NAME, with a domain of the same name. Nothing is overwritten."""
    from hybrid.authoring.new import Outline, copy_of, new_domain

    root, name = workspace or Path(name), Path(name).name
    if from_folders and images:
        raise UsageError("--from-folders names the images already. Leave out --images.")
    if original and (from_folders or cues or classes or background or context):
        raise UsageError("--from copies a domain as it is. Edit the copy's ontology afterwards.")
    if original:
        made = copy_of(original, name, root, images=images)
    else:
        values = {fact: [v.strip() for v in text.split(",")] for fact, text in context.items()}
        outline = Outline(
            cues, classes, background, values, from_folders or images, bool(from_folders)
        )
        made = new_domain(name, root, outline)
    files = made.files
    paths = {"ontology": files.ontology, "rules": files.rules, "recipe": files.recipe}
    if output_format == "json":
        described = asdict(made.vocabulary) if made.vocabulary else {}
        print_json({"domain": name, "workspace": root, **paths, "images": made.images, **described})
        return
    say(f"Made the {name} domain in {root}.")
    listed: dict[str, object] = {**paths, "images": made.images}
    if vocabulary := made.vocabulary:
        facts = (each.name for each in vocabulary.variables)
        listed = {"classes": ", ".join(vocabulary.classes), "facts": ", ".join(facts), **listed}
    for title, value in listed.items():
        say(f"  {title:9} {value}")
    if made.vocabulary is None:
        then, steps = "Next", ["rules show", "test"]
    elif from_folders or images:
        then, steps = "Next", ["train", "evaluate", "rules show"]
    else:
        then, steps = f"Copy images to {made.images}, then", ["annotate", "train", "evaluate"]
    say(f"{then}:")
    for step in steps:
        named = ["--domain", name] if workspace else []
        say(f"  {usage.typed(*step.split(), '--workspace', root, *named)}")
