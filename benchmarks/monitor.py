"""A round of 1080p cameras, beside decoding its JPEGs and running the bare network.

python benchmarks/monitor.py [--cameras 500]
"""

import argparse
import io
import tempfile
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measure import HYBRID, cost
from PIL import Image

import hybrid
from hybrid.core.parallel import cores, ordered_map
from hybrid.monitor import Monitor
from hybrid.simulation.drain import DrainSimulator

SCENES = ("clear", "leaves", "clear", "silt", "mixed", "clear")


def frames() -> list[list[bytes]]:
    """Four pictures of each scene, which differ by sensor noise."""
    simulator, rng = DrainSimulator(), np.random.default_rng(0)
    made = []
    for kind in SCENES:
        scene = Image.fromarray(simulator.draw(rng, size=720, kind=kind).pixels)
        pixels = np.asarray(scene.resize((1920, 1080)), np.int16)
        made.append([])
        for _ in range(4):
            noisy = pixels + rng.integers(-5, 6, (1080, 1920, 1), np.int16)
            Image.fromarray(noisy.clip(0, 255).astype(np.uint8)).save(
                file := io.BytesIO(), "JPEG", quality=85
            )
            made[-1].append(file.getvalue())
    return made


def timed(title: str, job: Callable[[], object]) -> np.ndarray:
    start = np.array([time.perf_counter(), time.process_time()])
    job()
    spent = np.array([time.perf_counter(), time.process_time()]) - start
    print(f"{title:<44}{spent[0]:7.2f} s{spent[1]:7.2f} s of CPU")
    return spent


def main(count: int, folder: Path) -> None:
    scenes, domain = frames(), hybrid.load("drain")
    register = folder / "cameras.csv"
    lines = (f"G{i},G{i},53.79,{-1.75 + i / 1e4}\n" for i in range(count))
    register.write_text("id,folder,latitude,longitude\n" + "".join(lines))

    def send(number: int) -> list[Path]:
        paths = [folder / f"G{i}" / "latest.jpg" for i in range(count)]
        for i, path in enumerate(paths):
            path.parent.mkdir(exist_ok=True)
            path.write_bytes(scenes[i % len(scenes)][number])
        return paths

    def decode(path: Path) -> None:
        with Image.open(path) as image:
            image.load()

    paths = send(0)
    print(f"{count} cameras, {paths[0].stat().st_size // 1000} kB a picture, {cores()} cores")
    view = domain.examine(paths[0]).view.pixels[None]
    session = domain.detector._session
    decoding = timed("Decoding the JPEGs", lambda: deque(ordered_map(decode, paths), 0))
    bare = ordered_map(lambda _: session.run(None, {"pixels": view}), paths)
    network = timed("The bare network", lambda: deque(bare, 0))
    with Monitor(domain, register, folder / "out", agree=2) as monitor:
        monitor.round()
        send(1)
        ours = timed("A round, with an event from every camera", monitor.round)
        timed("A round with no new picture", monitor.round)
    send(2)
    used = cost(*HYBRID, "monitor", register, "--out", folder / "out")
    print(f"{'A round through the command':<44}{used.seconds:7.2f} s, {used.megabytes:.0f} MB")
    for title, limit in (
        ("twice (decoding + network)", 2 * (decoding + network)),
        ("twice the decoding, plus the network", 2 * decoding + network),
    ):
        print("Round / {}: {:.2f} ({:.2f} by CPU). Goal: at most 1.".format(title, *ours / limit))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cameras", type=int, default=500)
    with tempfile.TemporaryDirectory() as scratch:
        main(parser.parse_args().cameras, Path(scratch))
