"""EdgeTech JSF files: their sonar data messages, as EdgeTech's document 0023492 lays them out.

pingverter's reader is not used. It takes a sub-bottom channel for the port side, drops the
window's offset, and builds a map projection for every ping.
"""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from struct import Struct

from hybrid.core.errors import HybridError
from hybrid.survey.reading.recording import (
    HALF_SOUND_SPEED,
    KNOT,
    SIDES,
    Beam,
    Echo,
    Heard,
    Ping,
    Recording,
    index_pings,
)
from hybrid.survey.reading.sonars.packets import Framing, read_packets

MARK = b"\x01\x16"
MESSAGE = Struct("<4xHxBB3xI")  # type, subsystem, channel, and the bytes that follow
SONAR_DATA, SIDE_SCAN = 80, range(20, 30)  # a message's type, and subsystems by rising frequency
# The 240 bytes before the samples, read once for each of these.
SAMPLING = Struct("<4xI8xH16xh78xHI28xf16xh70x")
NAVIGATION = Struct("<i4xI68xiih46xi4xi24xH20xh4xI24xf4xH2x")

SAMPLE_TYPES = {0: ("<u2", 2), 1: ("2<i2", 4), 2: ("<i2", 2), 9: ("2<i2", 4)}  # and their bytes
MINUTES = 2  # of arc; the other coordinate units are projected
UNITS = {1: 1e-3, MINUTES: 1 / 600_000, 3: 0.1, 4: 0.01}


def read_recording(path: Path) -> Recording:
    """Index the side-scan subsystems, and pass over sub-bottom, bathymetry and sensor messages."""
    warnings, units = list[str](), set[int]()

    def heard() -> Iterator[Heard]:
        framing = Framing(MESSAGE.size, MARK, _length, _is_side_scan)
        for offset, packet in read_packets(path, 0, framing, warnings):
            ping, unit = _ping(packet)
            if ping.x or ping.y:
                units.add(unit)
            yield ping, *_echo(path, offset, packet)

    recording = index_pings(
        heard(),
        warnings,
        if_none=f"{path}: it holds no side-scan ping that can be read (JSF message 80, subsystem "
        "20 or above). Export the side-scan data from Discover as JSF or XTF.",
    )
    return replace(recording, in_degrees=MINUTES in units)


def _length(head: bytes) -> int:
    return head.startswith(MARK) * (MESSAGE.size + MESSAGE.unpack(head)[-1])


def _is_side_scan(head: bytes) -> bool:
    kind, subsystem, channel, size = MESSAGE.unpack(head)
    return kind == SONAR_DATA and subsystem in SIDE_SCAN and channel < 2 and size > SAMPLING.size


def _ping(packet: bytes) -> tuple[Ping, int]:
    """A ping and its coordinates' unit. The position is the ship's, not the towfish's."""
    seconds, number, x, y, unit, depth, altitude, heading, speed, milliseconds, layback, cable = (
        NAVIGATION.unpack_from(packet, MESSAGE.size)
    )
    x, y = x * UNITS.get(unit, 0), y * UNITS.get(unit, 0)
    time = seconds + milliseconds % 1000 / 1000
    motion = heading / 100, speed / 10 * KNOT, altitude / 1000
    return Ping(time, x, y, *motion, number, x, y, depth / 1000, layback, cable / 10), unit


def _echo(path: Path, offset: int, packet: bytes) -> tuple[Beam, Echo]:
    _, subsystem, channel, size = MESSAGE.unpack_from(packet)
    skipped, top_bits, data_format, count, interval_ns, sound_speed, weight = SAMPLING.unpack_from(
        packet, MESSAGE.size
    )
    if data_format not in SAMPLE_TYPES:
        raise HybridError(
            f"{path}: its samples are compressed, or in another of EdgeTech's own formats "
            f"({data_format}). Play it back in Discover and record it as XTF or plain JSF."
        )
    dtype, sample_size = SAMPLE_TYPES[data_format]
    count = min(count | (top_bits & 0xF00) << 8, (size - SAMPLING.size) // sample_size)
    sample_m = (
        interval_ns * 1e-9 * (sound_speed / 2 if 1300 < sound_speed < 1700 else HALF_SOUND_SPEED)
    )
    first = offset + MESSAGE.size + SAMPLING.size
    beam = Beam(path, SIDES[channel], dtype, frequency=subsystem)
    return beam, Echo(first, count, skipped * sample_m, count * sample_m, weight)
