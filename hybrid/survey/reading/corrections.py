"""Finding the bed in raw pings, and evening out their gain. Rows are pings, near range first."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

Samples = NDArray[np.float32]
Series = NDArray[np.float64]

STEP = 7  # pixels on each side of a candidate for the first return
RISE = 0.4  # the least rise in log amplitude that counts as the bed
PULSE = 0.015  # the share of the range in which the sonar still hears itself
EVERY = 4  # pings are tracked in groups of this many
BED_GREY, CONTRAST = 80.0, 0.85  # a flat bed's grey, and the power that sets the rest


def first_returns(samples: Samples, expected: Series | None = None) -> tuple[Series, Series]:
    """The column at which each ping first meets the bed, and the rise there (0 if none is seen).

    The bed is the first sharp rise with only dark water before it. A rise near the `expected`
    column is preferred, because the surface, a wake or fish can answer sooner.
    """
    rows, columns = samples.shape
    skip = max(int(columns * PULSE), 1)
    at = np.arange(skip + STEP, int(columns * 0.85) - STEP)
    if not len(at):
        return np.zeros(rows), np.zeros(rows)
    floor = 0.01 * float(samples.mean()) + 1e-30
    sums = np.log(cv2.blur(samples, (3, 3)).clip(0, None) + floor).cumsum(axis=1, dtype=np.float64)
    rise = (sums[:, at + STEP] - 2 * sums[:, at] + sums[:, at - STEP]) / STEP
    beyond = np.minimum(2 * at, columns - 1)
    water = (sums[:, at] - sums[:, skip, None]) / (at - skip)
    rise *= (sums[:, beyond] - sums[:, at]) / (beyond - at) > water + RISE
    strong = rise > np.maximum(0.5 * rise.max(axis=1, keepdims=True), RISE)
    if expected is not None:
        near = strong & (np.abs(at - expected[:, None]) < 0.25 * expected[:, None])
        strong = np.where(near.any(axis=1, keepdims=True), near, strong)
    rise *= strong & (np.arange(len(at)) <= strong.argmax(axis=1)[:, None] + STEP)
    return at[rise.argmax(axis=1)] + 1.0, rise.max(axis=1)


def track_bottom(samples: Samples, logged: Series) -> Series:
    """Each ping's altitude in pixels: as seen, else as logged, else NaN."""
    rows = len(samples)
    groups = max(rows // EVERY, 1)
    centres = (np.arange(groups) + 0.5) * rows / groups - 0.5
    averaged = cv2.resize(samples, (samples.shape[1], groups), interpolation=cv2.INTER_AREA)
    logged = logged[centres.round().astype(int)]
    seen, rise = first_returns(np.asarray(averaged), logged)
    if np.mean(rise > 0) < 0.3:  # a few steps are shadows' ends or noise
        seen, rise = logged, (logged > 0) * (logged < samples.shape[1])
    if not rise.any():
        return np.full(rows, np.nan)
    altitude = np.interp(centres, centres[rise > 0], seen[rise > 0])
    altitude = _running(np.mean, _running(np.median, altitude, 6), 2)
    return np.interp(np.arange(rows), centres, altitude)


def to_grey(ground: Samples, valid: NDArray[np.bool_], altitude: Series) -> NDArray[np.uint8]:
    """Divide out how the echo falls with angle and with range, so that a flat bed is one grey."""
    step = max(len(ground) // 300, 1)
    some, seen = np.asarray(cv2.blur(ground[::step], (5, 1)), np.float32), valid[::step]
    if not seen.any():
        return np.zeros(ground.shape, np.uint8)
    gain = _by_angle(some, seen, altitude[::step])
    gain *= _by_range(some / gain, seen)
    evened = ground / cv2.resize(gain, ground.shape[::-1])
    return np.asarray(cv2.convertScaleAbs(cv2.pow(evened, CONTRAST), alpha=BED_GREY))


def _by_angle(some: Samples, seen: NDArray[np.bool_], altitude: Series) -> Samples:
    """The beam's pattern, which moves across the bed as the sonar climbs and dives.

    A recorder that does not make up for distance, as a fish-finder, needs that done first.
    """
    if not (altitude > 0).all():
        return np.ones_like(some)
    across = np.arange(some.shape[1]) + 0.5
    angles, slants = np.log(across / altitude[:, None]), np.log(np.hypot(across, altitude[:, None]))
    alone, distance = _trend(some, seen, angles), _trend(some, seen, slants)
    both = distance * _trend(some / distance, seen, angles)
    plain, better = (np.median(np.abs(some / each - 1)[seen][::7]) for each in (alone, both))
    return both if better < 0.9 * plain else alone


def _trend(some: Samples, seen: NDArray[np.bool_], places: Series) -> Samples:
    """The usual echo at each sample's place on some scale."""
    known, echoes = places[seen][::7], some[seen][::7]
    bands = np.array_split(np.argsort(known), max(min(len(known) // 200, 24), 1))
    at, level = ([np.median(each[band]) for band in bands] for each in (known, echoes))
    return np.interp(places, at, level).clip(0.002 * max(level) + 1e-15, None).astype(np.float32)


def _by_range(some: Samples, seen: NDArray[np.bool_]) -> Samples:
    counts = seen.sum(axis=0)
    columns = np.arange(len(counts))
    medians = np.sort(np.where(seen, some, np.inf), axis=0)[counts // 2, columns]
    floor = 0.002 * float(medians[counts > 0].max()) + 1e-15
    medians = np.interp(columns, columns[counts > 0], medians[counts > 0]).clip(floor, None)
    # A wreck's shadow can fill most of a column, so first find what is bed by a broad trend.
    trend = _running(np.median, medians, len(columns) // 8)
    bed = seen & (some > 0.4 * trend) & (some < 2.5 * trend)
    share = bed.sum(axis=0)
    profile = np.where(share > 0.1 * counts, (some * bed).sum(axis=0) / share.clip(1), medians)
    return _running(np.mean, profile, max(len(columns) // 60, 1)).astype(np.float32)


def _running(statistic: Callable[..., Series], values: Series, half: int) -> Series:
    return statistic(sliding_window_view(np.pad(values, half, "edge"), 2 * half + 1), axis=1)
