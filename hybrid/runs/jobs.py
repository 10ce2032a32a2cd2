"""A run's input files, known by their content, so that a renamed one is the same input."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path, PurePosixPath

from hybrid.images.find import readable
from hybrid.images.pages import file_and_page, page_digest
from hybrid.runs.database import Database

ABSENT = "absent"  # the stamp of a file that cannot be found
UNFINISHED = "unfinished"  # the stamp of work that must be done again
WHOLE_BYTES = 32 * 2**20  # a larger file is known by its size and by samples
SAMPLES = 128


@dataclass(frozen=True)
class Job:
    """One input's work. It is done again when `stamp` differs from the stored one."""

    source: str
    stamp: str
    stat: str = ""  # a file's size and time; while they stay, it is not read to get its digest
    digest: str = ""

    @property
    def content(self) -> str:
        """The same for two files that are copies of each other, with their sidecar files."""
        return self.stamp.partition(" ")[0] if self.digest else self.source


class InputFiles:
    """The files behind a run's jobs. A file's source is its path from the run's folder."""

    def __init__(self, database: Database) -> None:
        self._database, self._folder = database, database.path.parent
        self._departed: dict[str, dict[str, list[str]]] = {}  # by digest, then by file name

    def source_of(self, path: Path) -> str:
        """Seen from the run, so that a run and its inputs can move together."""
        return relative_path(path, self._folder)

    def path_of(self, source: str) -> Path:
        """Where the run last saw an input."""
        return (self._folder / source).resolve()

    def job(self, path: Path, settings: str, sidecars: Iterable[Path], source: str) -> Job:
        """The work on a file as it is now."""
        if not (stat := _stat(path)):
            return Job(source, ABSENT)
        sql = "SELECT digest FROM jobs WHERE source = ? AND stat = ? AND digest <> ''"
        known = self._database.query(sql, (source, stat))
        digest = known[0][0] if known else _digest(path)
        files = [path, *sidecars]
        content = "+".join([digest, *(_digest(each)[:16] for each in files[1:])])
        # Samples can miss an edit, so a large file is also searched again when its time changes.
        times = [each for each in map(_stat, files) if each and _size(each) > WHOLE_BYTES]
        return Job(source, " ".join([content, *times, settings]), stat, digest)

    def holds(self, source: str, stat: str, digest: str | None) -> bool:
        """Whether the file at `source` is still the one that had this size, time and digest."""
        now = _stat(path := self._folder / source)
        return bool(now) and (now == stat or (bool(digest) and _digest(path) == digest))

    def earlier_source(self, job: Job) -> str | None:
        """Where the run knew this file before, if it is no longer there. Each is given once."""
        name = PurePosixPath(job.source).name
        if job.digest not in self._departed and (twins := self._twins(job)):
            by_name = self._departed[job.digest] = {}
            for source, stat, digest in twins:
                if not self.holds(source, stat, digest):
                    by_name.setdefault(PurePosixPath(source).name, []).append(source)
        if not (by_name := self._departed.get(job.digest, {})):
            return None
        name = name if name in by_name else next(iter(by_name))
        source = max(by_name[name], key=lambda each: _shared_ending(each, job.source))
        by_name[name].remove(source)
        if not by_name[name]:
            del by_name[name]
        return source

    def _twins(self, job: Job) -> Sequence[tuple[str, str, str | None]]:
        sql = "SELECT source, stat, digest FROM jobs WHERE source <> ? AND digest"
        same = self._database.query(f"{sql} = ?", (job.source, job.digest))
        # Format 1 kept no digest of a survey's files, so their size and time or name must do.
        undigested = self._database.query(
            f"{sql} IS NULL AND stat LIKE ?", (job.source, f"{_size(job.stat)} %")
        )
        return same + [
            row for row in undigested if row[1] == job.stat or _shared_ending(row[0], job.source)
        ]


def relative_path(path: str | os.PathLike[str], folder: Path) -> str:
    """The way from `folder` to `path`, or the whole path if it is on another drive."""
    real = Path(os.path.realpath(path))
    if real.anchor == folder.anchor:
        real = Path(os.path.relpath(real, folder))
    return readable(real.as_posix())


def _stat(path: Path) -> str:
    with suppress(OSError):
        stat = file_and_page(path)[0].stat()
        return f"{stat.st_size} {stat.st_mtime_ns}"
    return ""


def _size(stat: str) -> int:
    return int(stat.partition(" ")[0])


def _digest(path: Path) -> str:
    """SHA-256, or nothing for what cannot be read, and for a pipe, which reading would empty."""
    container, page = file_and_page(path)
    if container != path:
        return page_digest(_digest(container), page)
    with suppress(OSError):
        if path.is_file():
            with path.open("rb") as file:
                if (size := path.stat().st_size) <= WHOLE_BYTES:
                    return hashlib.sha256(file.read()).hexdigest()
                digest, length = hashlib.sha256(str(size).encode()), 2**16
                for sample in range(SAMPLES + 1):
                    file.seek((size - length) * sample // SAMPLES)
                    digest.update(file.read(length))
                return digest.hexdigest()
    return ""


def _shared_ending(one: str, other: str) -> int:
    """How many of their last parts two paths have in common."""
    pairs = zip(reversed(one.split("/")), reversed(other.split("/")), strict=False)
    return len(list(takewhile(lambda pair: pair[0] == pair[1], pairs)))
