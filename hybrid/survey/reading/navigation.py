"""Where the sonar was at each ping, from a log with gaps and bad fixes in it."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hybrid.core import geodesy
from hybrid.survey.reading.pieces import Hints, Points
from hybrid.survey.reading.recording import Recording, Rows

Series = NDArray[np.float64]  # a value for each ping

FASTEST = 8.0  # m/s; a fix that needs more than this, and JITTER_M, is a jump
JITTER_M = 6.0
SETTLED_S = 60.0  # a track that goes on this long after a jump is believed
LONGEST_GAP_S = 30.0  # positions are interpolated across no longer a gap
PAUSE_S, UNKNOWN_PAUSE_S = 5.0, 3600.0
DATED = 315_532_800, 7_258_118_400  # 1980 and 2200; an earlier time is only a stopwatch's
USUAL_PING_S, USUAL_SPEED = 0.1, 1.5  # only to draw a file that has no clock or no speed

# One standard deviation. The files say nothing of their own accuracy.
FIX_ERROR_M = 2.0
LAYBACK_ERROR = 0.15  # of the layback
DRIFT = 0.2  # metres for each second from the nearest good fix


@dataclass(frozen=True)
class Navigation:
    """Positions are degrees, or the log's own metres if `projected`, and NaN where unknown."""

    time: Series  # seconds since 1970 on the log's clock, or NaN
    seconds: float
    position: Points
    projected: bool
    heading: Series  # radians clockwise from north, unwrapped
    error_m: Series
    along: Series  # metres run, never falling
    paused: NDArray[np.bool_]  # the first ping after each break in the recording
    to_scale: bool  # False if `along` is only a guess, good for drawing but not for measuring
    warnings: tuple[str, ...]


def navigate(recording: Recording, hints: Hints) -> Navigation:
    """Clean the log, smooth it, and move it back from the ship to the sonar."""
    pings, warnings = recording.pings, list[str]()
    time = _times(pings)
    clock = _clock(time)
    ticks = np.diff(clock, prepend=clock[0])
    typical = float(np.median(ticks)) or USUAL_PING_S
    paused = ticks > max(PAUSE_S, 20 * typical)
    legs, second = np.flatnonzero(paused), max(round(1 / typical), 1)

    logged, layback, doubt = _logged(pings, hints)
    fixes, projected = _located(logged, recording.in_degrees, hints, warnings)
    if not projected and np.isfinite(fixes).any():  # so that the date line is no jump
        middle = np.nanquantile(fixes[:, 0], 0.5, method="nearest")
        fixes[:, 0] = middle + geodesy.wrapped(fixes[:, 0] - middle)
    scale = np.ones_like(fixes) if projected else geodesy.metres_per_degree(fixes[:, 1])
    good = _plausible(fixes, scale, clock)
    fresh = good.copy()  # a log repeats its last fix until the next one comes
    fresh[good] = np.diff(fixes[good], axis=0, prepend=np.nan).any(axis=1)
    if fresh.sum() >= 2:
        if bad := int((~good).sum()):
            warnings.append(f"Bad navigation fixes were left out: {bad:,} of {len(good):,}.")
        track = fixes[fresh]
        track = np.column_stack([_extended(clock, clock[fresh], axis) for axis in track.T])
        scale = np.column_stack([np.interp(clock, clock[fresh], axis) for axis in scale[fresh].T])
        steps = np.diff(_smoothed(track, 3 * second, legs), axis=0) * scale[1:]
        steps = np.concatenate([steps[:1], steps])
        steps[legs] = steps[legs - 1]  # how the sonar moved during a pause is not its course
        heading = _heading(pings["heading"], steps, good, second, legs, warnings)
        astern = -layback[:, None] * np.column_stack([np.sin(heading), np.cos(heading)])
        position = _smoothed(track, second, legs) + astern / scale
        stale = _staleness(clock, clock[fresh])
        position[np.isinf(stale)] = np.nan
        error = np.sqrt(FIX_ERROR_M**2 + doubt**2 + (DRIFT * stale) ** 2)
        run, to_scale = np.minimum(np.hypot(*steps.T), FASTEST * ticks), True
        if lost := int(np.isinf(stale).sum()):
            warnings.append(f"{lost:,} pings are too far from a good fix to have a position.")
    else:
        position, heading = np.full_like(fixes, np.nan), np.zeros_like(clock)
        error, speed = np.full_like(clock, np.nan), pings["speed"]
        moving = (speed > 0) & (speed < FASTEST)
        to_scale = bool(moving.mean() > 0.5 and np.isfinite(time).any())
        run = ticks * (np.interp(clock, clock[moving], speed[moving]) if to_scale else USUAL_SPEED)
        lacking = "position" if to_scale else "position and no size"
        warnings.append(f"The file has no usable navigation, so contacts have no {lacking}.")
    along = np.where(paused, FASTEST, run).cumsum()
    seconds = float(ticks[~paused].sum())
    time[time < DATED[0]] = np.nan
    return Navigation(
        time, seconds, position, projected, heading, error, along, paused, to_scale, tuple(warnings)
    )


def _times(pings: Rows) -> Series:
    time = np.where((pings["time"] > 0) & (pings["time"] < DATED[1]), pings["time"], np.nan)
    jumps = np.abs(np.diff(time)) > PAUSE_S
    time[1:-1][jumps[:-1] & jumps[1:] & (np.abs(time[2:] - time[:-2]) <= PAUSE_S)] = np.nan
    return time


def _clock(time: Series) -> Series:
    """Seconds that rise at every ping, though the log's clock be coarse, absent or set back."""
    every = np.arange(len(time), dtype=np.float64)
    ticked = np.flatnonzero(np.isfinite(time) & (np.diff(time, prepend=np.nan) != 0))
    steps, counts = np.diff(time[ticked]), np.diff(ticked)
    if not (steps > 0).any():
        return every * USUAL_PING_S
    usual = np.median((steps / counts)[steps > 0]) * counts
    steps[steps < -PAUSE_S] = UNKNOWN_PAUSE_S  # as where files were joined
    elapsed = np.concatenate([[0], np.where(steps > 0, steps, usual).cumsum()])
    return _extended(every, every[ticked], elapsed)


def _logged(pings: Rows, hints: Hints) -> tuple[Points, Series, Series]:
    """The logged coordinates, how far behind them the sonar is, and the doubt about that."""
    sensor, ship = (np.column_stack([pings[f"{of}x"], pings[f"{of}y"]]) for of in ("", "ship_"))
    sensor = sensor if sensor.any() else ship
    if hints.layback is not None:
        layback = np.full(len(pings), hints.layback)
        return sensor, layback, LAYBACK_ERROR * np.abs(layback)
    layback, cable = pings["layback"], pings["cable"]
    both = np.asarray(sensor.any(axis=1) & ship.any(axis=1))
    if not layback.any():
        if not both.any():  # these coordinates could be the ship's or the sonar's own
            return sensor, layback, cable
        layback = np.sqrt((cable**2 - pings["depth"] ** 2).clip(0, None))
    doubt = LAYBACK_ERROR * np.abs(layback)
    if both.any():
        apart = (sensor[both] - ship[both]).clip(-1e9, 1e9)
        middle = np.median(ship[both], axis=0)
        if (np.abs(middle) <= (360, 90)).all():  # degrees, whatever the file calls them
            apart *= geodesy.metres_per_degree(middle[1])
        if (
            np.median(np.hypot(*apart.T)) > np.median(np.abs(layback[both])) / 2
        ):  # it was applied already
            return sensor, np.zeros(len(pings)), doubt
    return sensor, layback, doubt


def _located(
    logged: Points, in_degrees: bool, hints: Hints, warnings: list[str]
) -> tuple[Points, bool]:
    """The fixes, NaN where empty, and whether they are metres in an unknown system."""
    filled = np.asarray(logged.any(axis=1) & (np.abs(logged) < 1e9).all(axis=1))
    fixes = np.where(filled[:, None], logged, np.nan)
    if not filled.any():
        return fixes, False
    on_globe = np.asarray((np.abs(fixes) <= (360, 90)).all(axis=1))
    could_be_degrees = on_globe[filled].mean() > 0.5
    if in_degrees and could_be_degrees:
        return np.where(on_globe[:, None], fixes, np.nan), False
    if hints.crs:
        return geodesy.to_degrees(hints.crs)(fixes), False
    if could_be_degrees and np.ptp(np.percentile(fixes[filled], [10, 90], axis=0), 0).max() < 1:
        warnings.append(
            "The coordinates claim to be metres but look like degrees. If they are degrees, "
            "add --crs EPSG:4326."
        )
        return np.full_like(fixes, np.nan), False
    warnings.append(
        "The coordinates are projected, and the file does not say how. Add --crs, such as "
        "--crs EPSG:32619, to get latitudes and longitudes."
    )
    return fixes, True


def _plausible(fixes: Points, scale: Points, clock: Series) -> NDArray[np.bool_]:
    """Cut the track at each jump. Keep its longest part, and those that can be reached from it."""
    good = np.zeros(len(fixes), bool)
    given = np.flatnonzero(np.isfinite(fixes).all(axis=1))
    if not len(given):
        return good
    moved = np.diff(fixes[given], axis=0, prepend=np.nan).any(axis=1)
    since = clock.copy()  # when each fix was first logged
    since[given] = np.maximum.accumulate(np.where(moved, clock[given], -np.inf))

    def reachable(one: Any, other: Any) -> Any:
        metres = np.linalg.norm((fixes[one] - fixes[other]) * scale[one], axis=-1)
        return metres <= JITTER_M + FASTEST * np.abs(since[one] - since[other])

    parts = np.split(given, np.flatnonzero(~reachable(given[:-1], given[1:])) + 1)
    longest = max(range(len(parts)), key=lambda index: len(parts[index]))
    good[parts[longest]] = True
    backwards = [part[::-1] for part in parts[longest::-1]]
    for first, *later in (parts[longest:], backwards):
        last = first[-1]
        for part in later:
            if reachable(last, part[0]) or abs(since[part[-1]] - since[part[0]]) > SETTLED_S:
                good[part], last = True, part[-1]
    return good


def _heading(
    compass: Series,
    steps: Points,
    good: NDArray[np.bool_],
    second: int,
    legs: NDArray[np.intp],
    warnings: list[str],
) -> Series:
    """The compass if there is a working one, else the course over the ground."""
    course = np.unwrap(np.arctan2(*steps.T))
    read = np.flatnonzero(good & (compass != 0) & (np.abs(compass) <= 360))
    if len(read) > good.sum() / 2:
        heading = np.interp(np.arange(len(good)), read, np.unwrap(np.radians(compass[read])))
        if np.average(np.cos(heading - course), weights=np.hypot(*steps.T).clip(1e-9, 1)) > 0.5:
            return _smoothed(heading[:, None], second // 2, legs)[:, 0]
        warnings.append("The logged heading does not follow the track, so the course was used.")
    return _smoothed(course[:, None], second, legs)[:, 0]


def _extended(at: Series, known: Series, values: Series) -> Series:
    """Interpolate, and go on straight beyond each end."""
    result = np.interp(at, known, values)
    reach = min(len(known) - 1, 10)
    for outside, end, inner in ((at < known[0], 0, reach), (at > known[-1], -1, -1 - reach)):
        slope = (values[end] - values[inner]) / (known[end] - known[inner])
        result[outside] += slope * (at[outside] - known[end])
    return result


def _smoothed(values: Points, half: int, legs: NDArray[np.intp]) -> Points:
    """A running mean that leaves straight lines as they are, and never spans a pause."""
    result = values.copy()
    for start, stop in pairwise([0, *legs, len(values)]):
        if width := min(half, max(stop - start - 1, 0)):
            leg = values[start:stop] - values[start]
            sums = np.pad(leg, ((width + 1, width), (0, 0)), "reflect", reflect_type="odd").cumsum(
                0
            )
            span = 2 * width + 1
            result[start:stop] = values[start] + (sums[span:] - sums[:-span]) / span
    return result


def _staleness(clock: Series, fixed: Series) -> Series:
    """Seconds to the nearest fix; infinite where that is too long to tell a position."""
    after = np.searchsorted(fixed, clock)
    before, after = fixed[(after - 1).clip(0)], fixed[after.clip(max=len(fixed) - 1)]
    nearest = np.minimum(np.abs(clock - before), np.abs(clock - after))
    inside = (after > before) & (after - before <= LONGEST_GAP_S)
    return np.where(inside | (nearest <= PAUSE_S), nearest, np.inf)
