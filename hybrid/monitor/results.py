"""What a round gives back."""

from dataclasses import dataclass, field
from typing import Any


@dataclass
class Round:
    events: list[dict[str, Any]] = field(default_factory=list)
    faults: list[dict[str, Any]] = field(default_factory=list)  # those that began or ended
    work_list: list[dict[str, Any]] = field(default_factory=list)
    unplaced: list[dict[str, Any]] = field(default_factory=list)  # photos, each with the reason
    problems: list[str] = field(default_factory=list)  # folders and pictures that failed
    warnings: list[str] = field(default_factory=list)  # such as of misdated pictures
    pictures: int = 0
    waiting: int = 0  # pictures that are still being written
