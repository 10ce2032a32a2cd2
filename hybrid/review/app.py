"""The FastAPI app: its guards, its errors and its routes."""

import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from hybrid.core.errors import HybridError
from hybrid.core.failures import describe
from hybrid.review.guard import STATIC, Guard
from hybrid.review.routes import (
    case,
    decisions,
    drains,
    drawing,
    export,
    imagery,
    learn,
    placing,
    queue,
    rules,
    survey,
    teach,
)
from hybrid.review.routes.site import MAX_UPLOAD, Site
from hybrid.review.session import BrokenRules, ReviewSession
from hybrid.review.teaching.drawing_session import DrawingSessions
from hybrid.workbench.draft import ChangedMeanwhile


def create_app(session: ReviewSession, token: str) -> FastAPI:
    """The app, which answers only requests that hold `token`."""
    mimetypes.add_type("text/javascript", ".js")  # Windows's registry may call it plain text

    @asynccontextmanager
    async def keeping_files_current(app: FastAPI) -> AsyncIterator[None]:
        with session.outputs.following():
            yield

    app = FastAPI(
        lifespan=keeping_files_current,
        openapi_url=None,  # FastAPI's own documentation pages load scripts from the internet
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site, app.state.drawings = Site(session, token), DrawingSessions(session)
    if session.is_workspace:
        app.add_api_route("/", teach.show_teaching)
    of_any_run = queue, case, decisions, rules, export, drawing, teach, learn
    for routes in *of_any_run, survey, imagery, drains, placing:
        app.include_router(routes.router)
    app.mount(STATIC + token, StaticFiles(packages=[("hybrid.review", "static")]))
    for kind in HybridError, OSError, HTTPException, RequestValidationError:
        app.add_exception_handler(kind, _explain_error)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_UPLOAD)
    app.add_middleware(Guard, token=token)
    return app


def _explain_error(request: Request, error: Exception) -> Response:
    """A page where the browser asked for one; else a sentence, which the script shows."""
    if isinstance(error, HTTPException):
        status, message = error.status_code, error.detail
    elif isinstance(error, RequestValidationError):
        first = error.errors()[0]
        status, message = 422, f"{first['loc'][-1]}: {first['msg']}."
    elif isinstance(error, ChangedMeanwhile):
        status, message = 409, str(error)
    else:
        status, message = 400 if isinstance(error, HybridError) else 500, describe(error)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(message.encode(errors="replace"), status)
    broken = error.domain if isinstance(error, BrokenRules) else None
    response = request.app.state.site.page("error.html", message=message, broken=broken)
    response.status_code = status
    return response
