"""Runs that are repeated, killed, starved of disk and shared."""

import shutil
import subprocess
import sys

import pytest

import hybrid
from hybrid.runs import Run
from hybrid.runs.reviews import add_review, reviews_of

COUNT = 24


@pytest.fixture
def many(examples, tmp_path):
    (tmp_path / "many").mkdir()
    for number in range(COUNT):
        shutil.copyfile(examples / "ship-1.png", tmp_path / "many" / f"{number:02}.png")
    return tmp_path / "many"


def start(folder, out, **options):
    command = [
        sys.executable,
        "-m",
        "hybrid",
        "classify",
        folder,
        "--out",
        out,
        "--format",
        "jsonl",
    ]
    return subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **options)


def stored(out):
    with Run.open(out) as run:
        assert run.query("PRAGMA integrity_check") == [("ok",)]
        entries = list(run.entries())
        assert len(entries) == len(run) and all(run.picture(entry.id) for entry in entries)
        return [entry.record for entry in entries]


def test_a_rerun_looks_only_at_what_changed(sonar, photos, tmp_path, caplog):
    caplog.set_level("INFO")
    first = list(sonar.classify_many(photos, out=tmp_path / "run"))
    shutil.copyfile(photos / "plane.png", photos / "ship.png")
    second = list(sonar.classify_many(photos, out=tmp_path / "run"))
    assert second[:2] == first[:2] and second[2].label == "Plane"
    assert "not looked at again: 2." in caplog.text
    assert stored(tmp_path / "run") == second


def test_other_facts_are_not_answered_from_the_run(sonar, photos, tmp_path):
    assert sonar.classify(photos / "human.png", out=tmp_path).label == "Human"
    long = sonar.classify(photos / "human.png", out=tmp_path, facts={"length": 20})
    assert long.label == "Unknown_Contact" and stored(tmp_path) == [long]


def test_a_run_moves_together_with_its_images(sonar, photos, tmp_path):
    list(sonar.classify_many(photos, out=photos / "run"))
    moved = photos.rename(tmp_path / "moved")
    list(sonar.classify_many(moved, out=moved / "run"))
    assert len(stored(moved / "run")) == 3


def test_an_unplugged_disk_costs_a_run_nothing(sonar, photos, tmp_path):
    first = sonar.classify(photos / "ship.png", out=tmp_path / "run")
    shutil.rmtree(photos)
    assert sonar.classify(photos / "ship.png", out=tmp_path / "run").status == "error"
    assert stored(tmp_path / "run") == [first]


def test_new_rules_decide_a_run_again_without_images_or_model(sonar, photos, tmp_path, run_hybrid):
    list(sonar.classify_many(photos, out=tmp_path / "run", facts={"length": 3}))
    shutil.rmtree(photos)
    rules = tmp_path / "edit.swrl"
    rules.write_text(
        "short: Image(?i) ^ length(?i, ?m) ^ swrlb:lessThan(?m, 3.5) -> Mine(?i)", encoding="utf-8"
    )
    edited = hybrid.load("sonar", rules=rules, model=tmp_path / "absent.onnx")
    with Run.open(tmp_path / "run") as run:
        review = add_review(run, 1, reviewer="first", action="accept")
        assert (edited.refresh(run), edited.refresh(run)) == (3, 0)
        assert [entry.record.label for entry in run.entries()] == ["Mine"] * 3
        assert reviews_of(run, 1) == [review] and review.label == "Human"
    assert "1 Human" in run_hybrid("classify", "--out", "run").stdout
    assert "2 Mine, 1 Human" in run_hybrid("classify", "--out", "run", "--rules", rules).stdout
    assert "2 Mine, 1 Human" in run_hybrid("classify", "--out", "run").stdout


def test_a_killed_job_resumes_with_nothing_lost_or_doubled(sonar, many, tmp_path):
    for printed in 1, 9:
        with start(many, tmp_path / "run") as process:
            lines = [process.stdout.readline() for _ in range(printed)]
            process.kill()
        assert all(lines) and len(stored(tmp_path / "run")) >= printed
    resumed = list(sonar.classify_many(many, out=tmp_path / "run"))
    assert stored(tmp_path / "run") == resumed == list(sonar.classify_many(many))


def test_a_job_that_runs_out_of_room_says_so_and_resumes(sonar, many, tmp_path):
    resource = pytest.importorskip("resource")
    small = 600_000, 600_000
    process = start(
        many, tmp_path / "run", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, small)
    )
    printed, errors = process.communicate()
    assert process.returncode == 1 and b"run the same command again" in errors
    assert 0 < len(printed.splitlines()) == len(stored(tmp_path / "run")) < COUNT
    assert list(sonar.classify_many(many, out=tmp_path / "run")) == stored(tmp_path / "run")


def test_two_jobs_at_once_share_one_run(many, tmp_path):
    processes = [start(many, tmp_path / "run") for _ in range(2)]
    first, second = (process.communicate()[0] for process in processes)
    assert [process.returncode for process in processes] == [0, 0]
    assert first == second and len(stored(tmp_path / "run")) == COUNT
