"""The queue, and images dropped on it."""

from pathlib import PureWindowsPath
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response
from pydantic import BaseModel
from starlette.concurrency import run_in_threadpool

from hybrid.reports.plot import plot
from hybrid.review.routes.drains import Listed, show_work_list
from hybrid.review.routes.site import Text, TheSite
from hybrid.review.routes.survey import show_survey
from hybrid.runs import queue

router = APIRouter()
PLOTTED = 500


class Filters(BaseModel):
    label: Text = ""
    status: Text = ""
    rule: Text = ""
    fact: Text = ""
    done: Text = ""
    search: Text = ""
    after: Text = ""


TheFilters = Annotated[Filters, Query()]


@router.get("/")
def show_home(site: TheSite, filters: TheFilters) -> Response:
    if site.session.work_list and filters == Filters():
        return show_work_list(site, site.session.work_list.now(), Listed())
    is_map = site.session.is_survey and filters == Filters()
    return show_survey(site) if is_map else show_queue(site, filters)


@router.get("/queue")
def show_queue(site: TheSite, filters: TheFilters) -> Response:
    session = site.session
    session.follow_rules()
    asked = filters.model_dump(exclude={"done"})
    return site.page(
        "queue.html",
        page=queue.page(session.run, reviewed=filters.done, **asked),
        filters=filters.model_dump(exclude={"after"}),
        counts=queue.counts(session.run),
        plot=plot(queue.positions(session.run, limit=PLOTTED)),
        plotted=PLOTTED,
        after=filters.after,
    )


@router.post("/upload")
async def upload(site: TheSite, request: Request, name: Text = "") -> dict[str, str]:
    """The body is the image file. Its name is only ever shown, never used as a path."""
    shown = PureWindowsPath(name).name or "upload"
    id = await run_in_threadpool(site.session.add, await request.body(), shown)
    return {"go": site.url(f"/case/{id}")}
