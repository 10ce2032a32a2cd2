"""Downloads."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import chain
from tempfile import SpooledTemporaryFile
from typing import IO
from urllib.parse import quote
from zipfile import ZipFile

from fastapi import APIRouter, Response
from fastapi.responses import StreamingResponse

from hybrid.review import exports
from hybrid.review.routes.site import TheSite
from hybrid.runs import queue
from hybrid.runs.decisions import person
from hybrid.runs.export import SPOOL_BYTES
from hybrid.runs.reviews import all_reviews

router = APIRouter(prefix="/export")


@router.get("")
def show_exports(site: TheSite) -> Response:
    site.session.follow_rules()
    run = site.session.run
    said = (each for reviews in all_reviews(run).values() for each in reviews if not each.undone)
    people = {person(each.reviewer): each.reviewer for each in said}.values()
    outcomes = queue.counts(run)["status"]
    formats = exports.list_formats(site.session)
    return site.page("export.html", outcomes=outcomes, people=sorted(people), formats=formats)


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
