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
from hybrid.reports.wording import title_of
from hybrid.review.routes.site import Name, Site, TheEntry, TheSite
from hybrid.review.teaching.layers import marked_layers, path_of
from hybrid.review.teaching.lesson import Lesson, Lessons, MapSource
from hybrid.review.teaching.strokes import Stroke

router = APIRouter()
STRIP = 40  # pictures on either side of this one
THUMBNAIL = 160


async def _lessons(request: Request) -> Lessons:
    return request.app.state.lessons


TheLessons = Annotated[Lessons, Depends(_lessons)]


def _lesson(lessons: TheLessons, domain: Name = "") -> Lesson:
    return lessons.of(domain)


TheLesson = Annotated[Lesson, Depends(_lesson)]


class Finish(BaseModel):
    finished: bool


class Acceptance(BaseModel):
    map: Name


class Passed(BaseModel):
    keys: list[Name] = Field(max_length=1000)  # the pictures that this tab has been offered


@router.post("/case/{id}/draw")
def draw_on_case(site: TheSite, lessons: TheLessons, entry: TheEntry) -> dict[str, str]:
    lesson = lessons.of(entry.record.domain)
    return {"go": picture_url(site, lesson, lesson.add_record(entry.id))}


@router.get("/draw/{key}")
def show_drawing(site: TheSite, lesson: TheLesson, key: str) -> Response:
    return page_of(site, lesson, key)


@router.get("/draw/{key}/picture")
def picture(lesson: TheLesson, key: str) -> Response:
    return _jpeg(encode(Image.fromarray(lesson.picture(key).pixels), "jpeg"))


@router.get("/draw/{key}/thumbnail")
def thumbnail(lesson: TheLesson, key: str) -> Response:
    return _jpeg(_thumbnail(lesson.pictures.image(key)))


@router.post("/draw/{key}/strokes")
def add_stroke(site: TheSite, lesson: TheLesson, key: str, stroke: Stroke) -> dict[str, Any]:
    lesson.draw(key, stroke)
    return _changed(site, lesson, key)


@router.post("/draw/{key}/undo")
def undo(site: TheSite, lesson: TheLesson, key: str, redo: bool = False) -> dict[str, Any]:
    if lesson.pictures.undo(key, redo=redo):
        return _changed(site, lesson, key)
    return {"message": f"There is nothing to {'redo' if redo else 'undo'} in this picture."}


@router.post("/draw/{key}/finish")
def finish(site: TheSite, lesson: TheLesson, key: str, sent: Finish) -> dict[str, Any]:
    lesson.finish(key, finished=sent.finished)
    return _changed(site, lesson, key)


@router.post("/draw/{key}/accept")
def accept(site: TheSite, lesson: TheLesson, key: str, sent: Acceptance) -> dict[str, Any]:
    lesson.accept(key, sent.map)
    return _changed(site, lesson, key)


@router.get("/draw/{key}/map")
def cue_maps(site: TheSite, lesson: TheLesson, key: str, source: MapSource) -> dict[str, Any]:
    shown, colours = lesson.map_of(key, source), _colours(lesson)
    paths = {cue: path_of(area) for cue, area in shown.areas.items()}
    shares = {cue: float(area.mean()) for cue, area in shown.areas.items()}
    parts = {
        "guess": site.part("draw_map.html", paths=paths, colours=colours),
        "shares": site.part("draw_shares.html", shares=shares, colours=colours),
    }
    return {"map": shown.id if shown.areas else None, "parts": parts}


@router.post("/draw/{key}/next")
def next_picture(site: TheSite, lesson: TheLesson, key: str, passed: Passed) -> dict[str, str]:
    """One that was passed over is offered again only when no other is left."""
    for but in ({key, *passed.keys}, {key}):
        if best := lesson.most_useful(but):
            return {"go": picture_url(site, lesson, best)}
    return {"message": "Every other picture has marks already."}


def picture_url(site: Site, lesson: Lesson, key: str) -> str:
    """The address of the page for drawing on a picture."""
    return site.url(f"/draw/{key}", domain=lesson.name)


def page_of(site: Site, lesson: Lesson, key: str) -> Response:
    """The page for drawing on a picture."""
    shown, pictures = _state(lesson, key), lesson.pictures.all()
    keys, record = list(pictures), lesson.record_of(key)
    place, has_model = keys.index(key), lesson.domain.model.is_file()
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
        findings=[each for each in lesson.pictures.findings if each.kind != "unknown_class"],
        has_model=has_model,
        **shown,
    )


def _changed(site: Site, lesson: Lesson, key: str) -> dict[str, Any]:
    shown = _state(lesson, key)
    parts = {name: site.part(f"draw_{name}.html", **shown) for name in ("marks", "state")}
    if site.session.is_workspace and lesson.job.result:  # the saved model lacks this change
        lesson.job.result = None
        parts["job"] = site.part("teach_model.html", lesson=lesson)
    return {"parts": parts}


def _state(lesson: Lesson, key: str) -> dict[str, Any]:
    annotation, cues = lesson.pictures.annotation(key), lesson.cues
    everyone = list(lesson.pictures.all().values())
    painted = Counter(cue for each in everyone for cue in {shape.cue for shape in each.shapes})

    def standing(each: Annotation) -> str:
        finished = set(each.cues) - set(each.partial) >= set(cues)
        return "finished" if finished else "marked" if each.cues or each.absent else ""

    return {
        "lesson": lesson,
        "key": key,
        "colours": _colours(lesson),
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


def _colours(lesson: Lesson) -> dict[str, str]:
    return {cue: cue_colour(index) for index, cue in enumerate(lesson.cues)}


@lru_cache(1000)
def _thumbnail(image: Path) -> bytes:
    pixels = Annotation(image, (0, 0)).picture(at_least=THUMBNAIL).pixels
    return encode(fitted(pixels, THUMBNAIL), "jpeg")


def _jpeg(content: bytes) -> Response:
    return Response(content, media_type="image/jpeg")
