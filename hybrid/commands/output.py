"""Results go to standard output; progress, notes and warnings go to standard error."""

import json
import re
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager
from typing import Any, TypeVar

import click

T = TypeVar("T")

BAR_AFTER_S = 0.5  # a quicker job shows no bar, and does not pay for importing one
LOG_EVERY_S = 10.0  # where standard error is a file
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")


def to_json(document: Any, *, indent: int | None = None) -> str:
    return json.dumps(document, indent=indent, ensure_ascii=False, allow_nan=False, default=_plain)


def print_json(document: Any) -> None:
    """Print one JSON document. Paths, NumPy values and objects with `to_dict` are converted."""
    click.echo(to_json(document, indent=2))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print aligned columns. Cells are plain text, never markup; None is an empty cell."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for title in header:
        table.add_column(Text(title), overflow="fold")
    for row in rows:
        table.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    Console(width=None if sys.stdout.isatty() else 160).print(table)


def printable(text: str) -> str:
    """Text from a user's file, made unable to steer the terminal."""
    return _CONTROL.sub(" ", text)


def note(message: str) -> None:
    click.echo(message, err=True)


def warn(message: str) -> None:
    note(f"Warning: {message}")


@contextmanager
def progress(description: str) -> Iterator[Callable[[float, float | None], None]]:
    """Yield `report(done, total)`, which shows how far a job is and the time left."""
    started = logged = time.monotonic()
    bar = None

    def report(done: float, total: float | None) -> None:
        nonlocal bar, logged
        now = time.monotonic()
        if sys.stderr.isatty() and bar is None and now - started > BAR_AFTER_S:
            bar = stack.enter_context(_bar())
            bar.add_task(description, completed=done, total=total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)
        elif done and done != total and now - logged > LOG_EVERY_S:
            logged = now
            pace = (now - started) / done
            rest = f" of {total:,.0f}, about {(total - done) * pace:,.0f} s left" if total else ""
            note(f"{description}: {done:,.0f}{rest}")

    with ExitStack() as stack:
        yield report


def track(items: Iterable[T], description: str, *, total: int | None = None) -> Iterator[T]:
    """Iterate with a progress bar."""
    total = len(items) if isinstance(items, Sized) else total
    with progress(description) as report:
        for done, item in enumerate(items, 1):
            yield item
            report(done, total)


def _bar() -> Any:
    from rich import progress as bars
    from rich.console import Console

    return bars.Progress(
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.MofNCompleteColumn(),
        bars.TimeRemainingColumn(),
        bars.TextColumn("left"),
        console=Console(stderr=True, soft_wrap=True),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )


def _plain(value: Any) -> Any:
    for method in "to_dict", "tolist", "__fspath__":
        if hasattr(value, method):
            return getattr(value, method)()
    raise TypeError(f"{type(value).__name__} has no JSON form")
