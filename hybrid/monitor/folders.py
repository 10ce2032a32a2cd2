"""The pictures in a camera's folder, and whether each has been written to its end."""

import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from hybrid.images.find import RUN_FILE, SUFFIXES

MARK_BYTES = 8
TAIL_BYTES = 4096  # enough of a picture to tell it from the next, by its noise
_SUFFIXES = tuple(SUFFIXES)


@dataclass(frozen=True)
class PictureFile:
    path: str
    name: str  # within the camera's folder, so that the folder can move
    size: int
    modified_ns: int
    taken: float | None = None  # by its EXIF

    @property
    def time(self) -> float:
        return self.taken or self.modified_ns / 1e9

    @property
    def mark(self) -> bytes:
        """Changes when a camera writes over the same file."""
        stamp = os.fsencode(f"{self.name}\0{self.size}\0{self.modified_ns}")
        return hashlib.blake2b(stamp, digest_size=MARK_BYTES).digest()

    def content_mark(self) -> bytes:
        """The same for a copy of the file, in any folder and of any date."""
        with open(self.path, "rb") as file:  # noqa: PTH123
            file.seek(max(self.size - TAIL_BYTES, 0))
            stamp = os.fsencode(f"{self.name.rpartition('/')[2]}\0{self.size}\0") + file.read()
        return hashlib.blake2b(stamp, digest_size=MARK_BYTES).digest()

    def changed(self) -> bool:
        try:
            stat = Path(self.path).stat()
        except FileNotFoundError:
            return True
        return (stat.st_size, stat.st_mtime_ns) != (self.size, self.modified_ns)


def list_pictures(folder: str, within: str = "") -> Iterator[PictureFile]:
    """Every picture at any depth. This runs for each camera in each round, so it avoids Path."""
    with os.scandir(folder) as listing:
        entries = [entry for entry in listing if not entry.name.startswith(".")]
    if within and any(entry.name == RUN_FILE for entry in entries):
        return
    for entry in entries:
        try:
            if entry.is_dir(follow_symlinks=False):
                yield from list_pictures(entry.path, f"{within}{entry.name}/")
            elif entry.name.lower().endswith(_SUFFIXES) and entry.is_file():
                stat = entry.stat()
                yield PictureFile(entry.path, within + entry.name, stat.st_size, stat.st_mtime_ns)
        except FileNotFoundError:  # the camera is clearing out old pictures
            continue


def unfilled(content: bytes) -> bool:
    """A JPEG whose length was reserved before it was written decodes without complaint."""
    padded = content.startswith(b"\xff\xd8") and content.endswith(bytes(256))
    return padded and b"\xff\xd9" not in content.rstrip(b"\0")[-4096:]
