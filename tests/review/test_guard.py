import io
import json
import re
import socket
from dataclasses import replace

import pytest
from PIL import Image

from hybrid.review.routes.site import MAX_UPLOAD
from hybrid.runs.reviews import all_reviews

MARKUP = '<img src=x onerror="alert(1)">'


def test_every_route_needs_the_token(client, run):
    client.event_hooks["request"] = []
    paths = client.app.openapi()["paths"]
    assert len(paths) > 12
    for path, methods in paths.items():
        for method in methods:
            for query in "", "?token=", "?token=wrong", "?token=é":
                address = re.sub(r"\{\w+\}", "2", path) + query
                assert client.request(method, address, json={"action": "reject"}).status_code == 401
    assert not all_reviews(run)


@pytest.mark.parametrize(
    "header",
    [
        {"host": "example.invalid"},
        {"host": "127.0.0.1.example.invalid:8000"},
        {"origin": "http://example.invalid"},
        {"origin": "http://127.0.0.1:8001"},
        {"origin": "null"},
    ],
)
def test_another_host_or_origin_is_refused_even_with_the_token(client, run, header):
    assert (
        client.post("/case/2/reviews", json={"action": "reject"}, headers=header).status_code == 403
    )
    assert not all_reviews(run)


@pytest.mark.parametrize(
    "path", ["/run.sqlite", "/docs", "/openapi.json", "/case/99", "/case/..%2Frun.sqlite/picture"]
)
def test_nothing_but_the_runs_records_is_served(client, path):
    assert client.get(path).status_code == 404


def test_pages_load_nothing_from_elsewhere(client):
    for path in "/", "/case/2", "/rules", "/export":
        response = client.get(path).raise_for_status()
        assert "default-src 'none'" in response.headers["content-security-policy"]
        assert not re.search(r'(src|href|action)="(\w+:)?//', response.text)


def test_an_upload_has_a_limit_and_must_be_an_image(client, run):
    before = len(run)
    assert client.post("/upload", content=bytes(MAX_UPLOAD + 1)).status_code == 413
    refused = client.post("/upload", params={"name": "notes.txt"}, content=b"words")
    assert (refused.status_code, refused.text[:24]) == (400, "notes.txt: not a JPEG, P")
    assert len(run) == before


def test_an_uploads_name_is_never_a_path(client, folder, run):
    file = io.BytesIO()
    Image.open("pictures/ship-1.png").save(file, "TIFF")
    before = set(folder.parent.rglob("*"))
    client.post("/upload", params={"name": "../up.tif"}, content=file.getvalue())
    assert set(folder.parent.rglob("*")) == before
    assert [each.label for each in run.records() if each.image == "up.tif"] == ["Ship"]


def test_names_and_comments_stay_text(client, run, ids):
    id = ids["ship-1"]
    run.update(id, replace(run.entry(id).record, image=MARKUP))
    client.post(
        f"/case/{id}/reviews", json={"action": "accept", "comment": MARKUP, "reviewer": MARKUP}
    )
    for path in "/", f"/case/{id}", "/export", f"/?search={MARKUP}&label={MARKUP}":
        page = client.get(path).text
        assert "&lt;img src=x" in page
        assert "<img src=x" not in page


@pytest.mark.parametrize(
    ("decision", "cause"),
    [
        ({"action": "relabel", "label": "Shop"}, 'Did you mean "Ship"'),
        ({"action": "correct", "facts": {"shadow": "lots"}}, "lots"),
        ({"action": "correct"}, "no fact"),
        ({"action": "comment", "comment": " "}, "empty"),
        ({"action": "comment", "comment": "x" * 20_001}, "at most 20000"),
        ({"action": "comment", "comment": "\ud800"}, "comment"),
        ({"action": "delete"}, "action"),
    ],
)
def test_a_bad_decision_names_its_cause_and_is_not_kept(client, run, ids, decision, cause):
    response = client.post(
        f"/case/{ids['ship-1']}/reviews",
        content=json.dumps(decision),
        headers={"content-type": "application/json"},
    )
    assert response.status_code in (400, 422)
    assert cause in response.text
    assert not all_reviews(run)


def test_a_port_in_use_is_an_error_with_the_fix(folder, run_hybrid):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run_hybrid("review", folder, "--port", taken.getsockname()[1], status=1)
    assert "leave --port out" in result.stderr
