"""A model under test: a domain's detector with its rules, or a black-box baseline."""

from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

from hybrid.classification.deciding import decide, failed_record, verdict_record
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Evidence
from hybrid.classification.explaining import classes_by_rules
from hybrid.classification.observing import DECODED_SIDE, SEARCHED_SIDE, observe
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.facts import Variable
from hybrid.core.record import Record
from hybrid.core.verdict import Verdict
from hybrid.explanation.lime import Explanation, LimeOptions, explain
from hybrid.images.picture import Picture
from hybrid.perception.detector import Detector
from hybrid.training.recipe import Data
from hybrid.training.targets import BLACK_BOX


class TestedModel:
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
        return self.settings.focus

    @property
    def side(self) -> int:
        """The size at which `hybrid classify` would decode an image."""
        return max(SEARCHED_SIDE if self.detector.searches else DECODED_SIDE, self.settings.size)

    def observe(self, picture: Picture, name: str | None = None) -> Evidence:
        """Run the network."""
        return observe(self.detector, picture, name=name)

    def decide(self, evidence: Sequence[Evidence], given: Sequence[Any]) -> list[Record]:
        """Each picture's record, by the rules or by the baseline's own class."""
        if not self.black_box:
            return decide(self.domain.rulebook, evidence, given)
        return [failed_record(each) if each.failure else self._named(each) for each in evidence]

    def explain(
        self, seen: Evidence, record: Record, label: str | None, options: LimeOptions
    ) -> Explanation:
        """LIME for one class, given the evidence and its record."""
        assert seen.view is not None and seen.observation is not None
        by_rules = classes_by_rules(self.domain.rulebook, record)
        classes = itemgetter(BLACK_BOX) if self.black_box else by_rules
        return explain(
            self.detector, seen.view, seen.observation, classes, label=label, options=options
        )

    def _named(self, evidence: Evidence) -> Record:
        fact, background = evidence.facts[BLACK_BOX], self.domain.vocabulary.background
        verdict = Verdict(fact.value, "decided", fact.probabilities[fact.value], fact.probabilities)
        return verdict_record(replace(evidence, facts={}), verdict, background=background)


def open_models(domain: Domain, models: Sequence[Path]) -> list[TestedModel]:
    """Each of `models` is an ONNX file or a folder that `hybrid train` wrote. None: its own."""
    files = [path / "model.onnx" if path.is_dir() else path for path in models]
    if missing := [path for path in files if not path.is_file()]:
        raise HybridError(f"{missing[0]}: there is no model. Run `hybrid train --out DIR`.")
    if len({path.resolve() for path in files}) < len(files):
        raise UsageError("The same model is named twice.")
    names = [path.resolve().parent.name if path.stem == "model" else path.stem for path in files]
    names = names if len(set(names)) == len(names) else list(map(str, models))
    rules = Path(named) if (named := domain.origin["rules"]) else None
    tested = [
        TestedModel(Domain(domain.files, rules=rules, model=path), name)
        for path, name in zip(files, names, strict=True)
    ]
    return tested or [TestedModel(domain, domain.name)]
