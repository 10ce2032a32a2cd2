"""A scan's map and lines, and what an analyst does on them."""

import math
from dataclasses import asdict
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from hybrid.review.routes.imagery import TheLine, line_scene, map_scene, open_line
from hybrid.review.routes.site import Name, Signed, TheEntry, TheSite, only_surveys
from hybrid.review.survey import places
from hybrid.review.survey.looked_at import LookedAt
from hybrid.review.survey.pins import line_pins, survey_pins
from hybrid.runs.reviews import now, reviews_of
from hybrid.survey.imagery.store import lines_of, mosaics_of
from hybrid.survey.searching.contacts import set_threshold, threshold_of
from hybrid.survey.searching.ledger import Ledger
from hybrid.survey.searching.marks import mark_contact

LISTED = 300
ROUND_MOSAIC = 0.005  # degrees, or about 500 m
Coordinate = Annotated[float, Field(gt=-(2**31), lt=2**31)]
Point = tuple[Coordinate, Coordinate]


router = APIRouter(prefix="/survey", dependencies=[Depends(only_surveys)])


class Stroke(Signed):
    """A drag, or a click if its ends are one: in a line's pixels, or in degrees on the map."""

    start: Point
    end: Point


class Sensitivity(Signed):
    threshold: float | None


@router.get("")
def show_survey(site: TheSite, line: str = "") -> Response:
    session, run = site.session, site.session.run
    session.follow_rules()
    lines, mosaic = lines_of(run), map_scene(site)
    line = line or ("" if mosaic else next(iter(lines), ""))
    return site.page(
        "survey.html",
        scene={"line": line and line_scene(line, open_line(site, line)), "map": mosaic},
        chosen=line,
        has_known=bool(run.about.get("known_digest")),
        lines=lines,
        names=places.line_names(run),
        summaries=Ledger(run).summaries(),
        threshold=threshold_of(run),
        usual_threshold=run.about.get("listed_from", 0.0),
    )


@router.get("/contacts")
def contacts(site: TheSite, line: str = "") -> dict[str, Any]:
    run = site.session.run
    pins = line_pins(run, line, open_line(site, line)) if line else survey_pins(run)
    listed = site.part("contact_list.html", pins=pins, listed=LISTED)
    return {"pins": list(map(asdict, pins)), "list": listed}


@router.get("/known")
def known(site: TheSite) -> list[dict[str, Any]]:
    """The known objects on and round the mosaics, as GeoJSON features."""
    import shapely

    from hybrid.survey.known.nearness import known_objects

    sites = [shapely.box(*each.bounds) for each in mosaics_of(site.session.run)]
    area = shapely.union_all(sites).buffer(ROUND_MOSAIC)
    return [
        {"type": "Feature", "geometry": it.geometry.__geo_interface__, "id": it.name}
        for it in known_objects(site.session.run)
        if area.intersects(it.geometry)
    ]


@router.get("/passes/{id}")
def passes(site: TheSite, entry: TheEntry) -> dict[str, str]:
    run = site.session.run
    found = places.passes_over(run, entry)
    return {"passes": site.part("passes.html", passes=found, names=places.line_names(run))}


@router.get("/looked-at")
def looked_at(site: TheSite, reviewer: Name = "", on_map: bool = False) -> dict[str, Any]:
    """By source: the share, and the boxes in the line's pixels or as rings on the map."""
    run, found = site.session.run, {}
    for source, line in lines_of(run).items():
        looked = LookedAt(run, source, line, site.session.signature(reviewer))
        boxes: list[Any] = looked.boxes()
        shapes = [places.outline_on_map(line, each) for each in boxes] if on_map else boxes
        found[source] = {"share": looked.share(), "shapes": shapes}
    return found


@router.post("/looked-at")
def look(site: TheSite, line: str, opened: TheLine, view: Stroke) -> dict[str, Any]:
    looked = LookedAt(site.session.run, line, opened, site.session.signature(view.reviewer))
    looked.add([*view.start, *view.end])
    return {line: {"share": looked.share(), "shapes": looked.boxes()}}


@router.post("/marks")
def mark(site: TheSite, stroke: Stroke, line: str = "") -> dict[str, Any]:
    session, run, started = site.session, site.session.run, now()
    ends = stroke.start, stroke.end
    source, corners = (line, ends) if line else places.line_under(run, ends)
    (left, top), (right, bottom) = (map(round, each) for each in corners)
    domain, reviewer = session.domain(session.names[0]), session.signature(stroke.reviewer)
    id = mark_contact(run, domain, source, (left, top, right, bottom), reviewer)
    session.changed(domain)
    answer = {"go": site.url(f"/case/{id}"), "message": "This contact is listed already."}
    for review in reviews_of(run, id):
        if review.action == "mark" and review.time >= started:
            undo = {"review": review.id, "undo": f"/reviews/{review.id}/undo"}
            return answer | undo | {"message": "Marked. Press U to undo."}
    return answer


@router.post("/ruler")
def ruler(site: TheSite, line: TheLine, stroke: Stroke, correcting: bool = False) -> dict[str, Any]:
    """With `correcting`, the reading offers each fact that it could be."""
    length = places.length_between(line, stroke.start, stroke.end)
    readings = {"length": length, "width": length, "height": line.height(stroke.start, stroke.end)}
    variables = site.session.domain(site.session.names[0]).vocabulary.variables
    offers = {
        each.name: number
        for each in variables
        if correcting and (number := readings.get(each.measure or each.name))
    }
    pixels = math.dist(stroke.start, stroke.end)
    reading = site.part("reading.html", pixels=pixels, offers=offers, **readings)
    return {"parts": {"reading": reading}}


@router.post("/sensitivity")
def sensitivity(site: TheSite, sent: Sensitivity) -> dict[str, float]:
    domain = site.session.domain(site.session.names[0])
    set_threshold(site.session.run, domain, sent.threshold)
    site.session.changed(domain)
    return {"threshold": threshold_of(site.session.run)}
