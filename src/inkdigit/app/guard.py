"""Keeps everyone without the token, and every other website, away from the app."""

import hmac
from http import HTTPStatus

from starlette.datastructures import URL, MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from inkdigit.app.words import language_of, translate

COOKIE_SECONDS = 30 * 24 * 3600
PROTECTIVE_HEADERS = {
    # Vue compiles its templates in the page, which needs the two unsafe sources.
    "Content-Security-Policy": (
        "default-src 'self' data: blob: 'unsafe-inline' 'unsafe-eval'; frame-ancestors 'none'"
    ),
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """ASGI middleware. A link with `?token=` sets a cookie, which all else must carry."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        if not token:
            raise ValueError("an empty token would let everyone in")
        self.app = app
        self.token = token
        # Browsers send a host's cookies to all of its ports, so this one does not open the API.
        self.ticket = hmac.new(token.encode(), b"app ticket", "sha256").hexdigest()
        self.cookie = "inkdigit-" + hmac.new(token.encode(), b"app name", "sha256").hexdigest()[:8]

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_protected(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(PROTECTIVE_HEADERS)
            await send(message)

        answer: ASGIApp = self.app
        if scope["type"] != "lifespan" and (own := self._intercept(HTTPConnection(scope))):
            answer = own if scope["type"] == "http" else WebSocketClose()
        await answer(scope, receive, send_protected)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        """The guard's own answer, or None to let the request through."""
        if _from_another_website(request):
            return PlainTextResponse("Other websites may not use this app.", HTTPStatus.FORBIDDEN)
        if _same(request.query_params.get("token", ""), self.token):
            return self._admit(request.url)
        if _same(request.cookies.get(self.cookie, ""), self.ticket):
            return None
        if _same(request.headers.get("authorization", ""), f"Bearer {self.token}"):
            return None
        advice = translate(
            "This page is locked. Open the whole link that `inkdigit app` printed.",
            language_of(request),
        )
        return PlainTextResponse(advice, HTTPStatus.UNAUTHORIZED)

    def _admit(self, url: URL) -> Response:
        """Swap the token for a cookie, so that it does not stay in the address bar."""
        response = RedirectResponse(url.remove_query_params("token"), HTTPStatus.SEE_OTHER)
        response.set_cookie(self.cookie, self.ticket, COOKIE_SECONDS, httponly=True, samesite="lax")
        return response


def _from_another_website(request: HTTPConnection) -> bool:
    """Browsers name the page behind every WebSocket, post and cross-origin read."""
    origin = request.headers.get("origin")
    return origin is not None and origin.partition("://")[2] != request.headers.get("host")


def _same(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())
