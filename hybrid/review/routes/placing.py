"""Crews' photos that have no sure place, and a person's word on where they were taken."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Response

from hybrid.classification.domain import Domain
from hybrid.monitor.photos import (
    CrewPhoto,
    place_photo,
    placings_of,
    set_aside,
    undo_placing,
    unplaced,
)
from hybrid.monitor.photos.tables import select_photos
from hybrid.review.drains.candidates import candidates, typed_position
from hybrid.review.drains.map_points import extent
from hybrid.review.routes.drains import Degrees, TheRanking
from hybrid.review.routes.site import Id, Signed, Site, Text, TheSite

PAGE = 48


def _only_photos(site: TheSite) -> None:
    if not site.session.has_photos:
        raise HTTPException(404, "This run is not of crews' photos, so it has none to place.")


router = APIRouter(prefix="/place", dependencies=[Depends(_only_photos)])


class PlacingForm(Signed):
    """With neither a drain nor the position of a new one, the photo is set aside."""

    drain: Text | None = None
    position: tuple[Degrees, Degrees] | None = None  # latitude, longitude


def _photo(site: TheSite, id: Id) -> CrewPhoto:
    for photo in select_photos(site.session.run, "p.record = ?", [id]):
        return photo
    raise HTTPException(404, f"The run has no photo {id}.")


ThePhoto = Annotated[CrewPhoto, Depends(_photo)]


@router.get("")
def show_unplaced(
    site: TheSite, aside: bool = False, start: Annotated[float, Query(ge=0)] = 0
) -> Response:
    """`start` is the time of a page's first photo."""
    waiting, dismissed = unplaced(site.session.run), set_aside(site.session.run)
    photos = [each for each in (dismissed if aside else waiting) if each.time >= start]
    # A page ends between two times, since photos with no date may share one.
    later = (each.time for each in photos[PAGE:] if each.time > photos[PAGE - 1].time)
    following = next(later, None)
    return site.page(
        "unplaced.html",
        photos=[each for each in photos if following is None or each.time < following],
        following=following,
        is_first=not start,
        aside=aside,
        counts={"waiting": len(waiting), "aside": len(dismissed)},
    )


@router.get("/{id}")
def show_photo(site: TheSite, ranking: TheRanking, photo: ThePhoto, search: Text = "") -> Response:
    run, typed = site.session.run, typed_position(search)
    offered = candidates(run, ranking, photo, search)
    fix = None if photo.latitude is None else [photo.latitude, photo.longitude]
    pins = [[each.drain.id, each.drain.latitude, each.drain.longitude] for each in offered]
    home = None if typed else extent([each.drain for each in offered])
    if not (home or typed or fix):
        home = extent(ranking.drains)
    scene = {"home": home, "centre": typed or fix, "plain": True, "span": 120}
    return site.page(
        "place.html",
        photo=photo,
        record=run.entry(photo.record).current,
        offered=offered,
        search=search,
        position=typed or fix,
        is_typed=bool(typed),
        placings=placings_of(run, photo.record),
        scene=(home or typed or fix) and scene | {"fix": fix, "error": photo.error_m, "pins": pins},
    )


@router.post("/{id}")
def place(site: TheSite, photo: ThePhoto, sent: PlacingForm) -> dict[str, Any]:
    run, reviewer = site.session.run, site.session.signature(sent.reviewer)
    with _moving(site) as domain:
        where = sent.position if sent.drain is None else sent.drain
        placing = place_photo(run, domain, photo.record, where, reviewer=reviewer)
    drain = _photo(site, photo.record).drain
    done = f"is at {drain}" if drain else "is set aside"
    return {
        "undo": f"/place/{photo.record}/undo/{placing}",
        "message": f"{photo.name} {done}. Press U to undo.",
        "page": site.url("/drain", id=drain, picture=photo.record)
        if drain
        else site.url("/drains"),
    }


@router.post("/{id}/undo/{placing}")
def undo(site: TheSite, photo: ThePhoto, placing: Id) -> dict[str, str]:
    with _moving(site) as domain:
        undo_placing(site.session.run, domain, placing)
    return {"go": site.url(f"/place/{photo.record}"), "message": "Undone: placing."}


@contextmanager
def _moving(site: Site) -> Iterator[Domain]:
    """A new drain can draw other photos to it, so the list follows all that the block moves."""
    session, sql = site.session, "SELECT record, drain FROM monitor_photos"
    domain = session.domain(session.names[0])
    with session.editing:
        before = set(session.run.query(sql))
        yield domain
        moved = before.symmetric_difference(session.run.query(sql))
    session.changed(domain, *{drain for _, drain in moved})
