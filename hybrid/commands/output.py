"""Results go to standard output; progress, notes and warnings go to standard error."""

import json
import re
import shutil
import sys
import time
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence, Sized
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

if TYPE_CHECKING:
    from hybrid.core.parallel import Report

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
    """Print aligned columns, less the empty ones. A row is one line, so that grep finds it."""
    from rich.cells import cell_len

    lines = [["" if cell is None else printable(str(cell)) for cell in row] for row in rows]
    columns = [
        [cell + " " * (width - cell_len(cell)) for cell in column]
        for column in zip(map(printable, header), *lines, strict=True)
        if any(column[1:]) and (width := max(map(cell_len, column)))
    ]
    if printed := ["  ".join(row).rstrip() for row in zip(*columns, strict=True)]:
        rule = "─" * min(max(map(cell_len, printed)), shutil.get_terminal_size((100, 24)).columns)
        click.echo("\n".join([click.style(printed[0], bold=True), rule, *printed[1:]]))


def printable(text: str) -> str:
    """Text from a user's file, made unable to steer the terminal."""
    return _CONTROL.sub(" ", text)


def shown(path: Path) -> Path:
    """From the current folder, if it lies in it."""
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def tally(counts: Counter[str]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in counts.most_common())


def say(text: str) -> None:
    """Print a result as plain text."""
    click.echo(_printable_lines(text))


def note(message: str) -> None:
    """Standard error is looked up late, and not through click: a progress bar wraps it."""
    print(_printable_lines(message), file=sys.stderr, flush=True)


def warn(message: str) -> None:
    note(f"Warning: {message}")


def finish(*, warnings: Iterable[str] = (), errors: Sequence[str] = ()) -> None:
    """End a command that carried on past bad inputs. If there were any, the status is 1."""
    for message in warnings:
        warn(message)
    for message in errors:
        note(f"Error: {message}")
    if errors:
        raise SystemExit(1)


@contextmanager
def progress(description: str) -> Iterator["Report"]:
    """Yield `report(done, total)`, which shows how far a job is and the time left."""
    started = logged = time.monotonic()
    bar, first = None, None

    def report(done: float, total: float | None) -> None:
        nonlocal bar, logged, first
        now = time.monotonic()
        first = first or (now, done)  # the time until the first step is mostly loading
        if sys.stderr.isatty() and bar is None and now - started > BAR_AFTER_S:
            bar = stack.enter_context(_bar())
            bar.add_task(description, completed=done, total=total)
        if bar is not None:
            bar.update(bar.task_ids[0], completed=done, total=total)
        elif first[1] < done != total and now - max(logged, first[0]) > LOG_EVERY_S:
            logged = now
            pace = (now - first[0]) / (done - first[1])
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


def _printable_lines(text: str) -> str:
    return "\n".join(map(printable, text.split("\n")))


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
