"""The review app at 1,000 and 100,000 records, and a correction against one Pellet call."""

import argparse
import subprocess
import sys
import time
from dataclasses import replace
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import httpx2

import hybrid
from hybrid.runs import Item, Job, Run


def make_run(folder, domain, size):
    """Copies of the examples' records, each with its own name, doubt and position."""
    examples = [each for each in domain.classify_many(domain.files.data) if each.label]
    with Run.open(folder, create=True, about={"kind": "classify", **domain.origin}) as run:
        items = (
            Item(
                str(n),
                replace(
                    record,
                    image=f"tile-{n}.png",
                    probability=n * 0.618 % 1,
                    extra={"latitude": 48 + n % 300 / 1e4, "longitude": n // 300 / 1e4},
                ),
            )
            for n, record in zip(range(size), cycle(examples))
        )
        run.store(Job("copies", ""), items)


def milliseconds(call, repeats):
    call()
    times = []
    for _ in range(repeats):
        started = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - started))
    return median(times)


def measure(folder, size):
    """Over HTTP, to a server in its own process."""
    command = [sys.executable, "-m", "hybrid", "review", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            address, token = server.stdout.readline().strip().split("/?token=")
            with httpx2.Client(
                base_url=address, params={"token": token}, trust_env=False, timeout=120
            ) as client:
                ids, shapes = iter(range(1, size)), cycle(["hull", "airframe", "body"])

                def get(path, **query):
                    return lambda: client.get(path, params=query).raise_for_status()

                def correct():
                    decision = {"action": "correct", "facts": {"shape": next(shapes)}}
                    client.post(f"/case/{next(ids)}/reviews", json=decision).raise_for_status()

                calls = {
                    "queue, first page": get("/"),
                    "queue, a page in the middle": get("/", after=f"6.5_{size // 2}"),
                    "queue, three filters": get("/", label="Ship", rule="wreck", done="no"),
                    "queue, search for a common word": get("/", search="tile"),
                    "queue, search for one name": get("/", search="tile-777.png"),
                    "one case": get("/case/500"),
                    "rules": get("/rules"),
                    "correction": correct,
                }
                return {name: milliseconds(call, 15) for name, call in calls.items()}
        finally:
            server.terminate()


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--records", type=int, default=100_000)
    sizes, domain, results = (1000, parser.parse_args().records), hybrid.load("sonar"), []
    for size in sizes:
        with TemporaryDirectory() as folder:
            make_run(Path(folder), domain, size)
            results.append(measure(folder, size))
    small, large = results
    print(f"{'ms, with records:':34}{sizes[0]:9,}{sizes[1]:9,}    ratio")
    for name in small:
        print(f"{name:34}{small[name]:9.1f}{large[name]:9.1f}{large[name] / small[name]:9.2f}")
    direct = hybrid.load("sonar", reasoner="pellet")
    facts = {
        "highlight": "one",
        "shadow": "one",
        "seafloor": "three",
        "object": "one",
        "shape": "hull",
    }
    pellet = milliseconds(lambda: direct.reason(facts), 3)
    print(
        f"One Pellet call: {pellet:.0f} ms, {pellet / large['correction']:.0f} times a correction"
    )


if __name__ == "__main__":
    main()
