"""A domain, opened: its rules and its detector."""

from __future__ import annotations

import hashlib
import os
import shlex
import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid import __version__
from hybrid.classification.status import weigh
from hybrid.core.errors import HybridError, UsageError, suggest
from hybrid.core.facts import UNKNOWN, Fact, Vocabulary
from hybrid.core.record import DIGITS, Record, plain
from hybrid.core.verdict import Verdict
from hybrid.core.workspace import BUILT_IN, DomainFiles

# `hybrid reason` needs only the rules, so whatever concerns images is imported where it is used.
if TYPE_CHECKING:
    from hybrid.classification.case import Case
    from hybrid.explanation.options import LimeOptions
    from hybrid.images.picture import Picture
    from hybrid.images.read import Source
    from hybrid.perception.detector import Detector
    from hybrid.reasoning.rulebook import Rulebook
    from hybrid.runs import Run

Given = Mapping[str, Fact | str | float]
Region = str | Sequence[Sequence[float]]


class Domain:
    """Open one with `hybrid.load`. Threads may share it."""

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

    def __repr__(self) -> str:
        return f"<Domain {self.name}>"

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
                    where = f"--workspace {shlex.quote(root)} " if root else ""
                    raise HybridError(
                        f"The {self.name} domain has no detector yet: {self.model} is missing. "
                        f"Run `hybrid train {where}--domain {self.name}`."
                    )
                self._detector = Detector(self.model, self.vocabulary)
            return self._detector

    @cached_property
    def cuts(self) -> str:
        """A digest of how the ontology turns the network's outputs into facts."""
        seen = self.vocabulary.of_kind("cue", "category")
        text = repr([(each.name, each.values, each.cuts) for each in seen])
        return hashlib.sha256(text.encode()).hexdigest()[:12]

    @property
    def fingerprint(self) -> str:
        """Changes when stored facts no longer hold. The rules have no part in it."""
        return f"{__version__} {self.detector.sha256[:16]} {self.cuts}"

    def classify(self, source: Source, **options: Any) -> Record:
        """Classify a path, a Pillow image or an array. Options are those of `classify_many`."""
        if isinstance(source, list | tuple):
            raise UsageError("classify takes one image. For several, use classify_many.")
        from hybrid.classification.batch import Request, classify_all

        (record,) = classify_all([self], [source], Request(**options))
        return record

    def classify_many(
        self,
        sources: Iterable[Source] | str | os.PathLike[str],
        *,
        facts: Given | None = None,
        region: Region | None = None,
        explain: bool = False,
        seed: int | None = None,
        lime: LimeOptions | None = None,
        out: str | os.PathLike[str] | None = None,
    ) -> Iterator[Record]:
        """Yield a record for each image, in order, using every core. Folders are searched.

        An image that cannot be read gets an `error` record. `facts` supplies context or corrects
        the detector. Files are written only with `out`, which makes or resumes a run there.
        """
        from hybrid.classification.batch import Request, classify_all, unfolded

        request = Request(
            facts=facts, region=region, explain=explain, seed=seed, lime=lime, out=out
        )
        return classify_all([self], unfolded(sources), request)

    def examine(
        self,
        source: Source | Picture,
        *,
        name: str | None = None,
        facts: Given | None = None,
        region: Region | None = None,
    ) -> Case:
        """One image's record, with the picture and the maps behind it."""
        from hybrid.classification.case import look

        given = self.parse(facts or {})
        case = look(self, source, name=name, region=region)
        return replace(case, record=self.decide(case.record, given))

    def explain(
        self,
        case: Case,
        *,
        out: Path | None = None,
        lime: LimeOptions | None = None,
        key: str | None = None,
    ) -> Record:
        """The case's record with its explanation.

        With `out`, the page and figure go there, replacing only those written for the same `key`.
        """
        from hybrid.classification.explained import explained

        return explained(self, case, out=out, lime=lime, key=key)

    def reason(self, facts: Given | None = None, /, **more: Fact | str | float) -> Record:
        """A record from facts alone. A cue left out is open; context left out is unknown."""
        blank = Record(None, self.name, None, "no_rule")
        return self.decide(blank, {**(facts or {}), **more})

    def decide(self, record: Record, corrections: Given | None = None) -> Record:
        """Decide from a record's facts, under this domain's rules, without the network.

        A record of an image that could not be seen has no facts, and stays as it is.
        """
        return self.decide_many([record], [corrections or {}])[0]

    def decide_many(
        self, records: Sequence[Record], corrections: Sequence[Given] | None = None
    ) -> list[Record]:
        """As `decide`, asking Pellet at most once."""
        if not records:
            return []
        given = corrections or [{}] * len(records)
        facts = {
            at: self._restated(record) | self.parse(given[at])
            for at, record in enumerate(records)
            if record.status not in ("unusable", "error")
        }
        verdicts = dict(zip(facts, self.rulebook.decide_many(list(facts.values())), strict=True))
        return [
            self._judged(record, facts[at], verdicts[at]) if at in facts else record
            for at, record in enumerate(records)
        ]

    def why_not(self, record: Record, label: str) -> Record:
        """The record, with the conditions that each rule for `label` lacked under `why_not`."""
        label = self.class_named(label)
        if not record.facts:
            return record
        failures = [plain(each) for each in self.rulebook.why_not(record.facts, label)]
        return replace(
            record, extra={**record.extra, "why_not": {"class": label, "rules": failures}}
        )

    def export_owl(self, records: Iterable[Record], path: str | os.PathLike[str]) -> None:
        """Write the records' facts, and what Pellet infers from them, as a file for Protégé."""
        from hybrid.reasoning.export import export_owl

        images = [(record.image or "image", record.facts) for record in records if record.facts]
        export_owl(self.rulebook, images, Path(path))

    def refresh(self, run: Run) -> int:
        """Decide again each record of the run that other rules decided. Returns how many."""
        return run.redecide(self.name, self.rulebook.sha256, self.decide_many)

    def parse(self, given: Given) -> dict[str, Fact]:
        """Facts as users write them, such as {"shadow": "two", "length": 12.5}."""
        facts = {}
        for name, value in given.items():
            name = self.vocabulary[name].name
            facts[name] = value if isinstance(value, Fact) else self.rulebook.fact(name, str(value))
        return facts

    def class_named(self, name: str) -> str:
        classes = self.vocabulary.classes
        for known in classes:
            if known.casefold() == name.casefold().replace(" ", "_"):
                return known
        raise UsageError(f'The {self.name} domain has no class "{name}". {suggest(name, classes)}')

    def check_names(self, facts: Iterable[str], classes: Iterable[str]) -> None:
        """Raise unless the rules open and know these facts and classes."""
        vocabulary = self.vocabulary
        for name in facts:
            vocabulary[name]
        for name in classes:
            self.class_named(name)

    def _restated(self, record: Record) -> dict[str, Fact]:
        """The record's facts in today's vocabulary, where an edit may have moved cuts and bins."""
        moved = record.provenance.get("cuts", self.cuts) != self.cuts
        facts = {}
        for variable in self.vocabulary.variables:
            name, fact = variable.name, record.facts.get(variable.name)
            if fact is not None and fact.number is not None:
                facts[name] = replace(
                    self.rulebook.fact(name, str(fact.number)), source=fact.source
                )
            elif fact is not None and fact.coverage is not None and moved:
                from hybrid.classification.case import relevelled

                facts[name] = relevelled(fact, variable, self.detector.settings)
            elif fact is not None and fact.value in variable.values:
                facts[name] = fact
            elif variable.kind in ("measurement", "context"):
                facts[name] = Fact.certain(UNKNOWN, source="default")
        return facts

    def _judged(self, record: Record, facts: Mapping[str, Fact], verdict: Verdict) -> Record:
        verdict = weigh(
            verdict,
            decided_from=record.provenance.get("decided_from", 0),
            unfamiliar=record.unfamiliar,
            background=self.vocabulary.background,
        )
        ranked = sorted(verdict.probabilities.items(), key=lambda pair: -pair[1])
        provenance = {"image_sha256": None, "model": None, **record.provenance}
        provenance |= {"rules": self.rulebook.sha256, "cuts": self.cuts, "version": __version__}
        return replace(
            record,
            label=verdict.label,
            status=verdict.status,
            probability=verdict.probability and round(verdict.probability, DIGITS),
            message=verdict.message,
            probabilities={name: round(chance, DIGITS) for name, chance in ranked},
            facts={
                each.name: facts[each.name]
                for each in self.vocabulary.variables
                if each.name in facts
            },
            trace=verdict.trace,
            explanation=None,
            extra={key: value for key, value in record.extra.items() if key != "why_not"},
            provenance=provenance,
        )
