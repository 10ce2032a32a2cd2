"""Crews' 12-megapixel photos against a large register, beside decoding and the bare network.

python benchmarks/photos.py [--photos 1000] [--assets 100000]

It needs 3 MB of scratch space for each photo. Figures are of processor time, through the command.
"""

import argparse
import io
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import numpy as np
from measure import HYBRID, Cost, cost, seconds
from PIL import Image

import hybrid
from hybrid.core import geodesy
from hybrid.core.tables import read_table, write_table
from hybrid.images.exif import Capture, to_exif
from hybrid.simulation.drain import DrainSimulator, crew

SCENES = ("clear", "leaves", "clear", "silt", "mixed", "clear")
SIZE, NEW, SAMPLE = (4032, 3024), 10, 60


def scenes() -> list[bytes]:
    """With a sensor's noise, so that they are as large as a phone's."""
    simulator, rng, made = DrainSimulator(), np.random.default_rng(0), []
    noise = rng.integers(-7, 8, (*SIZE[::-1], 1), np.int16)
    for kind in SCENES:
        scene = Image.fromarray(simulator.draw(rng, size=512, kind=kind).pixels).resize(SIZE)
        noisy = (np.asarray(scene) + noise).clip(0, 255).astype(np.uint8)
        Image.fromarray(noisy).save(file := io.BytesIO(), "JPEG", quality=90)
        made.append(file.getvalue())
    return made


def prepare(folder: Path, photos: int, assets: int) -> list[Path]:
    """A town with a gully every 30 m. Returns the photos, each of another gully, and `NEW` more."""
    rng, side, jpegs = np.random.default_rng(0), int(assets**0.5) + 1, scenes()
    places = geodesy.shifted(crew.CORNER, 30.0 * np.stack(np.divmod(np.arange(assets), side), 1))
    rows = (
        {"id": f"G{n}", "street": f"Street {n // 40}", "latitude": y, "longitude": x}
        for n, (x, y) in enumerate(places.round(6).tolist())
    )
    write_table(folder / "assets.csv", ["id", "street", "latitude", "longitude"], rows)
    (folder / "photos").mkdir()
    paths = [folder / "photos" / f"IMG_{n:04}.jpg" for n in range(photos + NEW)]
    for n, asset in enumerate(rng.choice(assets, len(paths), replace=False)):
        x, y = geodesy.shifted(places[asset], rng.uniform(-3, 3, 2))
        exif = to_exif(Capture(crew.START + timedelta(minutes=n), y, x, 5.0)).tobytes()
        segment = b"\xff\xe1" + (len(exif) + 2).to_bytes(2) + exif
        paths[n].write_bytes(b"\xff\xd8" + segment + jpegs[n % len(jpegs)][2:])
    return paths


def floor(paths: list[Path]) -> tuple[float, float]:
    """Seconds to decode one photo, and to run the network once, from a sample."""
    domain, sample = hybrid.load("drain"), paths[:SAMPLE]
    view, session = domain.examine(paths[0]).view.pixels[None], domain.detector._session

    def decode() -> None:
        for path in sample:
            with Image.open(path) as image:
                image.load()

    decoding = seconds(decode, clock=time.process_time) / len(sample)
    return decoding, seconds(lambda: session.run(None, {"pixels": view}), SAMPLE, time.process_time)


def main(photos: int, assets: int, folder: Path) -> None:
    paths = prepare(folder, photos, assets)
    later = {path.rename(folder / path.name): path for path in paths[photos:]}
    decoding, network = (photos * each for each in floor(paths[:photos]))
    print(f"{photos:,} photos of {paths[0].stat().st_size / 1e6:.1f} MB, {assets:,} assets")
    print(f"Decoding {decoding:.1f} s, the bare network {network:.1f} s")

    def run(title: str) -> Cost:
        inputs = folder / "photos", "--assets", folder / "assets.csv"
        used = cost(*HYBRID, "monitor", *inputs, "--out", folder / "out")
        print(
            f"{title:<28}{used.cpu_seconds:6.1f} s ({used.seconds:.1f} s by the clock), "
            f"{used.megabytes:.0f} MB"
        )
        return used

    first = run("The first round")
    for waiting, path in later.items():
        waiting.rename(path)
    rerun = run(f"A rerun with {NEW} new photos")
    listed = read_table(folder / "out" / "work-list.csv", required=["state"])
    assert sum(row["state"] != "not_inspected" for row in listed) == len(paths)
    print(f"First round / (decoding + network): {first.cpu_seconds / (decoding + network):.2f}")
    print(f"First round / rerun: {first.cpu_seconds / rerun.cpu_seconds:.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", type=int, default=1000)
    parser.add_argument("--assets", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as scratch:
        main(**vars(parser.parse_args()), folder=Path(scratch))
