"""`hybrid reason`."""

from pathlib import Path
from typing import Any

import click

from hybrid.commands import options, usage
from hybrid.commands.output import print_json
from hybrid.commands.records import describe


@usage.command("reason --domain drain leaves=one mud=three water=zero grate=one")
@click.argument("facts", nargs=-1, metavar="FACT=VALUE...", callback=options.pairs)
@options.domain("a workspace's only one, else the one that has these facts")
@options.why_not
@options.export_owl
@options.output_format()
@options.workspace
@options.rules
@options.reasoner()
def command(
    facts: dict[str, str],
    domain: str | None,
    why_not: str | None,
    export_owl: Path | None,
    output_format: str,
    **opening: Any,
) -> None:
    """Decide from facts alone, without an image.

    A cue that is left out is open: there is a class only if each of its levels gives the same
    one. A measurement or context that is left out is unknown.
    """
    from hybrid.classification.loading import candidates

    opened = candidates(domain, facts=facts, **opening)[0]
    record = opened.reason(facts)
    if why_not:
        record = opened.why_not(record, why_not)
    if export_owl:
        opened.export_owl([record], export_owl)
    if output_format == "json":
        print_json(record)
    else:
        click.echo(describe(record))
