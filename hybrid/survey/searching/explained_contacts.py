"""A page and a figure for each contact. They argue the machine's verdict, so they go with it."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.classification.observing import observe_again
from hybrid.explanation.options import LimeOptions
from hybrid.images.read import read_image
from hybrid.reports.case import SUFFIXES
from hybrid.runs import Entry, Run


def explain_contacts(
    run: Run, domain: Domain, lime: LimeOptions, progress: Callable[[float, float], None]
) -> None:
    """Explain the very pictures that were classified, unless that has been done already."""
    entries = [each for each in run.current_entries() if not _is_overruled(each)]
    for done, entry in enumerate(entries, 1):
        record, picture = entry.record, run.picture(entry.id)
        earlier = record.explanation or {}
        fresh = earlier.get("options") == vars(lime) and Path(earlier["report"]).is_file()
        if picture and record.facts and not fresh:
            name = f"contact-{record.extra['rank']}"
            run.claim(name, name, SUFFIXES)
            case = observe_again(domain.detector, read_image(picture), record).case(record)
            run.update(entry.id, domain.explain(case, out=run.folder, lime=lime, key=name))
        progress(done, len(entries))


def drop_overruled_explanations(run: Run) -> None:
    """Remove the pages of the contacts that people have dismissed, relabelled or corrected."""
    for (id,) in run.query("SELECT id FROM records WHERE reviewed"):
        with run.transaction(durable=False):
            entry = run.entry(id)
            if entry.record.explanation and _is_overruled(entry):
                run.update(id, replace(entry.record, explanation=None))


def _is_overruled(entry: Entry) -> bool:
    decision = entry.decision
    return bool(decision and (decision["corrections"] or decision["label"] != entry.record.label))
