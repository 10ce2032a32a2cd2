"""What every route needs."""

from dataclasses import dataclass
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import Depends, HTTPException, Path, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from hybrid.core.errors import HybridError
from hybrid.reports.pages import render
from hybrid.review.guard import STATIC
from hybrid.review.session import ReviewSession
from hybrid.runs import Entry

MAX_UPLOAD = 64 * 2**20
MAX_TEXT = 20_000

Name = Annotated[str, Field(max_length=200)]
Text = Annotated[str, Field(max_length=300)]


class Signed(BaseModel):
    """The body of a request that changes something. No name means the app's default one."""

    reviewer: Name = ""


@dataclass(frozen=True)
class Site:
    session: ReviewSession
    token: str

    def url(self, path: str, /, **query: Any) -> str:
        kept = {name: value for name, value in query.items() if value}
        return f"{path}?{urlencode({**kept, 'token': self.token}, doseq=True)}"

    def part(self, template: str, /, **context: Any) -> str:
        shared = {
            "session": self.session,
            "url": self.url,
            "static": STATIC + self.token,
            "max_upload": MAX_UPLOAD,
        }
        return render(f"review/{template}", **shared, **context)

    def page(self, template: str, /, **context: Any) -> HTMLResponse:
        return HTMLResponse(self.part(template, **context))


async def _site(request: Request) -> Site:
    return request.app.state.site


TheSite = Annotated[Site, Depends(_site)]
Id = Annotated[int, Path(ge=1, lt=2**53)]


def _entry(site: TheSite, id: Id) -> Entry:
    site.session.follow_rules()
    try:
        return site.session.run.entry(id)
    except HybridError as error:
        raise HTTPException(404, str(error)) from error


TheEntry = Annotated[Entry, Depends(_entry)]


def only_surveys(site: TheSite) -> None:
    """Refuse a route that needs a scan's contacts and lines, if the run has none."""
    if not site.session.is_survey:
        raise HTTPException(404, "This run is no search of a survey, so it has no map or report.")
