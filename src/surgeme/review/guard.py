"""Keeps other web pages and other users of the computer out.

The token is the first part of every path. A cookie would not do: browsers send it to every port
of a host, and so to any other local server.
"""

import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY = 2**25
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d{1,5})?")  # any port, for SSH tunnels
_NOTHING = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
#: For the report and feedback sheets, which carry their own styles and pictures, and no script.
DOCUMENT_POLICY = f"{_NOTHING}; style-src 'unsafe-inline'; img-src data:"
_HEADERS = {
    "Content-Security-Policy": f"{_NOTHING}; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; require-trusted-types-for 'script'",
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        app = self._refusal(scope) or self._app
        await app({**scope, "root_path": f"/{self._token}"}, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host, reads = headers.get("host", ""), scope["method"] in ("GET", "HEAD")
        if not _LOOPBACK.fullmatch(host):  # a site that has pointed its own name at this machine
            return PlainTextResponse("Use the address that `surgeme review` printed.", 403)
        followed_link = reads and headers.get("sec-fetch-dest") == "document"
        foreign = headers.get("sec-fetch-site") in ("cross-site", "same-site") and not followed_link
        if foreign or headers.get("origin", f"http://{host}") != f"http://{host}":
            return PlainTextResponse("Other web pages may not use this app.", 403)
        token, slash, _ = scope["path"][1:].partition("/")
        if not secrets.compare_digest(token.encode(errors="replace"), self._token.encode()):
            return PlainTextResponse(
                "Use the whole address that `surgeme review` printed. It changes at each start.",
                403,
            )
        if "transfer-encoding" in headers or int(headers.get("content-length", 0)) > MAX_BODY:
            return PlainTextResponse(f"An edit may hold at most {MAX_BODY >> 20} MiB.", 413)
        return None if slash else RedirectResponse(f"/{self._token}/")
