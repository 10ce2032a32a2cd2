"""A side-scan recording as a picture of the bed: port on the left, square pixels, even gain."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime, timedelta
from functools import partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError
from hybrid.survey import geodesy
from hybrid.survey.reading.corrections import first_returns, to_grey, track_bottom
from hybrid.survey.reading.navigation import Navigation, Series, navigate
from hybrid.survey.reading.pieces import (
    FINEST_M,
    MARGIN_M,
    Hints,
    Outline,
    Piece,
    Points,
    SurveyFile,
    spans,
    unknown,
)
from hybrid.survey.reading.xtf import Recording, read_index, read_samples

SIDE_PIXELS = 768  # a longer range gets coarser pixels
CORE_ROWS = 4096
NADIR = 0.2  # within this share of the altitude, ground ranges fall on too few samples to search
HEADING_ERROR = math.radians(2)
TRACK_STEP_M = 5.0


def open_recording(path: Path, hints: Hints) -> SurveyFile:
    recording = read_index(path)
    navigation = navigate(recording, hints)
    echoes = np.concatenate([channel.echoes for channel in recording.channels.values()])
    usual_range = float(np.percentile(echoes["range"], 90))
    sample_m = float(np.median(echoes["range"] / echoes["samples"]))
    # The last term bounds the picture of a file whose pings are absurdly far apart.
    stride_m = navigation.along[-1] / len(navigation.along)
    pixel_m = max(FINEST_M, usual_range / SIDE_PIXELS, min(sample_m, 2 * FINEST_M), stride_m / 16)
    rows = int(navigation.along[-1] / pixel_m)
    if rows < 16:
        raise HybridError(
            f"{path}: the sonar moved only {navigation.along[-1]:.1f} m, too little to scan."
        )
    far_first = {side: _far_first(recording, side, pixel_m) for side in recording.channels}
    half = min(int((echoes["start"] + echoes["range"]).max() / pixel_m) + 1, 2 * SIDE_PIXELS)
    swath = _Swath(recording, navigation, pixel_m, half, far_first)
    marks = np.arange(0, navigation.along[-1] + TRACK_STEP_M, TRACK_STEP_M)
    track = navigation.position[np.searchsorted(navigation.along[:-1], marks)]
    return SurveyFile(
        [partial(swath.piece, *span) for span in spans(rows, CORE_ROWS, int(MARGIN_M / pixel_m))],
        (rows, 2 * half),
        recording.warnings + navigation.warnings,
        () if navigation.projected else geodesy.wrapped(track).tolist(),
        float(navigation.along[-1]) if navigation.to_scale else None,
        navigation.seconds,
    )


def _far_first(recording: Recording, side: str, pixel_m: float) -> bool:
    """Port is usually stored from far to near, but not always. The water column tells."""
    channel, usual = recording.channels[side], side == "port"
    count = len(channel.echoes)
    picks = (np.linspace(0, count, 8, endpoint=False)[:, None] + np.arange(8)).ravel().astype(int)
    echoes = channel.echoes[picks[picks < count]]
    columns = min(int(np.median(echoes["range"]) / pixel_m) + 1, 2 * SIDE_PIXELS)
    read = partial(read_samples, recording.path, channel, echoes, pixel_m=pixel_m, columns=columns)
    as_usual, other = (
        np.median(first_returns(read(far_first=order))[1]) for order in (usual, not usual)
    )
    return usual != bool(other > 1.3 * as_usual + 0.3)


@dataclass(frozen=True)
class _Swath:
    recording: Recording
    navigation: Navigation
    pixel_m: float
    half: int  # the width of a side, and so the column of the track
    far_first: Mapping[str, bool]

    def piece(self, start: int, first: int, last: int, stop: int) -> Piece:
        along = (np.arange(start, stop) + 0.5) * self.pixel_m
        half = self.half
        pixels = np.zeros((len(along), 2 * half), np.uint8)
        valid, altitudes = np.zeros(pixels.shape, bool), {}
        for side in self.recording.channels:
            outwards = np.s_[:, half - 1 :: -1] if side == "port" else np.s_[:, half:]
            ground, valid[outwards], altitudes[side] = self._ground(side, along)
            pixels[outwards] = to_grey(ground, valid[outwards], altitudes[side] / self.pixel_m)
        core, place = (0, first - start, 2 * half, last - start), (0, first, 2 * half, last)
        return Piece(pixels, valid, core, place, _Geometry(self, start, altitudes))

    def _picks(self, side: str, along: Series) -> Any:
        """The pings for these rows: at most two a row, however long the sonar stood still."""
        echoes = self.recording.channels[side].echoes
        bounds = np.searchsorted(self.navigation.along, along[[0, -1]])
        first, last = np.searchsorted(echoes["ping"], bounds)
        echoes = echoes[max(first - 1, 0) : last + 1]
        slots = self.navigation.along[echoes["ping"].astype(int)] // (self.pixel_m / 2)
        return echoes[np.unique(slots, return_index=True)[1]]

    def _ground(
        self, side: str, along: Series
    ) -> tuple[NDArray[np.float32], NDArray[np.bool_], Series]:
        """One side by ground range and distance run, where it is valid, and each row's altitude."""
        channel, pixel_m = self.recording.channels[side], self.pixel_m
        echoes, half = self._picks(side, along), self.half
        samples = read_samples(
            self.recording.path,
            channel,
            echoes,
            pixel_m=pixel_m,
            columns=half,
            far_first=self.far_first[side],
        )
        heard = samples.max(axis=1) > samples.min(axis=1)
        if heard.any():
            samples, echoes = samples[heard], echoes[heard]
        pings = echoes["ping"].astype(int)
        logged = self.recording.pings["SensorPrimaryAltitude"][pings] / pixel_m
        logged = np.where(logged > 0, logged, np.nan)
        altitude = logged if channel.ground_range else track_bottom(samples, logged)

        places = self.navigation.along[pings]
        ping = np.interp(along, places, np.arange(len(pings)))
        nearest, altitude = ping.round().astype(int), np.interp(along, places, altitude)
        height = np.nan_to_num(altitude * (not channel.ground_range)).astype(np.float32)[:, None]
        ground_range = np.arange(half, dtype=np.float32) + 0.5
        slant = np.sqrt(ground_range**2 + height**2) - 0.5
        if len(pings) > 1.3 * len(along):
            samples = np.asarray(cv2.blur(samples, (1, 2)))
        rows = np.repeat(ping.astype(np.float32)[:, None], half, axis=1)
        ground = cv2.remap(samples, slant, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

        spacing = np.median(np.diff(places)) if len(places) > 1 else 0
        pinged = heard.any() & (np.abs(places[nearest] - along) < max(0.5, 2 * spacing))
        near = (echoes["start"][nearest] / pixel_m - 1).astype(np.float32)[:, None]
        far = (
            near + (0.99 * echoes["range"][nearest] / pixel_m * pinged).astype(np.float32)[:, None]
        )
        valid = (ground_range > NADIR * height) & (slant > near) & (slant < far)
        return np.asarray(ground), valid, altitude * pixel_m


@dataclass(frozen=True)
class _Geometry:
    swath: _Swath
    first_row: int
    altitudes: Mapping[str, Series]  # metres, for each row

    @property
    def pixel_m(self) -> float | None:
        return self.swath.pixel_m if self.swath.navigation.to_scale else None

    def metres(self, points: Points) -> Points:
        placed = self._placed(points)
        if np.isnan(placed).any():
            return points * (self.pixel_m or np.nan)
        return placed if self.swath.navigation.projected else geodesy.offsets(placed, placed[0])

    def degrees(self, points: Points) -> Points:
        return unknown(points) if self.swath.navigation.projected else self._placed(points)

    def describe(self, outline: Outline) -> dict[str, Any]:
        navigation, centre = self.swath.navigation, outline.centre[None]
        ping = int(self._pings(centre)[0].round())
        across = float(self._across(centre)[0])
        side = "starboard" if across > 0 else "port"
        altitude = float(self._altitude(centre)[0])
        time = navigation.time[ping]
        when = None if np.isnan(time) else datetime(1970, 1, 1) + timedelta(seconds=round(time, 2))
        # With no altitude the range is a slant range, too long by up to the whole of it.
        range_error = 0.5 * abs(across) if math.isnan(altitude) else across * HEADING_ERROR
        described = {
            "box": self._box(outline.points),
            "ping": int(self.swath.recording.pings["PingNumber"][ping]) or ping,
            "side": side,
            "range_m": abs(across),
            "altitude_m": altitude,
            "time": when and when.isoformat(timespec="milliseconds"),
            "along_track_m": navigation.along[ping] if navigation.to_scale else None,
            "uncertainty_m": math.hypot(navigation.error_m[ping], range_error),
            "height_m": self._height(outline),
        }
        if navigation.projected:
            described["easting"], described["northing"] = self._placed(centre)[0]
        return described

    def _pings(self, points: Points) -> Series:
        """The ping, with a fraction, that is abeam of each point."""
        along = self.swath.navigation.along
        wanted = (points[:, 1] + self.first_row) * self.swath.pixel_m
        after = np.searchsorted(along, wanted).clip(1, len(along) - 1)
        short = (along[after] - wanted) / np.maximum(along[after] - along[after - 1], 1e-9)
        return after - short.clip(0, 1)

    def _across(self, points: Points) -> Series:
        return (points[:, 0] - self.swath.half) * self.swath.pixel_m

    def _altitude(self, points: Points) -> Series:
        either = next(iter(self.altitudes.values()))
        rows = points[:, 1].astype(int).clip(0, len(either) - 1)
        port, starboard = (self.altitudes.get(side, either)[rows] for side in ("port", "starboard"))
        return np.where(points[:, 0] < self.swath.half, port, starboard)

    def _placed(self, points: Points) -> Points:
        navigation, pings = self.swath.navigation, self._pings(points)
        before = pings.astype(int).clip(max=len(navigation.along) - 2)
        earlier, later = navigation.position[before], navigation.position[before + 1]
        sonar = earlier + (later - earlier) * (pings - before)[:, None]
        heading = navigation.heading[pings.round().astype(int)]
        abeam = self._across(points)[:, None] * np.column_stack([np.cos(heading), -np.sin(heading)])
        return sonar + abeam if navigation.projected else geodesy.shifted(sonar, abeam)

    def _box(self, points: Points) -> list[int]:
        """In the raw waterfall: a row for each ping, and port's samples and then starboard's."""
        channel = next(iter(self.swath.recording.channels.values()))
        pings, across = self._pings(points), self._across(points)
        echo = channel.echoes[np.searchsorted(channel.echoes["ping"][:-1], pings.mean())]
        height = np.nan_to_num(self._altitude(points)) * (not channel.ground_range)
        share = ((np.hypot(across, height) - echo["start"]) / echo["range"]).clip(0, 1)
        columns = echo["samples"] * (1 + np.sign(across) * share)
        return [
            int(columns.min()),
            int(pings.min()),
            math.ceil(columns.max()),
            math.ceil(pings.max()),
        ]

    def _height(self, outline: Outline) -> float:
        """By similar triangles: the shadow's share of its far end's range, times the altitude."""
        if len(outline.shadows) < 4:
            return math.nan
        altitude = self._altitude(outline.shadows)
        start, end = np.hypot(self._across(outline.shadows), altitude).reshape(-1, 2).T
        height = float(np.percentile(altitude[::2] * (end - start) / end, 85))
        return height if height > 0 else math.nan  # no shadow falls towards the track
