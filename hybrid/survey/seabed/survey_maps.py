"""Seabed maps of a survey's files, in a run that resumes as a search for contacts does."""

import io
import math
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageColor

from hybrid.classification.domain import Domain
from hybrid.core import geodesy
from hybrid.core.errors import HybridError
from hybrid.core.files import write
from hybrid.core.record import Record
from hybrid.images.encode import encode, to_png
from hybrid.images.picture import Picture
from hybrid.images.quality import fault
from hybrid.runs import Item, Job, Run
from hybrid.survey.imagery.draping import drape
from hybrid.survey.reading.formats import open_file
from hybrid.survey.reading.pieces import Piece, Points, SurveyFile
from hybrid.survey.reading.rasters import Blank
from hybrid.survey.seabed.ground_map import GroundMap, map_ground
from hybrid.survey.seabed.map_files import (
    LEGEND,
    area_totals,
    colours_of,
    map_picture,
    write_areas,
    write_legend,
)
from hybrid.survey.seabed.segmentation import NO_DATA
from hybrid.survey.searching.coverage import rungs_of
from hybrid.survey.searching.sightings import ScanTask, failed, plain

MAX_PIXELS = 250_000_000
DRAPED_PIXELS, DRAPED_M = 50_000_000, 0.25  # the most, and the finest, of a recording's GeoTIFF
SUFFIXES = (".map.png", ".picture.png", ".areas.csv", ".map.tif")


@dataclass(frozen=True)
class Mapped:
    """All that a file gives, in a form that can come back from a worker."""

    tiles: Sequence[tuple[Record, bytes | None]]
    files: Mapping[str, bytes] = field(default_factory=dict)  # by suffix
    legend: Mapping[int, str] = field(default_factory=dict)
    warnings: Sequence[str] = ()


def map_file(
    domains: Sequence[Domain], task: ScanTask, report: Callable[[float], None] = lambda share: None
) -> Mapped:
    """Whatever is wrong with the file becomes a record, so that the other files go on."""
    (domain,) = domains
    try:
        return _map(domain, task, report)
    except Exception as error:
        return Mapped([(failed(domain, task, error), None)])


def keep_map(run: Run, job: Job, task: ScanTask, mapped: Mapped) -> None:
    """The files come first: a job that is stored as finished has them all."""
    if mapped.files:
        if run.claim(LEGEND, Path(LEGEND).stem, [".json"]) != Path(LEGEND).stem:
            raise HybridError(f"{run.folder / LEGEND} is not this run's. Choose another --out.")
        write_legend(mapped.legend, run.folder)
        run.note({"legend": mapped.legend})
        for suffix, content in mapped.files.items():
            write(run.folder / (stem_of(run, job, task) + suffix), content)
    run.store(job, [Item(str(each.extra["box"]), each, png) for each, png in mapped.tiles])


def stem_of(run: Run, job: Job, task: ScanTask) -> str:
    """What a file's maps are called. Those that it had under another name are removed."""
    stem = Path(task.name).stem
    if not re.fullmatch(rf"{re.escape(stem)}(-\d+)?", run.claim(job.source, stem, SUFFIXES)):
        run.release(job.source, SUFFIXES)
    return run.claim(job.source, stem, SUFFIXES)


def refresh_totals(run: Run) -> None:
    """Write each map's areas again, with the tiles' verdicts as people have left them."""
    for source, stamp, stem in run.query(
        "SELECT source, stamp, name FROM jobs JOIN names ON owner = source"
    ):
        tiles = [entry.current for entry in run.finished(Job(source, stamp)) or ()]
        if tiles and tiles[0].extra["box"] and (run.folder / f"{stem}.map.png").exists():
            write_totals(run, stem, tiles)


def write_totals(run: Run, stem: str, records: Sequence[Record]) -> None:
    """From the stored map and tiles, so that the verdicts' areas follow a rule edit."""
    stored = np.fromfile(run.folder / f"{stem}.map.png", np.uint8)
    indices = np.asarray(cv2.imdecode(stored, cv2.IMREAD_UNCHANGED))
    legend = {int(index): name for index, name in run.about["legend"].items()}
    ground = GroundMap(indices, legend, records, records[0].extra["pixel_m"])
    write_areas(area_totals([ground]), run.folder / f"{stem}.areas.csv")


def _map(domain: Domain, task: ScanTask, report: Callable[[float], None]) -> Mapped:
    source = open_file(task.path, task.hints)
    if math.prod(source.shape) > MAX_PIXELS or max(source.shape) > 10**6:
        raise HybridError(f"{task.name}: its map would pass {MAX_PIXELS:,} pixels. Split the file.")
    indices, pixels = np.full(source.shape, NO_DATA, np.uint8), np.zeros(source.shape, np.uint8)
    tiles, strips, legend = list[tuple[Record, bytes | None]](), [], {}
    warnings: dict[str | None, None] = dict.fromkeys(source.warnings)
    for done, read in enumerate(source.pieces, 1):
        piece = read()
        core, warnings[piece.warning] = piece.cut(piece.core), None
        if not fault(core):
            ground = map_ground(domain, core, source=task.name, tile=task.hints.tile)
            left, top, right, bottom = piece.place
            window, size = np.s_[top:bottom, left:right], (right - left, bottom - top)
            indices[window] = cv2.resize(ground.indices, size, interpolation=cv2.INTER_NEAREST)
            pixels[window], legend = cv2.resize(core.pixels, size), dict(ground.legend)
            tiles += _placed(piece, ground.records)
            strips.append((indices[window], rungs_of(piece)))
        report(done / len(source.pieces))
    if not tiles:
        raise Blank(f"{task.name}: no part of it shows the bed.")
    picture = map_picture(GroundMap(indices, legend, ()), Picture(pixels))
    files = {
        ".map.png": encode(Image.fromarray(indices), "png"),
        ".picture.png": encode(picture, "png"),
    }
    if georeferenced := _georeferenced(source, indices, strips):
        files[".map.tif"] = _geotiff(*georeferenced, legend)
    return Mapped(tiles, files, legend, list(filter(None, warnings)))


def _placed(piece: Piece, records: Sequence[Record]) -> Iterator[tuple[Record, bytes | None]]:
    """Each tile with its picture, its box in the whole map, and its position."""
    core, place = np.reshape(piece.core, (2, 2)), np.reshape(piece.place, (2, 2))
    scale = (place[1] - place[0]) / (core[1] - core[0])
    boxes = np.reshape([record.extra["box"] for record in records], (-1, 2, 2))
    degrees = geodesy.wrapped(piece.geometry.degrees(boxes.mean(axis=1) + core[0]))
    pixel_m = piece.geometry.pixel_m and piece.geometry.pixel_m / math.sqrt(scale.prod())
    for record, box, (longitude, latitude) in zip(records, boxes, degrees, strict=True):
        picture = piece.cut(tuple((box + core[0]).ravel()))
        if picture.valid is None or picture.valid.any():
            where = {"box": (box * scale + place[0]).round().astype(int).ravel().tolist()}
            where |= plain({"latitude": latitude, "longitude": longitude}) | {"pixel_m": pixel_m}
            yield replace(record, extra={**record.extra, **where}), to_png(picture)


def _georeferenced(
    source: SurveyFile,
    indices: NDArray[np.uint8],
    strips: Sequence[tuple[NDArray[np.uint8], Points]],
) -> tuple[NDArray[np.uint8], Sequence[float], str | None] | None:
    """A mosaic's map keeps its grid. A recording's is laid along its track, north up."""
    if source.affine:
        return indices, source.affine, source.crs
    points = np.concatenate([rungs.reshape(-1, 2) for _, rungs in strips])
    points = points[np.isfinite(points).all(axis=1)]
    if not len(points):
        return None
    metres = geodesy.offsets(points, points[0])
    extent = np.ptp(metres, axis=0)
    cell = max(DRAPED_M, math.sqrt(extent.prod() / DRAPED_PIXELS))
    corner = np.array([metres[:, 0].min(), metres[:, 1].max()])
    canvas = np.full((extent[::-1] / cell + 2).astype(int), NO_DATA, np.uint8)
    for strip, rungs in strips:
        drape(
            canvas,
            strip,
            strip != NO_DATA,
            (geodesy.offsets(rungs, points[0]) - corner) / (cell, -cell),
        )
    across, down = cell / geodesy.metres_per_degree(points[0, 1])
    west, north = geodesy.shifted(points[0], corner)
    return canvas, (across, 0, west, 0, -down, north), "EPSG:4326"


def _geotiff(
    indices: NDArray[np.uint8], affine: Sequence[float], crs: str | None, legend: Mapping[int, str]
) -> bytes:
    import rasterio

    file, (height, width) = io.BytesIO(), indices.shape
    layout = {"count": 1, "dtype": "uint8", "nodata": NO_DATA, "compress": "deflate", "tiled": True}
    place = {"crs": crs, "transform": rasterio.Affine(*affine), "width": width, "height": height}
    with rasterio.open(file, "w", driver="GTiff", photometric="palette", **layout, **place) as tiff:
        tiff.write_colormap(
            1, {i: ImageColor.getrgb(each) for i, each in colours_of(legend).items()}
        )
        tiff.write(indices, 1)
        tiff.update_tags(1, **{f"CLASS_{index}": name for index, name in legend.items()})
    return file.getvalue()
