"""Fixtures for every test folder."""

import errno
import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import suppress
from importlib.util import find_spec
from itertools import count
from pathlib import Path

import pytest
from click.testing import CliRunner, Result
from hypothesis import settings

import hybrid
from hybrid.commands import cli

ROOT = Path(__file__).resolve().parents[1]

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=50, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def isolated_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[Path]:
    """No test, nor any process that one starts, reads or writes the user's own cache."""
    folder = tmp_path_factory.mktemp("cache")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HYBRID_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="session")
def repository() -> Path:
    return ROOT


@pytest.fixture(scope="session")
def shared_data() -> Path:
    """Other people's data, which the project does not hold. Only its absence skips a test."""
    folder = Path(os.environ.get("HYBRID_SHARED_DATA", ROOT.parent / "shared" / "data"))
    try:
        folder.lstat()
    except FileNotFoundError:
        pytest.skip(f"needs the public data sets in {folder} (or set HYBRID_SHARED_DATA)")
    assert any(folder.iterdir()), f"{folder} is empty"
    return folder


@pytest.fixture
def run_hybrid(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Callable[..., Result]:
    """Run the command in this process, in `tmp_path`, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments: object, status: int = 0) -> Result:
        result = CliRunner().invoke(cli, [str(each) for each in arguments], prog_name="hybrid")
        assert result.exit_code == status, result.output
        return result

    return run


class Killed(BaseException):
    """Nothing catches it, as nothing outlives a kill."""


@pytest.fixture(params=[Killed(), OSError(errno.ENOSPC, "No space left on device")], ids=repr)
def stopped_at_each_write(request: pytest.FixtureRequest) -> Callable[..., Iterator[None]]:
    """Run a job until it gets through, and yield after each time that a later write stops it."""

    def attempts(job: Callable[[], object]) -> Iterator[None]:
        for stop in count():
            writes = count()

            def fsync(file: int, writes: Iterator[int] = writes, stop: int = stop) -> None:
                if next(writes) >= stop:
                    raise request.param

            with pytest.MonkeyPatch.context() as patch, suppress(type(request.param)):
                patch.setattr(os, "fsync", fsync)
                job()
                assert stop, "it wrote nothing"
                return
            yield

    return attempts


@pytest.fixture(scope="session")
def sonar(isolated_cache: Path) -> hybrid.Domain:
    return hybrid.load("sonar")


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium. Without it, a test is skipped, or in CI fails."""
    names = "chromium", "chromium-browser", "google-chrome"
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None or not find_spec("playwright"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs Playwright and Chromium")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=60_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)
