"""One picture of a survey: the track, the contacts, and above all what was not searched."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import PurePath
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw

from hybrid.core import geodesy
from hybrid.perception.boxes import overlap
from hybrid.reports.overlays import font
from hybrid.survey.imagery.draping import drape
from hybrid.survey.reading.pieces import Points
from hybrid.survey.searching.contacts import Contact
from hybrid.survey.searching.coverage import Patch
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.sightings import FileSummary

WIDTH, GAP, CAPTION, KEY = 1280, 16, 26, 70
MAX_PANELS, MAX_NUMBERED = 60, 60
APART_M = 2000.0  # files further apart than this get maps of their own
INK, TRACK, DECIDED, DOUBTFUL = "#17202b", "#2f9be8", "#f08a12", "#ffe14d"
UNSEARCHED, HATCHING = (250, 230, 240), (214, 150, 184)
CAUTION = (
    "Where no contact was found, something may still lie: small, buried or shadowed objects can "
    "be missed, and hatched areas were not searched."
)


@dataclass
class _Area:
    """Files that lie together, and their corners in metres from `origin`."""

    sources: list[str]
    origin: Points
    corners: Points


def draw_overview(
    ledger: Ledger, summaries: Mapping[str, FileSummary], contacts: Sequence[Contact]
) -> Image.Image:
    """A map for each area. What has no position is shown as it was read, after the maps."""
    areas, loose = _areas(ledger, summaries)
    total = len(areas) + len(loose)
    columns = min(math.ceil(math.sqrt(max(total, 1))), 5)
    side = (WIDTH - GAP) // columns - GAP

    def panels() -> Iterator[tuple[Image.Image, str]]:
        for area in areas:
            inside = [each for each in contacts if each.source in area.sources]
            name = PurePath(summaries[area.sources[0]].name).name
            title = name if len(area.sources) == 1 else f"{len(area.sources)} files"
            yield _map(ledger, summaries, area, inside, side), f"{title}, north up"
        for source, index in loose:
            on_it = [c for c in contacts if c.source == source and c.sighting.spot[:1] == [index]]
            part = f", part {index + 1}" if index else ""
            title = f"{PurePath(summaries[source].name).name}{part}, no position"
            yield _frame(ledger.patches(source)[index], on_it, side), title

    drawn = list(islice(panels(), MAX_PANELS))
    rows = [drawn[start : start + columns] for start in range(0, len(drawn), columns)]
    heights = [max(image.height for image, _ in row) + CAPTION + GAP for row in rows]
    sheet = Image.new("RGB", (WIDTH, sum(heights) + GAP + KEY), "white")
    pen, top = ImageDraw.Draw(sheet), GAP
    for row, height in zip(rows, heights, strict=True):
        for column, (image, title) in enumerate(row):
            left = GAP + column * (side + GAP)
            pen.text((left, top + 2), title[-side // 8 :], INK, font(14))
            sheet.paste(image, (left, top + CAPTION))
        top += height
    failures = sum(bool(summary.failure) for summary in summaries.values())
    notes = {"files not searched": failures, "more panels not shown": total - len(drawn)}
    _key(sheet, top, "; ".join(f"{what}: {count}" for what, count in notes.items() if count))
    return sheet


def _areas(
    ledger: Ledger, summaries: Mapping[str, FileSummary]
) -> tuple[list[_Area], list[tuple[str, int]]]:
    areas, loose = list[_Area](), []
    for source in summaries:
        placed = []
        for index, patch in enumerate(ledger.patches(source)):
            points = np.reshape(patch.rungs, (-1, 2))
            known = points[np.isfinite(points).all(axis=1)]
            placed.append(known)
            if not len(known):
                loose.append((source, index))
        if not sum(map(len, placed)):
            continue
        degrees = np.concatenate(placed)
        for area in areas:
            metres = geodesy.offsets(degrees, area.origin)
            if np.abs(metres - metres.clip(*area.corners)).max(axis=1).min() < APART_M:
                break
        else:
            areas.append(area := _Area([], degrees[0], np.zeros((2, 2))))
            metres = geodesy.offsets(degrees, area.origin)
        area.sources.append(source)
        both = np.concatenate([metres, area.corners])
        area.corners = np.array([both.min(axis=0), both.max(axis=0)])
    return areas, loose


def _map(
    ledger: Ledger,
    summaries: Mapping[str, FileSummary],
    area: _Area,
    contacts: Sequence[Contact],
    side: int,
) -> Image.Image:
    extent = np.maximum(area.corners[1] - area.corners[0], 1) * 1.1
    scale = min(side / extent[0], min(side, 900) / extent[1])
    size = np.array([side, max(int(extent[1] * scale), side // 4)])

    def place(degrees: Points) -> Points:
        metres = geodesy.offsets(degrees, area.origin) - area.corners.mean(axis=0)
        return metres * (scale, -scale) + size / 2

    canvas = _hatched(*size)
    for source in area.sources:
        for patch in ledger.patches(source):
            rungs = place(np.array(patch.rungs))
            across = np.nan_to_num(np.linalg.norm(rungs[:, 1] - rungs[:, 0], axis=1)).max()
            drape(canvas, *_decoded(patch, max(int(across), 8)), rungs)
    image = Image.fromarray(canvas)
    pen = ImageDraw.Draw(image)
    for source in area.sources:
        for start, end in pairwise(place(np.reshape(summaries[source].track, (-1, 2))).tolist()):
            if math.dist(start, end) < 40 * scale:  # further is a pause, and NaN a gap
                pen.line([*start, *end], TRACK, 2)
    placed = [each for each in contacts if each.record.extra["latitude"] is not None]
    degrees = [(each.record.extra["longitude"], each.record.extra["latitude"]) for each in placed]
    _mark(pen, placed, place(np.reshape(degrees, (-1, 2))).tolist())
    bar = 10 ** math.floor(math.log10(side / 3 / scale))
    pen.rectangle((12, size[1] - 16, 12 + bar * scale, size[1] - 12), INK, "white")
    pen.text((12, size[1] - 36), f"{bar:g} m", INK, font(14), stroke_width=2, stroke_fill="white")
    return image


def _frame(patch: Patch, contacts: Sequence[Contact], side: int) -> Image.Image:
    width, height = Image.open(io.BytesIO(patch.picture)).size
    pixels, seen = _decoded(patch, max(int(min(side, min(side, 900) * width / height)), 1))
    height, width = seen.shape
    image = Image.fromarray(np.where(seen[..., None], pixels, _hatched(width, height)))
    spots = [(each.sighting.spot[1] * width, each.sighting.spot[2] * height) for each in contacts]
    _mark(ImageDraw.Draw(image), contacts, spots)
    return image


def _decoded(patch: Patch, width: int) -> tuple[NDArray[np.uint8], NDArray[np.bool_]]:
    layers = np.asarray(Image.open(io.BytesIO(patch.picture)))
    size = width, max(round(len(layers) * width / layers.shape[1]), 1)
    method = cv2.INTER_AREA if width < layers.shape[1] else cv2.INTER_LINEAR
    grey, alpha = cv2.split(cv2.resize(layers, size, interpolation=method))
    return np.asarray(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB)), alpha > 127


def _hatched(width: int, height: int) -> NDArray[np.uint8]:
    tile = np.where(np.eye(8, dtype=bool)[::-1, :, None], HATCHING, UNSEARCHED).astype(np.uint8)
    return np.tile(tile, (height // 8 + 1, width // 8 + 1, 1))[:height, :width].copy()


def _mark(
    pen: ImageDraw.ImageDraw, contacts: Sequence[Contact], spots: Sequence[Sequence[float]]
) -> None:
    """Each number takes a side of its symbol on which it covers no other, or is left out."""
    for contact, (x, y) in reversed(list(zip(contacts, spots, strict=True))):
        _symbol(pen, x, y, decided=contact.record.status == "decided")
    style: dict[str, Any] = {"font": font(14, bold=True), "stroke_width": 2}
    taken: list[Any] = []
    for contact, (x, y) in islice(zip(contacts, spots, strict=True), MAX_NUMBERED):
        text = str(contact.record.extra["rank"])
        for across, down, anchor in (13, 0, "lm"), (-13, 0, "rm"), (0, -13, "mb"), (0, 13, "mt"):
            box: Any = pen.textbbox((x + across, y + down), text, anchor=anchor, **style)
            if not any(overlap(box, each) for each in taken):
                taken.append(box)
                pen.text(
                    (x + across, y + down), text, "white", anchor=anchor, stroke_fill=INK, **style
                )
                break


def _symbol(pen: ImageDraw.ImageDraw, x: float, y: float, *, decided: bool) -> None:
    shape = pen.ellipse if decided else pen.rectangle
    radius = 9 if decided else 7
    for grow, colour, width in ((1, INK, 4), (0, DECIDED if decided else DOUBTFUL, 2)):
        reach = radius + grow
        shape((x - reach, y - reach, x + reach, y + reach), outline=colour, width=width)


def _key(sheet: Image.Image, top: int, note: str) -> None:
    pen, middle = ImageDraw.Draw(sheet), top + 14
    sheet.paste(Image.fromarray(_hatched(28, 20)), (GAP, top + 4))
    pen.line((170, middle, 198, middle), TRACK, 3)
    _symbol(pen, 290, middle, decided=True)
    _symbol(pen, 450, middle, decided=False)
    words = {
        52: "not searched",
        206: "track",
        308: "decided contact",
        466: "needs a look",
        620: note,
    }
    for left, text in words.items():
        pen.text((left, middle), text, INK, font(14), "lm")
    pen.text((GAP, top + 38), CAUTION, INK, font(14, bold=True))
