"""Drawing on one picture, of a workspace or of a run."""

from collections import Counter
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Request, Response
from PIL import Image
from pydantic import BaseModel, Field

from hybrid.annotations import Annotation
from hybrid.annotations.marking import canvas_size
from hybrid.images.encode import encode
from hybrid.reports.overlays import cue_colour, fitted
from hybrid.reports.wording import percent, title_of
from hybrid.review.routes.site import Name, Site, TheEntry, TheSite
from hybrid.review.teaching.drawing_session import DrawingSession, DrawingSessions, MapSource
from hybrid.review.teaching.layers import marked_layers, path_of
from hybrid.review.teaching.strokes import SentStroke

router = APIRouter()
STRIP = 40  # pictures on either side of this one
THUMBNAIL = 160


async def _drawings(request: Request) -> DrawingSessions:
    return request.app.state.drawings


TheDrawings = Annotated[DrawingSessions, Depends(_drawings)]


def _drawing(drawings: TheDrawings, domain: Name = "") -> DrawingSession:
    return drawings.of(domain)


TheDrawing = Annotated[DrawingSession, Depends(_drawing)]


class Finish(BaseModel):
    finished: bool


class Acceptance(BaseModel):
    map: Name


class Passed(BaseModel):
    keys: list[Name] = Field(max_length=1000)  # the pictures that this tab has been offered


@router.post("/case/{id}/draw")
def draw_on_case(site: TheSite, drawings: TheDrawings, entry: TheEntry) -> dict[str, str]:
    drawing = drawings.of(entry.record.domain)
    return {"go": picture_url(site, drawing, drawing.add_record(entry.id))}


@router.get("/draw/{key}")
def show_drawing(site: TheSite, drawing: TheDrawing, key: str) -> Response:
    return page_of(site, drawing, key)


@router.get("/draw/{key}/picture")
def picture(drawing: TheDrawing, key: str) -> Response:
    return _jpeg(encode(Image.fromarray(drawing.picture(key).pixels), "jpeg"))


@router.get("/draw/{key}/thumbnail")
def thumbnail(drawing: TheDrawing, key: str) -> Response:
    return _jpeg(_thumbnail(drawing.pictures.image(key)))


@router.post("/draw/{key}/strokes")
def add_stroke(site: TheSite, drawing: TheDrawing, key: str, stroke: SentStroke) -> dict[str, Any]:
    drawing.draw(key, stroke)
    return _changed(site, drawing, key)


@router.post("/draw/{key}/undo")
def undo(site: TheSite, drawing: TheDrawing, key: str, redo: bool = False) -> dict[str, Any]:
    if drawing.pictures.undo(key, redo=redo):
        return _changed(site, drawing, key)
    return {"message": f"There is nothing to {'redo' if redo else 'undo'} in this picture."}


@router.post("/draw/{key}/finish")
def finish(site: TheSite, drawing: TheDrawing, key: str, sent: Finish) -> dict[str, Any]:
    drawing.finish(key, finished=sent.finished)
    return _changed(site, drawing, key)


@router.post("/draw/{key}/accept")
def accept(site: TheSite, drawing: TheDrawing, key: str, sent: Acceptance) -> dict[str, Any]:
    drawing.accept(key, sent.map)
    return _changed(site, drawing, key)


@router.get("/draw/{key}/map")
def cue_maps(site: TheSite, drawing: TheDrawing, key: str, source: MapSource) -> dict[str, Any]:
    shown, colours = drawing.map_of(key, source), _colours(drawing)
    paths = {cue: path_of(area) for cue, area in shown.areas.items()}
    return {
        "map": shown.id if shown.areas else None,
        "guess": site.part("draw_map.html", paths=paths, colours=colours),
        "shares": {cue: percent(float(area.mean())) for cue, area in shown.areas.items()},
    }


@router.post("/draw/{key}/next")
def next_picture(site: TheSite, drawing: TheDrawing, key: str, passed: Passed) -> dict[str, str]:
    """One that was passed over is offered again only when no other is left."""
    for but in ({key, *passed.keys}, {key}):
        if best := drawing.most_useful(but):
            return {"go": picture_url(site, drawing, best)}
    return {"message": "Every other picture has marks already."}


def picture_url(site: Site, drawing: DrawingSession, key: str) -> str:
    """The address of the page for drawing on a picture."""
    return site.url(f"/draw/{key}", domain=drawing.name)


def page_of(site: Site, drawing: DrawingSession, key: str) -> Response:
    """The page for drawing on a picture."""
    shown, pictures = _state(drawing, key), drawing.pictures.all()
    keys, record = list(pictures), drawing.record_of(key)
    place, has_model = keys.index(key), drawing.domain.model.is_file()
    return site.page(
        "draw.html",
        title=title_of(site.session.run.entry(record).record)
        if record
        else pictures[key].image.name,
        record=record,
        size=canvas_size(pictures[key].size),
        place=place,
        neighbours=(keys[place - 1], keys[(place + 1) % len(keys)]),
        strip={each: pictures[each] for each in keys[max(place - STRIP, 0) : place + STRIP]},
        findings=[each for each in drawing.pictures.findings if each.kind != "unknown_class"],
        has_model=has_model,
        **shown,
    )


def _changed(site: Site, drawing: DrawingSession, key: str) -> dict[str, Any]:
    shown = _state(drawing, key)
    parts = {name: site.part(f"draw_{name}.html", **shown) for name in ("marks", "state")}
    parts["marked"] = str(shown["marked"])
    if site.session.is_workspace and drawing.job.result:  # the saved model lacks this change
        drawing.job.result = None
        parts["job"] = site.part("teach_model.html", drawing=drawing)
    return {"parts": parts}


def _state(drawing: DrawingSession, key: str) -> dict[str, Any]:
    annotation, cues = drawing.pictures.annotation(key), drawing.cues
    everyone = list(drawing.pictures.all().values())
    painted = Counter(cue for each in everyone for cue in {shape.cue for shape in each.shapes})

    def standing(each: Annotation) -> str:
        finished = set(each.cues) - set(each.partial) >= set(cues) and not each.model_labelled
        return "finished" if finished else "marked" if each.cues or each.absent else ""

    return {
        "drawing": drawing,
        "key": key,
        "colours": _colours(drawing),
        "layers": marked_layers(annotation, cues),
        "standing": standing,
        "annotation": annotation,
        "unpainted": [cue for cue in cues if not painted[cue]],
        "has_background": any(
            each.absent or set(each.cues) - set(each.partial) for each in everyone
        ),
        "marked": sum(map(bool, map(standing, everyone))),
        "total": len(everyone),
    }


def _colours(drawing: DrawingSession) -> dict[str, str]:
    return {cue: cue_colour(index) for index, cue in enumerate(drawing.cues)}


@lru_cache(1000)
def _thumbnail(image: Path) -> bytes:
    pixels = Annotation(image, (0, 0)).picture(at_least=THUMBNAIL).pixels
    return encode(fitted(pixels, THUMBNAIL), "jpeg")


def _jpeg(content: bytes) -> Response:
    return Response(content, media_type="image/jpeg")
