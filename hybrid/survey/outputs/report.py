"""The survey report: one page to print or to send, which holds none of the user's paths."""

import io
import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import date
from pathlib import PureWindowsPath
from typing import Any

from PIL import Image

from hybrid.core.errors import UsageError, suggest
from hybrid.core.record import Record
from hybrid.reports.pages import render
from hybrid.reports.wording import contact_name
from hybrid.runs import Run
from hybrid.survey.outputs.overview import CAUTION
from hybrid.survey.searching.contacts import Contact, threshold_of
from hybrid.survey.searching.sightings import FileSummary

DETAILS = ("project", "client", "analyst", "date")
MAX_DETAIL = 200  # characters
MAX_UNREVIEWED_CARDS = 500


@dataclass(frozen=True)
class ContactCard:
    """A contact as the report shows it."""

    name: str
    record: Record
    picture: Image.Image
    inset: Sequence[float]
    scale_bar: tuple[float, float] | None  # in metres, and as a share of the picture's width
    page: str  # the file name of its explanation, if it has one


def report_details(run: Run) -> dict[str, str]:
    """The project, client, analyst and date at the head of the report. Any may be empty."""
    return dict.fromkeys(DETAILS, "") | run.about.get("report", {})


def set_report_details(run: Run, **details: str | None) -> None:
    """Change those that are not None."""
    given = {name: " ".join(text.split()) for name, text in details.items() if text is not None}
    for name, text in given.items():
        if name not in DETAILS:
            raise UsageError(f'A report has no detail "{name}". {suggest(name, DETAILS)}')
        if len(text) > MAX_DETAIL:
            raise UsageError(f"The {name} has {len(text):,} characters. Give at most {MAX_DETAIL}.")
    with run.transaction():
        run.note({"report": report_details(run) | given})


def short_names(paths: Iterable[str]) -> dict[str, str]:
    """Each file's bare name. Files that share one get their folder's name, or else a number."""
    parts = {path: PureWindowsPath(path).parts for path in paths}
    bare, paired = (Counter(each[-count:] for each in parts.values()) for count in (1, 2))
    names = {}
    for number, (path, each) in enumerate(parts.items(), 1):
        names[path] = each[-1]
        if bare[each[-1:]] > 1:
            apart = paired[each[-2:]] == 1 and len(each) > 1
            names[path] += f" (in {each[-2]})" if apart else f" (file {number})"
    return names


def without_paths(text: str | None, path: str) -> str:
    """A message about the file at `path`, less the folder that it and its sidecars are in."""
    folder = path.removesuffix(PureWindowsPath(path).name)
    return (text or "").replace(folder, "") if folder else text or ""


def render_report(
    run: Run,
    contacts: Sequence[Contact],
    summaries: Mapping[str, FileSummary],
    **sections: Any,
) -> str:
    """`sections` are the template's `overview`, `coverage`, `known`, `dismissed` and `files`."""
    names = short_names(each.name for each in summaries.values())
    records = [each.record for each in contacts]
    unreviewed = [each.entry.id for each in contacts if not each.entry.said]
    left_out = set(unreviewed[MAX_UNREVIEWED_CARDS:])
    carded = [each for each in contacts if each.entry.id not in left_out]
    reviewers = {each.entry.decision["reviewer"] for each in contacts if each.entry.decision}
    defaults = {"analyst": ", ".join(sorted(reviewers)), "date": date.today().isoformat()}
    found = Counter(each.source for each in contacts)
    return render(
        "contacts.html",
        details={
            name: text or defaults.get(name, "") for name, text in report_details(run).items()
        },
        days=sorted({record.extra["time"][:10] for record in records if record.extra["time"]}),
        records=records,
        classes=Counter(contact_name(record).partition(" ")[2] for record in records).most_common(),
        reviewed=sum(each.entry.reviewed for each in contacts),
        cards=[_card(run, each, summaries[each.source].pixel_m) for each in carded],
        lines=[(_public(each, names), source, found[source]) for source, each in summaries.items()],
        names=names,
        threshold=threshold_of(run),
        caution=CAUTION,
        **sections,
    )


def _public(summary: FileSummary, names: Mapping[str, str]) -> FileSummary:
    return replace(
        summary,
        name=names[summary.name],
        failure=without_paths(summary.failure, summary.name),
        warnings=[without_paths(each, summary.name) for each in summary.warnings],
    )


def _card(run: Run, contact: Contact, pixel_m: float | None) -> ContactCard:
    picture = Image.open(io.BytesIO(run.picture(contact.entry.id) or b"")).convert("L")
    bar, frame = None, contact.sighting.frame
    if frame and pixel_m:
        width = (frame[2] - frame[0]) * pixel_m
        power = 10 ** math.floor(math.log10(width / 2.5))
        metres = max(step * power for step in (1, 2, 5) if step * power <= width / 2.5)
        bar = metres, metres / width
    page = PureWindowsPath((contact.record.explanation or {}).get("report") or "").name
    name = contact_name(contact.record)
    return ContactCard(name, contact.record, picture, contact.sighting.inset, bar, page)
