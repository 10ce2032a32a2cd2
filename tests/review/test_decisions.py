import csv
import io
import json
import shutil
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile

import pytest

import hybrid
from hybrid import annotations
from hybrid.reports.plot import plot
from hybrid.runs.queue import Position


def say(client, id, action, **more):
    response = client.post(f"/case/{id}/reviews", json={"action": action, **more})
    assert response.status_code == 200, response.text
    return response.json()


def listed(client, name):
    rows = csv.DictReader(
        io.StringIO(client.get("/export/reviewed.csv").content.decode("utf-8-sig"))
    )
    return next(row for row in rows if Path(row["image"]).stem == name)


def test_a_correction_decides_again_beside_the_machines_verdict(client, run, ids):
    before = run.entry(ids["ship-1"]).record
    answer = say(client, ids["ship-1"], "correct", facts={"shape": "airframe"})
    assert 'id="label">Plane<' in answer["parts"]["panel"]
    assert run.entry(ids["ship-1"]).record == before
    row = listed(client, "ship-1")
    assert (row["label"], row["status"], row["machine_label"]) == ("Plane", "corrected", "Ship")
    assert (row["reviewer"], row["corrections"]) == ("analyst", "shape=airframe")
    client.post(f"/reviews/{answer['review']}/undo")
    row = listed(client, "ship-1")
    assert (row["label"], row["reviewer"], row["corrections"]) == ("Ship", "", "")


def test_a_correction_that_leaves_the_class_does_not_cancel_a_relabel(client, ids):
    say(client, ids["ship-1"], "relabel", label="mine")
    say(client, ids["ship-1"], "correct", facts={"length": "30"})
    assert listed(client, "ship-1")["label"] == "Mine"


def test_a_rejected_verdict_exports_no_label(client, ids):
    say(client, ids["seafloor-1"], "reject")
    row = listed(client, "seafloor-1")
    assert (row["label"], row["status"]) == ("", "rejected")


def test_decisions_survive_a_rerun_under_other_rules(client, folder, ids, tmp_path):
    say(client, ids["ship-1"], "accept")
    (tmp_path / "other.swrl").write_text("all: Image(?i) -> Fish(?i)")
    list(hybrid.load("sonar", rules="other.swrl").classify_many("pictures", out=folder))
    row = listed(client, "ship-1")
    assert (row["label"], row["status"], row["machine_label"]) == ("Ship", "accepted", "Fish")


def test_spreadsheets_find_no_formula(client, ids):
    say(client, ids["ship-1"], "accept", reviewer="=1+1", comment="look")
    row = listed(client, "ship-1")
    assert (row["reviewer"], row["comments"]) == ("'=1+1", "'=1+1: look")


def test_training_labels_hold_only_what_people_said(client, ids, sonar, tmp_path):
    say(client, ids["ship-1"], "correct", facts={"shape": "airframe"})
    say(client, ids["ship-2"], "reject")
    say(client, ids["seafloor-1"], "accept")
    ZipFile(io.BytesIO(client.get("/export/labels?domain=sonar").content)).extractall("labels")
    found = annotations.load(tmp_path / "labels", sonar.vocabulary)
    assert not found.findings
    assert {each.label: dict(each.facts) for each in found} == {
        "Plane": {"shape": "airframe"},
        "Seafloor": {},
    }


def test_reviewers_opinions_go_into_fuse(client, ids, run_hybrid):
    for reviewer, label in ("first", "Mine"), ("second", "Plane"), ("first", "Plane"):
        say(client, ids["ship-1"], "relabel", label=label, reviewer=reviewer)
    say(client, ids["ship-1"], "reject", reviewer="third")
    run_hybrid("review", "run", "--export", "out")
    result = run_hybrid(
        "fuse", "out/sonar-opinions.csv", "--rule", "conjunctive", "--format", "json"
    )
    (fused,) = json.loads(result.stdout).values()
    assert fused["belief"]["Plane"] == pytest.approx(1 - 1 / 9, abs=1e-4)
    assert fused["plausibility"]["Ship"] == pytest.approx(1 / 27, abs=1e-4)
    assert "not empty" in run_hybrid("review", "run", "--export", "out", status=1).stderr


def test_a_run_is_reviewed_away_from_its_pictures(client, ids):
    shutil.rmtree("pictures")
    for part in "picture", "map?cue=object", "thumbnail":
        assert client.get(f"/case/{ids['ship-1']}/{part}").headers["content-type"][:6] == "image/"


def test_an_unreadable_file_can_be_opened_but_not_accepted(client, ids):
    assert "not a JPEG" in client.get(f"/case/{ids['broken']}").text
    response = client.post(f"/case/{ids['broken']}/reviews", json={"action": "accept"})
    assert response.status_code == 400


def test_positions_bring_a_plot_and_map_formats(client, run, ids):
    assert "<svg" not in client.get("/").text
    record = run.entry(ids["ship-1"]).record
    run.update(ids["ship-1"], replace(record, extra={"latitude": 48.4, "longitude": -68.8}))
    assert "48.40000, -68.80000" in client.get("/").text
    say(client, ids["ship-1"], "relabel", label="Plane")
    (placed,) = [
        f for f in client.get("/export/reviewed.geojson").json()["features"] if f["geometry"]
    ]
    assert (placed["geometry"]["coordinates"], placed["properties"]["label"]) == (
        [-68.8, 48.4],
        "Plane",
    )


def test_the_plot_keeps_north_up_and_distances_true_across_the_date_line():
    places = [(60, 179.999), (60, -179.999), (60.001, 179.999)]
    origin, east, north = plot([Position(1, *each, None, "decided") for each in places]).points
    assert east[0] - origin[0] == pytest.approx(origin[1] - north[1], rel=0.01)
    assert east[0] > origin[0]
