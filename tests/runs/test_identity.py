"""A picture is known by its content, and a project by where it is now, not by stored paths."""

import json
import shutil
from pathlib import Path

import pytest

import hybrid
from hybrid.runs import Run, jobs
from hybrid.runs.reviews import add_review, undo

STORED = Path(__file__).parents[1] / "stored" / "format-1"


@pytest.fixture
def classified(run_hybrid, repository):
    """Three pictures in a run. The ship has been relabelled; a rerun gives labels by name."""
    Path("photos").mkdir()
    for name in "mine", "plane", "ship":
        shutil.copy(repository / f"data/sonar/{name}-1.png", f"photos/{name}.png")

    def classify(*paths, out="run", status=0):
        arguments = "classify", *paths, "-d", "sonar", "--out", out, "--format", "json"
        return {it["image"]: it for it in json.loads(run_hybrid(*arguments, status=status).stdout)}

    classify("photos")
    with Run.open("run") as run:
        add_review(run, 3, reviewer="ann", action="relabel", label="Fish", comment="a shoal")
    return classify


def relabelled(records):
    return [name for name, record in records.items() if record["label"] == "Fish"]


def test_a_rerun_prints_what_a_person_decided(classified, run_hybrid):
    ship = classified("photos")["photos/ship.png"]
    assert (ship["label"], ship["status"], ship["doubts"]) == ("Fish", "decided", [])
    assert (ship["decision"]["reviewer"], ship["decision"]["machine_label"]) == ("ann", "Ship")
    assert classified()["photos/ship.png"] == ship
    assert "Relabelled by ann" in run_hybrid("classify", "--out", "run").stdout
    assert "ann: a shoal" in run_hybrid("classify", "--out", "run", "--format", "csv").stdout


def test_a_rejected_verdict_is_no_class(classified):
    with Run.open("run") as run:
        add_review(run, 1, reviewer="ann", action="reject")
    mine = classified("photos")["photos/mine.png"]
    assert (mine["label"], mine["decision"]["outcome"]) == (None, "rejected")


def test_corrected_facts_are_decided_again_when_the_picture_is(classified):
    with Run.open("run") as run:
        review = add_review(run, 2, reviewer="ann", action="correct", facts={"length": "77"})
    for options in (), ("--set", "shadow=two"):
        plane = classified("photos", *options)["photos/plane.png"]
        assert plane["facts"]["length"]["number"] == 77
    with Run.open("run") as run:
        undo(run, review.id)
        assert run.entry(2).current == run.entry(2).record


def test_a_renamed_folder_doubles_nothing_and_keeps_its_reviews(classified):
    Path("photos").rename("dive")
    classified("photos", status=1)
    assert relabelled(classified("dive")) == ["dive/ship.png"]
    assert list(classified()) == ["dive/mine.png", "dive/plane.png", "dive/ship.png"]
    with Run.open("run") as run:
        assert run.original(3) == Path("dive/ship.png").resolve()


def test_a_moved_run_doubles_nothing_and_keeps_its_pages(classified):
    explained = "photos/plane.png", "--explain", "--samples", 32
    classified(*explained)
    Path("old").mkdir()
    Path("run").rename("old/run")
    assert relabelled(classified("photos", out="old/run")) == ["photos/ship.png"]
    records = classified(out="old/run")
    assert len(records) == 3
    assert Path(records["photos/plane.png"]["explanation"]["report"]) == Path("old/run/plane.html")


@pytest.mark.parametrize("other", ["mine", "zebra"])
def test_a_review_follows_its_picture_when_names_are_exchanged(classified, other):
    Path("photos/ship.png").rename("held.png")
    Path("photos/mine.png").rename("photos/ship.png")
    Path("held.png").rename(f"photos/{other}.png")
    assert relabelled(classified("photos")) == [f"photos/{other}.png"]
    assert len(classified()) == 3


def test_another_picture_under_the_same_name_has_no_review(classified, repository):
    Path("photos/ship.png").rename("later.png")
    shutil.copy(repository / "data/sonar/ship-2.png", "photos/ship.png")
    assert not relabelled(classified("photos"))
    assert relabelled(classified("later.png")) == ["later.png"]


def test_copies_that_both_exist_are_two_pictures(classified):
    shutil.copy("photos/mine.png", "photos/copy.png")
    assert len(classified("photos")) == len(classified()) == 4


def test_a_page_goes_with_the_verdict_that_it_explains(classified):
    classified("photos/plane.png", "--explain", "--samples", 32)
    assert Path("run/plane.html").exists()
    classified("photos/plane.png", "--set", "shadow=zero")
    assert not list(Path("run").glob("plane.*"))


def test_a_verdict_that_a_person_overruled_has_no_page(classified):
    explained = "photos/plane.png", "--explain", "--samples", 32
    classified(*explained)
    with Run.open("run") as run:
        add_review(run, 2, reviewer="ann", action="accept")
        assert Path("run/plane.html").exists()
        add_review(run, 2, reviewer="ann", action="relabel", label="Ship")
    assert not list(Path("run").glob("plane.*"))
    assert classified(*explained)["photos/plane.png"]["explanation"] is None
    assert not list(Path("run").glob("plane.*"))


def test_a_large_file_is_known_by_samples_but_redone_after_any_write(run, tmp_path, monkeypatch):
    monkeypatch.setattr(jobs, "WHOLE_BYTES", 1000)
    monkeypatch.setattr(jobs, "SAMPLES", 1)
    (path := tmp_path / "line.xtf").write_bytes(bytes(300_000))
    run.store(run.job(path, "model"), [])
    path = path.rename(tmp_path / "renamed.xtf")
    assert run.finished(run.job(path, "model")) == []
    path.write_bytes(bytes(150_000) + b"\1" + bytes(149_999))
    assert run.finished(run.job(path, "model")) is None


@pytest.mark.parametrize("change", [shutil.copytree, shutil.move])
def test_a_copied_or_moved_project_uses_its_own_rules(tmp_path, change):
    first = shutil.copytree(STORED, tmp_path / "first")
    rules = shutil.copy(first / "rules/hulls.owl", first / "rules.owl")
    hulls = hybrid.load("hulls", workspace=first, rules=rules)
    hulls.classify(first / "data/hulls/wreck.png", out=first / "results")
    change(first, second := tmp_path / "second")
    with Run.open(second / "results") as run:
        assert Path(run.about["workspace"]) == second
        assert Path(run.about["rules"]) == second / "rules.owl"


def test_a_run_that_moves_alone_keeps_its_workspace(tmp_path):
    project = shutil.copytree(STORED, tmp_path / "project")
    hulls = hybrid.load("hulls", workspace=project)
    hulls.classify(project / "data/hulls/wreck.png", out=project / "results")
    with Run.open(shutil.move(project / "results", tmp_path)) as run:
        assert Path(run.about["workspace"]) == project
