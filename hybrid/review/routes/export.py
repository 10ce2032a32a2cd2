"""Downloads."""

import io
from urllib.parse import quote
from zipfile import ZipFile

from fastapi import APIRouter, Response

from hybrid.review import exports
from hybrid.review.decisions import all_reviewed
from hybrid.review.routes.site import TheSite

router = APIRouter(prefix="/export")


@router.get("")
def show_exports(site: TheSite) -> Response:
    site.desk.follow_rules()
    cases = list(all_reviewed(site.desk))
    people = {each.reviewer for case in cases for each in case.reviews if not each.undone}
    outcomes = [case.outcome for case in cases]
    formats = exports.list_formats(site.desk)
    return site.page("export.html", outcomes=outcomes, people=sorted(people), formats=formats)


@router.get("/reviewed.{format}")
def reviewed_list(site: TheSite, format: str) -> Response:
    site.desk.follow_rules()
    return _download(f"reviewed.{format}", exports.reviewed_list(site.desk, format))


@router.get("/opinions")
def opinions(site: TheSite, domain: str) -> Response:
    return _download(f"{domain}-opinions.csv", exports.opinions(site.desk, domain))


@router.get("/labels")
def labels(site: TheSite, domain: str) -> Response:
    packed = io.BytesIO()
    with ZipFile(packed, "w") as archive:
        for name, content in exports.training_files(site.desk, domain):
            archive.writestr(name, content)
    return _download(f"{domain}-labels.zip", packed.getvalue())


def _download(name: str, content: str | bytes) -> Response:
    headers = {"content-disposition": f"attachment; filename*=UTF-8''{quote(name)}"}
    return Response(content, headers=headers, media_type="application/octet-stream")
