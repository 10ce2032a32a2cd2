"""How well and how fast `hybrid scan` finds targets.

python benchmarks/survey.py                     recall, real files, speed, sizing
python benchmarks/survey.py recall --lines 30   one part, on more simulated lines
python benchmarks/survey.py memory              a 200 MB and a 2 GB file: several minutes
"""

import argparse
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from measure import HYBRID, cost
from PIL import Image
from pyproj import Geod

import hybrid
from hybrid.core.parallel import cores
from hybrid.simulation.drawing import draw_examples
from hybrid.simulation.sonar.recording import KINDS, PING_S, PIXEL_M, Line, record_line
from hybrid.survey.scan import scan

SURVEY = Path(__file__).resolve().parents[2] / "shared" / "data" / "survey"
SCOTSMAN = -68.82806, 48.44572
NAMED = ("Ship", "Plane", "Human")
WGS84 = Geod(ellps="WGS84")


def distance(record, longitude, latitude):
    return WGS84.inv(record.extra["longitude"], record.extra["latitude"], longitude, latitude)[2]


def recall(domain, folder, options):
    """A target is found if a contact lies within 3 m, or a quarter of its length, of its centre."""
    laid, found, named, alarms = Counter(), Counter(), Counter(), Counter()
    errors, lengths, kilometres = [], [], 0
    for seed in range(options.seed, options.seed + options.lines):
        turn = seed % len(KINDS)
        line = Line(heading=67 * seed, kinds=KINDS[turn:] + KINDS[:turn])
        path = folder / f"line-{seed}.xtf"
        truths = record_line(np.random.default_rng(seed), path, line)
        contacts = list(scan(domain, path, folder / path.stem).records)
        kilometres += line.length_m / 1000
        for truth in truths:
            laid[truth.label] += 1
            gaps = [distance(each, truth.longitude, truth.latitude) for each in contacts]
            if gaps and min(gaps) <= max(3, truth.length_m / 4):
                contact = contacts.pop(int(np.argmin(gaps)))
                found[truth.label] += 1
                named[truth.label] += contact.label == truth.label
                errors.append(min(gaps))
                lengths.append(abs(contact.extra["length_m"] / truth.length_m - 1))
        alarms.update("decided" if each.status == "decided" else "other" for each in contacts)
    print(f"Simulated, {kilometres:.1f} km: found {found.total()} of {laid.total()} targets")
    for label, count in laid.items():
        print(f"  {label}: {found[label]} of {count} found, {named[label]} with the right class")
    print(f"  position error: median {np.median(errors):.2f} m, worst {max(errors):.2f} m")
    print(f"  length error: median {np.median(lengths):.0%}")
    rates = alarms.total() / kilometres, alarms["decided"] / kilometres
    print("  false alarms a kilometre: {:.1f}, of which {:.1f} decided".format(*rates))


def real(domain, folder, options):
    if not SURVEY.is_dir():
        print(f"Real files: skipped, there is no {SURVEY}")
        return
    records = scan(domain, SURVEY / "scotsman-iver2.xtf", folder / "scotsman").records
    print(f"Scotsman: {dict(Counter(each.label for each in records))}")
    for each in records:
        if each.label == "Ship":
            print(f"  {each.extra['length_m']} m long, {distance(each, *SCOTSMAN):.1f} m off")
    frames = sorted((SURVEY.parent / "sonar-mines" / "val" / "images").iterdir())
    records = scan(domain, frames, folder / "frames").records
    flagged = {each.image for each in records if each.status == "decided" and each.label in NAMED}
    print(f"Real frames: {len(flagged)} of {len(frames)} have a decided ship, plane or human")
    print(f"  contacts: {dict(Counter(f'{each.status} {each.label}' for each in records))}")


def timed(path, recorded_s, options):
    """The whole command, in a process of its own."""
    with TemporaryDirectory() as out:
        model = ["--model", options.model] if options.model else []
        used = cost(*HYBRID, "scan", path, "--out", out, *model)
    wall, cpu = used.seconds, used.cpu_seconds
    print(
        f"{path.name}, {path.stat().st_size / 1e6:,.0f} MB, {recorded_s:,.0f} s recorded: "
        f"{wall:.2f} s on {cores()} cores, {recorded_s / wall:.0f} times real time "
        f"({cpu:.1f} CPU s, {recorded_s / cpu:.0f} times); peak {used.megabytes:.0f} MB"
    )


def timed_line(folder, line, options):
    path = folder / f"{line.length_m:.0f}m.xtf"
    record_line(np.random.default_rng(0), path, line)
    timed(path, line.length_m / PIXEL_M * PING_S, options)
    path.unlink()


def speed(domain, folder, options):
    if SURVEY.is_dir():
        timed(SURVEY / "scotsman-iver2.xtf", 52.2, options)
    for metres in (160, 1600):
        timed_line(folder, Line(metres), options)


def memory(domain, folder, options):
    for metres in (605, 6050):
        timed_line(folder, Line(metres, samples=8192), options)


def sizing(domain, folder, options):
    """The CPU time and the disk space that one image costs, with its run."""
    for name, side, count in (("classify", 512, 100), ("scan", 1024, 12)):
        images, out = folder / f"{name}-images", folder / f"{name}-run"
        images.mkdir()
        for number, example in enumerate(draw_examples("sonar", count=count, size=side)):
            Image.fromarray(example.pixels).save(images / f"{number}.jpg")
        domain.classify(images / "0.jpg")
        started = time.process_time()
        list(
            domain.classify_many(images, out=out)
            if name == "classify"
            else scan(domain, images, out).records
        )
        seconds = (time.process_time() - started) / count
        print(
            f"{name}, {side} px: {seconds * 1000:.0f} CPU ms and "
            f"{(out / 'run.sqlite').stat().st_size / count / 1000:.0f} KB an image; "
            f"a million a day keep {seconds * 1e6 / 86_400:.1f} cores busy"
        )


def main():
    parts = {each.__name__: each for each in (recall, real, speed, sizing, memory)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["recall", "real", "speed", "sizing"], help=", ".join(parts)
    )
    parser.add_argument("--lines", type=int, default=10, help="simulated lines of 400 m")
    parser.add_argument("--seed", type=int, default=100, help="of the first line")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    domain = hybrid.load("sonar", model=options.model)
    with TemporaryDirectory() as folder:
        for name in options.parts:
            parts[name](domain, Path(folder), options)


if __name__ == "__main__":
    main()
