"""What the app asks of a monitor, whether its pictures come from cameras or from crews."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol

from hybrid.classification.domain import Domain
from hybrid.monitor.tracking import Fault

Row = Mapping[str, Any]  # of the work list, with `record`: the id of the picture to show


@dataclass(frozen=True)
class Moment:
    """A line of a drain's history."""

    time: str
    title: str
    text: str = ""
    state: str = ""  # empty for what is no state, such as a camera's fault
    record: int | None = None


class DrainSource(Protocol):
    def rows(self, domain: Domain) -> Iterable[Row]:
        """Each drain's row as it is now, in any order, but for those that `unseen` gives."""

    def row(self, domain: Domain, id: str) -> Row | None:
        """One of `rows`, without working out the others."""

    def unseen(self) -> Iterable[tuple[str, str, float | None, float | None, int]]:
        """The id, name, latitude, longitude and priority of each asset, in the list's order."""

    def pictures(self, id: str) -> list[int]:
        """The records of a drain's pictures, oldest first."""

    def history(self, domain: Domain, id: str, most: int) -> list[Moment]:
        """The newest first."""

    def faults(self, domain: Domain, id: str) -> Mapping[str, Fault]:
        """What is amiss with its camera or its photos, by name."""

    def hold(self, id: str, record: int) -> None:
        """Keep this picture of the drain, since a reviewer may decide on it."""
