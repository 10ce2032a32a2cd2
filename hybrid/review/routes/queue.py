"""The queue, and images dropped on it."""

from pathlib import PureWindowsPath
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from starlette.concurrency import run_in_threadpool

from hybrid.review.plot import plot
from hybrid.review.routes.site import TheSite
from hybrid.runs import queue

router = APIRouter()
Text = Annotated[str, Query(max_length=300)]
PLOTTED = 500


@router.get("/")
@router.get("/queue")
def show_queue(
    site: TheSite,
    label: Text = "",
    status: Text = "",
    rule: Text = "",
    fact: Text = "",
    done: Text = "",
    search: Text = "",
    after: Text = "",
) -> Response:
    session = site.session
    session.follow_rules()
    filters: dict[str, Any] = {
        "label": label,
        "status": status,
        "rule": rule,
        "fact": fact,
        "search": search,
    }
    page = queue.page(session.run, reviewed=done, after=after, **filters)
    return site.page(
        "queue.html",
        page=page,
        filters={**filters, "done": done},
        counts=queue.counts(session.run),
        plot=plot(queue.positions(session.run, limit=PLOTTED)),
        plotted=PLOTTED,
        after=after,
    )


@router.post("/upload")
async def upload(site: TheSite, request: Request, name: Text = "") -> dict[str, str]:
    """The body is the image file. Its name is only ever shown, never used as a path."""
    shown = PureWindowsPath(name).name or "upload"
    id = await run_in_threadpool(site.session.add, await request.body(), shown)
    return {"go": site.url(f"/case/{id}")}
