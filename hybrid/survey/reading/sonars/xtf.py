"""XTF files.

pyxtf supplies the layouts. Its reader holds a whole file, trusts the channels' order and stops at
damage, so it is not used.
"""

from calendar import timegm
from collections.abc import Iterator
from ctypes import sizeof
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from pyxtf import XTFChanInfo, XTFChannelType, XTFFileHeader, XTFHeaderType
from pyxtf.xtf_ctypes import (
    XTFPacketStart,
    XTFPingChanHeader,
    XTFPingHeader,
    sample_format_dtype,
    xtf_dtype,
)

from hybrid.core.errors import HybridError
from hybrid.survey.reading.recording import (
    HALF_SOUND_SPEED,
    KNOT,
    PORT,
    STARBOARD,
    Beam,
    Echo,
    Heard,
    Ping,
    Recording,
    index_pings,
)
from hybrid.survey.reading.sonars.packets import Framing, read_packets

SIDES = {XTFChannelType.port.value: PORT, XTFChannelType.stbd.value: STARBOARD}
MAGIC = b"\xce\xfa"
FILE_FORMAT = 0x7B
DEGREES, GROUND_RANGE, IBM_FLOAT = 3, 2, 1  # of NavUnits, CorrectionFlags and SampleFormat
BLOCK = 1024  # the file header grows by these when there are more than six channels

FRAMING = Framing(
    sizeof(XTFPacketStart),
    MAGIC,
    lambda head: head.startswith(MAGIC) * XTFPacketStart.from_buffer_copy(head).NumBytesThisRecord,
    lambda head: XTFPacketStart.from_buffer_copy(head).HeaderType == XTFHeaderType.sonar,
)


def read_recording(path: Path) -> Recording:
    """Index the channels that are declared as port or starboard, in whatever order they come."""
    header, declared, first = _read_header(path)
    warnings = list[str]()

    @cache
    def beam(number: int, frequency: int) -> Beam:
        info = declared[number]
        side = SIDES[info.TypeOfChannel]
        stored = side == PORT, info.CorrectionFlags == GROUND_RANGE, not info.UniPolar
        return Beam(
            path, side, _sample_type(path, info), frequency or info.Frequency, number, *stored
        )

    def heard() -> Iterator[Heard]:
        for offset, packet in read_packets(path, first, FRAMING, warnings):
            if echoes := list(_echoes(packet, offset, declared)):
                ping = _ping(XTFPingHeader.from_buffer_copy(packet))
                yield from ((ping, beam(*which), echo) for which, echo in echoes)

    return index_pings(
        heard(),
        warnings,
        if_none=f"{path}: it declares side-scan channels but holds no whole side-scan ping with a "
        "range. Copy or export the recording again.",
        in_degrees=header.NavUnits == DEGREES,
    )


def _read_header(path: Path) -> tuple[Any, list[Any], int]:
    """The file's header, the channels that it declares, and its length."""
    with path.open("rb") as file:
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
    return header, declared, len(block)


def _ping(header: Any) -> Ping:
    when = header.Year, header.Month, header.Day, header.Hour, header.Minute, header.Second
    dated = 1970 < header.Year < 2200 and 1 <= header.Month <= 12 and 1 <= header.Day <= 31
    return Ping(
        timegm(when) + header.HSeconds / 100 if dated else 0,
        header.SensorXcoordinate,
        header.SensorYcoordinate,
        header.SensorHeading,
        header.SensorSpeed * KNOT,
        header.SensorPrimaryAltitude,
        header.PingNumber,
        header.ShipXcoordinate,
        header.ShipYcoordinate,
        header.SensorDepth,
        header.Layback,
        header.CableOut,
    )


def _echoes(
    packet: bytes, offset: int, declared: list[Any]
) -> Iterator[tuple[tuple[int, int], Echo]]:
    """The side-scan echoes in a packet, each with its channel's number and frequency."""
    start, seen = sizeof(XTFPingHeader), set()
    for place in range(XTFPacketStart.from_buffer_copy(packet).NumChansToFollow):
        if start + sizeof(XTFPingChanHeader) > len(packet) or place >= len(declared):
            return
        header = XTFPingChanHeader.from_buffer_copy(packet, start)
        number = header.ChannelNumber
        if number in seen or number >= len(declared):  # some writers leave every number at zero
            number = place
        seen.add(number)
        info = declared[number]
        count = header.NumSamples or info.Reserved  # where files before X26 keep the count
        first = start + sizeof(XTFPingChanHeader)
        start = first + count * info.BytesPerSample
        if first < start <= len(packet) and info.TypeOfChannel in SIDES:
            echo = Echo(offset + first, count, *_window(header, info), header.Weight)
            yield (number, header.Frequency), echo


def _window(header: Any, info: Any) -> tuple[float, float]:
    """The metres at which the samples start, and those that they span."""
    delay, lasting = header.TimeDelay * HALF_SOUND_SPEED, header.TimeDuration * HALF_SOUND_SPEED
    reach = (info.CorrectionFlags == GROUND_RANGE and header.GroundRange) or header.SlantRange
    if not reach:
        return delay, lasting
    if not 0 < delay < reach:
        return 0, reach
    # Writers differ on whether the range takes in the delay. The duration never does.
    return delay, min(reach - delay, reach, key=lambda span: abs(span - lasting))


def _sample_type(path: Path, info: Any) -> str:
    kind = sample_format_dtype.get(info.SampleFormat) or xtf_dtype.get(info.BytesPerSample)
    if not kind or info.SampleFormat == IBM_FLOAT or np.dtype(kind).itemsize != info.BytesPerSample:
        raise HybridError(
            f"{path}: its samples ({info.BytesPerSample} bytes, format {info.SampleFormat}) are "
            "of a kind that cannot be read. Export it with 16-bit samples."
        )
    return np.dtype(kind).newbyteorder("<").str
