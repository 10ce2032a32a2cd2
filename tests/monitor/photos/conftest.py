import csv
import json
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from PIL import Image

from hybrid.core import geodesy
from hybrid.images.exif import Capture, to_exif
from hybrid.monitor import Monitor
from hybrid.runs import Run
from hybrid.runs.reviews import add_review

ORIGIN = np.array([-1.76, 53.795])
MORNING = datetime(2025, 10, 20, 9, tzinfo=UTC)


class Town:
    """A register, and photos of the domain's fixtures. A place is in metres east of one corner."""

    def __init__(self, folder, domain):
        self.domain, self.count = domain, 0
        self.photos, self.assets, self.out = (
            folder / "photos",
            folder / "assets.csv",
            folder / "out",
        )
        self.photos.mkdir()
        self.list(G1=0, G2=100, G3=200)

    def at(self, metres):
        return tuple(geodesy.shifted(ORIGIN, np.array([metres, 0.0]))[::-1].tolist())

    def list(self, **places):
        lines = (f"{id},{','.join(map(str, self.at(metres)))}" for id, metres in places.items())
        self.assets.write_text("\n".join(["id,lat,lon", *lines]), encoding="utf-8")

    def take(self, scene, metres=None, *, minute=0, error=5.0, name=None):
        self.count += 1
        path = self.photos / (name or f"IMG_{self.count:04}.jpg")
        path.parent.mkdir(exist_ok=True)
        time = None if minute is None else MORNING + timedelta(minutes=minute)
        capture = Capture(time) if metres is None else Capture(time, *self.at(metres), error)
        with Image.open(self.domain.files.data / f"{scene}.jpg") as image:
            image.save(path, "JPEG", quality=95, exif=to_exif(capture), comment=str(self.count))
        return path

    def monitor(self, **options):
        return Monitor(self.domain, self.photos, self.out, **{"assets": self.assets, **options})

    def round(self, **options):
        with self.monitor(**options) as monitor:
            return monitor.round()

    def table(self, name="work-list.csv"):
        return list(csv.DictReader((self.out / name).read_text("utf-8-sig").splitlines()))

    def shown(self, column="state", **options):
        """Make a round, and give one column of the work list's file."""
        self.round(**options)
        return {row["camera"]: row[column] for row in self.table()}

    def places(self, **options):
        """Make a round, and give each photo's drain."""
        self.round(**options)
        return {row["photo"]: row["camera"] for row in self.table("photos.csv")}

    def log(self):
        lines = (self.out / "events.jsonl").read_text("utf-8").splitlines()
        return [(each["camera"], each["state"]) for each in map(json.loads, lines)]

    def review(self, photo, action, **said):
        with Run.open(self.out) as run:
            (id,) = (each.id for each in run.entries() if each.record.image == photo.name)
            add_review(run, id, reviewer="Ann", action=action, **said)


@pytest.fixture
def town(tmp_path, drain):
    return Town(tmp_path, drain)
