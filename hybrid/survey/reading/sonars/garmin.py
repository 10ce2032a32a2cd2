"""Garmin RSD recordings. pingverter decodes each record."""

import io
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

from pingverter import gar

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
from hybrid.survey.reading.sonars.packets import Framing, read_packets

FILE_HEADER = 20480
MARK = b"\x06\x04\x86\xda\xe9\xb7"
SHORTEST_RECORD, CHECKSUM, TRAILER = 49, 4, 12
BODY_SIZE, FILE_INFORMATION, DATE = 4, 5, 3  # the numbers of fields
SIDES = {2: PORT, 3: STARBOARD}  # by beam, where the record has no signed angle
EPOCH = 631_065_600  # the last day of 1989
DEGREES = 360 / 2**32


def read_recording(path: Path) -> Recording:
    """Index the SideVü records."""
    decoder, warnings = gar(str(path)), list[str]()
    # It is given one record at a time, so it must not go looking for the next.
    decoder.file_len = 0
    return index_pings(
        _heard(path, decoder, warnings),
        warnings,
        if_none=f"{path}: it holds no SideVü ping that can be read. Record again with SideVü on "
        "the screen, or convert the recording to XTF.",
    )


def _heard(path: Path, decoder: Any, warnings: list[str]) -> Iterator[Heard]:
    began = _began(path, decoder)
    framing = Framing(SHORTEST_RECORD, MARK, partial(_length, decoder))
    for offset, packet in read_packets(path, FILE_HEADER, framing, warnings):
        record = decoder._getPingHeader(io.BytesIO(packet), 0)[0] or {}
        angle = record.get("port_star_id", 0)
        side = PORT if angle < 0 else STARBOARD if angle > 0 else SIDES.get(record.get("beam", 0))
        if side and record["son_offset"] > record["ping_header_len"]:
            near, far, depth = (
                record.get(name, 0) / 1000
                for name in ("first_sample_depth", "last_sample_depth", "bottom_depth")
            )
            ping = Ping(
                began + record.get("recording_time_ms", 0) / 1000,
                record.get("scposn_lon", 0) * DEGREES,
                record.get("scposn_lat", 0) * DEGREES,
                altitude=depth,
                number=record.get("sequence_cnt", 0),
            )
            echo = Echo(
                offset + record["son_offset"], record.get("sample_cnt", 0), near, far - near
            )
            yield ping, Beam(path, side, "<u2", number=record.get("channel_id", 0)), echo


def _began(path: Path, decoder: Any) -> int:
    with path.open("rb") as file:
        header = dict(decoder._parse_var_struct_payload(file.read(FILE_HEADER)))
    information = dict(decoder._parse_var_struct_payload(header.get(FILE_INFORMATION, b"")))
    seconds = int.from_bytes(information.get(DATE, b"")[:4], "little")
    return EPOCH + seconds if 0 < seconds < 2**32 - 1 else 0


def _length(decoder: Any, head: bytes) -> int:
    if head.startswith(MARK):
        with suppress(EOFError, KeyError, ValueError):
            fields = dict(decoder._read_var_struct_fields(stream := io.BytesIO(head), len(head)))
            return stream.tell() + CHECKSUM + int.from_bytes(fields[BODY_SIZE], "little") + TRAILER
    return 0
