"""The domains that a run goes on using: its own, with what its review changed in them."""

from collections.abc import Iterator
from pathlib import Path

from hybrid.core.workspace import DomainFiles, domains_in, find_domain
from hybrid.images.find import RUN_FILE
from hybrid.runs import Run
from hybrid.runs.origin import RUN_WORKSPACE


def domains_of_run(folder: Path) -> list[DomainFiles]:
    """The domains of the records in `folder`, if it is a run."""
    if not (folder / RUN_FILE).is_file():
        return []
    with Run.open(folder) as run:
        workspace, names = run.about.get("workspace"), sorted(run.domains())
    return [find_domain(name, workspace and Path(workspace)) for name in names]


def edited_domains(folder: Path) -> dict[str, DomainFiles]:
    """The domains that review saved rules or fixtures to, if `folder` is a run."""
    if not (folder / RUN_FILE).is_file():
        return {}
    with Run.open(folder) as run:
        rules = run.about.get("edited_rules")
    found = domains_in(folder.resolve() / RUN_WORKSPACE)
    return found | domains_in(Path(rules).parents[1]) if rules else found


def domains_in_runs(folder: Path) -> Iterator[DomainFiles]:
    """The copies of built-in domains that the runs in `folder`, or in its subfolders, hold."""
    for depth in range(3):
        for path in sorted(folder.resolve().glob("[!.]*/" * depth + RUN_FILE)):
            yield from domains_in(path.parent / RUN_WORKSPACE).values()
