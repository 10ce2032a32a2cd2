"""The LIME options, for every command that explains."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from hybrid.commands import options
from hybrid.explanation.options import EVIDENCE, LIMITS, METHODS, SEGMENTERS, LimeOptions

_FLAGS = {
    "seed": ("--seed", "The same seed gives the same explanation."),
    "method": ("--lime", "stock has the lime package's published settings."),
    "segmenter": ("--segmenter", "How LIME cuts the image up."),
    "regions": ("--superpixels", "How many regions to cut it into."),
    "samples": ("--samples", "Perturbed images. Default: as many as settle the ranking."),
    "features": ("--features", "The most regions to show."),
    "classes": ("--top-classes", "How many classes to explain."),
    "evidence": ("--evidence", "Which regions to show."),
}
_CHOICES = {"method": METHODS, "segmenter": SEGMENTERS, "evidence": EVIDENCE}
_RANGES = {"seed": (0, 2**32 - 1), **LIMITS}


def lime_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """Add the options, and pass them to the command as one argument, `lime`."""

    @wraps(command)
    def gathered(**given: Any) -> Any:
        lime = LimeOptions(**{name: given.pop(f"lime_{name}") for name in _FLAGS})
        return command(lime=lime, **given)

    for name, (flag, text) in reversed(_FLAGS.items()):
        flags = f"{flag} lime_{name}"
        settings = {"default": getattr(LimeOptions, name), "section": "With --explain"}
        if name in _CHOICES:
            options.choice(flags, _CHOICES[name], text, **settings)(gathered)
        else:
            options.number(flags, "N", *_RANGES[name], text, **settings)(gathered)
    return gathered
