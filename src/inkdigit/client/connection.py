"""HTTP to one server: finding it, its token, and failures put in plain words."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx
from pydantic import ValidationError

from inkdigit.errors import InkdigitError
from inkdigit.home import ADDRESS_FILE, TOKEN_FILE, home_folder
from inkdigit.protocol import Problem, explain

BRIEF = 8.0  # seconds, for small calls that a user may be waiting on
PATIENT = httpx.Timeout(600.0, connect=BRIEF)  # the server parses an upload before it answers
_USUAL = httpx.Timeout(60.0, connect=BRIEF)
_LOOPBACK = ("localhost", "127.0.0.1", "::1")
_GATEWAY_FAILURES = (502, 503, 504)


class Unreachable(InkdigitError):
    """The server did not answer."""


class Refused(InkdigitError):
    """The server answered with an error."""

    def __init__(self, message: str, status: int = 400) -> None:
        super().__init__(message)
        self.status = status


class Connection:
    def __init__(self, url: str | None, token: str | None) -> None:
        address = _parse(url or os.environ.get("INKDIGIT_SERVER") or _local_address())
        self.url = str(address).rstrip("/")
        self._local = address.host in _LOOPBACK
        self._token = token or os.environ.get("INKDIGIT_TOKEN")
        # Naming a transport turns off proxies, which have no business seeing loopback traffic.
        transport = httpx.HTTPTransport() if self._local else None
        self._http = httpx.Client(base_url=f"{self.url}/v1", timeout=_USUAL, transport=transport)

    def call(self, method: str, path: str, **options: Any) -> bytes:
        """The body of the server's answer."""
        with self.stream(method, path, **options) as response:
            return response.read()

    @contextmanager
    def stream(
        self, method: str, path: str, query: dict[str, Any] | None = None, **options: Any
    ) -> Iterator[httpx.Response]:
        given = {name: value for name, value in (query or {}).items() if value is not None}
        headers = {b"Authorization": f"Bearer {self.token}".strip().encode()}
        try:
            with self._http.stream(method, path, params=given, headers=headers, **options) as reply:
                if not reply.is_success:
                    raise self._failure(reply)
                yield reply
        except httpx.RequestError as error:
            fix = "Check the address, and that `inkdigit serve` is running there."
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                fix = "Set SSL_CERT_FILE to the server's certificate."
            raise Unreachable(f"{self.url}: cannot reach the server ({error}). {fix}") from error

    def close(self) -> None:
        self._http.close()

    @property
    def token(self) -> str:
        if self._token:
            return "".join(self._token.split())
        file = home_folder() / TOKEN_FILE
        # This machine's own token is never offered to another machine.
        return file.read_text().strip() if self._local and file.exists() else ""

    def _failure(self, reply: httpx.Response) -> InkdigitError:
        status = reply.status_code
        if status in _GATEWAY_FAILURES:
            return Unreachable(f"{self.url}: the server is down ({status}). Try again later.")
        if status == httpx.codes.UNAUTHORIZED:
            fix = "Set INKDIGIT_TOKEN to the server's token or its guest token."
            return Refused(f"{self.url}: the token is missing or wrong. {fix}", status)
        try:
            return Refused(Problem.model_validate_json(reply.read()).detail, status)
        except ValidationError:
            return Refused(f"{self.url}: HTTP error {status}. Check the address.", status)


@contextmanager
def explained() -> Iterator[None]:
    """Turn a message that does not validate into a plain error."""
    try:
        yield
    except ValidationError as error:
        raise InkdigitError(explain(error)) from error


def _local_address() -> str:
    try:
        return (home_folder() / ADDRESS_FILE).read_text().strip()
    except FileNotFoundError:
        raise Unreachable(
            "No server is running on this machine. Start `inkdigit serve`, or give --server URL."
        ) from None


def _parse(url: str) -> httpx.URL:
    try:
        address = httpx.URL(url if "://" in url else f"http://{url}")
        if address.scheme in ("http", "https") and address.host and (address.port or 0) < 2**16:
            return address.copy_with(query=None, fragment=None)
    except httpx.InvalidURL:
        pass
    raise InkdigitError(f"{url}: not a server's address. Give one like http://127.0.0.1:8470.")
