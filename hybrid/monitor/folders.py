"""Which of a camera's pictures are new, and whether each has been written to its end."""

import hashlib
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from hybrid.images.find import RUN_FILE, SUFFIXES

MARK_BYTES = 8
SAME_COPY_S = 1.0  # files that land closer together than this were copied, not taken, in turn
_SUFFIXES = tuple(SUFFIXES)


@dataclass(frozen=True)
class Frame:
    path: str
    name: str  # within the camera's folder, so that the folder can move
    size: int
    modified_ns: int

    @property
    def time(self) -> float:
        return self.modified_ns / 1e9

    @property
    def mark(self) -> bytes:
        """Changes when a camera writes over the same file."""
        stamp = os.fsencode(f"{self.name}\0{self.size}\0{self.modified_ns}")
        return hashlib.blake2b(stamp, digest_size=MARK_BYTES).digest()

    def changed(self) -> bool:
        try:
            stat = Path(self.path).stat()
        except FileNotFoundError:
            return True
        return (stat.st_size, stat.st_mtime_ns) != (self.size, self.modified_ns)


def list_frames(folder: str, within: str = "") -> Iterator[Frame]:
    """Every picture at any depth. This runs for each camera in each round, so it avoids Path."""
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not entry.name.startswith(".")]
    if within and any(entry.name == RUN_FILE for entry in entries):
        return
    for entry in entries:
        try:
            if entry.is_dir(follow_symlinks=False):
                yield from list_frames(entry.path, f"{within}{entry.name}/")
            elif entry.name.lower().endswith(_SUFFIXES) and entry.is_file():
                stat = entry.stat()
                yield Frame(entry.path, within + entry.name, stat.st_size, stat.st_mtime_ns)
        except FileNotFoundError:  # the camera is clearing out old pictures
            continue


def in_order(frames: Sequence[Frame]) -> list[Frame]:
    """Oldest first; by name among those that arrived together."""
    keys, burst, previous = {}, 0, 0.0
    for frame in sorted(frames, key=lambda each: each.modified_ns):
        burst += frame.time - previous >= SAME_COPY_S
        previous = frame.time
        keys[frame] = burst, re.sub(r"\d+", lambda digits: digits[0].zfill(20), frame.name)
    return sorted(frames, key=keys.__getitem__)


def unfilled(content: bytes) -> bool:
    """A JPEG whose length was reserved before it was written decodes without complaint."""
    padded = content.startswith(b"\xff\xd8") and content.endswith(bytes(256))
    return padded and b"\xff\xd9" not in content.rstrip(b"\0")[-4096:]
