"""What a model learnt from reviewers, applied to a contact's strength."""

import math

SUREST = 20.0  # log-odds


def rescored(strength: float, change: float) -> float:
    """The strength with `change` added to its log-odds."""
    raised = strength * math.exp(min(max(change, -SUREST), SUREST))
    return raised / (raised + 1 - strength)
