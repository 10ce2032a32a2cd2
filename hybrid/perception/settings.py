"""What a model file says about itself. It is stored as JSON in the ONNX file's metadata."""

import json
from dataclasses import asdict, dataclass, field
from typing import Any

from hybrid.core.formats import migrate

FORMAT = 2
METADATA_KEY = "hybrid"
FINDER_KEY = "finder"  # the metadata entry that holds the finder, an ONNX model in base64


@dataclass(frozen=True)
class Settings:
    """A model's preprocessing, the meaning of its outputs, and their calibration."""

    size: int  # a view has about size x size pixels
    maps: list[str]  # the channels of the `maps` output
    categories: dict[str, list[str]]  # each is an output of logits, over these values
    grey: bool = False
    square: bool = False  # stretch to size x size, for networks that end in a dense layer
    any_way_up: bool = False  # read every picture in its standard pose
    reads_inverted: bool = False  # the `polarity` output tells a negative from a positive
    focus: str | None = None  # the map that outlines an object
    region: str | None = None  # the map that outlines where coverage is measured
    unusable: dict[str, str] = field(default_factory=dict)  # the `gate` output: reason -> message
    foreign: str = "other"  # the reason that means another kind of picture
    spreads: dict[str, list[float]] = field(default_factory=dict)  # a cue's error at each cut
    temperatures: dict[str, float] = field(default_factory=dict)
    odds: dict[str, dict[str, float]] = field(default_factory=dict)  # factors on values' chances
    novelty_limit: float | None = None  # the `novelty` output past which an image is unfamiliar
    decided_from: float = 0.8  # a less probable verdict is `uncertain`
    interest: dict[str, dict[str, float]] = field(default_factory=dict)  # in values, to a search
    listed_from: float = 0.5  # a contact of less strength is not listed
    training: dict[str, Any] = field(default_factory=dict)  # how it was made; not read to classify

    def to_json(self) -> str:
        return json.dumps({"format": FORMAT, **asdict(self)})

    @classmethod
    def from_json(cls, text: str, *, source: str) -> "Settings":
        stored = json.loads(text)
        return cls(**migrate(stored, stored.pop("format"), [_with_focus], source))


def _with_focus(stored: dict[str, Any]) -> dict[str, Any]:
    """Format 1 kept the focus among its notes on training."""
    focus = stored.get("training", {}).get("focus")
    return {**stored, "focus": focus if focus in stored["maps"] else None}
