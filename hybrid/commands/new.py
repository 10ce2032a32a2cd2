"""`hybrid new`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import print_json, say
from hybrid.core.text import read_toml
from hybrid.core.workspace import domains_in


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
    name: str, context: dict[str, str], workspace: Path | None, output_format: str, **described: Any
) -> None:
    """Make the workspace NAME, with a domain of the same name. Nothing is overwritten."""
    from hybrid.authoring.new import new

    values = {fact: [v.strip() for v in text.split(",")] for fact, text in context.items()}
    domain = new(name, context=values, workspace=workspace, **described)
    root, name = workspace or Path(name), domain.name
    files, given = domains_in(root)[name], described["from_folders"] or described["images"]
    paths = {"ontology": files.ontology, "rules": files.rules, "recipe": files.recipe}
    paths["images"] = given or root / read_toml(files.recipe)["data"][0]["path"]
    own = tuple(domain.vocabulary.of_kind("cue", "category", "context"))
    vocabulary = None if described["original"] else replace(domain.vocabulary, variables=own)
    if output_format == "json":
        words = asdict(vocabulary) if vocabulary else {}
        print_json({"domain": name, "workspace": root, **paths, **words})
        return
    say(f"Made the {name} domain in {root}.")
    listed: dict[str, object] = {**paths}
    if vocabulary:
        facts = (each.name for each in own)
        listed = {"classes": ", ".join(vocabulary.classes), "facts": ", ".join(facts), **listed}
    for title, value in listed.items():
        say(f"  {title:9} {value}")
    if vocabulary is None:
        then, steps = "Next", ["rules show", "test"]
    elif given:
        then, steps = "Next", ["train", "evaluate", "rules show"]
    else:
        then, steps = f"Copy images to {paths['images']}, then", ["annotate", "train", "evaluate"]
    say(f"{then}:")
    for step in steps:
        named = ["--domain", name] if workspace else []
        say(f"  {usage.typed(*step.split(), '--workspace', root, *named)}")
