"""Drawing through the app's routes, on a folder of pictures and on a run."""

import json
from contextlib import ExitStack

import numpy as np
import pytest
from fastapi.testclient import TestClient

import hybrid
from hybrid.annotations import load
from hybrid.review.app import create_app
from hybrid.review.session import ReviewSession
from hybrid.review.teaching.drawing_session import DrawingSession
from hybrid.review.teaching.pictures import key_of
from hybrid.review.teaching.strokes import SentStroke
from hybrid.review.teaching.workspace import WorkspaceSession, is_teachable, workspace_run
from hybrid.runs.outlines import outlined
from tests.review.roofs import roof

DAB = {"tool": "brush", "points": [[0.3, 0.5]], "width": 0.1, "cue": "moss"}


@pytest.fixture
def root(tmp_path):
    """The pictures lie in the folder itself, two of them share a name, and one is damaged."""
    for seed, name in enumerate(["a.png", "a.jpg", "north/b.png"]):
        roof(tmp_path / "my roofs" / name, seed, moss=(0.3, 0.5))
    (tmp_path / "my roofs/cut off.jpg").write_bytes(
        (tmp_path / "my roofs/a.jpg").read_bytes()[:900]
    )
    return (tmp_path / "my roofs").resolve()


@pytest.fixture
def app(root):
    with ExitStack() as stack:
        session = WorkspaceSession(stack.enter_context(workspace_run(root, None)), reviewer="me")
        client = stack.enter_context(TestClient(create_app(session, "t"), "http://127.0.0.1"))
        client.params = {"token": "t"}
        assert "4 so far" in client.get("/").text
        assert client.get("/rules").status_code == 400
        assert client.post("/teach/start", json={"name": "roofs", "cues": "moss; "}).is_success
        yield client


def test_a_folder_of_other_things_is_no_workspace(tmp_path, run_hybrid):
    (tmp_path / "notes").mkdir()
    assert is_teachable(tmp_path / "notes")
    (tmp_path / "notes" / "plan.txt").write_text("")
    assert "is not a run" in run_hybrid("review", "notes", status=1).output
    assert [each.name for each in (tmp_path / "notes").iterdir()] == ["plan.txt"]


def test_each_picture_keeps_its_own_marks_and_undo_spares_another_programs_edit(app, root):
    first, second = (f"/draw/{key_of(root / name)}" for name in ("a.png", "a.jpg"))
    app.post(f"{first}/strokes", json=DAB)
    app.post(f"{second}/strokes", json=DAB | {"denies": True})
    said = {each.image.name: (len(each.shapes), len(each.absent)) for each in load(root, None)}
    assert said == {"a.png": (1, 0), "a.jpg": (0, 1), "b.png": (0, 0), "cut off.jpg": (0, 0)}

    drawn = (root / "a.json").read_bytes()
    app.post(f"{first}/undo")
    assert not (root / "a.json").exists()
    assert "nothing to undo" in app.post(f"{first}/undo").json()["message"]
    app.post(f"{first}/undo", params={"redo": True})
    assert (root / "a.json").read_bytes() == drawn

    (root / "a.json").write_text(json.dumps(json.loads(drawn) | {"note": "from labelme"}))
    assert app.post(f"{first}/undo").status_code == 409
    app.post(f"{first}/strokes", json=DAB | {"tool": "eraser", "width": 0.3})
    stored = json.loads((root / "a.json").read_text())
    assert (stored["shapes"], stored["note"]) == ([], "from labelme")


def test_a_stroke_or_an_undo_that_is_stopped_loses_no_mark(root, stopped_at_each_write):
    with workspace_run(root, None) as run:
        session = WorkspaceSession(run, reviewer="me")
        client = TestClient(create_app(session, "t"), "http://127.0.0.1")
        client.post("/teach/start?token=t", json={"name": "roofs", "cues": "moss"})
        drawing, key = DrawingSession(session, "roofs"), key_of(root / "a.png")
        drawing.draw(key, SentStroke(**DAB))
        first, stroke = (root / "a.json").read_bytes(), DAB | {"points": [[0.8, 0.2]]}
        for _ in stopped_at_each_write(lambda: drawing.draw(key, SentStroke(**stroke))):
            assert (root / "a.json").read_bytes() == first
            assert len(drawing.pictures.annotation(key).shapes) == 1
        for _ in stopped_at_each_write(lambda: drawing.pictures.undo(key)):
            assert len(drawing.pictures.annotation(key).shapes) == 2
        assert (root / "a.json").read_bytes() == first


@pytest.mark.parametrize(
    "points", [[[0.3, 0.5]], [[0.12, 0.26], [0.48, 0.74]]], ids=["click", "box"]
)
def test_a_snap_finds_the_edge(app, root, points):
    key = key_of(root / "north/b.png")
    app.post(f"/draw/{key}/strokes", json=DAB | {"tool": "snap", "points": points})
    found = load(root / "north", None)[0].maps()["moss"] == 1
    rows, columns = np.mgrid[:180, :240]
    disc = np.hypot(columns - 72, rows - 90) <= 34
    assert (found & disc).sum() / (found | disc).sum() > 0.9


def test_a_new_cue_gets_a_class_and_changes_no_other_verdict(app, root):
    assert "Loose tile" in app.post("/teach/cues", json={"cue": "Loose  tile"}).json()["message"]
    domain = hybrid.load(workspace=root)
    levels = [("one", "two"), ("zero", "two"), ("zero", "zero")]
    labels = [domain.reason(moss=moss, loose_tile=tile).label for moss, tile in levels]
    assert labels == ["Moss", "Loose_tile", "None_Seen"]
    for name, cause in {"moss": "already", "<b>": "cannot be a name", "Background": "own"}.items():
        assert cause in app.post("/teach/cues", json={"cue": name}).text


def test_bad_input_is_refused_with_its_cause(app, root):
    strokes = f"/draw/{key_of(root / 'a.png')}/strokes"
    for change, cause in [
        ({"cue": "rust"}, 'no cue "rust"'),
        ({"points": [[5, 5]]}, "off the picture"),
        ({"tool": "polygon"}, "off the picture"),
        ({"tool": "snap", "points": [[-1, 0.5]]}, "Nothing stands out"),
        ({"points": [[0, 0]] * 10_001}, "at most 10000"),
    ]:
        assert cause in app.post(strokes, json=DAB | change).text
    assert "no longer in the folder" in app.post("/draw/0/strokes", json=DAB).text
    assert "nothing to learn from" in app.post("/teach/save").text
    assert (
        "x.png: not a JPEG"
        in app.post("/teach/pictures", params={"name": "x.png"}, content=b"x").text
    )
    assert not list(root.glob("*.json"))

    before = (root / "a.png").read_bytes()
    for _ in range(2):
        other = (root / "north/b.png").read_bytes()
        app.post("/teach/pictures", params={"name": "../a.png"}, content=other)
    assert (root / "a.png").read_bytes() == before and len(list(root.glob("a-*.png"))) == 1


def test_a_reviewer_corrects_the_models_map_of_a_record(client, run, ids, sonar):
    page = client.post(f"/case/{ids['ship-1']}/draw").json()["go"]
    assert "ship-1" in client.get(page).text
    assert outlined(run, "sonar", sonar.vocabulary) == {}
    here = page.partition("?")[0]
    left = {"tool": "polygon", "points": [[0, 0], [0.5, 0], [0.5, 1], [0, 1]], "cue": "object"}
    client.post(f"{here}/strokes", json=left | {"denies": True})
    (partly,) = outlined(run, "sonar", sonar.vocabulary).values()
    np.testing.assert_equal(partly.maps((2, 1)), {"object": [[0, np.nan]]})

    shown = client.get(f"{here}/map", params={"source": "model"}).json()["map"]
    client.post(f"{here}/accept", json={"map": shown})
    finished = outlined(run, "sonar", sonar.vocabulary)[ids["ship-1"]]
    assert not finished.partial and finished.maps((2, 1))["object"][0, 0] < 0.001
    assert finished.coverage()["object"] > 0.005
    assert client.post(f"{here}/next", json={"keys": []}).json()["go"] != page


def test_the_app_takes_up_a_copy_of_a_built_in_domain_that_another_program_makes(run):
    session = ReviewSession(run, reviewer="me")
    assert session.domain("sonar").origin["workspace"] is None
    hybrid.new("sonar", original="sonar", workspace=session.workspace)
    assert session.domain("sonar").files.root == session.workspace
