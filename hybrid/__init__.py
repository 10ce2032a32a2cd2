"""An image classifier whose decisions experts can read, contest and change.

>>> import hybrid
>>> record = hybrid.load("sonar").classify("wreck.png", explain=True)
>>> record.label, record.to_dict()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from hybrid.classification.domain import Domain
    from hybrid.classification.loading import load
    from hybrid.core.errors import HybridError, UsageError
    from hybrid.core.record import Record
    from hybrid.explanation.options import LimeOptions
    from hybrid.runs import Run

__version__ = "0.1.0"
__all__ = ["Domain", "HybridError", "LimeOptions", "Record", "Run", "UsageError", "load"]

_HOMES = {
    "Domain": "classification.domain",
    "HybridError": "core.errors",
    "LimeOptions": "explanation.options",
    "Record": "core.record",
    "Run": "runs",
    "UsageError": "core.errors",
    "load": "classification.loading",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
