"""What a review gives back: the reviewed list, training labels and reviewers' opinions."""

import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import asdict
from pathlib import Path, PurePath
from typing import IO, Any

from hybrid.core.errors import HybridError
from hybrid.core.files import replacing, write
from hybrid.images.encode import to_png
from hybrid.review.decisions import Reviewed, all_reviewed, reviewed
from hybrid.review.session import ReviewSession
from hybrid.runs import export
from hybrid.runs.decisions import corrections, decision
from hybrid.runs.queue import positions
from hybrid.runs.reviews import all_reviews

SURE = 2 / 3  # the mass of a sure expert, after Martin and Osswald; the rest is ignorance


def list_formats(session: ReviewSession) -> tuple[str, ...]:
    return ("json", *export.FORMATS) if positions(session.run) else ("json", "csv")


def write_list(session: ReviewSession, format: str, file: IO[bytes]) -> None:
    """Every record of the run. In a table, `label` is a person's where one has decided."""
    reviews = all_reviews(session.run)
    entries = (each for each in session.run.entries() if each.reviewed or not each.superseded)
    cases = (reviewed(session, entry, reviews.get(entry.id, ())) for entry in entries)
    text = io.TextIOWrapper(file, "utf-8", newline="")
    if format == "json":
        text.writelines(export.json_array(map(_document, cases)))
    else:
        export.write_as(text, format, map(_row, cases))
    text.detach()


def opinions(session: ReviewSession, domain: str) -> str:
    """Each reviewer's last word on each record, as `hybrid fuse` reads it."""
    classes, rows = set(session.domain(domain).vocabulary.classes), []
    for case in all_reviewed(session):
        if case.entry.record.domain != domain:
            continue
        for name in sorted({each.reviewer for each in case.reviews}):
            said = decision([each for each in case.reviews if each.reviewer == name])
            held = (
                said and ({said.label} if said.label else classes - {said.machine_label}) & classes
            )
            for labels, mass in ((held, SURE), (classes, 1 - SURE)) if held else ():
                union = "|".join(sorted(labels))
                rows.append({"item": _name(case), "annotator": name, "label": union, "mass": mass})
    return export.render("csv", rows, columns=("item", "annotator", "label", "mass"))


def training_files(session: ReviewSession, domain: str) -> Iterator[tuple[str, bytes]]:
    """A folder for `hybrid train`. Only what a person said is a label; the rest stays blank."""
    rows, classes = [], session.domain(domain).vocabulary.classes
    for case in all_reviewed(session):
        record, facts = case.entry.record, corrections(case.reviews)
        label = case.label if case.decision and case.label in classes else None
        if record.domain != domain or not (label or facts) or record.status == "error":
            continue
        image = f"images/{_name(case)}.png"
        yield image, to_png(session.picture(case.entry.id))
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


def _name(case: Reviewed) -> str:
    """A file name that tells records apart, and is the same in every copy of a run."""
    stem = re.sub(r"\W+", "-", PurePath(case.entry.record.image or "").stem).strip("-")[:50]
    return f"{stem or 'image'}-{case.entry.id}"


def _row(case: Reviewed) -> Mapping[str, Any]:
    machine = case.entry.record
    last = case.decision or next(
        (each for each in reversed(case.reviews) if each.facts and not each.undone), None
    )
    return {
        **export.record_row(case.corrected),
        "label": case.label,
        "status": case.outcome or machine.status,
        "probability": case.corrected.probabilities.get(case.label or ""),
        "machine_label": machine.label,
        "machine_status": machine.status,
        "reviewer": last and last.reviewer,
        "reviewed_at": last and last.time,
        "corrections": " ".join(
            f"{name}={value}" for name, value in corrections(case.reviews).items()
        ),
        "comments": "\n".join(f"{each.reviewer}: {each.comment}" for each in case.comments),
    }


def _document(case: Reviewed) -> Mapping[str, Any]:
    history = [asdict(each) for each in case.reviews]
    review = {"outcome": case.outcome, "label": case.label, "history": history}
    return {**case.entry.record.to_dict(), "review": review}
