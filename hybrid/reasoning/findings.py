"""What a check has to say about a rule set."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.core.errors import HybridError

WARNINGS = (
    "gap",
    "unreached",
    "never_fires",
    "redundant",
    "duplicate_name",
    "sampled",
    "unchecked",
    "unsupplied",
    "shacl_warning",
)
SHOWN = 5


@dataclass(frozen=True)
class RuleFinding:
    kind: str
    message: str
    rules: tuple[str, ...] = ()
    new_class: str = ""  # a class that is not declared, and that the rule may be meant to bring in

    @property
    def is_error(self) -> bool:
        return self.kind not in WARNINGS


class FaultyRules(HybridError):
    """The rules cannot be trusted to run as written."""

    def __init__(self, path: Path, errors: Sequence[RuleFinding]) -> None:
        lines = [f"{path}, {each.message}" if each.rules else each.message for each in errors]
        if len(lines) > SHOWN:
            lines[SHOWN:] = [f"`hybrid rules check` lists {len(lines) - SHOWN} more."]
        self.new_classes = list(dict.fromkeys(each.new_class for each in errors if each.new_class))
        super().__init__("\n".join(lines))
