"""Files that release 0.1 wrote. Every later release must open them, so never rewrite them."""

import json
import shutil
from pathlib import Path

import pytest

import hybrid
from hybrid.runs.decisions import corrections
from hybrid.runs.queue import page
from hybrid.runs.reviews import reviews_of


@pytest.fixture
def workspace(tmp_path):
    return shutil.copytree(Path(__file__).parent / "format-1", tmp_path / "hulls")


def test_the_workspace_and_its_model_pass_their_fixtures(workspace, run_hybrid):
    assert "2 of 2 cases pass" in run_hybrid("test", "--workspace", workspace).stdout


def test_the_run_opens_and_resumes_with_its_review(workspace):
    with hybrid.Run.open(workspace / "run") as run:
        assert [record.label for record in run.records()] == ["Clear", "Wreck"]
        hulls = hybrid.load(workspace=workspace)
        assert len(list(hulls.classify_many(workspace / "data", out=workspace / "run"))) == len(run)
        (wreck,) = page(run, reviewed="yes").entries
        assert wreck.record.label == "Wreck" and run.picture(wreck.id)
        assert corrections(reviews_of(run, wreck.id)) == {"shadow": "three"}


def test_the_monitor_remembers_its_drain_and_repeats_no_event(workspace, run_hybrid):
    (workspace / "cams" / "a").mkdir(parents=True)
    (workspace / "cameras.csv").write_text("id,folder\nA,cams/a\n")
    out = workspace / "monitor"
    run_hybrid(
        "monitor", workspace / "cameras.csv", "--workspace", workspace, "-d", "hulls", "-o", out
    )
    (event,) = map(json.loads, (out / "events.jsonl").read_text("utf-8").splitlines())
    assert (event["id"], event["camera"], event["state"]) == (1, "A", "Wreck")
    assert "Wreck" in (out / "work-list.csv").read_text("utf-8")


def test_the_scan_opens_and_takes_another_file(workspace, run_hybrid):
    run_hybrid("scan", workspace / "data" / "hulls" / "sand.png", "--out", workspace / "scan")
    with hybrid.Run.open(workspace / "scan") as run:
        (ship,) = (each for each in run.entries() if each.record.extra["source"] == "ship.png")
        assert (ship.record.label, ship.record.extra["box"]) == ("Ship", [46, 91, 302, 212])
        assert run.picture(ship.id)
