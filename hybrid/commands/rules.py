"""`hybrid rules`: show, edit and check. Comparing and scoring are in `rules_analysis`."""

from __future__ import annotations

from collections.abc import Callable
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, rules_analysis, usage
from hybrid.commands.output import counted, note, print_json, printable, say, shown, warn
from hybrid.commands.rules_analysis import chosen, print_changes
from hybrid.core.errors import HybridError

if TYPE_CHECKING:
    from hybrid.workbench.check import CheckReport
    from hybrid.workbench.draft import RuleDraft


@click.group(epilog=usage.examples(["rules check --domain drain"]))
def command() -> None:
    """Show, check, edit, compare and score rules."""


@usage.command("rules show --domain drain --format swrl > mine.swrl")
@chosen
@options.output_format("swrl")
def show(
    domain: str | None, workspace: Path | None, rules: Path | None, output_format: str
) -> None:
    """List the rules of a domain, or those in any file, in SWRLTab syntax."""
    from hybrid.ontology.loader import read_document, with_imports
    from hybrid.ontology.swrl_text import OVERRIDES, format_overrides, format_rules
    from hybrid.workbench.choice import domain_for

    document = read_document(rules or domain_for(domain, workspace).rules)
    for message in with_imports([document])[1]:
        warn(message)
    if output_format == "json":
        fields = ("name", "swrl", "enabled", "comment")
        print_json([{name: getattr(rule, name) for name in fields} for rule in document.rules])
    elif output_format == "swrl":
        click.echo(format_rules(document.rules) + format_overrides(document.overrides), nl=False)
    else:
        for rule in document.rules:
            title = click.style(printable(rule.name), bold=True) + " (off)" * (not rule.enabled)
            click.echo(f"{title}  {printable(rule.comment)}".rstrip())
            click.echo(f"    {click.style(printable(rule.swrl), dim=True)}")
        for line in format_overrides(document.overrides).splitlines():
            say(line.removeprefix(f"{OVERRIDES} ").replace(">", "overrides"))
        note(f"{counted(len(document.rules), 'rule')} in {shown(document.path)}")


@usage.command("rules check --domain drain --rules mine.swrl")
@chosen
@options.choice("--fail-on", ("error", "warning"), "The least finding that gives exit status 1.")
@click.option(
    "--keep", is_flag=True, help="Store Pellet's answers in rules/answers, to share them."
)
@options.output_format()
def check(
    domain: str | None,
    workspace: Path | None,
    rules: Path | None,
    fail_on: str,
    keep: bool,
    output_format: str,
) -> None:
    """Find conflicts, gaps and mistakes, over every combination of facts."""
    from hybrid.workbench.check import check
    from hybrid.workbench.choice import domain_for

    if keep and rules:
        raise click.UsageError("--keep is for a domain's own rules. Leave out --rules.")
    report = check(domain_for(domain, workspace, rules), rules=rules, keep=keep)
    print_json(report) if output_format == "json" else _print_report(report)
    if report.errors or (fail_on == "warning" and report.warnings):
        raise SystemExit(1)


def _editing(example: str) -> Callable[[Any], click.Command]:
    return lambda function: usage.command(example)(chosen(options.output_format()(function)))


@_editing("rules add 'sunk: Image(?i) ^ water_level(?i, three) -> Fully_Blocked(?i)'")
@click.argument("texts", nargs=-1, required=True, metavar="RULE...")
@click.option("--name", help="The rule's name, if its text does not start with one.")
@click.option("--comment", help="One plain sentence, which traces print.")
@click.option("--replace", is_flag=True, help="Take the place of the rule that has the same name.")
def add(
    texts: tuple[str, ...], name: str | None, comment: str | None, replace: bool, **where: Any
) -> None:
    """Add rules, written as in the SWRLTab, and show what they change.

    RULE is a rule, or a .swrl file of them. To bring in an intermediate class, give the rule that
    concludes it together with one that uses it. A rule that could not run is refused.
    """
    texts = tuple(rule for text in texts for rule in _rules_in(text))
    if len(texts) > 1 and (name or comment):
        raise click.UsageError("With several rules, write each as 'name: ... -> ...  # Sentence.'")
    _edit(
        lambda draft, text: draft.add(text, name=name, comment=comment, overwrite=replace),
        texts,
        **where,
    )


@_editing("rules remove silted --workspace gullies")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def remove(names: tuple[str, ...], **where: Any) -> None:
    """Delete rules, and show what that changes."""
    _edit(lambda draft, name: draft.remove(name), names, **where)


@_editing("rules disable storm_flow --workspace gullies")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def disable(names: tuple[str, ...], **where: Any) -> None:
    """Switch rules off. They stay in the file."""
    _edit(lambda draft, name: draft.switch(name, False), names, **where)


@_editing("rules enable storm_flow --workspace gullies")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def enable(names: tuple[str, ...], **where: Any) -> None:
    """Switch rules on again."""
    _edit(lambda draft, name: draft.switch(name, True), names, **where)


def _rules_in(text: str) -> list[str]:
    from hybrid.ontology.loader import read_document

    if not text.lower().endswith(".swrl") or "(?" in text:
        return [text]
    rules = read_document(Path(text)).rules
    if not (found := [f"{r.name}: {r.swrl}  # {r.comment}" for r in rules if r.enabled]):
        raise HybridError(f"{text} has no rule that is switched on, so nothing was added.")
    return found


def _edit(
    change: Callable[[RuleDraft, str], RuleDraft],
    items: tuple[str, ...],
    domain: str | None,
    workspace: Path | None,
    rules: Path | None,
    output_format: str,
) -> None:
    from hybrid.workbench.choice import editable
    from hybrid.workbench.edit import apply_edit

    files = editable(domain, workspace, rules)
    effect = apply_edit(files, rules, lambda draft: reduce(change, items, draft))
    if output_format == "json":
        print_json(effect)
        return
    say(f"Saved {shown(effect.path)}.")
    if effect.diff:
        print_changes(effect.diff)
    _print_report(effect.report)


def _print_report(report: CheckReport) -> None:
    for title, colour, findings in (
        ("error", "red", report.errors),
        ("warning", "yellow", report.warnings),
    ):
        for finding in findings:
            start = click.style(
                f"{title} ({finding.kind.replace('_', ' ')}):", fg=colour, bold=True
            )
            click.echo(f"{start} " + "\n".join(map(printable, finding.message.splitlines())))
    tally = f"{counted(len(report.errors), 'error')}, {counted(len(report.warnings), 'warning')}"
    if report.combinations:
        rules = counted(report.rules, "rule")
        say(f"Checked {rules} on {report.combinations:,} combinations: {tally}.")
    else:
        say(f"The rules cannot run: {tally}. Conflicts and gaps are checked once they do.")


for each in show, check, add, remove, disable, enable, *rules_analysis.COMMANDS:
    command.add_command(each)
