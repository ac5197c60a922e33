"""Who may call: a holder of the token, or without one this machine alone; and never another web page."""

import hmac
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from reidstream.search.results import MAX_FILE_BYTES
from reidstream_services.api.address import is_loopback

COOKIE = "reidstream"
MAX_JSON_BYTES = 2**20

_HEADERS = {
    "cache-control": "no-store",  # a forgotten person must not live on in a browser's cache
    "content-security-policy": "default-src 'self'; img-src 'self' data:; frame-ancestors 'none'",
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
}


def session_of(token: str) -> str:
    """What a browser keeps in place of the token."""
    return hmac.digest(token.encode(), b"session", "sha256").hex()


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        limit, received = MAX_FILE_BYTES if scope["path"] == "/api/search" else MAX_JSON_BYTES, 0

        async def receive_bounded() -> Message:
            nonlocal received
            message = await receive()
            received += len(message.get("body", b""))
            if received > limit:
                raise _too_large(limit)
            return message

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        try:
            self._check(HTTPConnection(scope), limit)
        except HTTPException as refusal:
            await JSONResponse({"error": refusal.detail}, refusal.status_code, refusal.headers)(
                scope, receive, send_marked
            )
        else:
            await self._app(scope, receive_bounded, send_marked)

    def _check(self, request: HTTPConnection, limit: int) -> None:
        headers, path = request.headers, request.scope["path"]
        if path == "/health":
            return
        host = headers.get("host", "")
        if not self._token and not _names_this_machine(host):
            raise HTTPException(403, "without a token, the api answers only to localhost and 127.0.0.1.")
        if path == "/" or path.startswith("/page/"):
            return  # the page's own files, which hold no data
        # Browsers say whose page asks. Behind a proxy that rewrites Host, only the first header can tell.
        asker, origin = headers.get("sec-fetch-site"), headers.get("origin")
        if asker != "same-origin" and (asker not in (None, "none") or not _is_own(origin, host)):
            raise HTTPException(403, "other web pages may not use this api.")
        if self._token and not _holds(request, self._token):
            message = "this api needs its token. Send `Authorization: Bearer TOKEN`."
            raise HTTPException(401, message, {"www-authenticate": "Bearer"})
        if int(headers.get("content-length", 0)) > limit:
            raise _too_large(limit)


def _names_this_machine(host: str) -> bool:
    try:
        return is_loopback(urlsplit(f"//{host}").hostname or "")
    except ValueError:
        return False


def _is_own(origin: str | None, host: str) -> bool:
    return origin in (None, f"http://{host}", f"https://{host}")


def _holds(request: HTTPConnection, token: str) -> bool:
    scheme, _, given = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":
        return hmac.compare_digest(given.strip().encode("latin-1"), token.encode())
    return hmac.compare_digest(request.cookies.get(COOKIE, "").encode(), session_of(token).encode())


def _too_large(limit: int) -> HTTPException:
    return HTTPException(413, f"this request may carry {limit >> 20} MB.")
