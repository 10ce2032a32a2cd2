"""Which of a file's new sightings are its old ones. Another model draws other boxes."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core import geodesy

Place = Mapping[str, Any]  # a sighting's `extra`
Gaps = NDArray[np.float64]  # up to 1 is the same object; NaN where they cannot be compared

SIZE_RATIO = 3.0
SLACK_PIXELS, SLACK_M, SLACK_S = 4.0, 1.0, 30.0


def match(
    old: Mapping[int, Place], new: Sequence[Place], *, same_pixels: Collection[int]
) -> dict[int, int]:
    """The id of the old sighting that each new one is, by the new one's index.

    Boxes count first, as they outlast a corrected position. They are compared only for the ids
    in `same_pixels`, and for sightings that a recording made at one time.
    """
    boxes = np.array([each["box"] for each in new], float).reshape(-1, 2, 2)
    times = np.array([_seconds(each) for each in new])
    places = np.array([_place(each) for each in new], float).reshape(-1, 3)
    pairs = []
    for id, each in old.items():
        comparable = (id in same_pixels) | (np.abs(times - _seconds(each)) < SLACK_S)
        by_box = np.where(comparable, _box_gaps(np.reshape(each["box"], (2, 2)), boxes), np.nan)
        for order, gaps in enumerate((by_box, _place_gaps(np.array(_place(each), float), places))):
            pairs += [
                (order, gaps[index], id, index) for index in np.flatnonzero(gaps <= 1).tolist()
            ]
    matched: dict[int, int] = {}
    taken = set()
    for *_, id, index in sorted(pairs):
        if index not in matched and id not in taken:
            matched[index] = id
            taken.add(id)
    return matched


def _box_gaps(box: NDArray[Any], boxes: NDArray[np.float64]) -> Gaps:
    """The centre of each must lie in the larger, which must not be far larger."""
    size, sizes = box[1] - box[0] + SLACK_PIXELS, boxes[:, 1] - boxes[:, 0] + SLACK_PIXELS
    apart = np.abs(boxes.mean(axis=1) - box.mean(axis=0)) / (np.maximum(size, sizes) / 2)
    return np.maximum(apart.max(axis=1), _unlike(np.sqrt(sizes.prod(axis=1) / size.prod())))


def _place_gaps(place: NDArray[np.float64], places: NDArray[np.float64]) -> Gaps:
    length, lengths = place[2] + SLACK_M, places[:, 2] + SLACK_M
    apart = np.linalg.norm(geodesy.offsets(places[:, :2], place[:2]), axis=1)
    return np.maximum(apart / (np.maximum(length, lengths) / 2), _unlike(lengths / length))


def _unlike(ratios: NDArray[np.float64]) -> Gaps:
    return np.abs(np.log(ratios)) / np.log(SIZE_RATIO)


def _place(sighting: Place) -> list[float | None]:
    return [sighting["longitude"], sighting["latitude"], sighting["length_m"]]


def _seconds(sighting: Place) -> float:
    if not sighting["time"]:
        return np.nan
    time = datetime.fromisoformat(sighting["time"]).replace(tzinfo=None)
    return (time - datetime.min).total_seconds()
