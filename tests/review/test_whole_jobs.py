"""A review reaches the files of each kind of run, and the rules of the project that holds it."""

import csv
import os
import shutil
from contextlib import contextmanager
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

from hybrid.review.app import create_app
from hybrid.review.rule_editor import RuleEdit, open_draft, save_edit
from hybrid.review.session import ReviewSession
from hybrid.runs import Run


@contextmanager
def reviewing(folder):
    """Gives a function that relabels a record through the app, which stops at the end."""
    with Run.open(folder) as run:
        app = create_app(ReviewSession(run, reviewer="analyst"), "key")
        with TestClient(app, base_url="http://127.0.0.1:8000") as client:
            yield lambda id, label: client.post(
                f"/case/{id}/reviews?token=key", json={"action": "relabel", "label": label}
            ).raise_for_status()


def table(path):
    with Path(path).open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_relabelled_drain_is_on_the_work_list(run_hybrid, repository):
    Path("A").mkdir()
    os.utime(shutil.copy(repository / "data/drain/clear.jpg", "A"))
    Path("cameras.csv").write_text("id,folder\nA,A\n")
    run_hybrid("monitor", "cameras.csv", "--out", "run", "--agree", 1)
    assert table("run/work-list.csv")[0]["state"] == "No_Blockage"
    with reviewing("run") as relabel:
        relabel(1, "Fully_Blocked")
    (row,) = table("run/work-list.csv")
    assert (row["action"], row["state"]) == ("attend", "Fully_Blocked")


def test_a_relabelled_tile_is_in_the_areas_also_after_a_rename(run_hybrid, repository):
    def verdicts(stem):
        return {row["name"] for row in table(f"run/{stem}.areas.csv") if row["kind"] == "verdict"}

    shutil.copy(repository / "data/seabed/flat.png", "bed.png")
    run_hybrid("scan", "bed.png", "--domain", "seabed", "--out", "run")
    assert "Rock" not in verdicts("bed")
    with reviewing("run") as relabel:
        relabel(1, "Rock")
    assert "Rock" in verdicts("bed")
    run_hybrid("scan", Path("bed.png").rename("bay.png"), "--domain", "seabed", "--out", "run")
    assert "Rock" in verdicts("bay") and not list(Path("run").glob("bed.*"))


@pytest.mark.parametrize("change", [shutil.copytree, shutil.move])
def test_a_rule_is_saved_to_the_project_that_holds_the_run(run_hybrid, repository, change):
    for part in "data", "detectors", "ontology", "rules":
        shutil.copytree(repository / "tests/stored/format-1" / part, Path("first", part))
    run_hybrid("classify", "first/data/hulls", "--workspace", "first", "--out", "first/results")
    before = Path("first/rules/hulls.owl").read_bytes()
    change("first", "second")
    with Run.open("second/results") as run:
        session = ReviewSession(run, reviewer="analyst")
        version = open_draft(session.domain("hulls")).sha256
        swrl = "shaded: Image(?i) ^ shadow_level(?i, three) -> Wreck(?i)"
        save_edit(session, RuleEdit("hulls", version, "", swrl, "A long shadow."))
    assert b"shaded" in Path("second/rules/hulls.owl").read_bytes()
    assert not Path("first").exists() or Path("first/rules/hulls.owl").read_bytes() == before
