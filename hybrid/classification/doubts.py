"""When a label that the rules gave is too improbable to pass without a person."""

from collections.abc import Iterator

from hybrid.core.verdict import Doubt, Verdict

# A miss costs more than a false alarm, so "nothing here" may have only this share of the doubt
# that another class may have.
BACKGROUND_DOUBT = 0.5


def probability_doubts(
    verdict: Verdict, *, decided_from: float, background: str | None
) -> Iterator[Doubt]:
    """The doubt, if any, that the probabilities cast on a verdict's label."""
    if verdict.label is None:
        return
    label, chance = verdict.label, verdict.probability or 0.0
    rivals = {name: each for name, each in verdict.probabilities.items() if name != label}
    rival = max(rivals, key=rivals.__getitem__, default=None)
    if rival is not None and rivals[rival] > chance:
        message = f"{rival} is more probable ({rivals[rival]:.0%}) than {label} ({chance:.0%})."
        yield Doubt("likelier_class", message)
    elif chance < decided_from:
        closest = f"; {rival} is next, at {rivals[rival]:.0%}" if rival and rivals[rival] else ""
        yield Doubt("improbable", f"{label} is only {chance:.0%} probable{closest}.")
    elif label == background and 1 - chance > (1 - decided_from) * BACKGROUND_DOUBT:
        message = f"There is a {1 - chance:.0%} chance that this is more than {label}."
        yield Doubt("possible_miss", message)
