"""A crew's morning with a phone: a register of gullies along some streets, and photos of them."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count, cycle

import numpy as np
from numpy.typing import NDArray

from hybrid.core import geodesy
from hybrid.images.exif import Capture
from hybrid.simulation.drain.scenes import DrainSimulator

CORNER = np.array([-1.76, 53.795])  # longitude and latitude
START = datetime(2025, 10, 20, 8, 30, tzinfo=UTC)
STREETS = ("Mill Lane", "Quay Road", "Well Street", "Park View", "Church Walk", "Moor Road")
A_STREET, APART_M, BLOCK_M = 12, 35.0, 70.0
FIX_ERROR_M = 5.0
# What the crew finds at one stop after another. Two scenes are before and after they clear it.
STOPS = (
    *(["leaves"], ["clear"], ["buried", "clear"], ["litter"]),
    *(["clear"], ["night"], ["silt"], ["clear"]),
)
NO_FIX = 6  # the stop, of every eight, at which the phone has no position


@dataclass(frozen=True)
class PracticePhoto:
    name: str
    pixels: NDArray[np.uint8]
    capture: Capture


def gullies(stops: int) -> list[dict[str, str | float]]:
    """A register with three gullies for each that the crew stops at."""
    rows: list[dict[str, str | float]] = []
    for number in range(3 * stops):
        street, along = divmod(number, A_STREET)
        east = along * APART_M
        metres = np.array([east, 18 * np.sin(east / 110 + street) - street * BLOCK_M])
        longitude, latitude = geodesy.shifted(CORNER, metres).round(6).tolist()
        name = STREETS[street % len(STREETS)]
        rows.append({"id": f"G{101 + number}", "street": name, "lat": latitude, "lon": longitude})
    return rows


def crew_photos(stops: int, *, size: int, seed: int) -> Iterator[PracticePhoto]:
    """In the order taken, each a step or two from its gully."""
    simulator, rng, numbers = DrainSimulator(), np.random.default_rng(seed), count(4101)
    for stop, (gully, scenes) in enumerate(zip(gullies(stops)[::3], cycle(STOPS), strict=False)):
        for later, kind in enumerate(scenes):
            taken = START + timedelta(minutes=15 * stop + 9 * later)
            place = geodesy.shifted(np.array([gully["lon"], gully["lat"]]), rng.uniform(-2, 2, 2))
            capture = Capture(taken, place[1], place[0], FIX_ERROR_M)
            scene = simulator.draw(np.random.default_rng([seed, stop]), size=size, kind=kind)
            fixed = stop % len(STOPS) != NO_FIX
            yield PracticePhoto(
                f"IMG_{next(numbers)}.jpg", scene.pixels, capture if fixed else Capture(taken)
            )
