"""`hybrid test`."""

from __future__ import annotations

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import note, print_json, printable, shown
from hybrid.core.errors import HybridError
from hybrid.core.workspace import BUILT_IN, domains_in, own_domains

if TYPE_CHECKING:
    from hybrid.classification.regression import Outcome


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

    Each is compared with the facts, rules and class that its file expects.
    """
    from hybrid.classification.choice import candidates, load
    from hybrid.classification.regression import accept, run_fixtures, untested_rules

    if domain or opening["rules"] or opening["model"]:
        domains = candidates(domain, **opening)[:1]
    else:
        names = own_domains(opening["workspace"]) or domains_in(BUILT_IN)
        domains = [load(name, **opening) for name in names]
    outcomes: list[Outcome] = []
    untested = {}
    for each in domains:
        found = run_fixtures(each)
        untested[each.name] = untested_rules(each, found)
        outcomes += found
        if found:
            _report(each.name, found, untested[each.name], err=output_format == "json")
    if not outcomes:
        file = shown(domains[0].files.data / "fixtures.toml")
        raise HybridError(f"There are no fixtures. Add cases to {file}, or from `hybrid review`.")
    changed = [outcome for outcome in outcomes if outcome.differences]
    accepted = update and bool(changed) and _agreed(changed, yes=yes)
    if accepted:
        accept(changed)
        note(f"Updated {len(changed)} of the cases.")
    elif changed and not update:
        note("If you meant these changes, add --update to accept them.")
    failed = [each for each in outcomes if each.broken or (each.differences and not accepted)]
    if output_format == "json":
        passed = sum(outcome.passed for outcome in outcomes)
        counts = {"passed": passed, "failed": len(failed), "updated": len(changed) * accepted}
        print_json({**counts, "untested_rules": untested, "cases": outcomes})
    if failed:
        raise SystemExit(1)


def _report(domain: str, outcomes: Sequence[Outcome], untested: list[str], *, err: bool) -> None:
    failed = [outcome for outcome in outcomes if not outcome.passed]
    images = sum(outcome.fixture.image is not None for outcome in outcomes)
    score = f"{len(outcomes) - len(failed)} of {len(outcomes)} cases pass"
    lines = [
        f"{domain}: {click.style(score, fg='red' if failed else 'green', bold=True)} "
        f"({images} with an image, {len(outcomes) - images} of facts alone)"
    ]
    for outcome in failed:
        name, file = printable(outcome.fixture.name), outcome.fixture.path.name
        lines.append(f"  {click.style('FAILED', fg='red')} {name} {click.style(file, dim=True)}")
        faults = [outcome.record.message] if outcome.broken else outcome.differences
        lines += [f"    {printable(str(fault))}" for fault in faults]
    if untested:
        lines.append(f"  No case fires {printable(', '.join(untested))}.")
    click.echo("\n".join(lines), err=err)


def _agreed(changed: Sequence[Outcome], *, yes: bool) -> bool:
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
