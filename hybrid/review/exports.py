"""What a review gives back: the reviewed list, training labels and reviewers' opinions."""

import io
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import IO, Any

from hybrid.classification.facts import still_known
from hybrid.core.errors import HybridError
from hybrid.core.files import replacing, write
from hybrid.core.record import Record
from hybrid.images.encode import to_png
from hybrid.monitor.list_files import FILES as WORK_LIST_FILES
from hybrid.reports.wording import title_of, words
from hybrid.review.session import ReviewSession
from hybrid.runs import Entry, export
from hybrid.runs.decisions import Review, by_reviewer, corrections, decision, given_label, person
from hybrid.runs.queue import positions
from hybrid.runs.reviews import all_reviews, reviewed_entries
from hybrid.survey.outputs.contact_files import output_paths

SURE = 2 / 3  # the mass of a sure expert, after Martin and Osswald; the rest is ignorance
COLUMNS = (
    *("image", "domain", "label", "status", "probability", "machine_label", "machine_status"),
    *("reviewer", "reviewed_at", "corrections", "comments"),
)


def list_formats(session: ReviewSession) -> tuple[str, ...]:
    """Those in which the run's list can be had."""
    return ("json", *export.FORMATS) if positions(session.run) else ("json", "csv")


def write_list(session: ReviewSession, format: str, file: IO[bytes]) -> None:
    """The run's current records or, as JSON, its history: the machine's, with all reviews."""
    run, text = session.run, io.TextIOWrapper(file, "utf-8", newline="")
    if format == "json":
        reviews = all_reviews(run)
        documents = (_history(each, reviews.get(each.id, ())) for each in run.entries())
        text.writelines(export.json_array(documents))
    elif format == "csv":
        export.write_as(text, format, map(_row, run.current_entries()), columns=COLUMNS)
    elif session.is_survey and format in export.FORMATS:
        file.write(run_files(session)[format].read_bytes())
    else:
        rows = ({"name": _title(each.current), **_row(each)} for each in run.current_entries())
        export.write_as(text, format, rows, name="name")
    text.detach()


def run_files(session: ReviewSession) -> dict[str, Path]:
    """The files of a scan or of a monitor's work list, by kind, once they hold every decision."""
    session.outputs.flush()
    return written_files(session)


def written_files(session: ReviewSession) -> dict[str, Path]:
    """The same at once, when they may be a decision behind."""
    paths = output_paths(session.run) if session.is_survey else {}
    if session.work_list:
        paths = {name.rpartition(".")[2]: session.run.folder / name for name in WORK_LIST_FILES}
    return {kind: path for kind, path in paths.items() if path.is_file()}


def opinions(session: ReviewSession, domain: str) -> str:
    """Each reviewer's last word on each record, as `hybrid fuse` reads it."""
    opened = session.domain(domain)
    classes, spellings, rows = set(opened.vocabulary.classes), dict[str, str](), []
    for entry, reviews in reviewed_entries(session.run, domain):
        for own in by_reviewer(reviews):
            if (said := decision(own)) is None:
                continue
            if said.action == "reject":
                held = classes - {said.shown}
            elif said.action == "correct":  # on this person's facts, and nobody else's
                facts = still_known(opened.rulebook, corrections(own))
                held = classes & {opened.decide(entry.record, facts).label}
            else:
                held = classes & {said.label}
            tells = set() < held < classes
            name = spellings.setdefault(person(said.reviewer), said.reviewer)
            for labels, mass in [(held, SURE), (classes, 1 - SURE)] if tells else [(classes, 1)]:
                union = "|".join(sorted(labels))
                rows.append({"item": _name(entry), "annotator": name, "label": union, "mass": mass})
    return export.render("csv", rows, columns=("item", "annotator", "label", "mass"))


def training_files(session: ReviewSession, domain: str) -> Iterator[tuple[str, bytes]]:
    """A folder for `hybrid train`. Only what a person said is a label; the rest stays blank."""
    rows, classes = [], session.domain(domain).vocabulary.classes
    for entry, reviews in reviewed_entries(session.run, domain):
        record, facts = entry.record, corrections(reviews)
        given = given_label(reviews, entry.corrected.label)
        label = given if given in classes else None
        if not (label or facts) or record.status == "error":
            continue
        image = f"images/{_name(entry)}.png"
        yield image, to_png(session.picture(entry.id))
        # Frames of one camera, and contacts of one recording, must stay on one side of a split.
        group = record.extra.get("camera") or record.extra.get("source")
        rows.append({"image": image, "label": label, "group": group, **facts})
    yield "labels.csv", export.render("csv", rows, columns=("image", "label", "group")).encode()


def write_exports(session: ReviewSession, folder: Path) -> list[Path]:
    """Every export, into a new or empty folder."""
    if folder.exists() and any(folder.iterdir()):
        raise HybridError(f"{folder} is not empty. Choose a new folder for the exports.")
    session.follow_rules()
    for format in list_formats(session):
        with replacing(folder / f"reviewed.{format}") as scratch, scratch.open("wb") as file:
            write_list(session, format, file)
    for domain in session.names:
        write(folder / f"{domain}-opinions.csv", opinions(session, domain))
        for name, content in training_files(session, domain):
            write(folder / f"{domain}-labels" / name, content)
    return sorted(folder.iterdir())


def _name(entry: Entry) -> str:
    """A file name that tells records apart, and is the same in every copy of a run."""
    stem = re.sub(r"\W+", "-", PurePath(entry.record.image or "").stem).strip("-")[:50]
    return f"{stem or 'image'}-{entry.id}"


def _title(record: Record) -> str:
    """All that a map shows of a point, so it has the place's name and the doubt."""
    doubt = "?" * (record.status == "uncertain")
    return f"{title_of(record)}: {words(record.label) or 'no class'}{doubt}"


def _row(entry: Entry) -> Mapping[str, Any]:
    return export.record_row(entry.current) | {
        "status": entry.outcome or entry.record.status,
        "machine_label": entry.record.label,
        "machine_status": entry.record.status,
    }


def _history(entry: Entry, reviews: Sequence[Review]) -> Mapping[str, Any]:
    review = {
        "outcome": entry.outcome,
        "label": entry.current.label,
        "superseded": entry.superseded,
        "history": [asdict(each) for each in reviews],
    }
    return {**entry.record.to_dict(), "review": review}
