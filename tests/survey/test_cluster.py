"""A real scheduler and two worker processes, started as the manual says, on this machine only."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

import hybrid
from hybrid.survey.scan import scan

LOCAL = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
RULES = "anything: Image(?i) ^ object_at_least(?i, zero) -> Unknown_Contact(?i)"


@pytest.fixture
def cluster(tmp_path):
    """The scheduler's address, and the workers."""
    started, card = [], tmp_path / "scheduler.json"
    environment = os.environ | {"HYBRID_THREADS": "1", "DASK_TEMPORARY_DIRECTORY": str(tmp_path)}

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOCAL, "--scheduler-file", card]
        started.append(subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny")
        deadline = time.monotonic() + 120
        while not (card.exists() and card.read_text().endswith("}")):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        from distributed import Client

        address = json.loads(card.read_text())["address"]
        with Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield address, started[1:]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_records(
    cluster, line, repository, run_hybrid
):
    address, workers = cluster
    Path("day").mkdir()
    for number in range(5):
        Path(f"day/{number}.xtf").write_bytes(line[0].read_bytes()[: -1 - 40_000 * number])
    Path("day/broken.xtf").write_text("not sonar")
    # The workers run elsewhere, and can have these only from the client.
    Path("mine.swrl").write_text(RULES)
    shutil.copy(repository / "detectors/sonar/model.onnx", "mine.onnx")
    domain = hybrid.load("sonar", rules="mine.swrl", model="mine.onnx")
    local = scan(domain, "day", "local")
    Path("mine.swrl").unlink()

    def kill_one(done, total):
        workers[0].kill()

    remote = scan(domain, "day", "remote", cluster=address, progress=kill_one)
    assert workers[0].wait(10) != 0
    assert remote.records == local.records
    assert remote.records[0].label == "Unknown_Contact"
    assert Path("remote/contacts.csv").read_bytes() == Path("local/contacts.csv").read_bytes()

    run_hybrid("simulate", "--count", 3, "--out", "scenes")
    arguments = "classify", "scenes/images", "--domain", "sonar", "--format", "json"
    assert run_hybrid(*arguments, "--cluster", address).stdout == run_hybrid(*arguments).stdout
