"""One file, from its bytes to all that a run keeps of it. A cluster runs this on its workers."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from hybrid.classification.deciding import decide, failed_record
from hybrid.classification.domain import Domain
from hybrid.classification.evidence import Evidence
from hybrid.classification.looks import look_at
from hybrid.classification.observing import no_evidence
from hybrid.core import geodesy
from hybrid.core.failures import describe
from hybrid.core.parallel import cores, ordered_map
from hybrid.core.record import Record
from hybrid.images.encode import to_png
from hybrid.images.find import readable
from hybrid.images.picture import Picture
from hybrid.perception.boxes import window
from hybrid.perception.detector import Detector
from hybrid.survey.imagery.lines import keeping_line
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Box, Hints, Piece, SurveyFile
from hybrid.survey.reading.rasters import Blank
from hybrid.survey.searching.coverage import Patch, patch_of, searched_share
from hybrid.survey.searching.inspection import Inspection, inspect, inspect_box

PIECES_AT_ONCE = 3
CONTACT_KEYS = (
    *("source", "box", "latitude", "longitude", "uncertainty_m", "length_m", "width_m", "height_m"),
    *("cut_off", "ping", "side", "range_m", "altitude_m", "along_track_m", "time"),
)


@dataclass(frozen=True)
class ScanTask:
    path: Path
    name: str  # as the user gave it
    hints: Hints
    line: Path | None = None  # where its flat picture is kept


@dataclass(frozen=True)
class Sighting:
    """An object seen once, or the reason why a file gave none."""

    record: Record
    picture: bytes | None = None
    inset: Sequence[float] = ()  # the object's box, in shares of the picture
    spot: Sequence[float] = ()  # its patch, and its column and row in shares of that patch
    frame: Sequence[int] = ()  # where its picture was cut from its file's line


@dataclass(frozen=True)
class FileSummary:
    name: str
    failure: str | None = None
    warnings: Sequence[str] = ()
    searched_share: float = 0.0  # of the picture
    searched_m2: float | None = None
    pixel_m: float | None = None
    track_m: float | None = None
    seconds: float | None = None
    track: Sequence[Sequence[float]] = field(default=(), repr=False)


@dataclass(frozen=True)
class Findings:
    summary: FileSummary
    sightings: Sequence[Sighting] = ()
    patches: Sequence[Patch] = ()


@dataclass(frozen=True)
class _Placed:
    """A sighting before the rules."""

    evidence: Evidence
    picture: bytes
    inset: Sequence[float]
    spot: Sequence[float]
    frame: Sequence[int]


def search_file(
    domains: Sequence[Domain], task: ScanTask, report: Callable[[float], None] = lambda share: None
) -> Findings:
    """Whatever is wrong with the file becomes a record, so that the other files go on."""
    (domain,) = domains
    try:
        summary, placed, patches = _search(domain, task, report)
    except Exception as error:
        record = failed(domain, task, error)
        return Findings(FileSummary(task.name, record.message), [Sighting(record)])
    return Findings(summary, _decided(domain, placed), patches)


def sighting_at(domain: Domain, name: str, piece: Piece, box: Box) -> Sighting:
    """What lies in a box that a person chose. No search found it, so it has no strength."""
    (sighting,) = _decided(
        domain, [_placed(name, piece, 0, inspect_box(domain.detector, piece, box))]
    )
    extra = {**sighting.record.extra, "strength": None}
    return replace(sighting, record=replace(sighting.record, extra=extra))


def _decided(domain: Domain, placed: Sequence[_Placed]) -> list[Sighting]:
    records = decide(domain.rulebook, [each.evidence for each in placed])
    pairs = zip(records, placed, strict=True)
    return [Sighting(record, it.picture, it.inset, it.spot, it.frame) for record, it in pairs]


def failed(domain: Domain, task: ScanTask, error: BaseException) -> Record:
    message = describe(error).replace(str(task.path), task.name)
    extra = dict.fromkeys(CONTACT_KEYS) | {"source": task.name}
    evidence = replace(no_evidence(domain.detector, task.name), extra=extra)
    return failed_record(
        evidence.failed("unusable" if isinstance(error, Blank) else "error", readable(message))
    )


def _search(
    domain: Domain, task: ScanTask, report: Callable[[float], None]
) -> tuple[FileSummary, list[_Placed], list[Patch]]:
    with keeping_line(open_file(task.path, task.hints), task.line) as source:
        return _search_pieces(domain, task, source, report)


def _search_pieces(
    domain: Domain, task: ScanTask, source: SurveyFile, report: Callable[[float], None]
) -> tuple[FileSummary, list[_Placed], list[Patch]]:
    def work(index: int) -> tuple[list[_Placed], Patch, str | None]:
        piece = source.pieces[index]()
        finds = _inspected(domain.detector, task, source, piece)
        return (
            [_placed(task.name, piece, index, each) for each in finds],
            patch_of(piece),
            piece.warning,
        )

    sightings, patches, warnings = list[_Placed](), list[Patch](), list(source.warnings)
    count, threads = len(source.pieces), min(cores(), PIECES_AT_ONCE)
    for found, patch, warning in ordered_map(work, range(count), threads=threads):
        sightings += found
        patches.append(patch)
        if warning and warning not in warnings:
            warnings.append(warning)
        report(len(patches) / count)
    share, pixel_m = searched_share(patches), patches[0].pixel_m
    if not share:
        raise Blank(f"{task.name}: no part of it that can be read shows the bed.")
    area = pixel_m and sum(patch.searched for patch in patches) * pixel_m**2
    summary = FileSummary(
        task.name,
        None,
        warnings,
        share,
        area,
        pixel_m,
        source.track_m,
        source.seconds,
        source.track,
    )
    return summary, sightings, patches


def _inspected(
    detector: Detector, task: ScanTask, source: SurveyFile, piece: Piece
) -> list[Inspection]:
    """A picture may be a negative, or no sonar at all. Then it gives no decided contact."""
    if source.seconds is not None or not piece.valid[window(piece.core)].any():
        return inspect(detector, piece)
    view, whole = look_at(detector, Picture(piece.pixels[window(piece.core)]))
    finds = inspect(detector, piece, inverted=view.inverted)
    if not (whole.unusable and source.unvouched and len(source.pieces) == 1):
        return finds
    seen = [it for it in finds if it.evidence.observation and not it.evidence.observation.unusable]
    if not any(it.evidence.extra["strength"] >= detector.settings.listed_from for it in seen):
        raise Blank(f"{task.name}: {whole.unusable}")
    doubt = "refused_picture", f"The picture as a whole was refused. {whole.unusable}"
    return [replace(each, evidence=each.evidence.doubted(*doubt)) for each in seen]


def _placed(name: str, piece: Piece, index: int, find: Inspection) -> _Placed:
    geometry, outline = piece.geometry, find.outline
    assert find.evidence.picture is not None
    ((longitude, latitude),) = geodesy.wrapped(geometry.degrees(outline.centre[None]))
    known: dict[str, Any] = {"source": name, "cut_off": find.cut_off}
    for size in find.measures.keys() & {"length", "width", "height"}:
        known[f"{size}_m"] = find.measures[size].number
    known |= {"latitude": latitude, "longitude": longitude} | geometry.describe(outline)
    if math.isnan(known.get("easting", latitude)):
        known["uncertainty_m"] = None
    extra = {**dict.fromkeys(CONTACT_KEYS), **plain(known), **find.evidence.extra}
    frame, core = np.reshape(find.frame, (2, 2)), np.reshape(piece.core, (2, 2))
    inset = (np.reshape(outline.box, (2, 2)) - frame[0]) / (frame[1] - frame[0])
    spot = (outline.centre - core[0]) / (core[1] - core[0])
    evidence = replace(find.evidence.without_pixels(), image=name, extra=extra)
    return _Placed(
        evidence,
        to_png(find.evidence.picture),
        inset.ravel().tolist(),
        [index, *spot.tolist()],
        (frame + piece.corner).ravel().tolist(),
    )


def plain(values: Mapping[str, Any]) -> dict[str, Any]:
    """What cannot be known is null, and no figure claims more than a centimetre."""

    def rounded(key: str, value: float) -> float | None:
        return (
            round(value, 7 if key in ("latitude", "longitude") else 2)
            if math.isfinite(value)
            else None
        )

    return {
        key: rounded(key, float(each)) if isinstance(each, float) else each
        for key, each in values.items()
    }
