"""A survey of simulated data that release 0.1 scanned and reviewed. Never rewrite its files.

The wreck was accepted, the mine rejected, the body relabelled and the aircraft's shape corrected.
The contact in `usb` was relabelled, and then dropped by a scan while its disk was unplugged.
"""

import json
import shutil
import sqlite3
from contextlib import closing
from itertools import product
from pathlib import Path

import pytest

import hybrid
from hybrid.perception.boxes import overlap
from hybrid.runs.queue import page
from hybrid.survey.scan import scan

STORED = Path(__file__).parent / "format-1"
DECISIONS = {
    "human": ("relabelled", "Fish"),
    "line": ("accepted", "Ship"),
    "mine": ("rejected", None),
    "plane": ("corrected", {"shape": "hull"}),
    "unknown": ("relabelled", "Mine"),
}


@pytest.fixture
def project(tmp_path):
    return shutil.copytree(STORED / "reviewed-scan", tmp_path / "project")


def decisions(run):
    said = [(Path(it.record.image).stem, it.decision) for it in run.entries() if it.reviewed]
    return {name: (it["outcome"], it["corrections"] or it["label"]) for name, it in said}


def test_it_opens_with_its_decisions(project):
    with hybrid.Run.open(project / "survey") as run:
        assert decisions(run) == DECISIONS
        assert [each.label for each in run.records()] == ["Fish", "Ship", "Ship", None]
        assert [each.id for each in page(run, search="wreck").entries] == [2]
        assert run.query("PRAGMA foreign_key_check") == []


@pytest.mark.parametrize("folder", ["day", "renamed"])
def test_todays_model_keeps_every_decision_and_doubles_nothing(project, sonar, folder):
    (project / "day").rename(project / folder)
    survey = scan(sonar, [project / folder, project / "usb"], project / "survey")
    assert len(survey.summaries) == len(DECISIONS) and survey.dismissed == 1
    with hybrid.Run.open(project / "survey") as run:
        assert decisions(run) == DECISIONS
        entries = [each for each in run.entries() if not each.superseded]
    decided = [each.record for each in entries if each.reviewed]
    (wreck,) = (each for each in decided if each.extra["ping"])
    assert wreck.provenance["model"] == sonar.detector.sha256
    for one, other in product(decided, (each.record for each in entries if not each.reviewed)):
        assert one.image != other.image or overlap(one.extra["box"], other.extra["box"]) < 0.2
    assert len(decided) == len(DECISIONS) and {each.extra["sightings"] for each in decided} == {1}
    assert "the wreck" in (project / "survey/contacts.html").read_text("utf-8")


def test_pages_that_no_contact_points_to_are_removed(project, sonar):
    with closing(sqlite3.connect(project / "survey/run.sqlite")) as db, db:
        db.execute("INSERT INTO names VALUES ('line-2', '../day/line.xtf#[1, 2, 3, 4]')")
    for name in "line-2.html", "line-2.png", "notes.html":
        (project / "survey" / name).touch()
    scan(sonar, [], project / "survey")
    assert not list(project.glob("survey/line-2.*")) and (project / "survey/notes.html").exists()


def test_a_picture_that_was_dropped_on_the_app_stays_and_is_no_contact(project, sonar):
    with closing(sqlite3.connect(project / "survey/run.sqlite")) as db, db:
        db.execute("INSERT INTO jobs VALUES ('upload:0a', '')")
        db.execute(
            "INSERT INTO records (key, source, position, domain, record) SELECT 'upload:0a',"
            " 'upload:0a', 0, domain, json_remove(record, '$.box', '$.rank') FROM records LIMIT 1"
        )
    survey = scan(sonar, [], project / "survey")
    assert [each.extra["rank"] for each in survey.records] == [1, 2, 3, 4, None]
    with hybrid.Run.open(project / "survey") as run:
        assert sum("box" not in each.extra for each in run.records()) == 1


def test_a_copy_of_an_old_project_uses_its_own_workspace(tmp_path):
    original = shutil.copytree(STORED, tmp_path / "original")
    with closing(sqlite3.connect(original / "run/run.sqlite")) as db, db:
        db.execute(
            "UPDATE about SET value = ? WHERE name = 'workspace'", [json.dumps(str(original))]
        )
    copy = shutil.copytree(original, tmp_path / "copy")
    for project in copy, original:
        with hybrid.Run.open(project / "run") as run:
            assert Path(run.about["workspace"]) == project
