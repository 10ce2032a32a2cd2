"""One case: its pictures, and what a reviewer does with it."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Response
from PIL import Image
from pydantic import BaseModel, Field

from hybrid.classification.explaining import surrogates
from hybrid.core.errors import UsageError
from hybrid.images.encode import encode
from hybrid.reports.case import evidence, reasoning
from hybrid.reports.overlays import LimeLayers, cue_colour, cue_layer, fitted_size
from hybrid.reports.panels import numbered
from hybrid.review.decisions import decide, reviewed
from hybrid.review.fixture_making import make_fixture
from hybrid.review.routes.site import MAX_TEXT, Id, Site, TheEntry, TheSite
from hybrid.runs import Entry
from hybrid.runs.decisions import Action
from hybrid.runs.reviews import undo

router = APIRouter()
Name = Annotated[str, Field(max_length=200)]
LAYER_SIDE = 800


class Decision(BaseModel):
    action: Action
    reviewer: Name = ""
    label: Name | None = None
    facts: Annotated[dict[Name, Name], Field(max_length=100)] = {}
    comment: Annotated[str, Field(max_length=MAX_TEXT)] = ""


@router.get("/case/{id}")
def show_case(site: TheSite, entry: TheEntry) -> Response:
    mapped = [name for name, fact in entry.record.facts.items() if fact.coverage is not None]
    cues = {name: cue_colour(index) for index, name in enumerate(mapped)}
    domain = site.session.domain(entry.record.domain)
    model = domain.model.is_file() and domain.detector.sha256
    other_model = model != entry.record.provenance.get("model")
    return site.page("case.html", cues=cues, other_model=other_model, **_panel(site, entry))


@router.get("/case/{id}/thumbnail")
def thumbnail(site: TheSite, id: Id) -> Response:
    stored = site.session.run.picture(id) or b""
    kind = "png" if stored.startswith(b"\x89PNG") else "jpeg"
    return Response(stored, 200 if stored else 404, media_type=f"image/{kind}")


@router.get("/case/{id}/picture")
def picture(site: TheSite, entry: TheEntry) -> Response:
    """Always encoded afresh, so that a browser shows a TIFF too, as the detector saw it."""
    return _png(Image.fromarray(site.session.picture(entry.id).pixels))


@router.get("/case/{id}/map")
def cue_map(site: TheSite, entry: TheEntry, cue: str) -> Response:
    case = site.session.case(entry.id)
    assert case.observation and case.view
    mapped = [name for name in entry.record.facts if name in case.observation.maps]
    if cue not in mapped:
        raise UsageError(f'The detector draws no map of "{cue}".')
    size = fitted_size(case.view.pixels, LAYER_SIDE)
    colour, seen = cue_colour(mapped.index(cue)), case.observation
    return _png(cue_layer(seen.maps[cue], colour, size, seen.region))


@router.post("/case/{id}/lime")
def lime(site: TheSite, entry: TheEntry) -> dict[str, Any]:
    case = replace(site.session.case(entry.id), record=reviewed(site.session, entry).corrected)
    assert case.picture
    explanation = surrogates(site.session.domain(entry.record.domain), case)
    layers = LimeLayers(explanation, fitted_size(case.picture.pixels, LAYER_SIDE))
    numbers, verdict = numbered(explanation), explanation.verdict
    drawn = [
        (each, layers.draw(each, numbers if each is verdict else None))
        for each in (*explanation.classes.values(), *explanation.facts.values())
    ]
    found = evidence(explanation, numbers)
    return {"parts": {"lime": site.part("lime.html", drawn=drawn, evidence=found)}}


@router.post("/case/{id}/reviews")
def add(site: TheSite, entry: TheEntry, decision: Decision) -> dict[str, Any]:
    review = decide(site.session, entry, **dict(decision))
    return {"review": review.id, "parts": {"panel": site.part("panel.html", **_panel(site, entry))}}


@router.post("/reviews/{id}/undo")
def take_back(site: TheSite, id: Id) -> dict[str, str]:
    review = undo(site.session.run, id)
    return {"go": site.url(f"/case/{review.record}"), "message": f"Undone: {review.action}."}


@router.post("/case/{id}/fixture")
def fixture(site: TheSite, entry: TheEntry) -> dict[str, str]:
    return {"message": make_fixture(site.session, reviewed(site.session, entry))}


def _panel(site: Site, entry: Entry) -> dict[str, Any]:
    case = reviewed(site.session, entry)
    return {
        "case": case,
        **reasoning(case.corrected, site.session.domain(entry.record.domain).rulebook),
    }


def _png(image: Image.Image) -> Response:
    return Response(encode(image, "png"), media_type="image/png")
