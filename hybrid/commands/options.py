"""Options that mean the same in every command. Each is a decorator."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hybrid.commands.output import warn
from hybrid.commands.usage import Option
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.shell import quoted
from hybrid.core.workspace import BUILT_IN, domains_in, is_workspace, own_domains

Decorator = Callable[[Any], Any]


class Input(click.Path):
    """A path that is absent is an input that failed (status 1), and not wrong usage."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if not Path(value).exists():
            raise HybridError(f"{value}: No such file or directory. Check the path.")
        return super().convert(value, param, ctx)


FILE = Input(dir_okay=False, readable=False, path_type=Path)
FOLDER = Input(file_okay=False, readable=False, path_type=Path)
EXISTING = Input(readable=False, path_type=Path)
ANY_PATH = click.Path(readable=False, path_type=Path)
NEW_FILE = click.Path(dir_okay=False, path_type=Path)
NEW_FOLDER = click.Path(file_okay=False, path_type=Path)


def number(
    flags: str, metavar: str, low: float, high: float | None, help: str, **settings: Any
) -> Decorator:
    """A whole number, unless `low` is a float."""
    kind: Any = click.FloatRange if isinstance(low, float) else click.IntRange
    return click.option(
        *flags.split(),
        cls=Option,
        type=kind(low, high, min_open=settings.pop("min_open", False)),
        callback=_not_nan,
        metavar=metavar,
        show_default=True,
        help=help,
        **settings,
    )


def choice(flags: str, values: tuple[str, ...], help: str, **settings: Any) -> Decorator:
    """The first value is the default."""
    kind = click.Choice(values, case_sensitive=False)
    settings = {"default": values[0], "show_default": True, **settings}
    return click.option(*flags.split(), cls=Option, type=kind, help=help, **settings)


def names(flags: str, help: str) -> Decorator:
    """A list, given between commas or by repeating the option."""
    return click.option(*flags.split(), multiple=True, callback=_split, metavar="A,B", help=help)


def named_values(flags: str, metavar: str, help: str) -> Decorator:
    """A dict, given by repeating the option."""
    help += " Can be repeated."
    return click.option(*flags.split(), multiple=True, callback=pairs, metavar=metavar, help=help)


def domain(default: str = "a workspace's only one, else sonar") -> Decorator:
    """`--domain`, which is None if it is left out. `default` says what happens then."""
    help = f"The domain to use. Default: {default}."
    return click.option("--domain", "-d", metavar="NAME", help=help, shell_complete=_domain_names)


def out(help: str, *, required: bool = False) -> Decorator:
    return click.option("--out", "-o", type=NEW_FOLDER, metavar="DIR", required=required, help=help)


def output_format(*more: str) -> Decorator:
    return choice("--format output_format", ("text", "json", *more), "How results are printed.")


def reasoner(default: str = "table") -> Decorator:
    help = "Use Pellet's kept answers, or ask Pellet afresh. They always agree."
    return choice("--reasoner", ("table", "pellet"), help, default=default)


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


def own_copy(name: str, workspace: Path | None) -> str:
    """The workspace's domain that has the cues of the built-in one, or else `name` itself."""
    from hybrid.classification.domain import Domain

    def cues(files: Any) -> set[str]:
        return {each.name for each in Domain(files).vocabulary.of_kind("cue")}

    own, original = own_domains(workspace), domains_in(BUILT_IN)[name]
    if name in own:
        return name
    copies = [each for each, files in own.items() if cues(files) >= cues(original)]
    if len(copies) > 1:
        raise UsageError(f"This workspace has {' and '.join(copies)}. Choose one with --domain.")
    return copies[0] if copies else name


def _split(ctx: click.Context, param: click.Parameter, values: tuple[str, ...]) -> list[str]:
    return [name.strip() for value in values for name in value.split(",") if name.strip()]


def _not_nan(ctx: click.Context, param: click.Parameter, value: float | None) -> float | None:
    if isinstance(value, float) and math.isnan(value):  # which is outside no range
        raise click.BadParameter("nan is not a number.")
    return value


def _domain_names(ctx: click.Context, param: click.Parameter, start: str) -> list[str]:
    known = domains_in(BUILT_IN) | own_domains(ctx.params.get("workspace"))
    return [name for name in known if name.startswith(start)]


def _not_overlooked(ctx: click.Context, param: click.Parameter, given: Path | None) -> Path | None:
    """Someone in a workspace's images folder may well believe that its rules are in use."""
    here = Path.cwd()
    if not (given or ctx.resilient_parsing or is_workspace(here)):
        around = next(filter(is_workspace, here.parents), BUILT_IN)
        if around != BUILT_IN:
            option = quoted("--workspace", around)
            warn(f"This folder is inside a workspace, which is not in use. To use it, add {option}")
    return given


workspace = click.option(
    "--workspace",
    type=ANY_PATH,
    callback=_not_overlooked,
    metavar="DIR",
    help="A folder with your own domains. Default: the current folder, if it is a workspace.",
)
rules = click.option(
    "--rules", type=FILE, help="An ontology or .swrl file that replaces the domain's rules."
)
model = click.option("--model", type=FILE, help="An ONNX file that replaces the domain's model.")
seed = number("--seed", "N", 0, 2**32 - 1, "The same seed gives the same result.", default=0)
cluster = click.option(
    "--cluster", metavar="ADDRESS", help="Do the work on this Dask scheduler's workers."
)
why_not = click.option(
    "--why-not", metavar="CLASS", help="Name the conditions that kept this class from being chosen."
)
export_owl = click.option(
    "--export-owl", type=NEW_FILE, help="Write the facts and inferences as a file for Protégé."
)
