"""The FastAPI app: its guards, its errors and its routes."""

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import PlainTextResponse
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware

from hybrid.core.errors import HybridError
from hybrid.core.failures import describe
from hybrid.review.guard import Guard
from hybrid.review.routes import case, export, queue, rules
from hybrid.review.routes.site import MAX_UPLOAD, Site
from hybrid.review.session import ReviewSession


def create_app(session: ReviewSession, token: str) -> FastAPI:
    app = FastAPI(
        openapi_url=None,  # FastAPI's own documentation pages load scripts from the internet
        redirect_slashes=False,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.site = Site(session, token)
    for routes in queue, case, rules, export:
        app.include_router(routes.router)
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
    else:
        status, message = 400 if isinstance(error, HybridError) else 500, describe(error)
    if "text/html" not in request.headers.get("accept", ""):
        return PlainTextResponse(message.encode(errors="replace"), status)
    response = request.app.state.site.page("error.html", message=message)
    response.status_code = status
    return response
