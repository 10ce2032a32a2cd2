"""A workspace's first steps: its pictures, its cues and its model."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from numpy.typing import NDArray
from starlette.concurrency import run_in_threadpool

from hybrid.annotations import Annotation, load
from hybrid.core.errors import HybridError, UsageError
from hybrid.reports.wording import words
from hybrid.review.routes.drawing import TheDrawing, TheDrawings, page_of, picture_url
from hybrid.review.routes.site import Name, Signed, TheSite
from hybrid.review.teaching.cues import add_cue, class_for, cue_name
from hybrid.review.teaching.drawing_session import stored_picture
from hybrid.review.teaching.workspace import WorkspaceSession, images_in
from hybrid.training.job import train

router = APIRouter(prefix="/teach")
PREVIEWS = 6
MAX_CUES = 20


class FirstCues(Signed):
    name: Name
    cues: Name


class NewCue(Signed):
    cue: Name


def _workspace(site: TheSite) -> WorkspaceSession:
    if not isinstance(site.session, WorkspaceSession):
        raise HTTPException(404, "This is a run. Open a case and press D to draw on it.")
    return site.session


TheWorkspace = Annotated[WorkspaceSession, Depends(_workspace)]


@router.get("")
def show_teaching(site: TheSite, drawings: TheDrawings, session: TheWorkspace) -> Response:
    """The first picture, or the page that asks for pictures and for what to look for."""
    if session.has_domain:
        (drawing := drawings.of()).look_again()
        for key in drawing.pictures.all():
            return page_of(site, drawing, key)
        return site.page("teach_start.html", count=0, previews=[], cues=[])
    found = load(folder, None).annotations if images_in(folder := session.first_folder) else ()
    return site.page(
        "teach_start.html",
        count=len(found),
        previews=list(islice(_previews(found), PREVIEWS)),
        cues=sorted({cue for each in found for cue in each.cues}),
    )


@router.post("/start")
def start(site: TheSite, session: TheWorkspace, sent: FirstCues) -> dict[str, str]:
    cues = list(
        dict.fromkeys(cue_name(each) for each in re.split("[,;]", sent.cues) if each.strip())
    )
    if not 0 < len(cues) <= MAX_CUES:
        raise UsageError(f"Name from 1 to {MAX_CUES} things to look for, such as: moss, rust")
    session.start(sent.name.strip(), cues)
    return {"go": site.url("/teach")}


@router.post("/pictures")
async def add_picture(
    site: TheSite, drawings: TheDrawings, session: TheWorkspace, request: Request, name: Name
) -> dict[str, str]:
    """The body is the image file."""

    def keep(content: bytes) -> str:
        if not session.has_domain:
            stored_picture(session.first_folder, content, name)
            return site.url("/teach")
        return picture_url(site, drawing := drawings.of(), drawing.add_picture(content, name))

    return {"go": await run_in_threadpool(keep, await request.body())}


@router.post("/cues")
def new_cue(site: TheSite, drawing: TheDrawing, sent: NewCue) -> dict[str, str]:
    cue = cue_name(sent.cue)
    has_rule = add_cue(site.session, drawing.name, cue, reviewer=sent.reviewer)
    use = f"A picture that shows only this is {words(class_for(cue))}."
    advice = use if has_rule else "No rule reads it yet: write one on the Rules page."
    return {"cue": cue, "message": f"Added {words(cue)}. {advice}"}


@router.post("/save", dependencies=[Depends(_workspace)])
def save_model(drawing: TheDrawing) -> dict[str, Any]:
    if not any(each.shapes or each.label or each.facts for each in drawing.pictures.all().values()):
        raise UsageError("There is nothing to learn from yet. Paint a cue and some background.")
    domain = drawing.session.unread_domain(drawing.name)  # its own, since training changes it
    drawing.job.start(lambda progress: train(domain, progress=progress))
    return {}


@router.get("/job")
def show_job(site: TheSite, drawing: TheDrawing) -> dict[str, Any]:
    return {"job": site.part("teach_model.html", drawing=drawing)}


def _previews(annotations: Iterable[Annotation]) -> Iterator[NDArray[Any]]:
    for annotation in annotations:
        with suppress(HybridError):  # its own page says what is wrong with it
            yield annotation.picture(at_least=160).pixels
