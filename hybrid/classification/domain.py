"""A domain as users call it."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hybrid.classification.classifier import Classifier
from hybrid.classification.deciding import decide
from hybrid.classification.evidence import Case, Evidence
from hybrid.classification.facts import Given, parse_facts
from hybrid.core.errors import UsageError, suggest
from hybrid.core.facts import Fact
from hybrid.core.files import PathLike
from hybrid.core.record import Record, plain

# `hybrid reason` needs only the rules, so whatever concerns images is imported where it is used.
if TYPE_CHECKING:
    from hybrid.explanation.options import LimeOptions
    from hybrid.images.picture import Picture
    from hybrid.images.read import ImageSource
    from hybrid.images.region import Region


class Domain(Classifier):
    """Open one with `hybrid.load`. Threads may share it, and it can be sent to other processes."""

    def __repr__(self) -> str:
        return f"<Domain {self.name}>"

    def classify(self, source: ImageSource, **options: Any) -> Record:
        """Classify a path, a Pillow image or an array. Options are those of `classify_many`."""
        if isinstance(source, list | tuple):
            raise UsageError("classify takes one image. For several, use classify_many.")
        (record,) = self._classified([source], options)
        return record

    def classify_many(
        self, sources: Iterable[ImageSource] | PathLike, **options: Any
    ) -> Iterator[Record]:
        """Yield a record for each image, in order, using every core. Folders are searched.

        An image that cannot be read gets an `error` record. The options are:

        facts: context, or corrections of the detector, such as {"length": 25}.
        context: a table of each image's context, besides those found with the images.
        region: the polygon in which to measure coverage.
        explain: add LIME, with the `seed` or all the settings in `lime`.
        out: the folder of a run to make or resume. Nothing is written without it.
        """
        from hybrid.classification.batch import unfolded

        listed = sources if isinstance(sources, list | tuple) else [sources]
        named = [Path(each) for each in listed if isinstance(each, str | os.PathLike)]
        return self._classified(unfolded(sources), options, named)

    def examine(
        self,
        source: ImageSource | Picture,
        *,
        name: str | None = None,
        facts: Given | None = None,
        region: Region | None = None,
    ) -> Case:
        """One image's record, with the picture and the maps behind it."""
        from hybrid.classification.observing import observe

        given = self.parse(facts or {})
        evidence = observe(self.detector, source, name=name, region=region)
        return evidence.case(decide(self.rulebook, [evidence], [given])[0])

    def explain(
        self,
        subject: Record | Case,
        *,
        out: PathLike | None = None,
        lime: LimeOptions | None = None,
        key: str | None = None,
    ) -> Record:
        """The record with its explanation. Unless it comes in a case, its image is read again.

        With `out`, the page and figure go there, replacing only those written for the same `key`.
        """
        from hybrid.classification.explaining import case_of, explain_case

        case = subject if isinstance(subject, Case) else case_of(self, subject)
        return explain_case(self, case, out=Path(out) if out else None, lime=lime, key=key)

    def reason(self, facts: Given | None = None, /, **more: Fact | str | float) -> Record:
        """A record from facts alone. A cue left out is open; context left out is unknown."""
        return decide(self.rulebook, [Evidence(None, self.name)], [{**(facts or {}), **more}])[0]

    def decide(self, record: Record, corrections: Given | None = None) -> Record:
        """Decide from a record's facts, under this domain's rules, without the network.

        A record of an image that could not be seen has no facts, and stays as it is.
        """
        return self.decide_many([record], [corrections or {}])[0]

    def why_not(self, record: Record, label: str) -> Record:
        """The record, with the conditions that each rule for `label` lacked under `why_not`."""
        label = self.class_named(label)
        if not record.facts:
            return record
        failures = [plain(each) for each in self.rulebook.why_not(record.facts, label)]
        return replace(
            record, extra={**record.extra, "why_not": {"class": label, "rules": failures}}
        )

    def export_owl(self, records: Iterable[Record], path: PathLike) -> None:
        """Write the records' facts, and what Pellet infers from them, as a file for Protégé."""
        from hybrid.reasoning.export import export_owl

        images = [(record.image or "image", record.facts) for record in records if record.facts]
        export_owl(self.rulebook, images, Path(path))

    def parse(self, given: Given) -> dict[str, Fact]:
        """Facts as users write them, such as {"shadow": "two", "length": 12.5}."""
        return parse_facts(self.rulebook, given)

    def class_named(self, name: str) -> str:
        """The class that a user means, whatever its letter case."""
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

    def _classified(
        self, sources: Iterable[ImageSource], options: dict[str, Any], named: Iterable[Path] = ()
    ) -> Iterator[Record]:
        from hybrid.classification.batch import Request, classify_all
        from hybrid.classification.explaining import figure_of

        for name in options.keys() - (known := [each.name for each in fields(Request)]):
            raise UsageError(f'There is no option "{name}". {suggest(name, known)}')
        records = classify_all([self], sources, Request(**options), named)
        return (
            each if each.has_figure else each.with_figure(partial(figure_of, self, each))
            for each in records
        )
