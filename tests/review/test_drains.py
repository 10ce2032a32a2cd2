"""A monitor's folder is reviewed by drain."""

import csv
import json
import re
import shutil
from contextlib import contextmanager

import pytest
from fastapi.testclient import TestClient
from hypothesis import given
from hypothesis import strategies as st

from hybrid.review.app import create_app
from hybrid.review.drains.map_points import extent, in_view
from hybrid.review.drains.work_list import Drain
from hybrid.review.routes import drains
from hybrid.review.session import ReviewSession
from hybrid.runs import Run

from ..monitor.conftest import drain, street  # noqa: F401


@contextmanager
def reviewing(folder, **options):
    with Run.open(folder) as run:
        app = create_app(ReviewSession(run, reviewer="Ann", **options), "key")
        with TestClient(app, base_url="http://127.0.0.1:8000") as client:
            client.params = {"token": "key"}
            yield client


def listed(client, **query):
    page = client.get("/drains", params=query).raise_for_status().text
    return re.findall(r'<span class="name"><b>(.*?)</b>', page)


def opened(client, id):
    """The record on a drain's page, and the page."""
    page = client.get("/drain", params={"id": id}).raise_for_status().text
    return re.search(r'id="case" data-id="(\d+)"', page)[1], page


def decide(client, record, action, **said):
    return client.post(
        f"/case/{record}/reviews", json={"action": action, **said}
    ).raise_for_status()


@pytest.fixture
def town(street):  # noqa: F811
    street.list("id,folder,street", "A,A,Mill Lane", "Bé 2/1,B,The Quay", "C,C,Mill Lane")
    for camera, scene in zip("ABC", ["clear", "leaves", "litter"], strict=True):
        street.send(camera, scene, 3)
    street.round()
    return street


def test_the_list_is_in_rank_and_search_finds_ids_and_streets(town, monkeypatch):
    with reviewing(town.out) as client:
        assert listed(client) == [row["camera"] for row in town.rows()] == ["Bé 2/1", "C", "A"]
        assert listed(client, search="MILL lane") == ["C", "A"]
        assert listed(client, search="bÉ 2") == ["Bé 2/1"]
        assert listed(client, search="mill", group="attend") == ["C"]
        # A decision on one page makes the next skip nothing.
        monkeypatch.setattr(drains, "PAGE", 1)
        assert "start=C" in client.get("/drains").text
        decide(client, opened(client, "Bé 2/1")[0], "relabel", label="No_Blockage")
        assert listed(client, start="C") == ["C"] and listed(client, done="yes") == ["Bé 2/1"]
        assert client.get("/drain", params={"id": "Z"}).status_code == 404
        assert client.get("/place").status_code == 404


def test_the_picture_on_the_screen_can_be_decided_after_more_rounds_and_a_night(town):
    with reviewing(town.out) as client:
        record, _ = opened(client, "C")
        for scene in "litter", "night":
            town.send("C", scene, 4)
            town.round()
        shutil.rmtree(town.folder / "C")
        newer, page = opened(client, "C")
        assert newer != record and "Cannot see" in page and 'id="label">Partially Blocked' in page
        assert client.get(f"/case/{newer}/picture").headers["content-type"] == "image/png"
        answer = decide(client, record, "relabel", label="Fully_Blocked").json()
        assert "Fully Blocked: C is number 2" in answer["message"]
        table = client.get("/export/files/csv").text
        assert "C,Mill Lane,attend,Fully_Blocked" in table
    assert town.round().work_list[1]["reviewer"] == "Ann"
    with reviewing(town.out) as client:
        assert opened(client, "C")[0] == record
        client.post(answer["undo"]).raise_for_status()
        assert opened(client, "C")[0] == newer


def test_a_photo_is_moved_and_moved_back_and_the_list_agrees_with_its_file(run_hybrid):
    run_hybrid("simulate", "--crew", 3, "--out", "crew")
    run_hybrid("monitor", "crew/photos", "--assets", "crew/gullies.csv", "--out", "out")
    with reviewing("out") as client:
        first = listed(client)
        record, _ = opened(client, first[0])
        undos = [
            client.post(f"/place/{record}", json=where).raise_for_status().json()["undo"]
            for where in ({"drain": first[-1].lower()}, {"position": [50.5, -1]}, {})
        ]
        for undo in reversed(undos):
            table = csv.DictReader(client.get("/export/files/csv").text.splitlines())
            assert listed(client) == [row["camera"] for row in table] != first
            client.post(undo).raise_for_status()
        assert listed(client) == first
        assert 'no drain "G0"' in client.post(f"/place/{record}", json={"drain": "G0"}).text

    # With no monitor, the photos are still on a map and in its exports.
    run_hybrid("classify", "crew/photos", "--out", "run")
    with reviewing("run") as client:
        assert client.get("/").text.count("<circle") >= 3
        assert client.get("/export/reviewed.gpx").text.count("<wpt") >= 3


def test_a_folder_of_release_0_1_is_reviewed_before_its_next_round(tmp_path, repository):
    workspace = shutil.copytree(repository / "tests/stored/format-1", tmp_path / "hulls")
    with reviewing(workspace / "monitor", workspace=workspace) as client:
        assert listed(client) == ["A"]
        record, page = opened(client, "a")
        assert "Sets the state" in page and "51.50000, -0.10000" in page
        decide(client, record, "relabel", label="Clear")
    lines = (workspace / "monitor/events.jsonl").read_text("utf-8").splitlines()
    assert [json.loads(line)["state"] for line in lines] == ["Wreck", "Clear"]


@given(
    st.floats(-180, 180),
    st.lists(st.tuples(st.floats(-1, 1), st.floats(-1, 1)), min_size=1, max_size=30),
)
def test_a_map_that_fits_them_shows_the_most_urgent_also_across_the_date_line(middle, offsets):
    places = [(north, (middle + east + 180) % 360 - 180) for north, east in offsets]
    found = [Drain(str(at), "", *place, 2, (at,), "") for at, place in enumerate(places)]
    found.append(Drain("nowhere", "", None, None, 2, (99,), ""))
    west, south, east, north = extent(found)
    shown = in_view(found, (west - 0.01, south - 0.01, east + 0.01, north + 0.01))
    assert east - west < 2.001 and shown[0] == found[0] and shown == sorted(shown, key=found.index)
    for each in found[:-1]:
        assert any(abs(each.latitude - other.latitude) < 0.03 for other in shown)
