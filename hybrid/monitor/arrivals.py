"""Which of a camera's files are new pictures, when each was taken, and whether it may vote."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from hybrid.images.read import read_capture
from hybrid.monitor.folders import PictureFile
from hybrid.monitor.tracking import Track

FIRST_LOOK = 50  # of a new camera's pictures, only the newest are read
SAME_COPY_S = 1.0  # files that land closer together than this were copied, not taken, in turn
DRIFT_S = 300  # how far a sound clock may be ahead of this machine's
ZONES_S = 14 * 3600  # how far a time without a zone may be ahead


@dataclass(frozen=True)
class Arrivals:
    """Each list is oldest first."""

    current: Sequence[PictureFile]  # taken since the camera's latest picture
    late: Sequence[PictureFile]  # taken before it, or by a clock that was set back
    ahead: Sequence[PictureFile]  # dated in the future
    seen: Mapping[bytes, bytes]  # the content mark of every file, by its mark


def sort_arrivals(
    files: Sequence[PictureFile], seen: Mapping[bytes, bytes], track: Track, now: float
) -> Arrivals:
    """The files that are neither in `seen` nor copies of what is, by how they are dated."""
    contents, known, fresh = {}, set(seen.values()), []
    for file in files:
        mark = file.mark
        contents[mark] = mark
        fresh += [file] * (mark not in seen)
        with suppress(OSError):  # which is reported when the picture is read
            contents[mark] = seen.get(mark) or file.content_mark()
    # A frozen camera may write the same picture over its only file, and that is no copy.
    overwritten = track.latest and [file.path for file in fresh] == [track.latest.picture]
    new = {contents[file.mark]: file for file in reversed(in_order(fresh))}
    ordered = in_order([new[each] for each in new if overwritten or each not in known])
    if track.latest is None:
        ordered = ordered[-10 * FIRST_LOOK :]
    ordered = in_order([_dated(file) for file in ordered])
    ahead = [file for file in ordered if file.time > now + DRIFT_S]
    dated = [file for file in ordered if file.time <= now + DRIFT_S]
    if track.latest is None:
        ahead, dated = ahead[-FIRST_LOOK:], dated[-FIRST_LOOK:]
    late = [file for file in dated if file.time < track.clock - SAME_COPY_S]
    current = [file for file in dated if file.time >= track.clock - SAME_COPY_S]
    return Arrivals(current, late, ahead, contents)


def in_order(files: Sequence[PictureFile]) -> list[PictureFile]:
    """Oldest first; by name among those that arrived together."""
    keys, burst, previous = {}, 0, 0.0
    for file in sorted(files, key=lambda each: each.time):
        burst += file.time - previous >= SAME_COPY_S
        previous = file.time
        keys[file] = burst, re.sub(r"\d+", lambda digits: digits[0].zfill(20), file.name)
    return sorted(files, key=keys.__getitem__)


def _dated(file: PictureFile) -> PictureFile:
    """With its EXIF time, unless that is some hours ahead of the file, as in another zone."""
    if (taken := read_capture(Path(file.path)).time) is None:
        return file
    other_zone = taken.tzinfo is None and DRIFT_S < taken.timestamp() - file.time <= ZONES_S
    return file if other_zone else replace(file, taken=taken.timestamp())
