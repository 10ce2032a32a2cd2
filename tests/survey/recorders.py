"""A simulated line, saved as each make of sonar would log it.

The layouts are typed from the formats' descriptions, and share nothing with the readers. The tests
check them against pingverter's own converters. Each writer streams, so a file can be of any size.
"""

import math
import struct
from datetime import UTC, datetime
from typing import NamedTuple

import cv2
import numpy as np
import pyxtf

FEET = 3.2808399
HUMMINBIRD_SAMPLE_M = 0.0187674


class Shot(NamedTuple):
    """One ping. Its samples are port's and starboard's, each from near to far."""

    time: float
    longitude: float
    latitude: float
    heading: float
    altitude: float
    range_m: float
    samples: np.ndarray


def shots_of(xtf):
    return [
        Shot(
            datetime(p.Year, p.Month, p.Day, p.Hour, p.Minute, p.Second, tzinfo=UTC).timestamp()
            + p.HSeconds / 100,
            p.SensorXcoordinate,
            p.SensorYcoordinate,
            p.SensorHeading,
            p.SensorPrimaryAltitude,
            p.ping_chan_headers[0].SlantRange,
            np.array([p.data[0][::-1], p.data[1]]),
        )
        for p in pyxtf.xtf_read(str(xtf))[1][pyxtf.XTFHeaderType.sonar]
    ]


def logarithm(samples):
    """As a fish-finder stores an echo: one byte, in steps of about 0.2 dB."""
    return (40 * np.log(samples / 100 + 1)).clip(0, 255).astype("u1")


def write_xtf(path, shots):
    header = pyxtf.XTFFileHeader()
    header.NumberOfSonarChannels, header.NavUnits = 2, 3
    for side, info in enumerate(header.ChanInfo[:2], 1):
        info.TypeOfChannel, info.UniPolar, info.BytesPerSample = side, 1, 2
    with path.open("wb") as file:
        file.write(bytes(header))
        for shot in shots:
            ping, when = pyxtf.XTFPingHeader(), datetime.fromtimestamp(shot.time, UTC)
            ping.Year, ping.Month, ping.Day, ping.Hour, ping.Minute, ping.Second = when.timetuple()[
                :6
            ]
            ping.HSeconds, ping.NumChansToFollow = when.microsecond // 10_000, 2
            ping.SensorXcoordinate, ping.SensorYcoordinate = shot.longitude, shot.latitude
            ping.SensorHeading, ping.SensorPrimaryAltitude = shot.heading, shot.altitude
            ping.NumBytesThisRecord = 256 + 2 * 64 + shot.samples.nbytes
            file.write(bytes(ping))
            for side, samples in enumerate((shot.samples[0, ::-1], shot.samples[1])):
                count = {"NumSamples": len(samples), "SlantRange": shot.range_m}
                file.write(
                    bytes(pyxtf.XTFPingChanHeader(ChannelNumber=side, **count)) + samples.tobytes()
                )
    return path


def write_jsf(path, shots, *, subsystem=20, data_format=0, skipped=0):
    """With a sub-bottom trace and an NMEA sentence at every ping, which are no side-scan."""

    def message(kind, subsystem, channel, body):
        return (
            struct.pack("<HBBHBBBBHi", 0x1601, 13, 0, kind, 2, subsystem, channel, 0, 0, len(body))
            + body
        )

    with path.open("wb") as file:
        for number, shot in enumerate(shots):
            count, weight = shot.samples.shape[1], number % 2 - 2
            header = bytearray(240)
            for at, code, value in (
                *((0, "i", int(shot.time)), (4, "I", skipped), (8, "I", number), (30, "H", 0x4049)),
                *((34, "h", data_format), (88, "h", 2), (114, "H", count - skipped)),
                *((80, "i", round(shot.longitude * 6e5)), (84, "i", round(shot.latitude * 6e5))),
                *((116, "I", round(shot.range_m / count / 740 * 1e9)), (148, "f", 1480)),
                *((144, "i", round(shot.altitude * 1000)), (168, "h", weight)),
                *(
                    (172, "H", int(shot.heading * 100)),
                    (200, "I", round(shot.time % 86_400 * 1000)),
                ),
            ):
                struct.pack_into(f"<{code}", header, at, value)
            file.write(message(2002, 100, 0, bytes(12) + b"$GPGGA,,,,,,0,,,,,,,,*66"))
            file.write(message(80, 0, 0, header + bytes(range(200))))
            for side, samples in enumerate(shot.samples[:, skipped:] >> -weight):
                if data_format == 1:
                    phase = np.exp(2j * np.arange(len(samples)))
                    samples = (samples * phase).view(float).astype("<i2")
                file.write(message(80, subsystem, side, header + samples.tobytes()))
    return path


def write_humminbird(path, shots, *, extra_tags=(), beams=(2, 3)):
    """`extra_tags` are the fields that later models add to a ping's header."""
    folder, began = path.with_suffix(""), None
    folder.mkdir()
    with (
        (folder / f"B00{beams[0]}.SON").open("wb") as port,
        (folder / f"B00{beams[1]}.SON").open("wb") as starboard,
    ):
        for number, shot in enumerate(shots):
            began = began or int(shot.time)
            east = round(math.radians(shot.longitude) * 6378388)
            sphere = math.atan(math.tan(math.radians(shot.latitude)) / 1.0067642927)
            north = round(math.log(math.tan(sphere / 2 + math.pi / 4)) * 6378388)
            count = round(shot.range_m / HUMMINBIRD_SAMPLE_M)
            samples = cv2.resize(
                logarithm(shot.samples), (count, 2), interpolation=cv2.INTER_NEAREST
            )
            for file, beam, side in zip((port, starboard), beams, samples, strict=True):
                fields = {
                    128: number,
                    129: round((shot.time - began) * 1000),
                    130: east,
                    131: north,
                }
                fields |= {132: 1 << 16 | int(shot.heading * 10), 133: 1 << 16 | 16}
                fields |= {135: round(shot.altitude * 10), **dict.fromkeys(extra_tags, 0), 80: beam}
                fields |= {81: 10, 146: 455_000, 83: 7, 84: 1, 149: 26, 86: 50, 87: 50, 160: count}
                header = (
                    struct.pack(">BB" if tag < 128 else ">Bi", tag, value)
                    for tag, value in fields.items()
                )
                file.write(b"\xc0\xde\xab\x21" + b"".join(header) + b"\x21" + side.tobytes())
    path.write_bytes(struct.pack(">B19xiii10s22x", 0xC1, began, east, north, b"R00001.SON"))
    return path


def write_lowrance(path, shots, *, channels=(0, 5)):
    """SL2 or SL3, by the suffix. Channel 0 looks down, 3 and 4 to one side, and 5 to both."""
    names = "size channel count id near far band date depth east north course ms"
    version, length, places = {
        ".sl2": (2, 144, (28, 32, 34, 36, 40, 44, 53, 60, 64, 108, 112, 120, 140)),
        ".sl3": (3, 168, (8, 12, 44, 16, 20, 24, 52, 40, 48, 92, 96, 104, 124)),
    }[path.suffix.lower()]
    layout, began = list(zip(names.split(), places, "HHHIffBIfiifI", strict=True)), None
    with path.open("wb") as file:
        file.write(struct.pack("<4H", version, 1, 3200, 0))
        for number, shot in enumerate(shots):
            began, reach = began or int(shot.time), shot.range_m * FEET
            port, starboard = logarithm(shot.samples)
            northing = math.log(math.tan(math.radians(shot.latitude) / 2 + math.pi / 4))
            values = {"id": number, "far": reach, "band": 3, "date": began}
            values |= {"east": round(math.radians(shot.longitude) * 6356752.3142)}
            values |= {"north": round(northing * 6356752.3142), "depth": shot.altitude * FEET}
            values |= {
                "course": math.radians(shot.heading),
                "ms": round((shot.time - began) * 1000),
            }
            for channel in channels:
                sides = {3: [port], 4: [starboard], 5: [port[::-1], starboard]}
                samples = np.concatenate(sides.get(channel, [port[:200]]))
                values |= {"size": length + len(samples), "channel": channel, "count": len(samples)}
                values["near"] = -reach if channel == 5 else 0
                header = bytearray(file.tell().to_bytes(4, "little").ljust(length, b"\0"))
                for name, at, code in layout:
                    struct.pack_into(f"<{code}", header, at, values[name])
                file.write(header + samples.tobytes())
    return path


def _varuint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + _varuint(number >> 7)


def _structure(fields):
    """Garmin's: a count, and each field as its number and length and then its bytes."""
    return _varuint(len(fields)) + b"".join(
        _varuint(number << 3 | min(len(value), 7))
        + (_varuint(len(value)) if len(value) > 6 else b"")
        + value
        for number, value in fields.items()
    )


def write_garmin(path, shots, *, beams=(1, 2, 3)):
    """Beam 1 looks down, 2 to port and 3 to starboard."""

    def word(number):
        return struct.pack("<i", round(number))

    def record(state, channel, number, ms, body):
        about = _structure({0: bytes([state]), 1: bytes([1, 1, channel])})
        fields = {0: b"\x86\xda\xe9\xb7", 1: about, 2: word(number), 3: word(0)}
        header = _structure(fields | {4: struct.pack("<H", len(body)), 5: word(ms)})
        return (
            header
            + bytes(4)
            + body
            + b"\x7c\x4b\x26\xd9"
            + word(len(header) + len(body) + 16)
            + bytes(4)
        )

    began = None
    with path.open("wb") as file:
        for number, shot in enumerate(shots):
            if not began:
                began = int(shot.time)
                unit = _structure(
                    {0: b"\1\0", 1: word(1), 2: b"\1\0", 3: word(began - 631_065_600)}
                )
                fields = {0: b"\x7c\x4b\x26\xd9", 1: b"\0\0", 2: word(len(beams)), 3: b"\7"}
                file.write(_structure(fields | {5: unit, 6: bytes(8)}).ljust(20480, b"\0"))
                file.write(record(1, 0, 0, 0, b""))
            for channel, beam in enumerate(beams):
                samples = shot.samples[beam - 2] if beam > 1 else shot.samples[0, :200]
                depth, reach = (
                    _varuint(2 * round(m * 1000)) for m in (shot.altitude, shot.range_m)
                )
                fields = {0: bytes([channel]), 1: depth, 3: b"\0", 4: reach, 7: word(len(samples))}
                fields |= {
                    9: word(shot.latitude / 360 * 2**32),
                    10: word(shot.longitude / 360 * 2**32),
                }
                body = _structure(fields | {12: bytes([beam])}) + samples.tobytes()
                file.write(record(2, channel, number, (shot.time - began) * 1000, body))
    return path


WRITERS = {
    ".xtf": write_xtf,
    ".jsf": write_jsf,
    ".DAT": write_humminbird,
    ".sl2": write_lowrance,
    ".sl3": write_lowrance,
    ".RSD": write_garmin,
}
