"""What stands before every route: the token, and a limit on the size of the body."""

from http import HTTPStatus

from starlette.exceptions import HTTPException
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from inkdigit import protocol
from inkdigit.server.tokens import Tokens

_OPEN_PATH = "/healthz"
_BODY_LIMITS = {
    "/v1/read": protocol.MAX_PICTURE_BYTES,
    "/v1/models": protocol.MAX_MODEL_BYTES,
    "/v1/datasets": protocol.MAX_DATASET_BYTES,
}
_UNAUTHORISED = JSONResponse(
    {"detail": "The token is missing or wrong. Send the header 'Authorization: Bearer TOKEN'."},
    HTTPStatus.UNAUTHORIZED,
    {"WWW-Authenticate": "Bearer"},
)


class Guard:
    """Middleware rather than a dependency, so that no new route can forget it, and no stranger's
    body is ever read. It leaves the caller's role in `request.auth`.
    """

    def __init__(self, app: ASGIApp, tokens: Tokens) -> None:
        self._app = app
        self._tokens = tokens

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or scope["path"] == _OPEN_PATH:
            return await self._app(scope, receive, send)
        headers = dict(scope["headers"])
        scheme, _, token = headers.get(b"authorization", b"").partition(b" ")
        scope["auth"] = self._tokens.role(token.strip()) if scheme.lower() == b"bearer" else None
        if scope["auth"] is None:
            return await _UNAUTHORISED(scope, receive, send)
        limit = _BODY_LIMITS.get(scope["path"], protocol.MAX_MESSAGE_BYTES)
        declared = int(headers.get(b"content-length", 0))
        return await self._app(scope, _limited(receive, limit, declared), send)


def _limited(receive: Receive, limit: int, declared: int) -> Receive:
    """A body that says it is too large is refused before its first byte; others as they grow."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        if declared <= limit:
            message = await receive()
            received += len(message.get("body", b""))
            if received <= limit:
                return message
        problem = f"Too large: {protocol.too_large(limit)}"
        raise HTTPException(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, problem)

    return receive_within_limit
