"""XTF files: an index of the side-scan pings, and their samples on demand.

pyxtf supplies the layouts. Its reader holds a whole file, trusts the channels' order and stops at
damage, so the packets are walked here.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterator, Mapping
from ctypes import sizeof
from dataclasses import dataclass
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

import cv2
import numpy as np
from numpy.typing import NDArray
from pyxtf import XTFChanInfo, XTFChannelType, XTFFileHeader, XTFHeaderType
from pyxtf.xtf_ctypes import (
    XTFPacketStart,
    XTFPingChanHeader,
    XTFPingHeader,
    sample_format_dtype,
    xtf_dtype,
)

from hybrid.core.errors import HybridError

Table = NDArray[Any]  # a structured array of floats

SIDES = {XTFChannelType.port.value: "port", XTFChannelType.stbd.value: "starboard"}
MAGIC = b"\xce\xfa"
FILE_FORMAT = 0x7B
DEGREES, GROUND_RANGE, IBM_FLOAT = 3, 2, 1  # of NavUnits, CorrectionFlags and SampleFormat
HALF_SOUND_SPEED = 750.0
MAX_PACKET = 2**22
MAX_RESTARTS = 200_000  # searches for the next packet, each of up to 4 KB
MAX_RANGE_M = 30_000.0
BLOCK = 1024  # the file header grows by these when there are more than six channels

PING_FIELDS = (
    *("Year", "Month", "Day", "Hour", "Minute", "Second", "HSeconds"),
    *("SensorXcoordinate", "SensorYcoordinate", "ShipXcoordinate", "ShipYcoordinate"),
    *("SensorHeading", "SensorSpeed", "SensorPrimaryAltitude", "SensorDepth"),
    *("Layback", "CableOut", "PingNumber"),
)
ECHO_FIELDS = ("ping", "offset", "samples", "start", "range", "weight")


@dataclass(frozen=True)
class Channel:
    """`echoes` has a row for each ping: where its samples are, and the metres that they span."""

    echoes: Table
    dtype: np.dtype[Any]
    ground_range: bool  # the recorder has already removed the water column


@dataclass(frozen=True)
class Recording:
    path: Path
    in_degrees: bool
    pings: Table
    channels: Mapping[str, Channel]  # by side
    warnings: tuple[str, ...]


def read_index(path: Path) -> Recording:
    """Of several channels on one side, the one with the highest frequency is used."""
    pings, echoes, warnings = array("d"), defaultdict[int, array](lambda: array("d")), list[str]()
    fields = attrgetter(*PING_FIELDS)
    with path.open("rb") as file:
        header, declared = _read_header(path, file)
        for offset, packet in _sonar_packets(file, path.stat().st_size, warnings):
            found = list(_echoes(packet, declared))
            for number, start, *row in found:
                echoes[number].extend((len(pings) // len(PING_FIELDS), offset + start, *row))
            if found:
                pings.extend(fields(XTFPingHeader.from_buffer_copy(packet)))
    channels = {}
    for number in sorted(echoes, key=lambda n: (declared[n].Frequency, len(echoes[n]))):
        info = declared[number]
        table, corrected = _table(echoes[number], ECHO_FIELDS), info.CorrectionFlags == GROUND_RANGE
        channels[SIDES[info.TypeOfChannel]] = Channel(table, _sample_type(path, info), corrected)
    if not channels:
        raise HybridError(
            f"{path}: it declares side-scan channels but holds no whole side-scan ping with a "
            "range. Copy or export the recording again."
        )
    if len(channels) == 1:
        warnings.append(f"Only the {next(iter(channels))} side was recorded.")
    table = _table(pings, PING_FIELDS)
    return Recording(path, header.NavUnits == DEGREES, table, channels, tuple(warnings))


def read_samples(
    path: Path, channel: Channel, echoes: Table, *, pixel_m: float, columns: int, far_first: bool
) -> NDArray[np.float32]:
    """A row for each of `echoes`, from range zero outwards. What was not recorded is zero."""
    rows = np.zeros((len(echoes), columns), np.float32)
    with path.open("rb", buffering=0) as file:
        for row, (_, offset, count, start, span, weight) in zip(rows, echoes.tolist(), strict=True):
            file.seek(int(offset))
            samples = np.frombuffer(file.read(int(count) * channel.dtype.itemsize), channel.dtype)
            first, width = round(start / pixel_m), max(round(span / pixel_m), 1)
            if first < columns and len(samples):
                outwards = (samples[::-1] if far_first else samples).astype(np.float32)[None]
                resized = cv2.resize(outwards, (width, 1), interpolation=cv2.INTER_AREA)[0]
                row[first : first + width] = resized[: columns - first] * 2.0**-weight
    return np.abs(np.nan_to_num(rows, copy=False, posinf=0, neginf=0), out=rows)


def _read_header(path: Path, file: BinaryIO) -> tuple[Any, list[Any]]:
    block = file.read(BLOCK)
    if len(block) < BLOCK or block[0] != FILE_FORMAT:
        raise HybridError(f"{path}: this is not an XTF file. Export the recording as XTF.")
    header = XTFFileHeader.from_buffer_copy(block)
    count = min(header.NumberOfSonarChannels + header.NumberOfBathymetryChannels, 256)
    first, size = XTFFileHeader.ChanInfo.offset, sizeof(XTFChanInfo)
    block += file.read(max(-(-(first + count * size) // BLOCK) - 1, 0) * BLOCK)
    starts = range(first, len(block) - size + 1, size)
    declared = [XTFChanInfo.from_buffer_copy(block, start) for start in starts]
    if not header.NumberOfSonarChannels or not any(c.TypeOfChannel in SIDES for c in declared):
        held = ", only bathymetry" if header.NumberOfBathymetryChannels else ""
        raise HybridError(
            f"{path}: it has no side-scan channel{held}. Export the side-scan data as XTF."
        )
    return header, declared


def _sonar_packets(file: BinaryIO, size: int, warnings: list[str]) -> Iterator[tuple[int, bytes]]:
    """Each whole sonar packet and its offset. After damage, reading goes on at the next packet."""
    offset, lost, cut, restarts = file.tell(), 0, None, 0
    while len(start := file.read(sizeof(XTFPacketStart))) == sizeof(XTFPacketStart):
        packet = XTFPacketStart.from_buffer_copy(start)
        length = packet.NumBytesThisRecord
        whole = start[:2] == MAGIC and len(start) <= length <= size - offset
        if whole and packet.HeaderType == XTFHeaderType.sonar and length <= MAX_PACKET:
            yield offset, start + file.read(length - len(start))
        elif not (whole and _packet_follows(file, offset + length)):
            cut, restarts = offset if cut is None else cut, restarts + 1
            if restarts > MAX_RESTARTS:
                warnings.append(f"The file is too damaged to read beyond byte {cut:,}.")
                return
            file.seek(offset + 1)
            ahead = file.read(4096)
            offset += 1 + (ahead.find(MAGIC) if MAGIC in ahead else max(len(ahead) - 1, 0))
            file.seek(offset)
            continue
        if cut is not None:
            lost, cut = lost + offset - cut, None
        offset += length
        file.seek(offset)
    if lost:
        warnings.append(f"The file is damaged: {lost:,} bytes within it could not be read.")
    if cut is not None or start:
        warnings.append("The file is cut off part-way through a packet. What it holds was scanned.")


def _packet_follows(file: BinaryIO, offset: int) -> bool:
    file.seek(offset)
    return MAGIC.startswith(file.read(2))


def _echoes(packet: bytes, declared: list[Any]) -> Iterator[tuple[Any, ...]]:
    """The side-scan channels in a packet: number, start, samples, first metre, metres, weight."""
    start, seen = sizeof(XTFPingHeader), set()
    for place in range(XTFPacketStart.from_buffer_copy(packet).NumChansToFollow):
        if start + sizeof(XTFPingChanHeader) > len(packet) or place >= len(declared):
            return
        echo = XTFPingChanHeader.from_buffer_copy(packet, start)
        number = echo.ChannelNumber
        if number in seen or number >= len(declared):  # some writers leave every number at zero
            number = place
        seen.add(number)
        info = declared[number]
        count = echo.NumSamples or info.Reserved  # where files before X26 keep the count
        first = start + sizeof(XTFPingChanHeader)
        start = first + count * info.BytesPerSample
        span = echo.SlantRange or echo.TimeDuration * HALF_SOUND_SPEED
        if info.CorrectionFlags == GROUND_RANGE:
            span = echo.GroundRange or span
        delay = echo.TimeDelay * HALF_SOUND_SPEED
        usable = first < start <= len(packet) and 1 <= span <= MAX_RANGE_M
        if usable and info.TypeOfChannel in SIDES:
            weight = echo.Weight if abs(echo.Weight) <= 32 else 0
            yield number, first, count, delay if 0 < delay < span else 0, span, weight


def _sample_type(path: Path, info: Any) -> np.dtype[Any]:
    kind = sample_format_dtype.get(info.SampleFormat) or xtf_dtype.get(info.BytesPerSample)
    if not kind or info.SampleFormat == IBM_FLOAT or np.dtype(kind).itemsize != info.BytesPerSample:
        raise HybridError(
            f"{path}: its samples ({info.BytesPerSample} bytes, format {info.SampleFormat}) are "
            "of a kind that cannot be read. Export it with 16-bit samples."
        )
    return np.dtype(kind).newbyteorder("<")


def _table(values: array, fields: tuple[str, ...]) -> Table:
    numbers = np.nan_to_num(np.frombuffer(values), copy=False, posinf=0, neginf=0)
    return numbers.view([(name, np.float64) for name in fields])
