"""`hybrid rules`: show, edit and check. Comparing and scoring are in `rules_analysis`."""

from __future__ import annotations

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, rules_analysis, usage
from hybrid.commands.output import counted, note, print_json, printable, say, shown, warn
from hybrid.commands.rules_analysis import chosen, print_changes

if TYPE_CHECKING:
    from hybrid.workbench.check import CheckReport
    from hybrid.workbench.edit import EditEffect


@click.group(epilog=usage.examples(["rules check --domain drain"]))
def command() -> None:
    """Show, check, edit, compare and score rules."""


@usage.command("rules show --domain drain --format swrl > mine.swrl")
@chosen
@options.output_format("swrl", "owl")
def show(
    domain: str | None, workspace: Path | None, rules: Path | None, output_format: str
) -> None:
    """List the rules of a domain, or those in any file, in SWRLTab syntax.

    `--format owl` turns rule text into a file for Protégé.
    """
    from hybrid.ontology.loader import read_document, with_imports
    from hybrid.ontology.swrl_text import OVERRIDES, format_overrides, format_rules
    from hybrid.ontology.writer import as_ontology
    from hybrid.workbench.choice import domain_for

    if output_format == "owl":
        click.echo(as_ontology(domain_for(domain, workspace, rules), rules), nl=False)
        return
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
    from hybrid.workbench.jobs import check_rules

    report = check_rules(domain, workspace=workspace, rules=rules, keep=keep)
    print_json(report) if output_format == "json" else _print_report(report)
    if report.errors or (fail_on == "warning" and report.warnings):
        raise SystemExit(1)


def _editing(*examples: str) -> Callable[[Any], click.Command]:
    return lambda function: usage.command(*examples)(chosen(options.output_format()(function)))


@_editing("rules add 'sunk: Image(?i) ^ water_level(?i, three) -> Fully_Blocked(?i)'")
@click.argument("texts", nargs=-1, required=True, metavar="RULE...")
@click.option("--name", help="The rule's name, if its text does not start with one.")
@click.option("--comment", help="One plain sentence, which traces print.")
@click.option("--replace", is_flag=True, help="Take the place of any rule that has the same name.")
@options.names("--new-class", "Classes that the rules bring in, to be added as verdicts.")
def add(
    texts: tuple[str, ...],
    name: str | None,
    comment: str | None,
    replace: bool,
    new_class: list[str],
    **where: Any,
) -> None:
    """Add rules, written as in the SWRLTab, and show what they change.

    RULE is a rule, or a .swrl file of them. To bring in an intermediate class, give the rule that
    concludes it together with one that uses it. A rule that could not run is refused.
    """
    from hybrid.ontology.swrl_text import retitled
    from hybrid.reasoning.findings import FaultyRules

    if name or comment:
        if len(texts) > 1 or "(" not in texts[0]:
            raise click.UsageError(
                "With several rules, write each as 'name: ... -> ...  # Sentence.'"
            )
        texts = (retitled(texts[0], name, comment),)
    try:
        _edit(add=texts, replace=replace, new_classes=new_class, **where)
    except FaultyRules as error:
        question = f"Add {' and '.join(error.new_classes)} to the classes that a verdict can have?"
        if not (error.new_classes and sys.stdin.isatty() and click.confirm(question, err=True)):
            raise
        _edit(add=texts, replace=replace, new_classes=[*new_class, *error.new_classes], **where)


@_editing("rules remove silted --workspace gullies")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def remove(names: tuple[str, ...], **where: Any) -> None:
    """Delete rules, and show what that changes."""
    _edit(remove=names, **where)


@_editing("rules disable storm_flow --workspace gullies")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def disable(names: tuple[str, ...], **where: Any) -> None:
    """Switch rules off. They stay in the file."""
    _edit(disable=names, **where)


@_editing("rules enable storm_flow --workspace gullies")
@click.argument("names", nargs=-1, required=True, metavar="NAME...")
def enable(names: tuple[str, ...], **where: Any) -> None:
    """Switch rules on again."""
    _edit(enable=names, **where)


@_editing("rules override Pipeline Ship Unknown_Contact --workspace harbour")
@click.argument("winner", metavar="CLASS")
@click.argument("losers", nargs=-1, required=True, metavar="VERDICT...")
@click.option("--remove", is_flag=True, help="Take the override away again.")
def override(winner: str, losers: tuple[str, ...], remove: bool, **where: Any) -> None:
    """Let a class override verdicts, where rules give both."""
    where["remove_overrides" if remove else "overrides"] = {winner: losers}
    _edit(**where)


@_editing(
    "rules define class Pipeline --comment 'A pipe or cable on the seabed.'",
    "rules define measurement depth --unit m",
    "rules define measurement crack_span --measured-by pixels --measured-on crack",
    "rules define context season spring summer autumn winter",
    "rules define cut mud two 30%",
)
@click.argument("kind", type=click.Choice(("class", "measurement", "context", "cut")))
@click.argument("name")
@click.argument("values", nargs=-1, metavar="[VALUE]...")
@click.option("--comment", default="", help="One sentence that says what it is.")
@click.option("--unit", default="", help="A measurement's unit.")
@click.option(
    "--measured-by",
    default="",
    metavar="MEASURE",
    help="How it is taken from a picture. Default: you supply it.",
)
@click.option("--measured-on", default="", metavar="CUE", help="The cue that it is taken on.")
def define(
    domain: str | None,
    kind: Any,
    name: str,
    values: tuple[str, ...],
    output_format: str,
    **more: Any,
) -> None:
    """Add a class, a measurement or context to the vocabulary, or move a cut.

    Context needs its values. A cut needs a cue, a level, and the share at which that level starts.
    Nothing has to be trained again.
    """
    from hybrid.workbench import jobs

    _print_effect(jobs.define(domain, kind, name, *values, **more), output_format)


def _edit(output_format: str, **changes: Any) -> None:
    from hybrid.workbench.jobs import edit_rules

    _print_effect(edit_rules(**changes), output_format)


def _print_effect(effect: EditEffect, output_format: str) -> None:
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


for each in show, check, add, remove, disable, enable, override, define, *rules_analysis.COMMANDS:
    command.add_command(each)
