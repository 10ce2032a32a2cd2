"""What every make of recording is read as: an index of its pings, whose samples stay on disk."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hybrid.core.errors import HybridError

Rows = NDArray[Any]  # a structured array of floats

PORT, STARBOARD = SIDES = "port", "starboard"
KNOT = 1852 / 3600
HALF_SOUND_SPEED = 750.0
MAX_RANGE_M = 30_000.0
MAX_CHANNELS = 16  # those with the most pings; only a damaged file has more


class Ping(NamedTuple):
    """What was logged with a ping, in metres, seconds and degrees. Zero means that it was not."""

    time: float  # since 1970, or since the recording began if it has no date
    x: float  # longitude or easting: the sonar's, if the ship's is logged apart from it
    y: float
    heading: float = 0
    speed: float = 0
    altitude: float = 0
    number: float = 0
    ship_x: float = 0
    ship_y: float = 0
    depth: float = 0  # of the sonar
    layback: float = 0
    cable: float = 0


class Beam(NamedTuple):
    """One side at one frequency, and how its samples are stored."""

    path: Path
    side: str
    dtype: str  # "2<i2" for pairs of real and imaginary parts
    frequency: float = 0
    number: int = 0  # tells apart two that are otherwise alike
    far_first: bool = False  # as is usual for the format; the samples may show otherwise
    ground_range: bool = False  # the recorder has already removed the water column
    bipolar: bool = False  # so declared, though the samples' type is unsigned


class Echo(NamedTuple):
    """Where one beam's samples of one ping are in the file, and the metres that they cover."""

    offset: int
    samples: int
    start: float
    span: float
    weight: float = 0  # the samples are in units of 2 ** -weight


Heard = tuple[Ping, Beam, Echo]


@dataclass(frozen=True)
class Channel:
    beam: Beam
    echoes: Rows  # the fields of `Echo`, and `ping`, its row in the recording's pings


@dataclass(frozen=True)
class Recording:
    pings: Rows  # the fields of `Ping`
    channels: Sequence[Channel]
    in_degrees: bool
    warnings: tuple[str, ...]


def index_pings(
    heard: Iterable[Heard], warnings: list[str], *, if_none: str, in_degrees: bool = True
) -> Recording:
    """Index a reader's echoes. Those of different beams at one time are one ping."""
    pings, echoes = array("d"), defaultdict[Beam, array](lambda: array("d"))
    count, time, beams = 0, None, set[Beam]()
    for ping, beam, echo in heard:
        if not (echo.samples > 0 and 1 <= echo.span <= MAX_RANGE_M):
            continue
        if ping.time != time or beam in beams:
            count, time, beams = count + 1, ping.time, set()
            pings.extend(ping)
        beams.add(beam)
        echoes[beam].extend((*echo, count - 1))
    if not echoes:
        raise HybridError(if_none)
    channels = []
    for beam in sorted(echoes, key=lambda each: -len(echoes[each]))[:MAX_CHANNELS]:
        rows = _rows(echoes[beam], (*Echo._fields, "ping"))
        rows["start"] *= (rows["start"] > 0) & (rows["start"] < MAX_RANGE_M)
        rows["weight"] *= np.abs(rows["weight"]) <= 32
        channels.append(Channel(beam, rows))
    if len(sides := {each.beam.side for each in channels}) == 1:
        warnings.append(f"Only the {sides.pop()} side was recorded.")
    return Recording(_rows(pings, Ping._fields), channels, in_degrees, tuple(warnings))


def _rows(values: array, fields: tuple[str, ...]) -> Rows:
    numbers = np.nan_to_num(np.frombuffer(values), copy=False, posinf=0, neginf=0)
    return numbers.view([(name, np.float64) for name in fields])
