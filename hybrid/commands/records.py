"""Records on the terminal. Colour goes through click, since importing rich slows the start."""

import shutil
import sys
import textwrap
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import click

from hybrid.commands.output import printable, tally, to_json
from hybrid.core.facts import Fact
from hybrid.core.record import Record
from hybrid.reports.wording import (
    chance_shown,
    concluded,
    fact_value,
    fit_and_stability,
    main_facts,
    measurements,
    percent,
    standing,
    who_decided,
)

COLOURS = {"decided": "green", "uncertain": "yellow", "unusable": "magenta"}
SOURCES = {"user": "as given", "measured": "measured", "default": "not given"}
BAR = 10
CONTACTS_SHOWN = 10
RIVAL_FROM = 0.05


def print_records(records: Iterable[Record], output_format: str, *, detail: bool) -> None:
    """Print each record as it comes, so that memory stays flat and a pipe can start early."""
    if output_format == "csv":
        from hybrid.runs.export import record_row, write_csv

        write_csv(sys.stdout, map(record_row, records))
    elif output_format == "jsonl":
        for record in records:
            click.echo(to_json(record))
    elif output_format == "json":
        held = "["  # until it is known whether a comma follows: a progress bar needs whole lines
        for record in records:
            click.echo(held if held == "[" else f"{held},")
            held = to_json(record, indent=2 if detail else None)
        click.echo(f"{held}\n]")
    else:
        _print_text(records, detail=detail)


def describe(record: Record) -> str:
    """The verdict, then the facts and the rules behind it."""
    verdict = _styled(record.label or standing(record).replace("_", " "), record, bold=True)
    if record.label:
        chance = chance_shown(record) and f", {chance_shown(record)} probable"
        verdict += f"{chance}, {_styled(standing(record), record)}"
    title = f"{printable(record.image)}: " if record.image else ""
    lines = [f"{title}{verdict} {_dim(f'({record.domain} domain)')}"]
    lines += _wrapped(record.message or "") + _wrapped(who_decided(record))
    unsaid = (
        each for each in record.probabilities.items() if each[0] not in (record.message or "")
    )
    rivals = _rivals(unsaid if record.label else record.probabilities.items(), record.label)
    lines += _wrapped(rivals and f"{'Otherwise' if record.label else 'Possible'}: {rivals}.")
    lines += _wrapped(concluded(record) and f"The rules add {concluded(record)}")
    lines += _section("Why", _argument(record))
    lines += _section("Facts", _facts(record))
    lines += _section("Contacts", _contacts(record))
    explanation = record.explanation or {}
    changes = [*explanation.get("alternatives", ()), explanation.get("second_look")]
    lines += _section("What would change it", _sentences(filter(None, changes)))
    if why_not := record.extra.get("why_not"):
        lines += _section(f"Why not {why_not['class']}", _sentences(why_not["rules"]))
    lines += _section("Explanation", _explanation(explanation))
    return "\n".join(lines)


def _print_text(records: Iterable[Record], *, detail: bool) -> None:
    labels, statuses, domains = Counter[str](), Counter[str](), Counter[str]()
    for record in records:
        gap = "\n" if statuses else ""
        click.echo(gap + describe(record) if detail else _line(record))
        labels.update([record.label] if record.label else [])
        statuses[standing(record)] += 1
        domains.update([record.domain] if record.label else [])
    if statuses.total() > 1:
        click.echo(f"\n{statuses.total():,} images: {tally(statuses)}.")
        if labels:
            click.echo(f"Classes ({' and '.join(domains)}): {tally(labels)}.")


def _line(record: Record) -> str:
    chance = chance_shown(record)
    name = printable(record.image or "")
    reason = printable(who_decided(record) or record.message or "").removeprefix(f"{name}: ")
    status = _styled(f"{standing(record):9}", record)
    return f"{record.label or '-':17} {chance:>4}  {status}  {name}{reason and _dim('  ' + reason)}"


def _facts(record: Record) -> Iterator[str]:
    main = main_facts(record)
    values = {n: it.value if it.number is None else fact_value(it) for n, it in main.items()}
    left, right = (max(map(len, column), default=0) for column in (main, values.values()))
    for name, fact in main.items():
        value = click.style(f"{printable(values[name]):{right}}", bold=True)
        yield f"  {printable(name):{left}}  {value}  {_certainty(fact)}"
    measured = measurements(record).items()
    others = {
        "Also measured": [f"{name} {fact_value(it)}" for name, it in measured if name not in main],
        "Not known": [
            name for name, it in record.facts.items() if it.source == "default" and name not in main
        ],
    }
    for title, listed in others.items():
        yield from map(_dim, _wrapped(f"{title}: {', '.join(listed)}." if listed else ""))


def _contacts(record: Record) -> Iterator[str]:
    contacts = record.extra.get("contacts") or ()
    for number, each in enumerate(contacts[:CONTACTS_SHOWN], 1):
        verdict = f"{each['label']}, {percent(each['probability'])}, " if each["label"] else ""
        yield f"  {number}. {printable(verdict)}{each['status']}  " + _dim(f"box {each['box']}")
    if (more := len(contacts) - CONTACTS_SHOWN) > 0:
        yield f"  ... and {more:,} more, in --format json."


def _certainty(fact: Fact) -> str:
    if fact.source != "detector":
        return _dim(SOURCES[fact.source])
    covers = "" if fact.coverage is None else f"covers {percent(fact.coverage)}"
    chance = fact.probabilities.get(fact.value, 0)
    bar = "█" * round(chance * BAR) + _dim("░" * (BAR - round(chance * BAR)))
    rivals = _rivals(fact.probabilities.items(), fact.value)
    return f"{covers:12} {bar} {percent(chance):>4} sure{rivals and _dim(f'  or {rivals}')}"


def _argument(record: Record) -> Iterator[str]:
    shown = {name: fact_value(it) for name, it in measurements(record).items()}
    for number, step in enumerate(record.argument, 1):
        matched = ", ".join(f"{n} is {shown.get(n, value)}" for n, value in step.bindings.items())
        yield f"  {number}. {click.style(printable(step.rule), bold=True)}"
        yield from _wrapped(step.comment, indent=5)
        yield from map(_dim, _wrapped(f"{matched} → {step.concludes}".strip(), indent=5))
    if names := ", ".join(step.rule for step in record.asides):
        yield from map(_dim, _wrapped(f"Also fired, with no part in the verdict: {names}."))


def _explanation(explanation: Mapping[str, Any]) -> Iterator[str]:
    for name, lime in list(explanation.get("classes", {}).items())[:1]:
        trust = fit_and_stability(lime["fit"], lime["stability"])
        subject = f"LIME for {name}, from {explanation['samples']} samples."
        yield from _wrapped(f"{subject} {trust} {lime['weakness'] or ''}")
    for kind in "report", "figure":
        if explanation.get(kind):
            yield f"  {kind.title()}: {printable(explanation[kind])}"


def _sentences(findings: Iterable[Mapping[str, Any]]) -> list[str]:
    return [line for each in findings for line in _wrapped(each["sentence"])]


def _section(title: str, lines: Iterable[str]) -> list[str]:
    lines = list(lines)
    return ["", click.style(title, underline=True), *lines] if lines else []


def _wrapped(text: str, *, indent: int = 2) -> list[str]:
    width, margin = min(shutil.get_terminal_size((100, 24)).columns, 100), " " * indent
    return textwrap.wrap(
        printable(text),
        width,
        initial_indent=margin,
        subsequent_indent=margin,
        break_long_words=False,
        break_on_hyphens=False,
    )


def _rivals(chances: Iterable[tuple[str, float]], chosen: str | None) -> str:
    likely = [(chance, name) for name, chance in chances if name != chosen and chance >= RIVAL_FROM]
    return ", ".join(f"{name} {percent(each)}" for each, name in sorted(likely, reverse=True)[:3])


def _styled(text: str, record: Record, *, bold: bool = False) -> str:
    return click.style(printable(text), fg=COLOURS.get(record.status, "red"), bold=bold)


def _dim(text: str) -> str:
    return click.style(text, dim=True)
