"""A model under test: a domain's detector with its rules, or a black-box baseline."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from hybrid.classification.case import DECODED_SIDE, Case, look
from hybrid.classification.domain import Domain
from hybrid.classification.status import weigh
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.facts import Variable
from hybrid.core.record import Record
from hybrid.core.verdict import Verdict
from hybrid.explanation.lime import Explanation, LimeOptions, explain
from hybrid.images.picture import Picture
from hybrid.images.quality import fault
from hybrid.perception.detector import Detector
from hybrid.training.recipe import Data
from hybrid.training.targets import BLACK_BOX


class Judge:
    """Threads may share it. A baseline's class is read here and nowhere else."""

    def __init__(self, domain: Domain, name: str) -> None:
        self.domain, self.name = domain, name
        self.settings = domain.detector.settings
        self.black_box = BLACK_BOX in self.settings.categories
        self.detector: Detector = domain.detector
        if self.black_box:
            named = Variable(BLACK_BOX, "category", domain.vocabulary.classes)
            self.detector = Detector(domain.model, replace(domain.vocabulary, variables=(named,)))

    @property
    def sources(self) -> list[Data]:
        """The entries of its recipe from which images were held out."""
        return [Data(**each) for each in self.settings.training.get("sources", [])]

    @property
    def focus(self) -> str | None:
        return self.settings.training.get("focus")

    @property
    def side(self) -> int:
        """The size at which `hybrid classify` would decode an image."""
        return max(DECODED_SIDE, self.settings.size)

    def look(self, picture: Picture, name: str | None = None) -> Case:
        """Run the network. The record still awaits `decide`."""
        if not self.black_box:
            return look(self.domain, picture, name=name)
        record = Record(name, self.domain.name, None, "unusable", message=fault(picture))
        if record.message:
            return Case(record, picture)
        view = self.detector.view(picture)
        seen = self.detector.observe(view)
        if seen.unusable:
            return Case(replace(record, message=seen.unusable), picture, view, seen)
        record = replace(record, status="no_rule", facts=seen.facts, unfamiliar=seen.unfamiliar)
        return Case(record, picture, view, seen)

    def decide(self, records: Sequence[Record], given: Sequence[Any] | None = None) -> list[Record]:
        if not self.black_box:
            return self.domain.decide_many(records, given)
        return [self._named(record) if record.facts else record for record in records]

    def explain(
        self, case: Case, record: Record, label: str | None, options: LimeOptions
    ) -> Explanation:
        """LIME for one class, given a case and its decided record."""
        assert case.view is not None and case.observation is not None
        fixed = {name: fact for name, fact in record.facts.items() if fact.source != "detector"}

        def classes(probabilities: Any) -> Any:
            if self.black_box:
                return probabilities[BLACK_BOX]
            return self.domain.rulebook.class_probabilities(probabilities, fixed)

        return explain(
            self.detector, case.view, case.observation, classes, label=label, options=options
        )

    def _named(self, record: Record) -> Record:
        fact = record.facts[BLACK_BOX]
        verdict = weigh(
            Verdict(fact.value, "decided", fact.probabilities[fact.value], fact.probabilities),
            decided_from=self.settings.decided_from,
            unfamiliar=record.unfamiliar,
            background=self.domain.vocabulary.background,
        )
        return replace(record, **vars(verdict), facts={})


def open_judges(domain: Domain, models: Sequence[Path]) -> list[Judge]:
    """Each of `models` is an ONNX file or a folder that `hybrid train` wrote. None: its own."""
    files = [path / "model.onnx" if path.is_dir() else path for path in models]
    if missing := [path for path in files if not path.is_file()]:
        raise HybridError(f"{missing[0]}: there is no model. Run `hybrid train --out DIR`.")
    if len({path.resolve() for path in files}) < len(files):
        raise UsageError("The same model is named twice.")
    names = [path.resolve().parent.name if path.stem == "model" else path.stem for path in files]
    names = names if len(set(names)) == len(names) else list(map(str, models))
    rules = Path(named) if (named := domain.origin["rules"]) else None
    judges = [
        Judge(Domain(domain.files, rules=rules, model=path), name)
        for path, name in zip(files, names, strict=True)
    ]
    return judges or [Judge(domain, domain.name)]
