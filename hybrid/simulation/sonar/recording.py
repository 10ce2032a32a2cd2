"""A whole survey line as an XTF file, with the true place of every target."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import count
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import pyxtf
from numpy.random import Generator
from pyproj import Geod

from hybrid.core.files import replacing
from hybrid.simulation.sonar.bed import draw_bed
from hybrid.simulation.sonar.noise import Field, blur, chance, grid, smooth_noise
from hybrid.simulation.sonar.targets import TARGETS, lay

START = datetime(2026, 5, 4, 9)
SPEED, PING_S = 1.6, 0.0625  # so a ping every PIXEL_M
PIXEL_M = 0.1
STRETCH_M = 80  # the line is drawn this much at a time, with a target on one side of each stretch
KINDS = ("hull", "compact", "airframe", "irregular", "body")
EARTH = Geod(ellps="WGS84")


@dataclass(frozen=True)
class SimulatedLine:
    """A survey line that weaves from side to side of `heading`, as far as `turn` degrees."""

    length_m: float = 400
    range_m: float = 50
    altitude_m: float = 7
    layback_m: float = 15
    heading: float = 40
    turn: float = 35
    longitude: float = -4.2
    latitude: float = 50.3
    samples: int = 1024  # on each side
    kinds: tuple[str, ...] = KINDS  # laid in this order, over and over; none gives an empty bed


@dataclass(frozen=True)
class Truth:
    label: str
    latitude: float
    longitude: float
    length_m: float
    ping: int
    side: str
    range_m: float


def record_line(rng: Generator, path: Path, line: SimulatedLine) -> list[Truth]:
    """The log holds the ship's position, once a second, with the errors of a real receiver."""
    pings = round(line.length_m / PIXEL_M)
    run = np.arange(pings) * PIXEL_M
    heading = line.heading + line.turn * np.sin(run / 110)
    altitude = line.altitude_m * (1 + 0.12 * np.sin(run / 23 + rng.uniform(0, 6)))
    east, north = (PIXEL_M * f(np.radians(heading)).cumsum() for f in (np.sin, np.cos))
    origin = np.full(pings, line.longitude), np.full(pings, line.latitude)
    fish = EARTH.fwd(*origin, np.degrees(np.arctan2(east, north)), np.hypot(east, north))[:2]
    ship = np.array(EARTH.fwd(*fish, heading, np.full(pings, line.layback_m))[:2])
    seconds = np.arange(pings) // round(1 / PING_S)
    fixes = (ship + rng.normal(0, 3e-6, ship.shape))[:, seconds * round(1 / PING_S)]
    fixes[:, (rng.random(seconds[-1] + 1) < 0.01)[seconds]] = 0
    compass = (heading + rng.normal(0, 0.5, pings)) % 360

    truths, numbers = [], count()
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(bytes(_file_header()))
        for samples, laid in _stretches(rng, line, altitude):
            for ping_samples in samples:
                ping = next(numbers)
                logged = (*fixes[:, ping], compass[ping], altitude[ping] + rng.normal(0, 0.2))
                file.write(_packet(line, ping, logged, ping_samples))
            for label, ping, across, length in laid:
                place = EARTH.fwd(fish[0][ping], fish[1][ping], heading[ping] + 90, across)
                side = "starboard" if across > 0 else "port"
                truths.append(Truth(label, place[1], place[0], length, ping, side, abs(across)))
    return truths


def _stretches(
    rng: Generator, line: SimulatedLine, altitude: np.ndarray
) -> Iterator[tuple[np.ndarray, list[tuple[str, int, float, float]]]]:
    """Samples as (ping, side, range), and the label, ping, offset and length of what was laid."""
    stretches = np.array_split(np.arange(len(altitude)), max(round(line.length_m / STRETCH_M), 1))
    for index, pings in enumerate(stretches):
        shape = len(pings), round(line.range_m / PIXEL_M)
        beds, laid = [_bed(rng, shape) for _ in range(2)], []
        if line.kinds:
            target = TARGETS[line.kinds[index % len(line.kinds)]]
            room = min(0.75 * line.range_m - line.altitude_m, 0.7 * len(pings) * PIXEL_M)
            length = min(rng.uniform(*target.metres), room)
            across = line.altitude_m + length / 2 + rng.uniform(0, room - length)
            row = int(len(pings) / 2 + rng.uniform(-0.3, 0.3) * (len(pings) - length / PIXEL_M))
            reach = across / altitude[pings[row]]
            centre = across / PIXEL_M, row
            returns = lay(rng, target, shape, centre=centre, length=length / PIXEL_M, reach=reach)
            hidden = np.maximum(returns.shadow, returns.footprint)
            side = index % 2
            beds[side] = beds[side] * (1 - 0.94 * hidden) + rng.uniform(2, 3.5) * returns.echo
            laid.append((target.label, int(pings[row]), across if side else -across, length))
        yield np.stack([_heard(rng, line, bed, altitude[pings]) for bed in beds], axis=1), laid


def _bed(rng: Generator, shape: tuple[int, int]) -> Field:
    """Sand with patches of ripples and rock, drawn in a few places so that relief stays small."""
    bed = np.exp(0.12 * smooth_noise(rng, shape, 120) + 0.06 * smooth_noise(rng, shape, 20))
    side = min(220, *shape)
    y, x = grid((side, side))
    fade = (4 - 8 * np.hypot(x / side - 0.5, y / side - 0.5)).clip(0, 1)
    for _ in range(rng.integers(3)):
        rocky = chance(rng, 0.35)
        patch = draw_bed(rng, (side, side), 3, rock=0.4 * rocky, ripple=not rocky, marks=True)
        row, column = (rng.integers(extent - side + 1) for extent in shape)
        bed[row : row + side, column : column + side] *= 1 + 0.92 * fade * (patch.shade - 1)
    return bed


def _heard(rng: Generator, line: SimulatedLine, bed: Field, altitude: np.ndarray) -> np.ndarray:
    """From ground range to slant range, with the water column, the beam's fall and speckle."""
    y, x = grid((len(bed), line.samples))
    slant, height = (x + 0.5) * (line.range_m / line.samples), altitude.astype(np.float32)[:, None]
    ground = np.sqrt((slant**2 - height**2).clip(0, None)) / PIXEL_M
    echo = cv2.remap(bed, ground, y + 0 * x, cv2.INTER_LINEAR, None, cv2.BORDER_REPLICATE)
    echo = echo * (slant > height) * (height / slant) ** 0.6 + 0.012 + 3 * (slant < 0.3)
    speckle = blur(np.sqrt(rng.standard_exponential(echo.shape, np.float32)), 0.5)
    return (9000 * echo * speckle).clip(0, 65535).astype("<u2")


def _file_header() -> Any:
    header = pyxtf.XTFFileHeader()
    header.NoteString, header.NumberOfSonarChannels = b"Simulated by hybrid", 2
    header.NavUnits = pyxtf.XTFNavUnits.latlon
    for info, side in zip(header.ChanInfo, ("port", "stbd"), strict=False):
        info.TypeOfChannel, info.ChannelName = pyxtf.XTFChannelType[side].value, side.encode()
        info.CorrectionFlags, info.UniPolar, info.BytesPerSample, info.Frequency = 1, 1, 2, 900
    return header


def _packet(
    line: SimulatedLine, number: int, logged: tuple[float, ...], samples: np.ndarray
) -> bytes:
    ping, time = pyxtf.XTFPingHeader(), START + timedelta(seconds=number * PING_S)
    ping.Year, ping.Month, ping.Day, ping.Hour, ping.Minute, ping.Second = time.timetuple()[:6]
    ping.HSeconds, ping.PingNumber, ping.NumChansToFollow = time.microsecond // 10_000, number, 2
    ping.SensorXcoordinate, ping.SensorYcoordinate, ping.SensorHeading = logged[:3]
    ping.SensorPrimaryAltitude, ping.Layback = logged[3], line.layback_m
    ping.SensorSpeed = SPEED * 3600 / 1852
    ping.ping_chan_headers = [
        pyxtf.XTFPingChanHeader(
            ChannelNumber=side, SlantRange=line.range_m, NumSamples=line.samples
        )
        for side in range(2)
    ]
    ping.data = [samples[0, ::-1].copy(), samples[1]]
    ping.NumBytesThisRecord = 64 * math.ceil((256 + 2 * 64 + samples.nbytes) / 64)
    return ping.to_bytes().ljust(ping.NumBytesThisRecord, b"\0")
