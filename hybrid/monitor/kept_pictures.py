"""The pictures that a camera's state and its history rest on, kept as records of the run.

The latest picture, and the one that bears out the state, are current records. The others are
superseded ones, so a list of the run's records does not grow with the camera's history.
"""

import io
import time
from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from PIL import Image, ImageDraw

from hybrid.classification.evidence import Case
from hybrid.images.encode import to_preview
from hybrid.images.find import readable
from hybrid.monitor.folders import PictureFile
from hybrid.monitor.journal import timestamp
from hybrid.monitor.register import Camera
from hybrid.monitor.tracking import Reading, Track
from hybrid.runs import Item, Run

MILESTONES = 40  # of each camera: the pictures before and after its last 20 changes of state
HELD_S = 24 * 3600  # a picture that a reviewer has opened stays this long, to be decided on
THUMBNAIL_SIDE = 240


@dataclass(frozen=True)
class KeptPicture:
    record: int
    name: str  # as `picture_name` gives it
    is_milestone: bool
    is_current: bool
    opened: float


def picture_name(reading: Reading) -> str:
    """Its time and its file, which together tell it from others and sort it among them."""
    return f"{timestamp(reading.time)} {reading.picture}"


def picture_names(readings: Iterable[Reading | None]) -> set[str]:
    return {picture_name(each) for each in readings if each}


def as_item(camera: Camera, reading: Reading, file: PictureFile, case: Case) -> Item:
    """A camera's picture as the run stores it."""
    extra = {**case.record.extra, "camera": camera.id, "time": timestamp(reading.time)}
    if camera.latitude is not None:
        extra |= {"latitude": camera.latitude, "longitude": camera.longitude}
    return Item(
        readable(f"{camera.id}/{file.name}@{file.modified_ns}"),
        replace(case.record, extra=extra),
        to_preview(case.picture) if case.picture else None,
        None if file.changed() else Path(file.path),
    )


def thumbnail(item: Item) -> bytes:
    """A smaller JPEG for the work list, with the camera's region drawn on it."""
    if item.picture is None:
        return b""
    with Image.open(io.BytesIO(item.picture)) as image:
        small = image.reduce(max(max(image.size) // THUMBNAIL_SIDE, 1)).convert("RGB")
    if region := item.record.extra.get("region"):
        corners = [(x * small.width, y * small.height) for x, y in region]
        ImageDraw.Draw(small).line([*corners, corners[0]], fill="#ffd400", width=2)
    file = io.BytesIO()
    small.save(file, "JPEG", quality=70)
    return file.getvalue()


class KeptPictures:
    """Those of one camera."""

    def __init__(self, run: Run, camera: str) -> None:
        self._run, self._camera = run, camera.casefold()

    def all(self) -> list[KeptPicture]:
        """Oldest first."""
        rows = self._run.query(
            "SELECT id, name, milestone, position IS NOT NULL, opened"
            " FROM monitor_pictures JOIN records USING (id) WHERE camera = ? ORDER BY name, id",
            [self._camera],
        )
        return [KeptPicture(*row) for row in rows]

    def record_of(self, name: str) -> int | None:
        """The id of the picture with this name, if it is kept."""
        sql = "SELECT max(id) FROM monitor_pictures WHERE camera = ? AND name = ?"
        return self._run.query(sql, [self._camera, name])[0][0]

    def item(self, name: str) -> Item | None:
        """The picture with this name as it was stored, if it is kept."""
        with self._run.transaction():  # so that no other monitor drops it meanwhile
            if (id := self.record_of(name)) is None:
                return None
            entry = self._run.entry(id)
            return Item(entry.key, entry.record, self._run.picture(id))

    def add(self, name: str, item: Item, settings: str) -> None:
        """Each picture is an input of its own, so that the run knows when its file has changed."""
        source = f"camera {item.key}"
        job = self._run.job(Path(item.record.image or ""), settings, source=source)
        with self._run.transaction() as db:
            self._run.save_job(job)  # also if the camera has since cleared the file out
            (id,) = self._run.replace_records(source, [item], job.digest)
            sql = "INSERT OR REPLACE INTO monitor_pictures (id, camera, name) VALUES (?, ?, ?)"
            db.execute(sql, (id, self._camera, name))

    def tidy(self, track: Track, milestones: Collection[str]) -> None:
        """Keep what `track` rests on, what led to a change and what people spoke of or opened."""
        current, needed = picture_names([track.confirmed, track.latest]), picture_names(track.all)
        with self._run.transaction() as db:
            sql = "UPDATE monitor_pictures SET milestone = 1 WHERE camera = ? AND name = ?"
            db.executemany(sql, [(self._camera, name) for name in milestones])
            kept = self.all()
            needed.update([each.name for each in kept if each.is_milestone][-MILESTONES:])
            for each in kept:
                if each.name not in needed and time.time() - each.opened > HELD_S:
                    self._run.discard(each.record)
                elif each.is_current != (each.name in current):
                    self._run.supersede(each.record, each.is_current)

    def hold(self, record: int) -> None:
        """A reviewer has this picture open, so newer ones must not push it out."""
        with self._run.transaction(durable=False) as db:
            db.execute("UPDATE monitor_pictures SET opened = ? WHERE id = ?", (time.time(), record))
