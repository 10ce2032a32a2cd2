"""hybrid new"""

from __future__ import annotations

import shlex
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from hybrid.commands import options
from hybrid.commands.output import print_json, printable
from hybrid.commands.testing import comma_list
from hybrid.core.errors import UsageError

if TYPE_CHECKING:
    from hybrid.authoring.new import Made


@click.command(
    epilog="\b\nExamples:\n"
    "  hybrid new pests --from-folders photos\n"
    "  hybrid new roofs --cues moss,rust --classes Mossy,Rusty,Sound\n"
    "  hybrid new gullies --from drain"
)
@click.argument("name")
@click.option(
    "--from-folders",
    type=options.FOLDER,
    metavar="DIR",
    help="Photos in a folder for each class. The domain can be trained at once.",
)
@click.option("--from", "original", metavar="DOMAIN", help="Copy this domain, with its model.")
@click.option(
    "--cues",
    "--cue",
    multiple=True,
    callback=comma_list,
    metavar="A,B",
    help="What is visible and covers area. Default: what is drawn on --images.",
)
@click.option(
    "--classes",
    "--class",
    multiple=True,
    callback=comma_list,
    metavar="A,B",
    help="The verdicts that rules can give.",
)
@click.option("--background", metavar="CLASS", help='The class that means "nothing here".')
@click.option(
    "--context",
    multiple=True,
    callback=options.pairs,
    metavar="NAME=A,B",
    help="A fact that you will supply, such as season=wet,dry.",
)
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
    click.echo(f"Made the {name} domain in {root}.")
    listed: dict[str, object] = {**paths, "images": made.images}
    if vocabulary := made.vocabulary:
        facts = (each.name for each in vocabulary.variables)
        listed = {"classes": ", ".join(vocabulary.classes), "facts": ", ".join(facts), **listed}
    for title, value in listed.items():
        click.echo(printable(f"  {title:9} {value}"))
    click.echo("Next:")
    for step in _steps(made, labelled=bool(from_folders or images)):
        named = ["--domain", name] if workspace else []
        click.echo(f"  hybrid {step} {shlex.join(['--workspace', str(root), *named])}")


def _steps(made: Made, *, labelled: bool) -> list[str]:
    if made.vocabulary is None:
        return ["rules show", "test"]
    return [*([] if labelled else ["annotate"]), "train", "evaluate", "rules show"]
