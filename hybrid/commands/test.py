"""`hybrid test`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import note, print_json, printable, shown
from hybrid.core.errors import HybridError
from hybrid.core.workspace import BUILT_IN, domains_in, own_domains

if TYPE_CHECKING:
    from hybrid.workbench.regression import FixtureResult


@usage.command("test --workspace gullies", "test --domain drain --update")
@options.domain("all of a workspace's own, else all the built-in ones")
@click.option("--update", is_flag=True, help="Show what has changed, then offer to accept it.")
@click.option("--yes", is_flag=True, help="With --update, accept without asking.")
@options.output_format()
@options.workspace
@options.rules
@options.model
@options.reasoner("pellet")
def command(
    domain: str | None, update: bool, yes: bool, output_format: str, **opening: Any
) -> None:
    """Run the fixtures in data/DOMAIN through the detector and Pellet.

    Each is compared with the facts, rules and class that its file expects. Without --workspace,
    the fixtures that `hybrid review` saved in the runs below this folder are run too.
    """
    from hybrid.classification.loading import candidates, load
    from hybrid.classification.run_domains import domains_in_runs
    from hybrid.workbench.regression import accept, run_fixtures, untested_rules

    if chosen := domain or opening["rules"] or opening["model"]:
        domains = candidates(domain, **opening)[:1]
    else:
        names = own_domains(opening["workspace"]) or domains_in(BUILT_IN)
        domains = [load(name, **opening) for name in names]
    titled = {each.name: each for each in domains}
    for files in () if opening["workspace"] else domains_in_runs(Path()):
        if files.name in titled or not chosen:
            there: dict[str, Any] = {**opening, "workspace": files.root}
            titled[f"{files.name} in {shown(files.root)}"] = load(files.name, **there)
    results: list[FixtureResult] = []
    untested = {}
    for title, each in titled.items():
        found = run_fixtures(each)
        untested[title] = untested_rules(each, found)
        results += found
        if found:
            _report(title, found, untested[title], err=output_format == "json")
    if not results:
        file = shown(domains[0].files.data / "fixtures.toml")
        raise HybridError(f"There are no fixtures. Add cases to {file}, or from `hybrid review`.")
    changed = [result for result in results if result.differences]
    accepted = update and bool(changed) and _agreed(changed, yes=yes)
    if accepted:
        accept(changed)
        note(f"Updated {len(changed)} of the cases.")
    elif changed and not update:
        note("If you meant these changes, add --update to accept them.")
    failed = [each for each in results if each.broken or (each.differences and not accepted)]
    if output_format == "json":
        passed = sum(result.passed for result in results)
        counts = {"passed": passed, "failed": len(failed), "updated": len(changed) * accepted}
        print_json({**counts, "untested_rules": untested, "cases": results})
    if failed:
        raise SystemExit(1)


def _report(
    domain: str, results: Sequence[FixtureResult], untested: list[str], *, err: bool
) -> None:
    failed = [result for result in results if not result.passed]
    images = sum(result.fixture.image is not None for result in results)
    score = f"{len(results) - len(failed)} of {len(results)} cases pass"
    lines = [
        f"{domain}: {click.style(score, fg='red' if failed else 'green', bold=True)} "
        f"({images} with an image, {len(results) - images} of facts alone)"
    ]
    for result in failed:
        name, file = printable(result.fixture.name), result.fixture.path.name
        lines.append(f"  {click.style('FAILED', fg='red')} {name} {click.style(file, dim=True)}")
        faults = [result.record.message] if result.broken else result.differences
        lines += [f"    {printable(str(fault))}" for fault in faults]
    if untested:
        lines.append(f"  No case fires {printable(', '.join(untested))}.")
    click.echo("\n".join(lines), err=err)


def _agreed(changed: Sequence[FixtureResult], *, yes: bool) -> bool:
    packaged = BUILT_IN.name == "builtin"
    if packaged and any(each.fixture.path.is_relative_to(BUILT_IN) for each in changed):
        raise HybridError(
            "The built-in fixtures belong to the installed package. Make a copy to edit with "
            f"`hybrid new NAME --from {changed[0].record.domain}`."
        )
    if yes:
        return True
    try:
        return click.confirm("Make these results the expected ones?", err=True)
    except click.Abort:
        if sys.stdin.isatty():
            raise
        note("\nNothing was changed. To accept without being asked, add --yes.")
        return False
