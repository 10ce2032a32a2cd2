"""Downloads, and a survey's report."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO, Any
from urllib.parse import quote
from zipfile import ZipFile

from fastapi import APIRouter, Depends, HTTPException, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel

from hybrid.review import exports
from hybrid.review.routes.site import TheSite, only_surveys
from hybrid.runs import queue
from hybrid.runs.decisions import person
from hybrid.runs.export import SPOOL_BYTES
from hybrid.runs.reviews import all_reviews
from hybrid.survey.outputs.report import report_details, set_report_details

router = APIRouter(prefix="/export")


class ReportDetails(BaseModel):
    project: str | None = None
    client: str | None = None
    analyst: str | None = None
    date: str | None = None


@router.get("")
def show_exports(site: TheSite) -> Response:
    site.session.follow_rules()
    run = site.session.run
    said = (each for reviews in all_reviews(run).values() for each in reviews if not each.undone)
    people = {person(each.reviewer): each.reviewer for each in said}.values()
    outcomes = queue.counts(run)["status"]
    formats = exports.list_formats(site.session)
    shown: dict[str, Any] = {"outcomes": outcomes, "people": sorted(people), "formats": formats}
    shown["files"] = {kind: path.name for kind, path in exports.written_files(site.session).items()}
    if site.session.is_survey:
        shown["details"] = report_details(run)
    return site.page("export.html", **shown)


@router.post("/details", dependencies=[Depends(only_surveys)])
def set_details(site: TheSite, details: ReportDetails) -> None:
    set_report_details(site.session.run, **dict(details))
    site.session.outputs.request()


@router.get("/files/{kind}")
def run_file(site: TheSite, kind: str) -> Response:
    site.session.follow_rules()
    if not (path := exports.run_files(site.session).get(kind)):
        raise HTTPException(404, "The run has no such file.")
    # Read at once, since the next decision replaces the file.
    headers = {"content-disposition": f"inline; filename*=UTF-8''{quote(path.name)}"}
    media_type = "text/html" if kind == "html" else "application/octet-stream"
    return Response(path.read_bytes(), 200, headers, media_type)


@router.get("/reviewed.{format}")
def reviewed_list(site: TheSite, format: str) -> Response:
    site.session.follow_rules()
    return _download(f"reviewed.{format}", partial(exports.write_list, site.session, format))


@router.get("/opinions")
def opinions(site: TheSite, domain: str) -> Response:
    table = exports.opinions(site.session, domain).encode()
    return _download(f"{domain}-opinions.csv", lambda file: file.write(table))


@router.get("/labels")
def labels(site: TheSite, domain: str) -> Response:
    def pack(file: IO[bytes]) -> None:
        with ZipFile(file, "w") as archive:
            for name, content in exports.training_files(site.session, domain):
                archive.writestr(name, content)

    return _download(f"{domain}-labels.zip", pack)


def _download(name: str, write: Callable[[IO[bytes]], object]) -> Response:
    """Made whole before it is sent, so that a failure is an error and not a short file."""

    def chunks() -> Iterator[bytes]:
        with SpooledTemporaryFile(SPOOL_BYTES) as file:
            write(file)
            file.seek(0)
            while chunk := file.read(2**20):
                yield chunk

    rest = chunks()
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return StreamingResponse(chain([next(rest)], rest), 200, headers, "application/octet-stream")
