"""The web app: its routes, its static pages, and its errors in words."""

import mimetypes
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.responses import Response
from starlette.types import ASGIApp

from surgeme.core.errors import InputError
from surgeme.io.corrections.store import Conflict
from surgeme.review.guard import Guard
from surgeme.review.jobs import in_words
from surgeme.review.routes import edits, labels, results, study, trials
from surgeme.review.routes.replies import reply
from surgeme.review.workspace import Workspace

_STATUS = {
    Conflict: 409,
    InputError: 400,
    OSError: 507,
    RequestValidationError: 422,
    Exception: 500,
}


def create_app(workspace: Workspace, token: str) -> ASGIApp:
    # The Windows registry may call scripts plain text, and browsers then refuse to run them.
    mimetypes.add_type("text/javascript", ".js")
    # Addresses hold the token and errors hold names, so no exporter in the environment gets them.
    private: Any = dict.fromkeys(("tracing", "metrics", "logs", "auto_configure"), False)
    app = FastAPI(openapi_url=None, telemetry=private)
    app.state.workspace = workspace
    for module in (study, edits, trials, labels, results):
        app.include_router(module.router)
    app.mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True))
    for kind in _STATUS:
        app.add_exception_handler(kind, _refused)
    return Guard(app, token)


def _refused(request: Request, error: Exception) -> Response:
    status = next(code for kind, code in _STATUS.items() if isinstance(error, kind))
    words = "The request was not understood." if status == 422 else in_words(error)
    return reply({"error": request.app.state.workspace.shortened(words)}, status)
