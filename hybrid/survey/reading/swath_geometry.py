"""Where the pixels of a recording's flat picture are, from a table of its rows."""

import math
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from hybrid.core import geodesy
from hybrid.survey.reading.navigation import Navigation, Series
from hybrid.survey.reading.pieces import Box, Outline, Points, unknown
from hybrid.survey.reading.recording import PORT, SIDES, STARBOARD, Rows

HEADING_ERROR = math.radians(2)
ROW = np.dtype(
    [("position", "<f8", 2), ("ping", "<f8"), ("number", "<f8"), ("time", "<f8"), ("along", "<f8")]
    + [(name, "<f4") for name in ("heading", "error_m", *SIDES)]  # a side's field is its altitude
    + [(name, "<f4") for name in ("start", "span", "samples", "slanted")]  # of the echo shown
)


def navigated_rows(navigation: Navigation, numbers: Series, along: Series) -> Rows:
    """A row for each distance run, with all that the navigation gives. The rest is NaN."""
    run = navigation.along
    after = np.searchsorted(run, along).clip(1, len(run) - 1)
    share = ((along - run[after - 1]) / np.maximum(run[after] - run[after - 1], 1e-9)).clip(0, 1)
    share = np.where(navigation.paused[after], share.round(), share)
    nearest, rows = after - 1 + share.round().astype(int), np.full(len(along), np.nan, ROW)
    earlier, later = navigation.position[after - 1], navigation.position[after]
    rows["position"] = earlier + (later - earlier) * share[:, None]
    rows["ping"], rows["along"] = after - 1 + share, along
    rows["number"] = np.where(numbers[nearest], numbers[nearest], nearest)
    for name in ("time", "heading", "error_m"):
        rows[name] = getattr(navigation, name)[nearest]
    return rows


@dataclass(frozen=True)
class SwathGeometry:
    """Only the rows that a call needs are read, so `rows` may be mapped from a file."""

    rows: Rows
    track: float  # its column
    cell_m: float
    to_scale: bool
    projected: bool
    top: int = 0  # the one of `rows` that the picture starts with

    @property
    def pixel_m(self) -> float | None:
        return self.cell_m if self.to_scale else None

    def moved(self, corner: tuple[int, int]) -> "SwathGeometry":
        return replace(self, track=self.track - corner[0], top=self.top + corner[1])

    def metres(self, points: Points) -> Points:
        placed = self._placed(points)
        if np.isnan(placed).any():
            return points * (self.pixel_m or np.nan)
        return placed if self.projected else geodesy.offsets(placed, placed[0])

    def degrees(self, points: Points) -> Points:
        return unknown(points) if self.projected else self._placed(points)

    def describe(self, outline: Outline) -> dict[str, Any]:
        centre = outline.centre[None]
        (row,), (across,) = self._rows(centre), self._across(centre).tolist()
        (altitude,), time = self._altitude(centre).tolist(), float(row["time"])
        when = None if np.isnan(time) else datetime(1970, 1, 1) + timedelta(seconds=round(time, 2))
        # With no altitude the range is a slant range, too long by up to the whole of it.
        range_error = 0.5 * abs(across) if math.isnan(altitude) else across * HEADING_ERROR
        described = {
            "box": self._raw_box(outline.points),
            "ping": int(row["number"]),
            "side": STARBOARD if across > 0 else PORT,
            "range_m": abs(across),
            "altitude_m": altitude,
            "time": when and when.isoformat(timespec="milliseconds"),
            "along_track_m": float(row["along"]) if self.to_scale else None,
            "uncertainty_m": math.hypot(row["error_m"], range_error),
        }
        if self.projected:
            described["easting"], described["northing"] = self._placed(centre)[0]
        return described

    def heights(self, shadows: Points) -> Series:
        """By similar triangles: the shadow's share of its far end's range, times the altitude."""
        altitude = self._altitude(shadows)
        start, end = np.hypot(self._across(shadows), altitude).reshape(-1, 2).T
        return altitude[::2] * (end - start) / end

    def box_of(self, box: Sequence[float]) -> Box:
        top, bottom = (bisect_left(self.rows["ping"], ping) - self.top for ping in box[1::2])
        middle = np.array([(0, (top + bottom) / 2)] * 2)
        row = self._rows(middle)[0]
        share = np.array(box[::2]) / row["samples"] - 1
        middle[:, 0] = self.track + share
        slant = row["start"] + np.abs(share) * row["span"]
        ground = np.sqrt((slant**2 - self._water(middle) ** 2).clip(0, None))
        left, right = (self.track + np.sign(share) * ground / self.cell_m).tolist()
        return math.floor(left), top, math.ceil(right), bottom

    def _raw_box(self, points: Points) -> list[int]:
        """In the raw waterfall: a row for each ping, and port's samples and then starboard's."""
        row, pings = self._rows(points.mean(axis=0)[None])[0], self._rows(points)["ping"]
        across = self._across(points)
        share = ((np.hypot(across, self._water(points)) - row["start"]) / row["span"]).clip(0, 1)
        columns = row["samples"] * (1 + np.sign(across) * share)
        low, high = (columns.min(), pings.min()), (columns.max(), pings.max())
        return [*map(int, low), *map(math.ceil, high)]

    def _rows(self, points: Points) -> Rows:
        return self.rows[(points[:, 1] + self.top).astype(int).clip(0, len(self.rows) - 1)]

    def _across(self, points: Points) -> Series:
        return (points[:, 0] - self.track) * self.cell_m

    def _altitude(self, points: Points) -> Series:
        rows, to_port = self._rows(points), points[:, 0] < self.track
        own, other = (np.where(side, rows[PORT], rows[STARBOARD]) for side in (to_port, ~to_port))
        return np.where(np.isnan(own), other, own).astype(np.float64)

    def _water(self, points: Points) -> Series:
        """How much of the raw range is water column."""
        return np.nan_to_num(self._altitude(points)) * self._rows(points)["slanted"]

    def _placed(self, points: Points) -> Points:
        rows = self._rows(points)
        heading = rows["heading"].astype(np.float64)
        # A row's position is that of its middle.
        ahead = (points[:, 1] + self.top).clip(0, len(self.rows) - 1).astype(int) + 0.5
        ahead, across = (points[:, 1] + self.top - ahead) * self.cell_m, self._across(points)
        sine, cosine = np.sin(heading), np.cos(heading)
        away = np.column_stack([across * cosine + ahead * sine, ahead * cosine - across * sine])
        return (
            rows["position"] + away if self.projected else geodesy.shifted(rows["position"], away)
        )
