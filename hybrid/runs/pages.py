"""The files of records' explanations, which lie in the run's folder and go with their records."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from hybrid.core.record import Record
from hybrid.runs.database import Database

KINDS = ("report", "figure")


def with_pages_in(record: Record, folder: Path) -> Record:
    """The record with its pages in this folder, wherever the run was when they were written."""
    here = {kind: str(folder / name) for kind, name in _pages(record).items()}
    return replace(record, explanation={**(record.explanation or {}), **here}) if here else record


def remove_pages(run: Database, before: Iterable[Record], after: Iterable[Record]) -> None:
    """Delete those that no record points to any more: they show a verdict or rank that is gone."""
    for name in _names(before) - _names(after):
        if run.query("SELECT 1 FROM names WHERE name = ?", (Path(name).stem,)):  # so the run's own
            with suppress(OSError):
                run.path.with_name(name).unlink()


def _pages(record: Record) -> dict[str, str]:
    paths = record.explanation or {}
    return {kind: PureWindowsPath(paths[kind]).name for kind in KINDS if paths.get(kind)}


def _names(records: Iterable[Record]) -> set[str]:
    return {name for record in records for name in _pages(record).values()}
