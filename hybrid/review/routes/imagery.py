"""The tiles and shapes that a scan's map and lines are drawn from."""

from typing import Annotated, Any

import numpy as np
from fastapi import APIRouter, Depends, HTTPException, Path, Query, Response
from PIL import Image

from hybrid.images.encode import encode
from hybrid.review.routes.site import Site, TheSite, only_surveys
from hybrid.survey.imagery.lines import Line
from hybrid.survey.imagery.mosaic import map_tile
from hybrid.survey.imagery.store import line_of, mosaics_of
from hybrid.survey.searching.ledger import Ledger

router = APIRouter(dependencies=[Depends(only_surveys)])
Index = Annotated[int, Path(gt=-(2**31), lt=2**31)]
CROP_SIDE = 320  # a larger crop is read at a coarser level, of no less than half this


def open_line(site: TheSite, line: str) -> Line:
    """The line whose source the address gives."""
    if opened := line_of(site.session.run, line):
        return opened
    raise HTTPException(404, "The run holds no picture of this line. Scan its file again.")


TheLine = Annotated[Line, Depends(open_line)]


@router.get("/tiles/map/{zoom}/{x}/{y}")
def mosaic_tile(site: TheSite, zoom: Index, x: Index, y: Index) -> Response:
    return _tile(map_tile(mosaics_of(site.session.run), zoom, x, y))


@router.get("/tiles/line/{zoom}/{x}/{y}")
def line_tile(line: TheLine, zoom: Index, x: Index, y: Index) -> Response:
    return _tile(line.tile(-zoom, x, y))


@router.get("/survey/crop")
def crop(line: TheLine, box: Annotated[list[int], Query(min_length=4, max_length=4)]) -> Response:
    span = max(box[2] - box[0], box[3] - box[1], 1)
    level = (span // CROP_SIDE).bit_length()
    if min(box[2] - box[0], box[3] - box[1]) >> level < 1 or span > 2 * max(line.shape) + CROP_SIDE:
        raise HTTPException(404, "That is no part of the line.")
    level = min(level, line.levels - 1)
    left, top, right, bottom = np.right_shift(box, level).tolist()
    pixels = line.picture.read((left, top, right, bottom), level)
    return _tile(encode(Image.fromarray(pixels), "png"))


@router.get("/survey/coverage")
def coverage(site: TheSite, line: str, searched: bool = False) -> dict[str, Any]:
    """A file's track or, which takes longer, what was searched in it, as GeoJSON."""
    from hybrid.survey.outputs.shapes import searched_area, track_line

    ledger = Ledger(site.session.run)
    if line not in (summaries := ledger.summaries()):
        raise HTTPException(404, "The run holds no such file.")
    shape = searched_area(ledger.patches(line)) if searched else track_line(summaries[line].track)
    return shape.__geo_interface__


def line_scene(source: str, line: Line) -> dict[str, Any]:
    """What the script needs to show a line."""
    return {
        "source": source,
        "size": line.shape[::-1],
        "levels": line.levels,
        "pixel_m": line.pixel_m,
    }


def map_scene(site: Site) -> dict[str, Any] | None:
    """What the script needs to show the mosaic. None if the run has none."""
    if not (mosaics := mosaics_of(site.session.run)):
        return None
    return {
        "sites": [each.bounds for each in mosaics],
        "max_zoom": max(each.max_zoom for each in mosaics),
    }


def _tile(png: bytes | None) -> Response:
    return Response(png, media_type="image/png") if png else Response(status_code=204)
