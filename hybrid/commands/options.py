"""Options that mean the same in every command. Each is a decorator."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

Decorator = Callable[[Any], Any]

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
EXISTING = click.Path(exists=True, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)

workspace = click.option(
    "--workspace",
    type=FOLDER,
    metavar="DIR",
    help="A folder with your own domains. Default: the current folder, if it is a workspace.",
)
rules = click.option(
    "--rules", type=FILE, help="An ontology or .swrl file that replaces the domain's rules."
)
model = click.option("--model", type=FILE, help="An ONNX file that replaces the domain's model.")
seed = click.option(
    "--seed",
    type=click.IntRange(min=0),
    default=0,
    metavar="N",
    show_default=True,
    help="The same seed gives the same result.",
)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Do the work on this Dask scheduler's workers."
)
why_not = click.option(
    "--why-not", metavar="CLASS", help="Name the conditions that kept this class from being chosen."
)
export_owl = click.option(
    "--export-owl", type=NEW_FILE, help="Write the facts and inferences as a file for Protégé."
)


def reasoner_option(*, default: str) -> Decorator:
    return click.option(
        "--reasoner",
        type=click.Choice(["table", "pellet"], case_sensitive=False),
        default=default,
        show_default=True,
        help="Use Pellet's kept answers, or ask Pellet afresh. They always agree.",
    )


reasoner = reasoner_option(default="table")


def domain(default: str | None = None, *, help: str = "The domain to use.") -> Decorator:
    """`--domain`. Pass its value to `hybrid.load`, for which None is the default domain."""
    return click.option(
        "--domain",
        "-d",
        default=default,
        show_default=True,
        metavar="NAME",
        help=help,
        shell_complete=_domain_names,
    )


def out(help: str, *, required: bool = False) -> Decorator:
    """`--out DIR`."""
    return click.option("--out", "-o", type=NEW_FOLDER, metavar="DIR", required=required, help=help)


def output_format(*more: str) -> Decorator:
    """`--format text|json|...`, passed as `output_format`."""
    return click.option(
        "--format",
        "output_format",
        type=click.Choice(["text", "json", *more], case_sensitive=False),
        default="text",
        show_default=True,
        help="How results are printed.",
    )


def pairs(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> dict[str, str]:
    """A callback that reads repeated NAME=VALUE arguments."""
    parsed: dict[str, str] = {}
    for text in values:
        name, _, value = (part.strip() for part in text.partition("="))
        if not (name and value):
            raise click.BadParameter(f'"{text}" is not NAME=VALUE. Put no space around the "=".')
        if parsed.setdefault(name, value) != value:
            raise click.BadParameter(f"{name} is given as both {parsed[name]} and {value}.")
    return parsed


def _domain_names(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    from hybrid.core.workspace import BUILT_IN, domains_in, own_domains

    known = domains_in(BUILT_IN) | own_domains(ctx.params.get("workspace"))
    return [name for name in known if name.startswith(start)]
