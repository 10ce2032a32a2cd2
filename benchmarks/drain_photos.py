"""Check the drain domain on real pictures: those with no drain, and clear grates put under mud.

python benchmarks/drain_photos.py [--materials ../shared/data/drain] [--workspace DIR]
"""

import argparse
from collections import Counter
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

import hybrid

# The corners of each clear grate, in percent. Model-labelled.
GRATES = {
    "photos/close-up.jpg": ((13, 21), (86, 19), (89, 85), (13, 88)),
    "photos/kerb.jpg": ((48, 19), (67, 16), (68, 83), (48, 80)),
    "photos/pavement.jpg": ((37, 26), (63, 25), (63, 76), (30, 74)),
    "potholes/images/37.jpg": ((26, 20), (55, 7), (78, 26), (48, 42)),
}
MUDS = ("polyhaven-93", "stuntrally-107")  # those that training never sees
WITHOUT_DRAIN = ("potholes/images/*.jpg", "litter/*.jpg", "materials/*/*.jpg")


def under_mud(folder: Path) -> Iterator[Image.Image]:
    """Each grate with three quarters of it covered, from each side, with each mud."""
    for (name, percent), side, mud in product(GRATES.items(), range(4), MUDS):
        photo = Image.open(folder / name).convert("RGB")
        corners = np.roll(percent, side, axis=0) * photo.size / 100
        corners += 0.1 * (corners - corners.mean(0))
        corners[2:] += 0.25 * (corners[1::-1] - corners[2:])
        mask = Image.new("L", photo.size)
        ImageDraw.Draw(mask).polygon(corners.ravel().tolist(), 255)
        silt = Image.open(folder / "materials/mud" / f"{mud}.jpg").resize(photo.size)
        yield Image.composite(silt, photo, mask.filter(ImageFilter.GaussianBlur(2)))


def tally(title: str, records: list[hybrid.Record]) -> None:
    print(f"{title}: {len(records)}")
    for (status, label), count in Counter((it.status, it.label) for it in records).most_common():
        print(f"{count:6}  {status} {label or ''}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--materials", type=Path, default=Path("../shared/data/drain"))
    parser.add_argument("--workspace", type=Path)
    options = parser.parse_args()
    drain, folder = hybrid.load("drain", workspace=options.workspace), options.materials
    found = {path for pattern in WITHOUT_DRAIN for path in folder.glob(pattern)}
    records = list(drain.classify_many(sorted(found - {folder / name for name in GRATES})))
    tally("Pictures with no drain", records)
    for record in records:
        if record.status == "decided" and record.label != "Drain_Not_Visible":
            print(f"        wrongly decided: {record.image} {record.label}")
    tally("Clear grates", [drain.classify(folder / name) for name in GRATES])
    tally("The same, three quarters under mud", list(map(drain.classify, under_mud(folder))))
