"""A run of the shipped examples, with the real detector and rules, and servers for it."""

import shutil
import subprocess
import sys
from contextlib import ExitStack

import pytest

import hybrid
from hybrid.review.session import ReviewSession
from hybrid.runs import Run

pytest.importorskip("fastapi", reason='needs the "review" extra')

from fastapi.testclient import TestClient

from hybrid.review.app import create_app

TOKEN = "a-token"
PICTURES = "ship-1", "ship-2", "plane-1", "seafloor-1"


@pytest.fixture(scope="session")
def first_run(tmp_path_factory, repository):
    root = tmp_path_factory.mktemp("review")
    (root / "pictures").mkdir()
    for name in PICTURES:
        shutil.copy(repository / "data/sonar" / f"{name}.png", root / "pictures")
    (root / "pictures/broken.png").write_text("not a picture")
    list(hybrid.load("sonar").classify_many(root / "pictures", out=root / "run"))
    return root


@pytest.fixture
def folder(first_run, tmp_path, monkeypatch):
    """The test's own copy of the run, beside its pictures."""
    shutil.copytree(first_run, tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "run"


@pytest.fixture
def run(folder):
    with Run.open(folder) as opened:
        yield opened


@pytest.fixture
def ids(run):
    return {
        entry.record.image.rsplit("/")[-1].rsplit("\\")[-1][:-4]: entry.id
        for entry in run.entries()
    }


@pytest.fixture
def client(run):
    app = create_app(ReviewSession(run, reviewer="analyst"), TOKEN)
    with TestClient(app, base_url="http://127.0.0.1:8000") as opened:
        opened.event_hooks["request"] = [_add_token]
        yield opened


@pytest.fixture
def start_server(request):
    """Start `hybrid review` on a free port, and give its process and link."""
    with ExitStack() as stack:

        def start(*options, folder=None):
            command = [
                sys.executable,
                "-m",
                "hybrid",
                "review",
                folder or request.getfixturevalue("folder"),
                "--reviewer",
                "analyst",
                *options,
            ]
            server = stack.enter_context(
                subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
            )
            stack.callback(server.kill)
            return server, server.stdout.readline().strip()

        yield start


def _add_token(request):
    request.url = request.url.copy_set_param("token", TOKEN)
