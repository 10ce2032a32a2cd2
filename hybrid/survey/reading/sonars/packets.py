"""Walking through a file of packets, in constant memory and past any damage."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

MAX_PACKET = 2**22
AHEAD, MAX_RESTARTS = 4096, 200_000  # bytes in one search for the next packet, and such searches


@dataclass(frozen=True)
class Framing:
    """How a format's packets are told apart, from the first `head` bytes of each."""

    head: int
    mark: bytes  # a pattern for a packet's start, to find one again after damage
    length: Callable[[bytes], int]  # 0 if these bytes start no packet
    wanted: Callable[[bytes], bool] = lambda head: True


def read_packets(
    path: Path, offset: int, framing: Framing, warnings: list[str]
) -> Iterator[tuple[int, bytes]]:
    """Each whole, wanted packet from `offset` on, and its offset. Damage adds to `warnings`."""
    size, mark = path.stat().st_size, re.compile(framing.mark, re.DOTALL)
    lost, cut, restarts, padding = 0, None, 0, True
    with path.open("rb") as file:

        def read(start: int, count: int) -> bytes:
            file.seek(start)
            return file.read(count)

        def starts_packet(start: int) -> bool:
            head = read(start, framing.head)
            return len(head) < framing.head or framing.length(head) > 0

        while offset < size:
            head = read(offset, framing.head)
            length = framing.length(head) if len(head) == framing.head else 0
            whole = framing.head <= length <= size - offset
            if whole and length <= MAX_PACKET and framing.wanted(head):
                yield offset, head + file.read(length - len(head))
            elif not (whole and starts_packet(offset + length)):
                cut, restarts = offset if cut is None else cut, restarts + 1
                if restarts > MAX_RESTARTS:
                    warnings.append(f"The file is too damaged to read beyond byte {cut:,}.")
                    return
                ahead = read(offset, AHEAD)
                found, padding = mark.search(ahead, 1), padding and not ahead.strip(b"\0")
                offset += found.start() if found else AHEAD - framing.head
                continue
            if cut is not None:
                lost, cut, padding = lost + offset - cut, None, True
            offset += length
    if lost:
        warnings.append(f"The file is damaged: {lost:,} bytes within it could not be read.")
    if not padding:
        warnings.append("The file is cut off part-way through a packet. What it holds was scanned.")
