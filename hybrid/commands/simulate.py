"""`hybrid simulate`."""

from pathlib import Path

import click

from hybrid.commands import options
from hybrid.commands.output import print_json, track
from hybrid.core.errors import UsageError


@click.command(
    epilog="""\b
Examples:
  hybrid simulate --count 200 --out scenes
  hybrid simulate --kind airframe --kind hull --materials empty-seabed --out wrecks
  hybrid simulate --domain drain --count 50 --out drains
  hybrid simulate --recording 400 --out line"""
)
@options.domain("sonar", help="The simulator to use: sonar, seabed or drain.")
@options.out("A new or empty folder to write to.", required=True)
@click.option(
    "--count",
    "-n",
    type=click.IntRange(1, 10**6),
    default=100,
    metavar="N",
    show_default=True,
    help="How many images.",
)
@click.option(
    "--size",
    type=click.IntRange(32, 2048),
    default=224,
    metavar="PIXELS",
    show_default=True,
    help="The side of each image.",
)
@click.option(
    "--kind", "kinds", multiple=True, metavar="KIND", help="Draw only this kind. Can be repeated."
)
@click.option(
    "--materials", type=options.FOLDER, metavar="DIR", help="Real backgrounds to draw on."
)
@click.option(
    "--recording",
    type=click.IntRange(40, 200_000),
    metavar="METRES",
    help="Instead of images, write a side-scan line this long as XTF, with a list of its targets.",
)
@options.seed
@options.output_format()
def command(
    *,
    domain: str,
    out: Path,
    count: int,
    size: int,
    kinds: tuple[str, ...],
    materials: Path | None,
    recording: int | None,
    seed: int,
    output_format: str,
) -> None:
    """Draw images with exact masks and labels, which `hybrid train` and `evaluate` read."""
    from hybrid.authoring.simulated import write_examples, write_recording
    from hybrid.simulation.drawing import draw_examples

    if recording:
        source = click.get_current_context().get_parameter_source
        for name in ("domain", "count", "size", "kinds", "materials"):
            if source(name) is click.core.ParameterSource.COMMANDLINE:
                raise UsageError(f"--recording takes no --{name.replace('kinds', 'kind')}.")
        counts, what = write_recording(out, metres=recording, seed=seed), "targets"
    else:
        examples = draw_examples(
            domain.casefold(), count=count, size=size, kinds=kinds, materials=materials, seed=seed
        )
        counts, what = write_examples(track(examples, "Drawing", total=count), out), "images"
    if output_format == "json":
        print_json({"folder": out, what: counts.total(), "classes": counts})
    else:
        classes = ", ".join(f"{number:,} {name}" for name, number in counts.most_common())
        click.echo(f"Simulated {what} in {out}: {classes}.")
