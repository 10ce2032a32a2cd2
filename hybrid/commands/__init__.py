"""The `hybrid` command. Each subcommand is the `command` of the module that has its name."""

import gc
import logging
import os
import sys
import warnings
from importlib import import_module
from typing import Any

import click

from hybrid.commands.output import note, warn
from hybrid.commands.usage import examples
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.failures import describe
from hybrid.core.version import __version__

# The summaries stand here so that `hybrid --help` imports no command.
COMMANDS = {
    "Classify": {
        "classify": "Classify images, and explain each verdict.",
        "reason": "Decide from facts alone, without an image.",
        "scan": "Find contacts in sonar recordings, or map the seabed.",
        "monitor": "Turn drain cameras' pictures into a ranked work list.",
        "review": "Check and correct a run in the browser.",
        "learn": "Teach a run's detector what its reviewers said.",
    },
    "Edit the rules": {
        "rules": "Show, check, edit, compare and score rules.",
        "test": "Run the fixtures against their expected rule firings.",
    },
    "Build a domain": {
        "new": "Make a workspace with a domain of your own.",
        "annotate": "Outline cues in images with labelme.",
        "simulate": "Draw labelled images with a simulator.",
        "fuse": "Combine the opinions of experts who disagree.",
        "train": "Train a domain's detector.",
        "evaluate": "Measure a model on labelled images.",
        "audit": "See what a model relies on.",
    },
}


class Shell(click.Group):
    """Loads a subcommand when it is asked for, and turns errors into one message."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [name for section in COMMANDS.values() for name in section]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        return import_module(f"{__name__}.{cmd_name}").command

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        known = self.list_commands(ctx)
        if args[0] not in known and not ctx.resilient_parsing:
            ctx.fail(f'There is no command "{args[0]}". {suggest(args[0], known)}')
        return super().resolve_command(ctx, args)

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        for title, section in COMMANDS.items():
            with formatter.section(title):
                formatter.write_dl([(f"{name:8}", text) for name, text in section.items()])

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except (click.ClickException, click.exceptions.Exit, click.Abort, BrokenPipeError):
            raise
        except Exception as error:
            if ctx.params["traceback"]:
                raise
            message = describe(error)
            if not isinstance(error, HybridError | OSError):
                message += " Run `hybrid --traceback ...` to see where this happened."
            note(f"Error: {message}")
            ctx.exit(2 if isinstance(error, UsageError) else 1)


class Notices(logging.Handler):
    """Prints what the library logs."""

    def emit(self, record: logging.LogRecord) -> None:
        (warn if record.levelno >= logging.WARNING else note)(record.getMessage())


@click.group(
    cls=Shell,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
    epilog=examples(["classify wreck.png --explain", "classify --help"]),
)
@click.version_option(__version__, prog_name="hybrid")
@click.option("--traceback", is_flag=True, help="Show the stack trace of an error.")
@click.pass_context
def cli(ctx: click.Context, traceback: bool) -> None:
    """Classify images in a way that an expert can read, contest and change.

    Neural detectors say what is visible. Rules that the expert owns say what it means.
    """
    logger, handler = logging.getLogger("hybrid"), Notices()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    ctx.call_on_close(lambda: logger.removeHandler(handler))


def main() -> None:
    # Work is spread an image to a thread, so BLAS's own pool would only spin and slow the start.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Blocks of over 32 MB go back to the system when freed. Smaller ones stay with their thread.
    os.environ.setdefault("PILLOW_BLOCK_SIZE", "256m")
    warnings.filterwarnings("ignore", "Image size .* exceeds limit")  # the reader has its own
    for stream in sys.stdout, sys.stderr:
        stream.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Imports make many objects and no garbage: sweeping them, then and at exit, is wasted time.
    gc.set_threshold(50_000)
    # A thread that returns from the network must not wait 5 ms for one that is importing.
    sys.setswitchinterval(0.0005)
    try:
        cli(prog_name="hybrid")
    finally:
        gc.freeze()
