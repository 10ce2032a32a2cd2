"""The drains to offer a person for a photo that has no place. None is ever chosen for them."""

import re
from dataclasses import dataclass

import numpy as np

from hybrid.monitor.photos import CrewPhoto, nearby
from hybrid.monitor.photos.drains import neighbours
from hybrid.monitor.photos.states import VISIT_S
from hybrid.monitor.photos.tables import select_photos
from hybrid.review.drains.work_list import Drain, Ranking
from hybrid.runs import Run

OFFERED = 6
ROUND_M = 300
_DEGREES = re.compile(r"\s*(-?\d{1,2}\.\d+)\s*[,; ]\s*(-?\d{1,3}\.\d+)\s*")


@dataclass(frozen=True)
class NearbyDrain:
    drain: Drain
    why: str = ""


def candidates(run: Run, ranking: Ranking, photo: CrewPhoto, search: str) -> list[NearbyDrain]:
    """Those that match a search; else those near the photo, or near the crew at about its time."""
    if search.strip():
        found = [ranking.find(search.strip()), *ranking.matching(search=search)[:OFFERED]]
        reasons = {each.id: "" for each in found if each}
    elif photo.latitude is not None and photo.longitude is not None:
        near = nearby(run, photo.latitude, photo.longitude, OFFERED)
        reasons = {asset.id: f"{metres:,.0f} m from the photo's position" for asset, metres in near}
    else:
        reasons = _on_the_round(run, photo)
    listed = ((ranking.find(id), why) for id, why in reasons.items())
    return [NearbyDrain(drain, why) for drain, why in listed if drain][:OFFERED]


def typed_position(search: str) -> tuple[float, float] | None:
    """A latitude and a longitude, if that is what was typed."""
    return (float(found[1]), float(found[2])) if (found := _DEGREES.fullmatch(search)) else None


def _on_the_round(run: Run, photo: CrewPhoto) -> dict[str, str]:
    """The drains nearest to where the crew was, by the photos just before and just after."""
    where = "p.latitude IS NOT NULL AND dated AND abs(time - ?) <= ?"
    if not (photo.dated and (others := select_photos(run, where, [photo.time, VISIT_S]))):
        return {}
    times = [each.time for each in others]
    latitude = np.interp(photo.time, times, np.array([each.latitude for each in others], float))
    longitude = np.interp(photo.time, times, np.array([each.longitude for each in others], float))
    near = neighbours(run, latitude, longitude, ROUND_M)[:OFFERED]
    reasons = {each.asset.id: "Near the crew's way at that time" for each in near}
    for other in sorted(others, key=lambda each: -abs(each.time - photo.time)):
        if other.drain in reasons:
            minutes, side = (
                (other.time - photo.time) / 60,
                ("before", "after")[other.time > photo.time],
            )
            reasons[other.drain] = f"Photographed {max(abs(minutes), 1):.0f} min {side}"
    return reasons
