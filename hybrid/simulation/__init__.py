"""Simulators draw labelled examples, with exact masks, where nobody has labelled real ones."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    import numpy as np

    from hybrid.core.example import Example

_CLASSES = {
    "sonar": "hybrid.simulation.sonar.scenes:SonarSimulator",
    "seabed": "hybrid.simulation.sonar.scenes:SeabedSimulator",
    "drain": "hybrid.simulation.drain:DrainSimulator",
}


class Simulator(Protocol):
    """Made by `SIMULATORS[name](materials=None, **options)`. One seed gives one example."""

    @property
    def kinds(self) -> Sequence[str]: ...

    def draw(
        self, rng: "np.random.Generator", *, size: int = 224, kind: str | None = None
    ) -> "Example": ...


class _Registry(Mapping[str, Callable[..., Simulator]]):
    """Imports a simulator only when it is asked for."""

    def __getitem__(self, name: str) -> Callable[..., Simulator]:
        return resolve_name(_CLASSES[name])

    def __iter__(self) -> Iterator[str]:
        return iter(_CLASSES)

    def __len__(self) -> int:
        return len(_CLASSES)


SIMULATORS = _Registry()
