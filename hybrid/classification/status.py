"""When a label that the rules gave still needs a person."""

from dataclasses import replace

from hybrid.core.verdict import Verdict

# A miss costs more than a false alarm, so "nothing here" may have only this share of the doubt
# that another class may have.
BACKGROUND_DOUBT = 0.5


def weigh(
    verdict: Verdict, *, decided_from: float, unfamiliar: bool, background: str | None
) -> Verdict:
    """Mark a verdict `uncertain`, with the reasons. The label never changes."""
    if verdict.label is None:
        return verdict
    label, chances = verdict.label, verdict.probabilities
    chance = verdict.probability or 0.0
    rivals = {name: each for name, each in chances.items() if name != label}
    rival = max(rivals, key=rivals.__getitem__, default=None)
    doubts = []
    if rival is not None and rivals[rival] > chance:
        doubts.append(
            f"{rival} is more probable ({rivals[rival]:.0%}) than {label} ({chance:.0%})."
        )
    elif chance < decided_from:
        closest = f"; {rival} is next, at {rivals[rival]:.0%}" if rival and rivals[rival] else ""
        doubts.append(f"{label} is only {chance:.0%} probable{closest}.")
    elif label == background and 1 - chance > (1 - decided_from) * BACKGROUND_DOUBT:
        doubts.append(f"There is a {1 - chance:.0%} chance that this is more than {label}.")
    if unfamiliar:
        doubts.append("The image is unlike those that the detector was trained on.")
    return replace(verdict, status="uncertain", message=" ".join(doubts)) if doubts else verdict
