"""`hybrid rules diff`, `table`, `score` and `suggest`."""

from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import (
    counted,
    finish,
    note,
    print_json,
    print_table,
    printable,
    progress,
    say,
    track,
)

if TYPE_CHECKING:
    from hybrid.classification.domain import Domain
    from hybrid.workbench.diff import Diff
    from hybrid.workbench.samples import LabelledCases

MISTAKES_SHOWN = 20
_domain = options.domain("the one that --rules fits, a workspace's only one, or sonar")
_labelled = click.argument("labelled", nargs=-1, required=True, type=options.EXISTING)


def chosen(function: Any) -> Any:
    return _domain(options.workspace(options.rules(function)))


@usage.command("rules diff drain gullies photos", "rules diff old.swrl new.swrl run")
@click.argument("old")
@click.argument("new")
@click.argument("images", nargs=-1, type=options.EXISTING, metavar="[IMAGES|RUN]...")
@options.domain("the one that the files fit")
@options.workspace
@options.output_format()
def diff(
    old: str,
    new: str,
    images: tuple[Path, ...],
    domain: str | None,
    workspace: Path | None,
    output_format: str,
) -> None:
    """Show which combinations of facts, and which images, change class.

    OLD and NEW are each a rules file, a domain's name or a workspace. The images of a run are
    compared from their stored facts.
    """
    from hybrid.workbench.choice import side
    from hybrid.workbench.diff import diff, records_of, with_images

    before, after = (side(each, domain, workspace) for each in (old, new))
    found = diff(before.rulebook, after.rulebook)
    if images:
        found = with_images(found, before, after, track(records_of(before, images), "Comparing"))
    if output_format == "json":
        print_json(found)
    else:
        print_changes(found)
        if images:
            click.echo(f"{len(found.images):,} of {found.images_compared:,} images change class.")
        if found.images:
            rows = [
                (each.image, each.old, each.new, ", ".join(each.new_rules)) for each in found.images
            ]
            print_table(["Image", "Was", "Now", "Rules that fire now"], rows)
    finish(errors=found.failures)


def print_changes(found: Diff) -> None:
    """The rules that differ, and the combinations that change class."""
    for kind in "added", "removed", "edited":
        if names := getattr(found, kind):
            say(f"{kind.title()}: {', '.join(names)}")
    click.echo(f"{found.changed:,} of {found.combinations:,} combinations change class.")
    for change in found.changes:
        title = click.style(printable(f"{change.old} -> {change.new}"), bold=True)
        click.echo(f"  {title} ({change.combinations:,}): {printable(change.condition)}")
    for each in found.notes:
        say(each)


@usage.command("rules table --domain drain --out drain-rules.html")
@chosen
@click.option("--out", "-o", type=options.ANY_PATH, help="A .csv or .html file, or a folder.")
@options.output_format("csv", "html")
def table(out: Path | None, output_format: str, **where: Any) -> None:
    """Print the decision table.

    Text and HTML are condensed to a few lines; CSV and JSON have a row for each combination,
    if there are at most 262,144.
    """
    from hybrid.core.tables import write_rows
    from hybrid.workbench import decision_table as tables

    rulebook = _open(**where).rulebook
    if out:
        for path in tables.write(rulebook, out):
            note(f"Wrote {path}")
    if output_format == "json":
        print_json(list(tables.every_row(rulebook)))
    elif out:
        return
    elif output_format == "csv":
        write_rows(sys.stdout, tables.columns(rulebook), tables.every_row(rulebook))
    elif output_format == "html":
        click.echo(tables.page(rulebook))
    else:
        lines = tables.condensed(rulebook)
        names = tables.deciding_facts(rulebook, lines)
        rows = [
            [
                line.result,
                *(line.region.spans.get(name, "·") for name in names),
                ", ".join(line.rules) + " (in part)" * (not line.whole),
            ]
            for line in lines
        ]
        print_table(["Class", *names, "Decided by"], rows)


@usage.command("rules score labelled-photos --domain drain")
@_labelled
@chosen
@options.output_format()
def score(labelled: tuple[Path, ...], output_format: str, **where: Any) -> None:
    """Count how often each rule fires and is right.

    LABELLED is a folder with a folder for each class, or a CSV file with the columns image and
    label. Where facts are labelled too, each error is traced to a detector or to a rule.
    """
    from hybrid.workbench.score import score_rules

    domain = _open(**where)
    read = _samples(domain, labelled)
    result = score_rules(domain.rulebook, read.samples)
    if output_format == "json":
        print_json(result)
    else:
        rows = [
            (each.name, each.concludes, each.fired, f"{each.right} ({each.right / each.fired:.0%})")
            for each in result.rules
            if each.fired
        ]
        print_table(["Rule", "Concludes", "Fired", "Right"], rows)
        if idle := [each.name for each in result.rules if not each.fired]:
            say(f"Never fired: {', '.join(idle)}.")
        click.echo(f"\nThe verdict is right for {result.right:,} of {result.images:,} images.")
        if result.mistakes:
            click.echo(
                "Errors: {detector} from a detector, {rule} from a rule, and {unknown} with too "
                "few labelled facts to tell.\n".format(**result.causes)
            )
            shown = sorted(result.mistakes, key=lambda each: each.cause != "rule")[:MISTAKES_SHOWN]
            wrong = [
                (Path(m.image).name, m.label, m.verdict, f"{m.cause}: {m.detail}") for m in shown
            ]
            print_table(["Image", "Label", "Verdict", "Cause"], wrong)
        if len(result.mistakes) > MISTAKES_SHOWN:
            click.echo("--format json lists them all.")
    finish(warnings=read.notes, errors=read.failures)


@usage.command("rules suggest labelled-photos --domain drain > ideas.swrl")
@_labelled
@chosen
@options.number("--conditions", "N", 1, 12, "The most conditions in one rule.", default=4)
@options.number("--support", "N", 1, None, "The fewest images that a rule must fire on.", default=3)
@options.output_format()
def suggest(
    labelled: tuple[Path, ...], conditions: int, support: int, output_format: str, **where: Any
) -> None:
    """Offer rules learnt from labelled images. Nothing is changed.

    Labelled facts are used where there are any, and the detector's otherwise. The output is a
    .swrl file, to try with --rules, or to prune and give to `hybrid rules add`.
    """
    from hybrid.workbench.suggest import suggest_rules

    domain = _open(**where)
    read = _samples(domain, labelled)
    found = suggest_rules(domain.rulebook, read.samples, conditions=conditions, support=support)
    if output_format == "json":
        print_json([vars(each) for each in found])
    else:
        for each in found:
            click.echo(
                f"# Right on {each.right} of {each.fires} images; against today's rules it mends "
                f"{each.fixes} and spoils {each.breaks}."
            )
            click.echo(printable(f"{each.name}: {each.swrl}  # {each.comment}") + "\n")
    advice = "The counts are on those images, so try a rule on others with `hybrid rules score`."
    if not found:
        advice = f"No pattern holds on {support} of them or more. Label more, or lower --support."
    note(
        f"{counted(len(found), 'suggestion')} from {counted(len(read.samples), 'image')}. {advice}"
    )
    finish(warnings=read.notes, errors=read.failures)


def _open(domain: str | None, workspace: Path | None, rules: Path | None) -> Domain:
    from hybrid.classification.domain import Domain
    from hybrid.workbench.choice import domain_for

    return Domain(domain_for(domain, workspace, rules), rules=rules)


def _samples(domain: Domain, paths: tuple[Path, ...]) -> LabelledCases:
    from hybrid.workbench.samples import read_samples

    with progress("Reading facts") as report:
        return read_samples(domain, paths, report)


COMMANDS = (diff, table, score, suggest)
