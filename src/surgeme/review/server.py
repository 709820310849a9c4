"""Serving the app on the loopback address."""

import errno
import secrets
import socket
import threading
import warnings
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from surgeme.core.errors import InputError
from surgeme.core.types import PathArg
from surgeme.review.app import create_app
from surgeme.review.workspace import Workspace

_LOOPBACK = "127.0.0.1"


def serve(
    study: PathArg,
    *,
    port: int = 0,
    out: PathArg | None = None,
    jobs: int | None = None,
    browser: bool = True,
    announce: Callable[[str], None] = print,
) -> None:
    """Run the app until it is interrupted. `announce` is given its address, which is secret.

    `study` is a study or a folder of recordings. `port` 0 takes a free one. The report goes into
    `out`, by default the study's folder surgeme-results.
    """
    workspace = Workspace(Path(study), None if out is None else Path(out), jobs)
    token = secrets.token_urlsafe(24)
    with closing(workspace), _listening(port) as listener:
        config = uvicorn.Config(
            create_app(workspace, token),
            log_level="warning",
            access_log=False,  # each address holds the token
            server_header=False,
            proxy_headers=False,
            lifespan="off",
            ws="none",
            timeout_graceful_shutdown=2,
        )
        url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/{token}/"
        announce(url)
        if browser:
            threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
        with suppress(KeyboardInterrupt), warnings.catch_warnings():
            # joblib remarks on each analysis that the user cancels.
            warnings.filterwarnings("ignore", r"\d+ tasks", UserWarning, "joblib")
            uvicorn.Server(config).run([listener])


def _listening(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        why = "is in use" if error.errno == errno.EADDRINUSE else f"is closed ({error.strerror})"
        raise InputError(f"Port {port} {why}. Choose another, or leave --port out.") from None
    # Connections inherit this. Without it, a small reply waits 40 ms for an acknowledgement.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
