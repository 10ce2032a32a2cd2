"""One case: its pictures, its facts and its verdict."""

from dataclasses import replace
from typing import Any

import numpy as np
from fastapi import APIRouter, Response
from PIL import Image

from hybrid.classification.explaining import surrogates
from hybrid.core.errors import UsageError
from hybrid.images.encode import encode
from hybrid.reports.case import reasoning, strongest_regions
from hybrid.reports.overlays import LimeLayers, cue_colour, cue_layer, fitted_size
from hybrid.reports.panels import numbered
from hybrid.reports.wording import words
from hybrid.review.drains.story import Story, story_of
from hybrid.review.routes.imagery import line_scene, map_scene
from hybrid.review.routes.site import Id, Site, TheEntry, TheSite
from hybrid.runs import Entry
from hybrid.runs.reviews import reviews_of
from hybrid.survey.imagery.store import line_of
from hybrid.survey.searching.contacts import sightings_of

router = APIRouter()
LAYER_SIDE = 800


@router.get("/case/{id}")
def show_case(site: TheSite, entry: TheEntry) -> Response:
    mapped = [name for name, fact in entry.record.facts.items() if fact.coverage is not None]
    cues = {name: cue_colour(index) for index, name in enumerate(mapped)}
    domain = site.session.domain(entry.record.domain)
    model = domain.model.is_file() and domain.detector.sha256
    other_model = model != entry.record.provenance.get("model")
    shown = {"cues": cues, "other_model": other_model, "scene": _scene(site, entry)}
    return site.page("case.html", **shown, **panel(site, entry))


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
    case = replace(site.session.case(entry.id), record=entry.corrected)
    assert case.view
    explanation = surrogates(site.session.domain(entry.record.domain), case)
    layers = LimeLayers(explanation, fitted_size(case.view.pixels, LAYER_SIDE))
    numbers, verdict = numbered(explanation), explanation.verdict
    drawn = [
        (each, layers.draw(each, numbers if each is verdict else None))
        for each in (*explanation.classes.values(), *explanation.facts.values())
    ]
    found = strongest_regions(explanation, numbers)
    return {"parts": {"lime": site.part("lime.html", drawn=drawn, evidence=found)}}


def panel(site: Site, entry: Entry) -> dict[str, Any]:
    """What panel.html needs."""
    movable = site.session.about.get("kind") == "classify" and entry.record.status != "error"
    domains = site.session.choices() if movable else []
    return {
        "entry": entry,
        "story": story(site, entry),
        "other_domains": [name for name in domains if name != entry.record.domain],
        "reviews": reviews_of(site.session.run, entry.id),
        **reasoning(entry.corrected, site.session.domain(entry.record.domain).rulebook),
    }


def story(site: Site, entry: Entry) -> Story | None:
    """The drain that the record is a picture of, if the run is a monitor's."""
    work_list, drain = site.session.work_list, entry.record.extra.get("camera")
    return story_of(work_list, drain, entry.id) if work_list and drain else None


def _scene(site: Site, entry: Entry) -> dict[str, Any]:
    """What the script draws. The maps and the drawing span `part`, in shares of the picture."""
    run, extra = site.session.run, entry.record.extra
    contacts = [
        {
            "box": np.divide(each["box"], [*extra["size"]] * 2).tolist(),
            "title": f"{number} {words(each['label'] or each['status'])}",
        }
        for number, each in enumerate(extra.get("contacts", ()), 1)
    ]
    scene = {
        "part": extra.get("frame", (0, 0, 1, 1)),
        "drawing": extra.get("outline", {}),
        "contacts": contacts,
        "line": None,
    }
    if site.session.is_survey and entry.is_contact and not entry.superseded:
        for source, sighting in sightings_of(run, entry.id)[:1]:
            if sighting.inset and not scene["drawing"]:
                scene["contacts"] = [{"box": sighting.inset, "title": ""}]
            if sighting.frame and (line := line_of(run, source)):
                place = extra["latitude"], extra["longitude"]
                scene |= {"line": line_scene(source, line), "frame": sighting.frame}
                scene |= {"map": map_scene(site), "position": None if None in place else place}
    return scene


def _png(image: Image.Image) -> Response:
    return Response(encode(image, "png"), media_type="image/png")
