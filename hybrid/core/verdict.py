"""What the rules say of one set of facts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["decided", "uncertain", "no_rule", "conflict", "unusable", "error"]


@dataclass(frozen=True)
class Step:
    """One rule or axiom that fired."""

    rule: str
    swrl: str
    comment: str
    bindings: Mapping[str, str]  # the facts that it matched, by name
    concludes: str
    decisive: bool = True  # the derivation of the class, or of a doubt about it, uses this step

    @property
    def sentence(self) -> str:
        """The rule's own sentence, or one made of its name."""
        said = self.comment or f'The rule "{self.rule}" gives {self.concludes}'
        return said if said.endswith((".", "!", "?")) else f"{said}."


@dataclass(frozen=True)
class Doubt:
    """A reason why a person should look. Any doubt makes a verdict `uncertain`."""

    kind: str
    message: str  # one sentence
    about: Literal["picture", "verdict"] = "verdict"  # the latter is worked out at each decision


@dataclass(frozen=True)
class Verdict:
    """`label` is None unless the status is `decided` or `uncertain`; `message` then says why."""

    label: str | None
    status: Status
    probability: float | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    trace: tuple[Step, ...] = ()
    message: str | None = None
    doubts: tuple[Doubt, ...] = ()
    values: Mapping[str, str | float] = field(default_factory=dict)  # such as a priority or a note
