"""`hybrid simulate`."""

from pathlib import Path

import click

from hybrid.commands import options, usage
from hybrid.commands.output import print_json, say, tally, track
from hybrid.core.errors import UsageError


@usage.command(
    "simulate --count 200 --out scenes",
    "simulate --kind airframe --kind hull --materials empty-seabed --out wrecks",
    "simulate --domain drain --count 50 --out drains",
    "simulate --recording 400 --out line",
)
@options.domain("sonar. seabed and drain have simulators too")
@options.out("A new or empty folder to write to.", required=True)
@options.number("--count -n", "N", 1, 10**6, "How many images.", default=100)
@options.number("--size", "PIXELS", 32, 2048, "The side of each image.", default=224)
@options.names("--kind kinds", "Draw only these kinds, such as hull,airframe.")
@click.option(
    "--materials", type=options.FOLDER, metavar="DIR", help="Real backgrounds to draw on."
)
@options.number(
    "--recording", "METRES", 40, 200_000, "Instead of images, write a survey line this long as XTF."
)
@options.number(
    "--crew",
    "STOPS",
    1,
    1000,
    "Instead, write a crew's photos of this many drains, and a register.",
)
@options.seed
@options.output_format()
def command(
    *,
    domain: str | None,
    out: Path,
    count: int,
    size: int,
    kinds: list[str],
    materials: Path | None,
    recording: int | None,
    crew: int | None,
    seed: int,
    output_format: str,
) -> None:
    """Draw images with exact masks and labels, which `hybrid train` and `evaluate` read."""
    from hybrid.authoring.simulated import write_crew_photos, write_examples, write_recording
    from hybrid.simulation.drawing import draw_examples

    if whole := "recording" if recording else crew and "crew":
        source = click.get_current_context().get_parameter_source
        for name in ("domain", "count", "size", "kinds", "materials", "crew"):
            if name != whole and source(name) is click.core.ParameterSource.COMMANDLINE:
                raise UsageError(f"--{whole} takes no --{name.replace('kinds', 'kind')}.")
    if crew:
        counts, what = write_crew_photos(out, stops=crew, seed=seed), "photos"
    elif recording:
        counts, what = write_recording(out, metres=recording, seed=seed), "targets"
    else:
        name = (domain or "sonar").casefold()
        examples = draw_examples(
            name, count=count, size=size, kinds=kinds, materials=materials, seed=seed
        )
        counts, what = write_examples(track(examples, "Drawing", total=count), out), "images"
    if output_format == "json":
        print_json({"folder": out, what: counts.total(), "classes": counts})
    else:
        say(f"Simulated {what} in {out}: {tally(counts)}.")
