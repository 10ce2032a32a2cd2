"""An image classifier whose decisions experts can read, contest and change.

>>> import hybrid
>>> record = hybrid.load("sonar").classify("wreck.png", explain=True)
>>> record.label, record.to_dict()
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from hybrid.core.version import __version__ as __version__

# For editors and type checkers. At run time each name is imported when it is first used.
if TYPE_CHECKING:
    from hybrid.authoring.new import new as new
    from hybrid.classification.domain import Domain as Domain
    from hybrid.classification.loading import load as load
    from hybrid.core.errors import HybridError as HybridError
    from hybrid.core.errors import UsageError as UsageError
    from hybrid.core.record import Record as Record
    from hybrid.evaluation.evaluate import evaluate as evaluate
    from hybrid.explanation.options import LimeOptions as LimeOptions
    from hybrid.fusion.fuse import fuse as fuse
    from hybrid.learning.learn import learn as learn
    from hybrid.monitor import Monitor as Monitor
    from hybrid.runs import Run as Run
    from hybrid.runs.export import to_dataframe as to_dataframe
    from hybrid.survey.scan import scan as scan
    from hybrid.training.job import train as train
    from hybrid.workbench.jobs import check_rules as check_rules
    from hybrid.workbench.jobs import define as define
    from hybrid.workbench.jobs import edit_rules as edit_rules

_HOMES = {
    "Domain": "classification.domain",
    "HybridError": "core.errors",
    "LimeOptions": "explanation.options",
    "Monitor": "monitor",
    "Record": "core.record",
    "Run": "runs",
    "UsageError": "core.errors",
    "check_rules": "workbench.jobs",
    "define": "workbench.jobs",
    "edit_rules": "workbench.jobs",
    "evaluate": "evaluation.evaluate",
    "fuse": "fusion.fuse",
    "learn": "learning.learn",
    "load": "classification.loading",
    "new": "authoring.new",
    "scan": "survey.scan",
    "to_dataframe": "runs.export",
    "train": "training.job",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
