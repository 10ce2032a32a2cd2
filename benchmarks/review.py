"""The review app at 1,000 and 100,000 records, and a correction against one Pellet call."""

import argparse
import subprocess
from itertools import cycle
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import inputs
from measure import HYBRID, seconds

import hybrid
from hybrid.reasoning.pellet import realize


def milliseconds(call, repeats):
    call()
    return 1000 * seconds(call, repeats)


def measure(folder, size):
    """Over HTTP, to a server in its own process."""
    command = [*HYBRID, "review", folder]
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
    sizes, results = (1000, parser.parse_args().records), []
    for size in sizes:
        with TemporaryDirectory() as folder:
            inputs.run(Path(folder), size)
            results.append(measure(folder, size))
    small, large = results
    print(f"{'ms, with records:':34}{sizes[0]:9,}{sizes[1]:9,}    ratio")
    for name in small:
        print(f"{name:34}{small[name]:9.1f}{large[name]:9.1f}{large[name] / small[name]:9.2f}")
    triples = hybrid.load("sonar").rulebook.theory.triples
    pellet = milliseconds(lambda: realize(triples, [[]]), 3)
    print(
        f"One Pellet call: {pellet:.0f} ms, {pellet / large['correction']:.0f} times a correction"
    )


if __name__ == "__main__":
    main()
