"""The LIME options, for every command that explains."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from typing import Any

import click

from hybrid.explanation.options import EVIDENCE, LIMITS, METHODS, SEGMENTERS, LimeOptions

_FLAGS: dict[str, tuple[str, click.ParamType, str]] = {
    "seed": ("--seed", click.IntRange(0, 2**32 - 1), "The same seed gives the same explanation."),
    "method": ("--lime", click.Choice(METHODS), "stock: the lime package's published settings."),
    "segmenter": ("--segmenter", click.Choice(SEGMENTERS), "How LIME cuts the image up."),
    "regions": ("--superpixels", click.IntRange(*LIMITS["regions"]), "Regions to cut it into."),
    "samples": (
        "--samples",
        click.IntRange(*LIMITS["samples"]),
        "Perturbed images. By default, as many as settle the ranking.",
    ),
    "features": ("--features", click.IntRange(*LIMITS["features"]), "The most regions to show."),
    "classes": ("--top-classes", click.IntRange(*LIMITS["classes"]), "Classes to explain."),
    "evidence": ("--evidence", click.Choice(EVIDENCE), "Which regions to show."),
}


def lime_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass them to the command as one argument, `lime`."""

    @wraps(command)
    def gathered(*args: Any, **options: Any) -> Any:
        chosen = {name: options.pop(f"lime_{name}") for name in _FLAGS}
        return command(*args, lime=LimeOptions(**chosen), **options)

    decorated: Callable[..., Any] = gathered
    for field in reversed(fields(LimeOptions)):
        flag, kind, text = _FLAGS[field.name]
        decorated = click.option(
            flag,
            f"lime_{field.name}",
            type=kind,
            metavar="N" if isinstance(kind, click.IntRange) else None,
            default=field.default,
            show_default=True,
            help=text,
        )(decorated)
    return decorated
