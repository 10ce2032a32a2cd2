"""A record with its explanation: LIME, what would change the verdict, and the report."""

from __future__ import annotations

import re
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import TYPE_CHECKING

from hybrid.classification.classifier import Classifier
from hybrid.classification.evidence import Case
from hybrid.classification.observing import observe_again
from hybrid.core.errors import HybridError
from hybrid.core.record import Record, plain
from hybrid.explanation.options import LimeOptions
from hybrid.images.encode import encode
from hybrid.reasoning.rulebook import Rulebook
from hybrid.runs import Run

if TYPE_CHECKING:
    from hybrid.explanation.probe import ClassProbabilities
    from hybrid.explanation.result import Explanation

STEM_BYTES = 200  # file systems allow 255


def explain_case(
    domain: Classifier, case: Case, *, out: Path | None, lime: LimeOptions | None, key: str | None
) -> Record:
    """The case's record with its explanation. With `out`, its page and figure are written."""
    record, rulebook, lime = case.record, domain.rulebook, lime or LimeOptions()
    if not (record.facts and case.picture and case.view and case.observation):
        return record
    explanation = surrogates(domain, case, lime)
    doubt = rulebook.second_look(record.facts)
    summary = {
        **explanation.summary(),
        "options": plain(lime),
        "alternatives": [plain(each) for each in rulebook.alternatives(record.facts)],
        "second_look": doubt and plain(doubt),
    }
    if out is not None:
        from hybrid.reports.case import SUFFIXES, write_case

        owner = key or f"{record.image}#{case.picture.sha256}"
        with Run.open(out, create=True) as run:
            name = run.claim(owner, _stem(record.image), SUFFIXES)
        summary |= write_case(
            record, case.picture, case.observation, explanation, out, rulebook=rulebook, name=name
        )
    draw = partial(_figure, case, explanation)
    return replace(record, explanation=summary).with_figure(draw)


def case_of(domain: Classifier, record: Record) -> Case:
    """A record with its picture and maps, for which its file is read again."""
    if not record.facts:
        return Case(record)
    seen = record.image and observe_again(domain.detector, record.image, record)
    if not seen or seen.provenance["image_sha256"] != record.provenance["image_sha256"]:
        raise HybridError(
            f"{record.image or 'The record'}: the picture that gave this record is not at hand. "
            "Classify it with explain=True."
        )
    return seen.case(record)


def figure_of(domain: Classifier, record: Record) -> bytes | None:
    """A record's figure as a PNG file, if it was written or its picture can still be read."""
    with suppress(HybridError, OSError):
        if written := (record.explanation or {}).get("figure"):
            return Path(written).read_bytes()
        if (case := case_of(domain, record)).observation:
            return _figure(case, surrogates(domain, case))
    return None


def surrogates(domain: Classifier, case: Case, lime: LimeOptions | None = None) -> Explanation:
    """LIME on the model that decided: the detector, then the rules, with given facts held."""
    from hybrid.explanation.lime import explain

    assert case.view and case.observation
    classes, label = classes_by_rules(domain.rulebook, case.record), case.record.label
    return explain(domain.detector, case.view, case.observation, classes, label=label, options=lime)


def classes_by_rules(rulebook: Rulebook, record: Record) -> ClassProbabilities:
    """The rules as a function of what the detector sees. The record's other facts are held."""
    fixed = {name: fact for name, fact in record.facts.items() if fact.source != "detector"}
    return partial(rulebook.class_probabilities, fixed=fixed)


def _figure(case: Case, explanation: Explanation) -> bytes:
    from hybrid.reports.figure import draw_figure
    from hybrid.reports.panels import draw_panels

    assert case.picture and case.observation
    panels = draw_panels(case.record, case.picture, case.observation, explanation)
    return encode(draw_figure(case.record, explanation, panels), "png")


def _stem(image: str | None) -> str:
    stem = re.sub(r'[\x00-\x1f<>:"/\\|?*]', "-", PurePath(image or "").stem).strip(". ")
    return stem.encode()[:STEM_BYTES].decode(errors="ignore") or "image"
