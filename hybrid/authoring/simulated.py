"""Simulated data on disk: a labelled set as training reads it, a recording, or a crew's photos."""

from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
from PIL import Image

from hybrid.annotations.listing import LISTING
from hybrid.annotations.masks import write_maps
from hybrid.core.errors import HybridError, require_extra
from hybrid.core.example import Example
from hybrid.core.files import staged, write
from hybrid.core.tables import write_table
from hybrid.images.encode import to_png
from hybrid.images.exif import to_exif
from hybrid.images.picture import Picture

PHOTO_SIDE = 320


def write_examples(examples: Iterable[Example], folder: Path) -> Counter[str]:
    """Write images/, masks/<cue>/ and labels.csv. Returns how many there are of each class."""
    rows, counts = [], Counter[str]()
    with _filling(folder) as stage:
        for number, example in enumerate(examples):
            stem = f"{number:05d}"
            image = f"images/{stem}.png"
            write_maps(stage, stem, example.maps)
            write(stage / image, to_png(Picture(example.pixels, example.valid)))
            rows.append({"image": image, "label": example.label, "group": stem, **example.facts})
            counts[example.label or ("unusable" if example.unusable else "masks only")] += 1
        write_table(stage / LISTING, list(dict.fromkeys(key for row in rows for key in row)), rows)
    return counts


def write_recording(folder: Path, *, metres: float, seed: int) -> Counter[str]:
    """Write line.xtf and targets.csv. Returns how many targets there are of each class."""
    require_extra("survey", "pyxtf", "pyproj")
    from hybrid.simulation.sonar.recording import SimulatedLine, record_line

    with _filling(folder) as stage:
        truths = record_line(
            np.random.default_rng(seed), stage / "line.xtf", SimulatedLine(length_m=metres)
        )
        write_table(stage / "targets.csv", list(vars(truths[0])), map(vars, truths))
    return Counter(truth.label for truth in truths)


def write_crew_photos(folder: Path, *, stops: int, seed: int) -> Counter[str]:
    """Write photos/ and the register gullies.csv. Returns how many photos have a position."""
    from hybrid.simulation.drain.crew import crew_photos, gullies

    counts, register = Counter[str](), gullies(stops)
    with _filling(folder) as stage:
        (stage / "photos").mkdir()
        for photo in crew_photos(stops, size=PHOTO_SIDE, seed=seed):
            path, exif = stage / "photos" / photo.name, to_exif(photo.capture)
            Image.fromarray(photo.pixels).save(path, quality=92, exif=exif)
            counts["without" if photo.capture.latitude is None else "with a position"] += 1
        write_table(stage / "gullies.csv", list(register[0]), register)
    return counts


@contextmanager
def _filling(folder: Path) -> Iterator[Path]:
    """Never mix with other files: an old mask beside a new image would be a wrong label."""
    with staged(folder) as stage:
        if any(folder.glob("[!.]*")):
            raise HybridError(
                f"{folder} is not empty. Give --out a new folder, or delete this one."
            )
        yield stage
