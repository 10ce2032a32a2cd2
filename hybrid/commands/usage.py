"""How every command presents itself: its help, its examples, and the commands that it suggests."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import click

from hybrid.core.shell import quoted, typed
from hybrid.core.workspace import BUILT_IN, domains_in, is_workspace


class Option(click.Option):
    """Listed under `section`. Its range is left to the error that a wrong value gets."""

    def __init__(self, *args: Any, section: str = "Options", **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.section = section

    def get_help_extra(self, ctx: click.Context) -> Any:
        return {key: text for key, text in super().get_help_extra(ctx).items() if key != "range"}


class Command(click.Command):
    allow_extra_args = True  # so that `parse_args` can say what was meant

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        extra = super().parse_args(ctx, args)
        if extra and not ctx.resilient_parsing:
            word, hint = extra[0], "Put quotes round a name that has spaces."
            if is_workspace(Path(word)):
                hint = f"Did you mean --workspace {quoted(word)}?"
            elif word in domains_in(BUILT_IN) | domains_in(Path()):
                hint = f"Did you mean --domain {word}?"
            ctx.fail(f'"{word}" was not expected. {hint}')
        return extra

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        listed = [
            (getattr(param, "section", "Options"), record)
            for param in self.get_params(ctx)
            if isinstance(param, click.Option) and (record := param.get_help_record(ctx))
        ]
        listed.sort(key=lambda each: each[0] != "Options")
        for section, records in groupby(listed, key=lambda each: each[0]):
            with formatter.section(section):
                formatter.write_dl([record for _, record in records])


def examples(lines: Sequence[str]) -> str:
    return f"\b\nExample{'s' * (len(lines) > 1)}:" + "".join(f"\n  hybrid {each}" for each in lines)


def command(*lines: str) -> Callable[[Callable[..., None]], click.Command]:
    """Declare a command with examples, each being what follows the word `hybrid`."""
    return click.command(cls=Command, epilog=examples(lines))


def next_command(*words: object) -> str:
    """A command to suggest, for the workspace and the domain that the running one was given."""
    given = click.get_current_context().params
    for name in "workspace", "domain":
        words += (f"--{name}", given[name]) if given.get(name) else ()
    return typed(*words)
