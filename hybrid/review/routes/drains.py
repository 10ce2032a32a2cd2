"""A monitor's work list, its map, and each drain's page."""

from bisect import bisect_left
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Query, Response
from pydantic import BaseModel, Field

from hybrid.review.drains.map_points import extent, in_view
from hybrid.review.drains.story import story_of
from hybrid.review.drains.work_list import Ranking
from hybrid.review.routes.case import show_case
from hybrid.review.routes.site import Text, TheSite

router = APIRouter()
PAGE = 50
Degrees = Annotated[float, Field(gt=-1e4, lt=1e4)]


class DrainFilters(BaseModel):
    search: Text = ""
    group: Text = ""
    done: Text = ""


class Listed(DrainFilters):
    start: Text = ""  # the id of a page's first drain, which stays true as earlier ones move


class MapWindow(DrainFilters):
    west: Degrees
    south: Degrees
    east: Degrees
    north: Degrees


def _ranking(site: TheSite) -> Ranking:
    if site.session.work_list is None:
        raise HTTPException(404, "This run is not a monitor's, so it has no work list.")
    return site.session.work_list.now()


TheRanking = Annotated[Ranking, Depends(_ranking)]


@router.get("/drains")
def show_work_list(
    site: TheSite, ranking: TheRanking, asked: Annotated[Listed, Query()]
) -> Response:
    filters = asked.model_dump(exclude={"start"})
    found, first = ranking.matching(**filters), ranking.find(asked.start)
    start = bisect_left(found, first.urgency, key=lambda each: each.urgency) if first else 0
    # The map opens on the work, and not on all of a county's register.
    seen = [each for each in found if each.row]
    return site.page(
        "drains.html",
        ranking=ranking,
        counts=ranking.counts(),
        listed=found[start : start + PAGE],
        following=found[start + PAGE].id if start + PAGE < len(found) else None,
        found=len(found),
        filters=filters,
        is_first=not start,
        home=extent(seen) or extent(found),
    )


@router.get("/drains/points")
def points(ranking: TheRanking, view: Annotated[MapWindow, Query()]) -> list[list[Any]]:
    """The id, name, rank, group, state, whether reviewed, latitude and longitude of each."""
    found = ranking.matching(search=view.search, group=view.group, done=view.done)
    return [
        [it.id, it.name, ranking.rank(it), it.group, it.state, bool(it.reviewer), *it[2:4]]
        for it in in_view(found, (view.west, view.south, view.east, view.north))
    ]


@router.get("/drain")
def show_drain(site: TheSite, ranking: TheRanking, id: Text, picture: int = 0) -> Response:
    """At `picture` while that is kept, and otherwise at the one that the state rests on."""
    session = site.session
    assert session.work_list
    if (drain := ranking.find(id)) is None:
        raise HTTPException(404, f'The work list has no "{id}".')
    kept = session.work_list.source.pictures(id)
    wanted = picture, drain.row and drain.row["record"], *kept[-1:]
    if record := next((each for each in wanted if each in kept), None):
        return show_case(site, session.run.entry(record))
    return site.page("drain_unseen.html", story=story_of(session.work_list, id))
