"""What is known of a picture before the rules (`Evidence`), and after them (`Case`)."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

from hybrid.core.facts import Fact
from hybrid.core.record import Record
from hybrid.core.verdict import Doubt

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

    from hybrid.images.picture import Picture
    from hybrid.perception.detector import Observation
    from hybrid.perception.view import View

OF_A_CONTACT = ("box", "strength", "frame", "inverted", "outline")  # keys of `extra`
NOT_OUTLINED = Doubt("not_outlined", "It has no clear outline, so its size is rough.", "picture")


@dataclass(frozen=True)
class Failure:
    """Why a picture gave no facts."""

    status: Literal["unusable", "error"]
    message: str


@dataclass(frozen=True)
class Evidence:
    """All that goes into a record but the verdict.

    `picture` is None if it could not be read; `view` and `observation` if the network did not run.
    If a search found `contacts`, the facts and the view are those of one of them.
    """

    image: str | None
    domain: str
    facts: Mapping[str, Fact] = field(default_factory=dict)
    doubts: tuple[Doubt, ...] = ()
    failure: Failure | None = None
    provenance: Mapping[str, Any] = field(default_factory=dict)
    extra: Mapping[str, Any] = field(default_factory=dict)
    picture: Picture | None = None
    view: View | None = None
    observation: Observation | None = None
    contacts: tuple[Evidence, ...] = ()
    at_full_size: Callable[[], Picture] | None = None  # if `picture` was decoded smaller

    def of_contact(self, index: int) -> Evidence:
        """The same picture, with the facts, place and close look of one of its contacts."""
        it = self.contacts[index]
        extra = {key: each for key, each in self.extra.items() if key not in OF_A_CONTACT}
        shared = (doubt for doubt in self.doubts if doubt != NOT_OUTLINED)
        return replace(
            self,
            facts=it.facts,
            doubts=(*shared, *it.doubts),
            extra={**extra, **it.extra},
            view=it.view,
            observation=it.observation,
        )

    def doubted(self, kind: str, message: str) -> Evidence:
        """With one more doubt about the picture, which will outlast any change of rules."""
        return replace(self, doubts=(*self.doubts, Doubt(kind, message, about="picture")))

    def failed(self, status: Literal["unusable", "error"], message: str) -> Evidence:
        """Without facts, and with the reason."""
        return replace(self, facts={}, doubts=(), contacts=(), failure=Failure(status, message))

    def without_pixels(self) -> Evidence:
        """Small enough to hold by the thousand, or to send between machines."""
        bare = replace(self, picture=None, view=None, observation=None, at_full_size=None)
        return replace(bare, contacts=tuple(each.without_pixels() for each in self.contacts))

    def case(self, record: Record) -> Case:
        """`record`, with the picture and maps that are here."""
        box = record.extra.get("box")
        seen = next((each for each in self.contacts if each.extra["box"] == box), self)
        return Case(record, self.picture, seen.view, seen.observation)


@dataclass(frozen=True)
class Case:
    """A record, with the picture and the maps behind it."""

    record: Record
    picture: Picture | None = None
    view: View | None = None
    observation: Observation | None = None

    def __repr__(self) -> str:
        return f"<Case of {self.record!r}>"

    def cue_maps(self) -> dict[str, NDArray[np.float32]]:
        """Where each cue is, from 0 to 1, with a value for each pixel of the upright image."""
        from hybrid.perception.view import in_whole

        if not (self.picture and self.view and self.observation):
            return {}
        height, width = self.picture.pixels.shape[:2]
        size, maps = self.picture.size or (width, height), self.observation.maps
        return {name: in_whole(each, self.view.frame, size) for name, each in maps.items()}
