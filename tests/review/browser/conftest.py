import os
import shutil
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from hybrid.review.app import create_app
from hybrid.review.session import ReviewSession
from hybrid.runs import Run

NO_BROWSER = "needs Playwright, and Chromium or Chrome on the PATH (or in HYBRID_BROWSER)"
NAMES = os.environ.get("HYBRID_BROWSER", "chromium"), "chromium-browser", "google-chrome"
PATIENCE_MS = 60_000

playwright = pytest.importorskip("playwright.sync_api", reason=NO_BROWSER)


@pytest.fixture(scope="package")
def browser():
    program = next(filter(None, map(shutil.which, NAMES)), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(NO_BROWSER)
    playwright.expect.set_options(timeout=PATIENCE_MS)
    with playwright.sync_playwright() as started:
        yield started.chromium.launch(executable_path=program)


@pytest.fixture
def tabs(browser):
    """Opens a link in a new tab. A script error, or a request to elsewhere, fails the test."""
    faults, ours = [], ("http://127.0.0.1:", "data:")
    with browser.new_context(viewport={"width": 1280, "height": 800}) as context:
        context.set_default_timeout(PATIENCE_MS)
        context.on("weberror", lambda each: faults.append(each.error))
        context.on("request", lambda each: each.url.startswith(ours) or faults.append(each.url))

        def open_tab(link):
            page = context.new_page()
            page.goto(link)
            return page

        yield open_tab
    assert not faults


@contextmanager
def serving(folder, *, port=0, reviewer="analyst"):
    """The app's link. It runs on a thread, which starts far sooner than a process."""
    token = os.urandom(8).hex()
    with ExitStack() as stack:
        session = ReviewSession(stack.enter_context(Run.open(folder)), reviewer=reviewer)
        listener = stack.enter_context(socket.create_server(("127.0.0.1", port)))
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        config = uvicorn.Config(create_app(session, token), log_config=None, ws="none")
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        stack.callback(thread.join)
        stack.callback(setattr, server, "should_exit", True)
        yield f"http://127.0.0.1:{listener.getsockname()[1]}/?token={token}"


@pytest.fixture
def link(folder):
    with serving(folder) as link:
        yield link


@pytest.fixture
def page(link, tabs):
    return tabs(link)
