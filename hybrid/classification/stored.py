"""A run of `classify`, decided again without its images."""

from collections.abc import Iterator
from pathlib import Path

from hybrid.classification.batch import refresh_run
from hybrid.classification.domain import Domain
from hybrid.classification.loading import load
from hybrid.core.record import Record
from hybrid.runs import Run


def refreshed_domains(
    folder: Path, *, domain: str | None, workspace: Path | None, rules: Path | None, reasoner: str
) -> list[Domain]:
    """The run's domains, as it was made unless told otherwise, with its records up to date.

    `rules` is for `domain`, which need not be named if the run has only one.
    """
    with Run.open(folder, about={"kind": "classify"}) as run:
        about, names = run.about, sorted(run.domains())
        main = domain or (names[0] if len(names) == 1 else about["domain"])
        rules = rules or (about["rules"] if main == about["domain"] else None)
        workspace = workspace or about["workspace"]
        first = load(main, workspace=workspace, rules=rules, reasoner=reasoner).for_run(folder)
        others = [
            load(n, workspace=workspace, reasoner=reasoner).for_run(folder)
            for n in names
            if n != first.name
        ]
        refresh_run(run, [first, *others])
        run.note({**first.origin, "model": about["model"]})
    return [first, *others]


def stored_records(folder: Path) -> Iterator[Record]:
    with Run.open(folder) as run:
        yield from run.records()
