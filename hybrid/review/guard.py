"""Who may talk to the app: this machine's user, holding the printed link, and no other site."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOST = "127.0.0.1"
NAMES = HOST, "localhost"
STATIC = "/static/"  # then the token, so that a script's relative imports carry it too
HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; connect-src 'self'; img-src 'self' data:; "
        "style-src 'self' 'unsafe-inline'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cross-origin-resource-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    """The token travels in each address. A cookie would also go to other ports of this machine."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self.app, self.token = app, token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                added = [(name.encode(), value.encode()) for name, value in HEADERS.items()]
                message["headers"] = [*message["headers"], *added]
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        await (refusal or self.app)(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> PlainTextResponse | None:
        host = request.headers.get("host", "")
        name, _, port = host.partition(":")
        if name not in NAMES or not (port or "80").isdecimal():
            return PlainTextResponse(f"This app answers only at {HOST}.", 403)
        if request.headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("This app does not answer other sites.", 403)
        path, token = request.scope["path"], request.query_params.get("token", "")
        if path.startswith(STATIC):
            token = path.removeprefix(STATIC).partition("/")[0]
        if not secrets.compare_digest(token.encode(), self.token):
            return PlainTextResponse("Open the whole link that `hybrid review` printed.", 401)
        return None
