"""Serve a run on this machine only."""

import os
import secrets
import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from hybrid.core.errors import HybridError
from hybrid.review.app import create_app
from hybrid.review.guard import HOST
from hybrid.review.session import ReviewSession


def serve(session: ReviewSession, *, port: int, ready: Callable[[str], None]) -> None:
    """Run until interrupted. `ready` gets the link once it works. Port 0 is any free one."""
    token = secrets.token_urlsafe(24)
    # The access log is off because each address holds the token.
    # uvicorn's own logging set-up would close every handler of the program that embeds the server.
    config = uvicorn.Config(
        create_app(session, token),
        log_config=None,
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=5,
    )
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        cause = os.strerror(error.errno or 0)
        raise HybridError(f"Port {port}: {cause}. Choose another, or leave --port out.") from error
    # Accepted connections inherit this. Without it a page's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    with listener, suppress(KeyboardInterrupt):
        ready(f"http://{HOST}:{listener.getsockname()[1]}/?token={token}")
        uvicorn.Server(config).run([listener])
