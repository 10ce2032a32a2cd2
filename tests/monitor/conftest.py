import csv
import json
import os
import time

import numpy as np
import pytest
from PIL import ExifTags, Image

import hybrid
from hybrid.monitor import Monitor


@pytest.fixture(scope="session")
def drain():
    return hybrid.load("drain")


class Street:
    """Cameras in a folder, whose pictures are the domain's fixtures with fresh sensor noise."""

    def __init__(self, folder, domain):
        self.folder, self.domain = folder, domain
        self.register, self.out = folder / "cameras.csv", folder / "out"
        self.clock = time.time() - 3600
        self.rng = np.random.default_rng(0)
        self.list("id,folder", "A,A")

    def list(self, *lines):
        self.register.write_text("\n".join(lines), encoding="utf-8")

    def send(
        self,
        camera,
        scene,
        count=1,
        *,
        name=None,
        noise=2,
        taken=None,
        change=lambda pixels: pixels,
    ):
        with Image.open(self.domain.files.data / f"{scene}.jpg") as image:
            pixels = change(np.asarray(image))
        for _ in range(count):
            self.clock += 2
            path = self.folder / camera / (name or f"{self.clock:.0f}.jpg")
            path.parent.mkdir(parents=True, exist_ok=True)
            exif = Image.Exif()
            if taken:
                stamp = time.strftime("%Y:%m:%d %H:%M:%S", time.localtime(taken := taken + 2))
                exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = stamp
            noisy = pixels + self.rng.integers(-noise, noise + 1, pixels.shape[:2])[..., None]
            Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(path, quality=92, exif=exif)
            os.utime(path, (self.clock, self.clock))
        return path

    def round(self, **options):
        with Monitor(self.domain, self.register, self.out, **options) as monitor:
            return monitor.round()

    def shown(self, *columns, **options):
        """Make a round, and give these cells of the first row of the work list's file."""
        self.round(**options)
        return tuple(self.rows()[0][column] for column in columns)

    def log(self, name="events"):
        return [json.loads(line) for line in (self.out / f"{name}.jsonl").read_text().splitlines()]

    def rows(self):
        return list(
            csv.DictReader((self.out / "work-list.csv").read_text("utf-8-sig").splitlines())
        )


@pytest.fixture
def street(tmp_path, drain):
    return Street(tmp_path, drain)
