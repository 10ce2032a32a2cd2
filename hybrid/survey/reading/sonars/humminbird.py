"""Humminbird recordings: a small .DAT file, and a folder of that name with a .SON for each beam.

pingverter reads the .DAT, which gives the start time and the size of a sample. A ping's header
names its own fields, so the models that pingverter has no table for are read too.
"""

import heapq
import math
from collections.abc import Iterator
from pathlib import Path

from pingverter import hum

from hybrid.core.errors import HybridError
from hybrid.survey.reading.companions import son_files
from hybrid.survey.reading.recording import (
    PORT,
    STARBOARD,
    Beam,
    Echo,
    Heard,
    Ping,
    Recording,
    index_pings,
)
from hybrid.survey.reading.sonars.packets import AHEAD, Framing, read_packets

MARK = b"\xc0\xde\xab\x21"
# A field is its tag and then a big-endian number: one byte under a tag below 128, else four.
BEAM, FREQUENCY, COUNT = 80, 146, 160
TIME, EAST, NORTH, HEADING, SPEED, DEPTH = 129, 130, 131, 132, 133, 135
SIDES = {2: PORT, 3: STARBOARD}
RADIUS_M, FLATTENING = 6_378_388.0, 1.0067642927  # of its Mercator, on the International spheroid
WATER_C = 10  # assumed, as PINGMapper does: a degree changes a range by 0.3%


def read_recording(path: Path) -> Recording:
    """Index the two side-imaging beams."""
    if (beams := son_files(path)) and not path.exists():
        raise HybridError(
            f"{path}: it is missing, and the .SON files cannot be read without it. Copy it from "
            "the card, where it lies beside their folder."
        )
    if not beams:
        path.stat()  # for the usual message about a missing file
        raise HybridError(
            f"{path}: a Humminbird recording's side imaging is in B002.SON and B003.SON, in the "
            f"folder {path.stem} beside it, and neither is there. Copy that folder from the card "
            "too, or record again with Side Imaging on."
        )
    (start, sample_m), warnings = _read_dat(path), list[str]()
    heard = (_heard(son, start, sample_m, warnings) for son in beams)
    return index_pings(
        heapq.merge(*heard, key=lambda each: each[0].time),
        warnings,
        if_none=f"{path}: its .SON files hold no whole side-imaging ping. Copy them again.",
    )


def _read_dat(path: Path) -> tuple[float, float]:
    """When the recording began (0 if the model does not say), and the metres in a sample."""
    dat = hum(str(path))
    dat.tempC = WATER_C / 10
    try:
        dat._getHumDatStruct()
        dat._decodeOnix() if dat.isOnix else dat._getHumdat()
    except (LookupError, ValueError, UnboundLocalError) as error:
        raise HybridError(
            f"{path}: this .DAT file is damaged, or of a Humminbird model that is not known. "
            "Copy it again, or convert the recording to XTF."
        ) from error
    return dat.humDat.get("unix_time", 0), float(dat.pixM)


def _heard(path: Path, start: float, sample_m: float, warnings: list[str]) -> Iterator[Heard]:
    fields = _fields(path)
    if not fields.keys() >= {BEAM, TIME, EAST, NORTH, COUNT}:
        warnings.append(f"{path.name} is empty or damaged, and was not read.")
        return
    head = fields[COUNT].stop + 1

    def value(packet: bytes, tag: int) -> int:
        return int.from_bytes(packet[fields[tag]], signed=True) if tag in fields else 0

    def length(packet: bytes) -> int:
        return packet.startswith(MARK) * (head + max(value(packet, COUNT), 0))

    framing = Framing(head, MARK, length, lambda packet: value(packet, BEAM) in SIDES)
    for offset, packet in read_packets(path, 0, framing, warnings):
        ping = Ping(
            start + value(packet, TIME) / 1000,
            *_degrees(value(packet, EAST), value(packet, NORTH)),
            heading=(value(packet, HEADING) & 0xFFFF) / 10,  # the high half is a quality flag
            speed=(value(packet, SPEED) & 0xFFFF) / 10,
            altitude=value(packet, DEPTH) / 10,
        )
        beam = Beam(path, SIDES[value(packet, BEAM)], "u1", value(packet, FREQUENCY))
        count = len(packet) - head
        yield ping, beam, Echo(offset + head, count, 0, count * sample_m)


def _fields(path: Path) -> dict[int, slice]:
    """Where each field lies in a ping's header, by its tag. The count of samples comes last."""
    with path.open("rb") as file:
        _, _, header = file.read(16 * AHEAD).partition(MARK)
    fields, at = dict[int, slice](), 0
    while COUNT not in fields and at < min(len(header), 512):
        tag, first = header[at], at + 1
        at = first + (1 if tag < 128 else 4)
        fields[tag] = slice(len(MARK) + first, len(MARK) + at)
    return fields


def _degrees(east: int, north: int) -> tuple[float, float]:
    latitude = math.atan(math.sinh(north / RADIUS_M) * FLATTENING)
    return math.degrees(east / RADIUS_M), math.degrees(latitude)
