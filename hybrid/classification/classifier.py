"""A domain's detector and rules, each read on first use."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from hybrid.classification.deciding import decide, stored_evidence
from hybrid.classification.facts import Given, cuts_digest, still_known
from hybrid.core.errors import HybridError
from hybrid.core.facts import Vocabulary
from hybrid.core.record import Record
from hybrid.core.shell import quoted
from hybrid.core.version import __version__
from hybrid.core.workspace import BUILT_IN, DomainFiles

if TYPE_CHECKING:
    from hybrid.perception.detector import Detector
    from hybrid.reasoning.rulebook import Rulebook
    from hybrid.runs import Run


class Classifier:
    """Threads may share it. It pickles as its paths, so another process reads its own copy."""

    def __init__(
        self,
        files: DomainFiles,
        *,
        rules: Path | None = None,
        reasoner: str = "table",
        model: Path | None = None,
    ) -> None:
        self.files = files
        self.name = files.name
        self.model = model or files.model
        self._rules, self._reasoner = rules, reasoner
        self._detector: Detector | None = None
        self._loading = threading.Lock()
        self.origin: Mapping[str, str | None] = {
            "domain": self.name,
            "workspace": None if files.root == BUILT_IN else str(files.root),
            "rules": str(rules.resolve()) if rules else None,
            "model": str(model.resolve()) if model else None,
        }
        """The arguments with which `hybrid.load` opens this domain again."""

    def __reduce__(self) -> tuple[Any, ...]:
        return self._opener(), (self.files,)

    def _opener(self) -> Callable[[DomainFiles], Self]:
        paths: Any = {key: Path(path) for key in ("rules", "model") if (path := self.origin[key])}
        return partial(type(self), reasoner=self._reasoner, **paths)

    def for_run(self, folder: str | os.PathLike[str] | None) -> Self:
        """This domain or, for a built-in one, the copy that was edited in that run's review."""
        if folder is None or self.files.root != BUILT_IN:
            return self
        from hybrid.classification.run_domains import edited_domains

        files = edited_domains(Path(folder)).get(self.name)
        return self if files is None else self._opener()(files)

    @cached_property
    def rulebook(self) -> Rulebook:
        from hybrid.reasoning.rulebook import Rulebook

        return Rulebook.open(self.files, rules=self._rules, reasoner=self._reasoner)

    @property
    def vocabulary(self) -> Vocabulary:
        return self.rulebook.vocabulary

    @property
    def detector(self) -> Detector:
        with self._loading:
            if self._detector is None:
                from hybrid.perception.detector import Detector

                if not self.model.is_file():
                    root = self.origin["workspace"]
                    where = f"--workspace {quoted(root)} " if root else ""
                    raise HybridError(
                        f"The {self.name} domain has no detector yet: {self.model} is missing. "
                        f"Run `hybrid train {where}--domain {self.name}`."
                    )
                self._detector = Detector(self.model, self.vocabulary)
            return self._detector

    def close_detector(self) -> None:
        """Have the model read again at its next use, as after training."""
        self._detector = None

    @property
    def fingerprint(self) -> str:
        """Changes when stored facts no longer hold. The rules have no part in it."""
        return f"{__version__} {self.detector.sha256[:16]} {cuts_digest(self.vocabulary)}"

    def decide_many(
        self, records: Sequence[Record], corrections: Sequence[Given] | None = None
    ) -> list[Record]:
        """Decide from records' facts, without the network and asking Pellet at most once."""
        evidence = [
            stored_evidence(record, self.vocabulary, lambda: self.detector.settings.spreads)
            for record in records
        ]
        return decide(self.rulebook, evidence, corrections) if records else []

    def refresh(self, run: Run) -> int:
        """Apply the rules to the run's records and corrections. Returns how many were stale."""

        def decide_corrected(records: list[Record], facts: list[Mapping[str, str]]) -> list[Record]:
            return self.decide_many(records, [still_known(self.rulebook, each) for each in facts])

        return run.refresh(self.name, self.rulebook.sha256, decide_corrected)
