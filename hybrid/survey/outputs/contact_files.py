"""The files that an analyst hands on: the contact list in four formats, a sheet and an overview."""

import io
from collections import Counter
from pathlib import Path, PurePath

from PIL import Image

from hybrid.core.files import write
from hybrid.images.encode import encode
from hybrid.reports.pages import render
from hybrid.runs import Run
from hybrid.runs.export import FORMATS, export, record_row
from hybrid.survey.outputs.overview import CAUTION, draw_overview
from hybrid.survey.searching.contacts import Contact, current_contacts
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.sightings import CONTACT_KEYS

MAX_ON_SHEET = 500
COLUMNS = ("name", "rank", "label", "status", "probability", *CONTACT_KEYS)


def write_outputs(run: Run) -> dict[str, Path]:
    """Returns the files by kind. They get other names where the usual ones are the user's."""
    ledger, contacts, out = Ledger(run), current_contacts(run), run.folder
    summaries = ledger.summaries()
    stem = run.claim("contact list", "contacts", [f".{kind}" for kind in (*FORMATS, "html")])
    files = {kind: out / f"{stem}.{kind}" for kind in ("html", *FORMATS)}
    files["overview"] = out / f"{run.claim('overview', 'overview', ['.png'])}.png"
    rows = [{"name": _name(each), **record_row(each.record)} for each in contacts]
    for kind in FORMATS:
        export(files[kind], rows, name="name", columns=COLUMNS)
    found = [each for each in contacts if each.record.extra["box"]]
    overview = draw_overview(ledger, summaries, found)
    write(files["overview"], encode(overview, "png"))
    cards = [
        {
            "name": _name(each),
            "record": each.record,
            "inset": each.sighting.inset,
            "picture": Image.open(io.BytesIO(run.picture(each.entry.id) or b"")).convert("L"),
            "report": PurePath((each.record.explanation or {}).get("report", "")).name,
        }
        for each in found[:MAX_ON_SHEET]
    ]
    page = render(
        "contacts.html",
        cards=cards,
        total=len(found),
        decided=sum(each.record.status == "decided" for each in found),
        by_file=Counter(each.source for each in found),
        summaries=summaries,
        overview=overview,
        caution=CAUTION,
        table=files["csv"].name,
    )
    write(files["html"], page)
    return files


def _name(contact: Contact) -> str:
    """On a chart plotter the name is all that shows, so it carries the doubt too."""
    record = contact.record
    if not record.extra["box"]:
        return "not searched"
    label = record.label or record.status
    return f"{record.extra['rank']} {label}{'?' * (record.status == 'uncertain')}"
