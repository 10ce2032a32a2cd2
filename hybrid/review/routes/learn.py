"""The button that teaches a run's detector what its reviewers said."""

from typing import Any

from fastapi import APIRouter, Response

from hybrid.learning.learn import learn
from hybrid.learning.model_history import can_undo
from hybrid.review.routes.drawing import TheDrawing
from hybrid.review.routes.site import TheSite
from hybrid.review.teaching.drawing_session import DrawingSession
from hybrid.runs import queue
from hybrid.runs.outlines import outline_folder

router = APIRouter(prefix="/learn")


@router.get("")
def show_learning(site: TheSite, drawing: TheDrawing) -> Response:
    run = site.session.run
    return site.page(
        "learn.html",
        reviewed=queue.counts(run)["reviewed"].get("yes", 0),
        drawn=len(list(outline_folder(run, drawing.name).glob("*.json"))),
        **_job(drawing),
    )


@router.post("")
def start_learning(site: TheSite, drawing: TheDrawing, undo: bool = False) -> dict[str, Any]:
    run, workspace = site.session.run, site.session.workspace
    drawing.job.start(
        lambda progress: learn(
            run, domain=drawing.name, workspace=workspace, undo=undo, progress=progress
        )
    )
    return {}


@router.get("/job")
def show_job(site: TheSite, drawing: TheDrawing) -> dict[str, Any]:
    return {"job": site.part("learn_report.html", **_job(drawing))}


def _job(drawing: DrawingSession) -> dict[str, Any]:
    running = drawing.job.running
    return {
        "drawing": drawing,
        "running": running,
        "can_undo": not running and can_undo(drawing.domain),
    }
