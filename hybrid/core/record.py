"""All that is known of one image. Every output is a view of records."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from hybrid.core.errors import HybridError
from hybrid.core.facts import Fact
from hybrid.core.verdict import Status, Step

FORMAT = 1
DIGITS = 6  # of probabilities and coverages


@dataclass(frozen=True)
class Record:
    """`label` is None unless the status is `decided` or `uncertain`.

    `message` says why for every status but `decided`. `explanation`, `provenance` and `extra`
    hold JSON values only. The keys of `extra`, such as a contact's `box`, stand at the top level
    of the JSON form.
    """

    image: str | None
    domain: str
    label: str | None
    status: Status
    probability: float | None = None
    message: str | None = None
    probabilities: Mapping[str, float] = field(default_factory=dict)
    facts: Mapping[str, Fact] = field(default_factory=dict)
    trace: tuple[Step, ...] = ()
    unfamiliar: bool = False  # unlike the model's training images
    explanation: Mapping[str, Any] | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    extra: Mapping[str, Any] = field(default_factory=dict)

    def to_dict(self) -> dict[str, Any]:
        return {
            "format": FORMAT,
            "image": self.image,
            "domain": self.domain,
            "label": self.label,
            "status": self.status,
            "probability": self.probability,
            "message": self.message,
            **self.extra,
            "probabilities": dict(self.probabilities),
            "facts": {name: _fact_to_dict(fact) for name, fact in self.facts.items()},
            "trace": [{**vars(step), "bindings": dict(step.bindings)} for step in self.trace],
            "unfamiliar": self.unfamiliar,
            "explanation": None if self.explanation is None else dict(self.explanation),
            "provenance": dict(self.provenance),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Record":
        if stored.get("format") != FORMAT:
            raise HybridError(
                f"The record has format {stored.get('format')}, and this release reads {FORMAT}. "
                "Upgrade hybrid."
            )
        own = {name: value for name, value in stored.items() if name in _OWN_KEYS}
        del own["format"]
        own["facts"] = {name: Fact(**fact) for name, fact in stored["facts"].items()}
        own["trace"] = tuple(Step(**step) for step in stored["trace"])
        extra = {name: value for name, value in stored.items() if name not in _OWN_KEYS}
        return cls(**own, extra=extra)


_OWN_KEYS = {"format", *(each.name for each in fields(Record))} - {"extra"}


def plain(result: Any) -> dict[str, Any]:
    """A dataclass in JSON's own types, so that it is the same once stored and read back."""
    return json.loads(json.dumps(asdict(result)))


def _fact_to_dict(fact: Fact) -> dict[str, Any]:
    return {**vars(fact), "probabilities": dict(fact.probabilities)}
