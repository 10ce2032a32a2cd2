import os
import socket
import threading
from contextlib import ExitStack, contextmanager

import pytest
import uvicorn

from hybrid.review.app import create_app
from hybrid.review.session import ReviewSession
from hybrid.runs import Run

from .actions import settle

pytest.importorskip("playwright", reason="needs Playwright and Chromium")


@pytest.fixture(scope="module")
def window(browser):
    """One for all of a file's tests. Each test has its own port, and so its own storage."""
    context = browser.new_context(viewport={"width": 1280, "height": 800})
    context.set_default_timeout(60_000)
    context.new_page()  # which keeps it open between tests
    return context


@pytest.fixture
def tabs(window):
    """Opens a link in a new tab. A script error, or a request to elsewhere, fails the test."""
    faults, ours = [], ("http://127.0.0.1:", "data:")
    with ExitStack() as stack:

        def open_tab(link):
            page = stack.enter_context(window.new_page())
            page.on("pageerror", faults.append)
            page.on("request", lambda each: each.url.startswith(ours) or faults.append(each.url))
            page.goto(link)
            settle(page)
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
