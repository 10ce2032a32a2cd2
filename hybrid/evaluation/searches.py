"""Scan labelled frames as `hybrid scan` does, and set its contacts beside their boxes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import cv2
import numpy as np
from PIL import Image, ImageDraw

from hybrid.annotations import IGNORE, Annotation, LabelProblem
from hybrid.annotations.shapes import draw
from hybrid.classification.domain import Domain
from hybrid.core.errors import HybridError, UsageError
from hybrid.core.parallel import Report
from hybrid.core.record import Record
from hybrid.evaluation.search_scores import BoxInFrame, SearchedFrame
from hybrid.evaluation.tested_model import TestedModel
from hybrid.images.find import readable
from hybrid.images.read import read_image
from hybrid.runs import Run
from hybrid.survey.scan import scan
from hybrid.survey.searching.contacts import current_contacts, set_threshold

CLOSE_UP = 240  # pixels


def can_search(domain: Domain) -> bool:
    """Whether `hybrid scan` lists contacts with this domain."""
    return not domain.vocabulary.exclusive and domain.detector.outlines


def search_frames(
    tested: Sequence[TestedModel], annotations: Sequence[Annotation], report: Report | None = None
) -> tuple[list[list[SearchedFrame]], list[LabelProblem]]:
    """Each model's frames, and those that were not searched. A refused frame's boxes are missed."""
    if not can_search(domain := tested[0].domain):
        raise UsageError(f"The {domain.name} domain searches for no objects. Leave out --search.")
    results = [search_with(model.domain, annotations, report) for model in tested]
    return [frames for frames, _ in results], [each for _, failed in results for each in failed]


def search_with(
    domain: Domain, annotations: Sequence[Annotation], report: Report | None
) -> tuple[list[SearchedFrame], list[LabelProblem]]:
    with TemporaryDirectory() as folder:
        images = [each.image for each in annotations]
        listed = scan(domain, images, folder, progress=report or (lambda *_: None)).records
        with Run.open(folder) as run:
            set_threshold(run, domain, 0)
            candidates = _by_frame([each.record for each in current_contacts(run)])
    contacts = _by_frame(listed)
    failed = [each for each in listed if not each.extra["box"]]
    unread = {each.extra["source"] for each in failed if each.status == "error"}
    frames = [
        SearchedFrame(
            each.size,
            str(each.group),
            [*_boxes(each, domain.detector.focus)],
            contacts[name],
            candidates[name],
        )
        for each in annotations
        if (name := readable(each.image)) not in unread
    ]
    if not frames:
        raise HybridError(f"No image could be read. {failed[0].message}")
    return frames, [
        LabelProblem("error", "unreadable", str(each.message))
        if each.status == "error"
        else LabelProblem("warning", "refused", f"{each.message} Its boxes count as missed.")
        for each in failed
    ]


def close_up(marked: BoxInFrame) -> Image.Image:
    """The box, drawn on the part of its frame that lies round it."""
    frame = Image.fromarray(read_image(Path(marked.image)).pixels)
    corners = np.reshape(marked.box, (2, 2))
    side = min(max(2.5 * np.ptp(corners, axis=0).max(), 96), max(frame.size))
    start = (corners.mean(axis=0) - side / 2).clip(0, np.maximum(np.array(frame.size) - side, 0))
    part = frame.crop((*start, *(start + side))).convert("RGB").resize((CLOSE_UP, CLOSE_UP))
    outline = (corners - start) * CLOSE_UP / side + [[-3], [3]]
    ImageDraw.Draw(part).rectangle(outline.ravel().tolist(), outline="#2f9be8", width=2)
    return part


def _by_frame(records: Sequence[Record]) -> dict[str, list[BoxInFrame]]:
    contacts = defaultdict(list)
    for record in records:
        if box := record.extra["box"]:
            source, strength = record.extra["source"], record.extra["strength"]
            contacts[source].append(
                BoxInFrame(source, box, record.label or record.status, strength)
            )
    return contacts


def _boxes(annotation: Annotation, focus: str) -> Iterator[BoxInFrame]:
    """Every shape but those of other cues. A mask has a box for each of its patches."""
    name = readable(annotation.image)
    for shape in annotation.shapes:
        if shape.cue not in (focus, IGNORE):
            continue
        if shape.raster is None:
            boxes = np.multiply([shape.bounds], annotation.size * 2)
        else:
            mask = (draw([shape], annotation.size) > 0.5).view(np.uint8)
            boxes = np.array(cv2.connectedComponentsWithStats(mask)[2][1:, :4])
            boxes[:, 2:] += boxes[:, :2]
        yield from (BoxInFrame(name, box, shape.label) for box in boxes.round(1).tolist())
