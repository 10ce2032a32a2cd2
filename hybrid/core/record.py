"""All that is known of one image. Every output is a view of records."""

import json
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import asdict, dataclass, field, fields
from typing import Any

from hybrid.core.facts import Fact
from hybrid.core.formats import check_format
from hybrid.core.verdict import Doubt, Status, Step

FORMAT = 1
DIGITS = 6  # of probabilities and coverages
UNFAMILIAR = Doubt(
    "unfamiliar", "The image is unlike those that the detector was trained on.", about="picture"
)


@dataclass(frozen=True, repr=False)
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
    doubts: tuple[Doubt, ...] = ()
    values: Mapping[str, str | float] = field(default_factory=dict)  # such as a rule's priority
    explanation: Mapping[str, Any] | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    extra: Mapping[str, Any] = field(default_factory=dict)

    def __repr__(self) -> str:
        chance = f" {self.probability:.0%}" if self.probability else ""
        verdict = f"{self.label}{chance}, {self.status}" if self.label else self.status
        return f"<Record {self.image or self.domain}: {verdict}>"

    def _repr_png_(self) -> bytes | None:
        """What a notebook shows."""
        return vars(self)["_draw"]() if self.has_figure else None

    @property
    def has_figure(self) -> bool:
        """Whether `with_figure` made this record."""
        return "_draw" in vars(self)

    def with_figure(self, draw: Callable[[], bytes | None]) -> "Record":
        """An equal record, whose figure `draw` makes if a notebook asks for it."""
        shown = copy(self)
        vars(shown)["_draw"] = draw
        return shown

    @property
    def argument(self) -> list[Step]:
        """The steps that the verdict rests on, in order."""
        return [step for step in self.trace if step.decisive]

    @property
    def asides(self) -> list[Step]:
        """The steps that fired, and had no part in the verdict."""
        return [step for step in self.trace if not step.decisive]

    @property
    def why(self) -> str:
        """The argument for the label, in the rules' own sentences, or why there is no label."""
        if self.label is None:
            return self.message or ""
        decision = self.extra.get("decision")
        if decision and all(self.label not in it.concludes.split(", ") for it in self.argument):
            return f"{decision['reviewer']} gave this class."
        doubts = [doubt.message for doubt in self.doubts]
        steps = (step for step in self.argument if step.comment not in doubts)
        return " ".join(dict.fromkeys(step.sentence for step in steps))

    @property
    def unfamiliar(self) -> bool:
        """Whether the image is unlike the model's training images."""
        return any(doubt.kind == UNFAMILIAR.kind for doubt in self.doubts)

    def to_dict(self) -> dict[str, Any]:
        """The JSON form, as docs/record.schema.json describes it."""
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
            "doubts": [dict(vars(doubt)) for doubt in self.doubts],
            "values": dict(self.values),
            "unfamiliar": self.unfamiliar,
            "explanation": None if self.explanation is None else dict(self.explanation),
            "provenance": dict(self.provenance),
        }

    @classmethod
    def from_dict(cls, stored: Mapping[str, Any]) -> "Record":
        """Read the JSON form back."""
        check_format(stored.get("format"), FORMAT, "The record")
        own = {name: value for name, value in stored.items() if name in _FIELDS}
        own["facts"] = {name: Fact(**fact) for name, fact in stored["facts"].items()}
        own["trace"] = tuple(Step(**step) for step in stored["trace"])
        own["doubts"] = tuple(_stored_doubts(stored))
        extra = {name: value for name, value in stored.items() if name not in _OWN_KEYS}
        return cls(**own, extra=extra)


_FIELDS = {each.name for each in fields(Record)} - {"extra"}
_OWN_KEYS = {"format", "unfamiliar", *_FIELDS}


def _stored_doubts(stored: Mapping[str, Any]) -> Iterator[Doubt]:
    """Release 0.1 had only a message, and one flag that it also raised for a weak contact."""
    if "doubts" in stored:
        yield from (Doubt(**doubt) for doubt in stored["doubts"])
        return
    rest = (stored["message"] or "").removesuffix(UNFAMILIAR.message).strip()
    if rest and stored["status"] == "uncertain":
        yield Doubt("improbable", rest)
    if stored.get("unfamiliar") and "length_m" in stored:
        message = "The contact is very small, unsteady in shape, or unlike the training images."
        yield Doubt("weak_contact", message, about="picture")
    elif stored.get("unfamiliar"):
        yield UNFAMILIAR


def plain(result: Any) -> dict[str, Any]:
    """A dataclass in JSON's own types, so that it is the same once stored and read back."""
    return json.loads(json.dumps(asdict(result)))


def _fact_to_dict(fact: Fact) -> dict[str, Any]:
    return {**vars(fact), "probabilities": dict(fact.probabilities)}
