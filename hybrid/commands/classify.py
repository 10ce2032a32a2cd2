"""`hybrid classify`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from hybrid.classification.domain import Domain
from hybrid.commands import options, usage
from hybrid.commands.lime_options import lime_options
from hybrid.commands.output import counted, finish, note, track
from hybrid.commands.records import print_records
from hybrid.core.errors import UsageError
from hybrid.core.record import Record
from hybrid.explanation.options import LimeOptions

DEFAULT_OUT = Path("hybrid-out")


@usage.command(
    "classify wreck.png --explain",
    "classify wreck.png --set length=25 --why-not Plane",
    "classify photos --out run --format csv",
)
@click.argument("paths", nargs=-1, metavar="PATH...", type=options.ANY_PATH)
@options.domain("the one that each image belongs to")
@click.option("--explain", is_flag=True, help="Explain each verdict, with a page and a figure.")
@options.out(f"Keep the run here, or resume it. Default with --explain: {DEFAULT_OUT}.")
@options.output_format("jsonl", "csv")
@options.named_values("--set facts", "FACT=VALUE", "Correct a fact, or supply one such as rain.")
@click.option(
    "--context",
    type=options.FILE,
    help="A table of each image's context. Default: context.csv beside the images.",
)
@click.option(
    "--region",
    metavar='"X,Y X,Y X,Y"',
    help="Measure coverage in this polygon, given in pixels or in fractions of the image.",
)
@options.why_not
@options.export_owl
@options.workspace
@options.rules
@options.model
@options.reasoner()
@options.cluster
@lime_options
def command(
    *,
    paths: tuple[Path, ...],
    domain: str | None,
    explain: bool,
    out: Path | None,
    output_format: str,
    facts: dict[str, str],
    context: Path | None,
    region: str | None,
    why_not: str | None,
    export_owl: Path | None,
    model: Path | None,
    cluster: str | None,
    lime: LimeOptions,
    **opening: Any,
) -> None:
    """Classify images, or folders of them, and say which facts and rules decided.

    An image that cannot be read gets an error record, the rest go on, and the exit status is 1.
    With no PATH, the run in --out is decided again from its stored facts, and printed.
    """
    from hybrid.classification.batch import Request, classify_all
    from hybrid.classification.loading import candidates
    from hybrid.classification.stored import refreshed_domains, stored_records
    from hybrid.images.find import find_inputs

    if paths:
        asked = [why_not] if why_not else []
        out = out or (DEFAULT_OUT if explain else None)
        domains = candidates(domain, model=model, facts=facts, classes=asked, run=out, **opening)
        images = find_inputs(paths)
        request = Request(
            facts, region, explain, lime=lime, out=out, context=context, cluster=cluster
        )
        records = classify_all(domains, images, request, paths)
        found = track(records, "Classifying", total=len(images))
    elif out and not (explain or facts or context or region or model):
        domains, images = refreshed_domains(out, domain=domain, **opening), []
        found = stored_records(out)
    else:
        raise click.UsageError("Name the images, or folders of them, to classify.")
    detail = len(images) == 1 or explain or bool(why_not)
    statuses = _show(found, domains, output_format, detail, why_not, export_owl)
    if out and statuses.total() > 1:
        note(f"To check and correct these verdicts: {usage.typed('review', out)}")
    if failed := statuses["error"]:
        said = f"{failed:,} of {counted(statuses.total(), 'image')} failed. Each record says why."
        finish(errors=[said])


def _show(
    found: Iterator[Record],
    domains: list[Domain],
    output_format: str,
    detail: bool,
    why_not: str | None,
    export_owl: Path | None,
) -> Counter[str]:
    by_name, statuses, exported = {each.name: each for each in domains}, Counter[str](), []
    if why_not:
        domains[0].class_named(why_not)

    def records() -> Iterator[Record]:
        for record in found:
            statuses[record.status] += 1
            if export_owl and record.facts:
                exported.append(record)
            yield by_name[record.domain].why_not(record, why_not) if why_not else record

    print_records(records(), output_format, detail=detail)
    if export_owl:
        used = {record.domain for record in exported} or {domains[0].name}
        if len(used) > 1:
            raise UsageError("--export-owl writes one domain's facts. Choose it with --domain.")
        by_name[used.pop()].export_owl(exported, export_owl)
    return statuses
