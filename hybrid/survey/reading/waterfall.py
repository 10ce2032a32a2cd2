"""A side-scan recording as a picture of the bed: port on the left, square pixels, even gain."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import cv2
import numpy as np
from numpy.typing import NDArray

from hybrid.core import geodesy
from hybrid.core.errors import HybridError
from hybrid.survey.reading.corrections import Samples, to_grey, track_bottom
from hybrid.survey.reading.navigation import Navigation, Series, navigate
from hybrid.survey.reading.pieces import FINEST_M, MARGIN_M, Hints, Piece, SurveyFile, spans
from hybrid.survey.reading.recording import PORT, Recording, Rows
from hybrid.survey.reading.samples import Sampler, sampler_of
from hybrid.survey.reading.swath_geometry import SwathGeometry, navigated_rows

SIDE_PIXELS = 768  # a longer range gets coarser pixels
CORE_ROWS = 4096
NADIR = 0.2  # within this share of the altitude, ground ranges fall on too few samples to search
SAME_REACH = 0.9  # a higher frequency is preferred if it covers this share of the longest range
BRIDGED_M = 1.0  # a longer gap between pings is left blank
TRACK_STEP_M = 5.0


def open_recording(path: Path, recording: Recording, hints: Hints) -> SurveyFile:
    """Lay a recording's pings out along its track. No piece is read until it is called for."""
    navigation = navigate(recording, hints)
    samplers = _by_preference([sampler_of(each) for each in recording.channels])
    reach = np.concatenate([_reach(each.echoes) for each in samplers])
    sample_m = min(np.median(each.echoes["span"] / each.echoes["samples"]) for each in samplers)
    # The last term bounds the picture of a file whose pings are absurdly far apart.
    stride_m = navigation.along[-1] / len(navigation.along)
    coarsest = np.percentile(reach, 90) / SIDE_PIXELS
    pixel_m = float(max(FINEST_M, coarsest, min(sample_m, 2 * FINEST_M), stride_m / 16))
    rows = int(navigation.along[-1] / pixel_m)
    if rows < 16:
        raise HybridError(
            f"{path}: the sonar moved only {navigation.along[-1]:.1f} m, too little to scan."
        )
    half = min(int(reach.max() / pixel_m) + 1, 2 * SIDE_PIXELS)
    swath = _Swath(recording.pings, samplers, navigation, pixel_m, half)
    marks = np.arange(0, navigation.along[-1] + TRACK_STEP_M, TRACK_STEP_M)
    marked = np.searchsorted(navigation.along[:-1], marks)
    track = np.where(navigation.paused[marked, None], np.nan, navigation.position[marked])
    return SurveyFile(
        [partial(swath.piece, *span) for span in spans(rows, CORE_ROWS, int(MARGIN_M / pixel_m))],
        (rows, 2 * half),
        (rows, 2 * half),
        tuple(dict.fromkeys(recording.warnings + navigation.warnings)),
        () if navigation.projected else geodesy.wrapped(track).tolist(),
        float(navigation.along[-1]) if navigation.to_scale else None,
        navigation.seconds,
    )


def _reach(echoes: Rows) -> Series:
    return echoes["start"] + echoes["span"]


def _by_preference(samplers: Sequence[Sampler]) -> list[Sampler]:
    """Of the channels that show the bed, the highest frequency that covers the range is first."""
    enough = SAME_REACH * max(np.median(_reach(each.echoes)) for each in samplers)

    def merit(sampler: Sampler) -> tuple[float, ...]:
        reach = min(np.median(_reach(sampler.echoes)), enough)
        return sampler.shows_bed, reach, sampler.beam.frequency

    return sorted(samplers, key=merit, reverse=True)


@dataclass(frozen=True)
class _Swath:
    pings: Rows
    samplers: Sequence[Sampler]
    navigation: Navigation
    pixel_m: float
    half: int  # the width of a side, and so the column of the track

    def piece(self, start: int, first: int, last: int, stop: int) -> Piece:
        """Each row of a side is drawn from the first channel that heard something there."""
        navigation, half = self.navigation, self.half
        along = (np.arange(start, stop) + 0.5) * self.pixel_m
        rows = navigated_rows(navigation, self.pings["number"], along)
        rows[["start", "span", "samples", "slanted"]] = 0, half * self.pixel_m, half, 0
        pixels = np.zeros((len(along), 2 * half), np.uint8)
        valid = np.zeros(pixels.shape, bool)
        for sampler in self.samplers:
            side = sampler.beam.side
            outwards = np.s_[half - 1 :: -1] if side == PORT else np.s_[half:]
            blank = ~np.asarray(valid[:, outwards].any(axis=1))
            if not (blank.all() or (blank.any() and self._heard(sampler, along[blank])[0].any())):
                continue
            # All its rows are read, since the gain of a few would follow whatever lies in them.
            heard, echoes, samples = self._heard(sampler, along)
            if heard.any():
                ground, seen, altitude, shown = self._ground(sampler, echoes, samples, along[heard])
                new, drawn = blank[heard], blank & heard
                pixels[drawn, outwards] = to_grey(ground, seen, altitude)[new]
                valid[drawn, outwards], rows[side][drawn] = seen[new], altitude[new] * self.pixel_m
                rows["slanted"][drawn] = not sampler.beam.ground_range
                for name in ("start", "span", "samples"):
                    rows[name][drawn] = shown[name][new]
        core, place = (0, first - start, 2 * half, last - start), (0, first, 2 * half, last)
        geometry = SwathGeometry(
            rows, half, self.pixel_m, navigation.to_scale, navigation.projected
        )
        return Piece(pixels, valid, core, place, geometry, corner=(0, start))

    def _heard(self, sampler: Sampler, along: Series) -> tuple[NDArray[np.bool_], Rows, Samples]:
        """Which of these rows a channel has pings for, and those pings and their samples."""
        run, echoes = self.navigation.along, sampler.echoes
        first, last = np.searchsorted(echoes["ping"], np.searchsorted(run, along[[0, -1]]))
        echoes = echoes[max(first - 1, 0) : last + 1]
        # At most two pings a row are read, however long the sonar stood still.
        places = run[echoes["ping"].astype(int)]
        echoes = echoes[np.unique(places // (self.pixel_m / 2), return_index=True)[1]]
        places = run[echoes["ping"].astype(int)]
        spacing = max(np.median(np.diff(places)) if len(places) > 1 else 0, self.pixel_m)
        bridged = max(BRIDGED_M, 4 * spacing)
        echoes = echoes[_gaps(places, along).min(axis=0) < bridged]
        samples = sampler.read(echoes, pixel_m=self.pixel_m, columns=self.half)
        ends = (_reach(echoes) / self.pixel_m - 2).astype(int).clip(0, self.half - 1)
        recorded = np.arange(self.half) <= ends[:, None]
        quietest = samples.min(axis=1, where=recorded, initial=np.inf)
        sounding = samples.max(axis=1) > 1.001 * quietest
        echoes, samples = echoes[sounding], samples[sounding]
        gaps = _gaps(along, run[echoes["ping"].astype(int)])
        return (gaps.sum(axis=0) < bridged) | (gaps.min(axis=0) < spacing), echoes, samples

    def _ground(
        self, sampler: Sampler, echoes: Rows, samples: Samples, along: Series
    ) -> tuple[Samples, NDArray[np.bool_], Series, Rows]:
        """Samples by ground range, where they are valid, and each row's altitude and echo."""
        pings, pixel_m = echoes["ping"].astype(int), self.pixel_m
        altitude, slanted = self.pings["altitude"][pings] / pixel_m, not sampler.beam.ground_range
        altitude = np.where(altitude > 0, altitude, np.nan)
        starts_past_the_bed = np.mean(altitude < echoes["start"] / pixel_m) > 0.5
        if slanted and not starts_past_the_bed:
            altitude = track_bottom(samples, altitude)

        places = self.navigation.along[pings]
        ping = np.interp(along, places, np.arange(len(pings)))
        shown, altitude = echoes[ping.round().astype(int)], np.interp(along, places, altitude)
        height = np.nan_to_num(altitude * slanted).astype(np.float32)[:, None]
        ground_range = np.arange(self.half, dtype=np.float32) + 0.5
        slant = np.sqrt(ground_range**2 + height**2) - 0.5
        if len(pings) > 1.3 * len(along):
            samples = np.asarray(cv2.blur(samples, (1, 2)))
        rows = np.repeat(ping.astype(np.float32)[:, None], self.half, axis=1)
        ground = cv2.remap(samples, slant, rows, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)

        near = (shown["start"] / pixel_m - 1).astype(np.float32)[:, None]
        far = near + (0.99 * shown["span"] / pixel_m).astype(np.float32)[:, None]
        valid = (ground_range > NADIR * height) & (slant > near) & (slant < far)
        return np.asarray(ground), valid, altitude, shown


def _gaps(places: Series, others: Series) -> Series:
    """From each of `places`, the way back and the way on to one of the sorted `others`."""
    after, bounded = np.searchsorted(others, places), np.concatenate([[-np.inf], others, [np.inf]])
    return np.array([places - bounded[after], bounded[after + 1] - places])
