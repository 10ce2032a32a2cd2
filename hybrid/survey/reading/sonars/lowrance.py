"""Lowrance, Simrad and B&G logs, SL2 and SL3. pingverter supplies the layouts."""

import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from pingverter.lowrance_class import sl2Struct, sl3Struct

from hybrid.core.errors import HybridError
from hybrid.survey.reading.recording import (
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

FILE_HEADER = 8
LAYOUTS = {b"\2\0": sl2Struct, b"\3\0": sl3Struct}  # by the file's first bytes
SHORTEST_HEADER, LONGEST_HEADER = 128, 256  # SL3's other channels have headers of other lengths
LEFT, RIGHT, BOTH = 3, 4, 5  # channels; the last holds port, far to near, and then starboard
KILOHERTZ = {3: 455, 4: 800}
FOOT = 0.3048
RADIUS_M = 6_356_752.3142  # of its Mercator
NO_DATE = 2**32 - 1
FIELDS = [
    *("survey_type", "frequency_type", "packet_size", "min_range", "max_range", "hardware_time"),
    *("time_s", "utm_e", "utm_n", "track_cog", "gps_speed", "depth_ft", "id"),
]


def read_recording(path: Path) -> Recording:
    """Index the SideScan frames, whether a frame holds both sides or one."""
    with path.open("rb") as file:
        layout = LAYOUTS.get(file.read(2))
    if layout is None:
        raise HybridError(f"{path}: this is not an SL2 or SL3 log. Copy it from the card again.")
    warnings = list[str]()
    return index_pings(
        _heard(path, layout, warnings),
        warnings,
        if_none=f"{path}: it has no side-scan channel. Log again with SideScan switched on and "
        '"Log all channels" chosen.',
    )


def _heard(path: Path, layout: Any, warnings: list[str]) -> Iterator[Heard]:
    head, fields, began = layout.itemsize, layout[FIELDS], None
    for offset, packet in read_packets(path, FILE_HEADER, _framing(layout), warnings):
        frame = np.frombuffer(packet, fields, 1).item()
        channel, band, count, near, far, date, ms, east, north, course, knots, depth, number = frame
        if began is None:  # later frames hold other things there
            began = 0 if date == NO_DATE else date
        place = math.degrees(east / RADIUS_M), math.degrees(math.atan(math.sinh(north / RADIUS_M)))
        motion = math.degrees(course), knots * KNOT, depth * FOOT
        ping, first = Ping(began + ms / 1000, *place, *motion, number), offset + head
        count, span = min(count, len(packet) - head), abs(far - near) * FOOT
        if channel == BOTH:
            port = Echo(first, count // 2, 0, span / 2)
            echoes = {PORT: port, STARBOARD: port._replace(offset=first + count // 2)}
        else:
            start = min(abs(near), abs(far)) * FOOT
            echoes = {PORT if channel == LEFT else STARBOARD: Echo(first, count, start, span)}
        kilohertz = KILOHERTZ.get(band & 0xFF, 0)
        for side, echo in echoes.items():
            yield ping, Beam(path, side, "u1", kilohertz, channel, far_first=side == PORT), echo


def _framing(layout: Any) -> Framing:
    """A frame has no mark, so it is known by its two lengths and its channel."""
    size_at, channel_at, count_at = (
        layout.fields[name][1] for name in ("frame_size", "survey_type", "packet_size")
    )

    def short(head: bytes, at: int) -> int:
        return int.from_bytes(head[at : at + 2], "little")

    def length(head: bytes) -> int:
        size, count = short(head, size_at), short(head, count_at)
        header_fits = SHORTEST_HEADER <= size - count <= LONGEST_HEADER
        return size * (short(head, channel_at) < 32 and (header_fits or not wanted(head)))

    def wanted(head: bytes) -> bool:
        fits = short(head, size_at) > layout.itemsize
        return fits and short(head, channel_at) in (LEFT, RIGHT, BOTH)

    return Framing(SHORTEST_HEADER, rb".{%d}[^\0]..[\3-\5]\0" % (size_at + 1), length, wanted)
