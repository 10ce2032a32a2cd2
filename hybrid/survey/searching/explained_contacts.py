"""A page and a figure for each contact whose verdict no person has overruled."""

from collections.abc import Callable
from pathlib import Path

from hybrid.classification.domain import Domain
from hybrid.classification.observing import observe_again
from hybrid.explanation.options import LimeOptions
from hybrid.images.read import read_image
from hybrid.reports.case import SUFFIXES
from hybrid.runs import Run


def explain_contacts(
    run: Run, domain: Domain, lime: LimeOptions, progress: Callable[[float, float], None]
) -> None:
    """Explain the very pictures that were classified, unless that has been done already."""
    entries = [each for each in run.current_entries() if each.is_contact and not each.is_overruled]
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
