"""How well and how fast `hybrid scan` finds targets.

python benchmarks/survey.py                     recall, real files, speed, sizing
python benchmarks/survey.py recall --lines 30   one part, on more simulated lines
python benchmarks/survey.py reading             each format, without the search
python benchmarks/survey.py memory              a 20 MB and a 2 GB file, and a view of each
"""

import argparse
import shutil
import sys
import time
from collections import Counter
from itertools import count, islice
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
from measure import HYBRID, cost
from PIL import Image
from pyproj import Geod

import hybrid
from hybrid.core.parallel import cores
from hybrid.simulation.drawing import draw_examples
from hybrid.simulation.sonar.recording import KINDS, PING_S, SimulatedLine, record_line
from hybrid.survey.reading.companions import companions
from hybrid.survey.scan import scan
from tests.survey.recorders import HUMMINBIRD_SAMPLE_M, WRITERS, shots_of

SURVEY = Path(__file__).resolve().parents[2] / "shared" / "data" / "survey"
SCOTSMAN = -68.82806, 48.44572
NAMED = ("Ship", "Plane", "Human")
WGS84 = Geod(ellps="WGS84")
BYTE_SAMPLES = (".DAT", ".sl2", ".sl3")
WITHOUT_SEARCH = """
import sys
from pathlib import Path
from hybrid.runs import Run
from hybrid.survey.imagery.store import keep_line, write_mosaics
from hybrid.survey.reading.pieces import Hints
path, out = map(Path, sys.argv[1:])
with Run.open(out, create=True) as run:
    run.save_job(job := run.job(path, ""))
    keep_line(run, job, path, Hints())
    write_mosaics(run)
"""
VIEW = """
import itertools, math, sys, time
import numpy, pyproj
from starlette.testclient import TestClient
from hybrid.review.app import create_app
from hybrid.review.session import ReviewSession
from hybrid.runs import Run
from hybrid.survey.imagery.store import lines_of, mosaics_of
session = ReviewSession(run := Run.open(sys.argv[1]), reviewer="")
session.follow_rules()
client = TestClient(create_app(session, "t"), "http://127.0.0.1")
start = time.process_time()
((source, line),), (mosaic,) = lines_of(run).items(), mosaics_of(run)
middle = numpy.array(line.shape[::-1]) / 2
((longitude, latitude),) = line.geometry.degrees(middle[None])
place = numpy.array([longitude / 180, -math.asinh(math.tan(math.radians(latitude))) / math.pi])
for view, chosen, zoom, centre in (
    ("map", "", mosaic.max_zoom, (place + 1) * 2 ** (mosaic.max_zoom - 1)),
    ("line", source, 0, middle / 256),
):
    screen = itertools.product(*(range(int(at) - 2, int(at) + 2) for at in centre))
    for path in "/survey", *(f"/tiles/{view}/{zoom}/{x}/{y}" for x, y in screen):
        client.get(path, params={"token": "t", "line": chosen}).raise_for_status()
print(time.process_time() - start)
"""


def distance(record, longitude, latitude):
    return WGS84.inv(record.extra["longitude"], record.extra["latitude"], longitude, latitude)[2]


def recall(domain, folder, options):
    """A target is found if a contact lies within 3 m, or a quarter of its length, of its centre."""
    laid, found, named, alarms = Counter(), Counter(), Counter(), Counter()
    errors, lengths, kilometres = [], [], 0
    for seed in range(options.seed, options.seed + options.lines):
        turn = seed % len(KINDS)
        line = SimulatedLine(heading=67 * seed, kinds=KINDS[turn:] + KINDS[:turn])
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
    for label, total in laid.items():
        print(f"  {label}: {found[label]} of {total} found, {named[label]} with the right class")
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
    """The whole command, in a process of its own. Returns its run."""
    out = Path(mkdtemp(dir=options.scratch))
    model = ["--model", options.model] if options.model else []
    used = cost(*HYBRID, "scan", path, "--out", out, *model)
    wall, cpu = used.seconds, used.cpu_seconds
    print(
        f"{path.name}, {megabytes_of(path):,.0f} MB, {recorded_s:,.0f} s recorded: "
        f"{wall:.2f} s on {cores()} cores, {recorded_s / wall:.0f} times real time "
        f"({cpu:.1f} CPU s, {recorded_s / cpu:.0f} times); peak {used.megabytes:.0f} MB"
    )
    return out


def long_line(folder, suffix, *, laps=None, megabytes=None, samples=1024):
    """A simulated line of 400 m, sailed over and over, and the seconds that it lasts."""
    lap = folder / f"lap-{samples}.xtf"
    if not lap.exists():
        record_line(np.random.default_rng(0), lap, SimulatedLine(samples=samples))
    shots = [shot for shot in shots_of(lap) if shot.longitude]
    first, last, path = shots[0], shots[-1], folder / f"{laps or megabytes}" / f"line{suffix}"
    lap_s = last.time - first.time + PING_S
    if megabytes:
        ping_bytes = 2 * first.range_m / HUMMINBIRD_SAMPLE_M if suffix == ".DAT" else 2 * samples
        laps = megabytes * 1e6 / len(shots) / ping_bytes / (1 if suffix in BYTE_SAMPLES else 2)
    moved = (
        shot._replace(
            time=shot.time + number * lap_s,
            longitude=shot.longitude + number * (last.longitude - first.longitude),
            latitude=shot.latitude + number * (last.latitude - first.latitude),
        )
        for number in count()
        for shot in shots
    )
    shutil.rmtree(path.parent, ignore_errors=True)
    path.parent.mkdir()
    return WRITERS[suffix](path, islice(moved, int(laps * len(shots)))), laps * lap_s


def speed(domain, folder, options):
    if SURVEY.is_dir():
        timed(SURVEY / "scotsman-iver2.xtf", 52.2, options)
        timed(SURVEY / "humminbird" / "R00001.DAT", 150.6, options)
    for suffix in options.formats:
        timed(*long_line(folder, suffix, laps=options.laps), options)


def reading(domain, folder, options):
    """All but the search: reading, correcting, keeping the line and laying the mosaic."""
    for suffix in options.formats:
        path, recorded_s = long_line(folder, suffix, laps=options.laps)
        used = cost(sys.executable, "-c", WITHOUT_SEARCH, path, out := path.with_name("run"))
        kept = sum(each.stat().st_size for each in out.rglob("*.*")) / 1e6
        print(
            f"{path.name}, {megabytes_of(path):,.0f} MB, {recorded_s:,.0f} s recorded: "
            f"{recorded_s / used.cpu_seconds:.0f} times real time in CPU time, without the search; "
            f"peak {used.megabytes:.0f} MB; {kept:.0f} MB kept"
        )


def memory(domain, folder, options):
    """Also how long a new review app takes to give a first screen of the map and of the line."""
    for size in (20, 2000):
        line = long_line(folder, options.formats[0], megabytes=size, samples=options.samples)
        out = timed(*line, options)
        shutil.rmtree(line[0].parent)
        times = [float(cost(sys.executable, "-c", VIEW, out).output) for _ in range(3)]
        print(f"  its map and its line open in {np.median(times) * 1000:.0f} CPU ms")


def megabytes_of(path):
    return sum(each.stat().st_size for each in [path, *companions(path)]) / 1e6


def sizing(domain, folder, options):
    """The CPU time and the disk space that one image costs, with its run."""
    for name, side, total in (("classify", 512, 100), ("scan", 1024, 12)):
        images, out = folder / f"{name}-images", folder / f"{name}-run"
        images.mkdir()
        for number, example in enumerate(draw_examples("sonar", count=total, size=side)):
            Image.fromarray(example.pixels).save(images / f"{number}.jpg")
        domain.classify(images / "0.jpg")
        started = time.process_time()
        list(
            domain.classify_many(images, out=out)
            if name == "classify"
            else scan(domain, images, out).records
        )
        seconds = (time.process_time() - started) / total
        kept = sum(each.stat().st_size for each in out.rglob("*.*"))
        print(
            f"{name}, {side} px: {seconds * 1000:.0f} CPU ms and "
            f"{kept / total / 1000:.0f} KB an image; "
            f"a million a day keep {seconds * 1e6 / 86_400:.1f} cores busy"
        )


def main():
    parts = {each.__name__: each for each in (recall, real, speed, sizing, memory, reading)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["recall", "real", "speed", "sizing"], help=", ".join(parts)
    )
    parser.add_argument("--lines", type=int, default=10, help="simulated lines of 400 m")
    parser.add_argument("--seed", type=int, default=100, help="of the first line")
    parser.add_argument("--formats", nargs="+", default=list(WRITERS), choices=WRITERS)
    parser.add_argument("--laps", type=int, default=2, help="of 400 m, in a line that is timed")
    parser.add_argument("--samples", type=int, default=8192, help="to a side, in a large file")
    parser.add_argument("--model", type=Path)
    options = parser.parse_args()
    domain = hybrid.load("sonar", model=options.model)
    with TemporaryDirectory() as folder:
        options.scratch = folder
        for name in options.parts:
            parts[name](domain, Path(folder), options)


if __name__ == "__main__":
    main()
