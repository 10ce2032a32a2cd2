"""What fusing folders of annotations gives."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from hybrid.fusion.agreement import ExpertAgreement

FORMAT = 1


@dataclass(frozen=True)
class FusedImage:
    name: str
    source: str
    experts: Sequence[str]
    conflict: float  # the highest of: its tiles' mean, its class's and each stated fact's
    label: str | None  # None if no expert gave a class, or in a tie
    facts: Mapping[str, str]


@dataclass(frozen=True)
class FusedFolders:
    rule: str
    images: Sequence[FusedImage]  # the most worth discussing first
    experts: Sequence[ExpertAgreement]
    errors: Sequence[str]  # on files that were left out

    def to_dict(self) -> dict[str, Any]:
        return {"format": FORMAT, **asdict(self)}
