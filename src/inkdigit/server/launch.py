"""Putting a server together: in the foreground for `serve`, or in a thread for the app."""

import logging
import socket
import sqlite3
import ssl
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

import cv2
import uvicorn

from inkdigit.errors import InkdigitError
from inkdigit.home import GUEST_TOKEN_FILE, home_folder
from inkdigit.server.api import create_api
from inkdigit.server.api.parts import Parts
from inkdigit.server.readers import Readers
from inkdigit.server.refusals import storage_failure
from inkdigit.server.runner import Runner
from inkdigit.server.store import Store
from inkdigit.server.tokens import load_tokens

LOOPBACK = "127.0.0.1"
_EVERY_ADDRESS = {"0.0.0.0": LOOPBACK, "": LOOPBACK, "::": "::1"}
_SHUTDOWN_SECONDS = 5
_KEEP_ALIVE_SECONDS = 30  # longer than a client's, so that it is the client that hangs up
_log = logging.getLogger(__name__)


class Address(NamedTuple):
    url: str
    token: str


class _Server(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, parts: Parts) -> None:
        super().__init__(config)
        self._parts = parts

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._parts.closing.set()  # or it would wait for everyone who is watching a job
        await super().shutdown(sockets)


def serve(host: str, port: int, certificate: Path | None = None, key: Path | None = None) -> None:
    """Serve the store in `INKDIGIT_HOME` until interrupted."""
    cv2.setNumThreads(1)  # its helper threads spin between small pictures: a third of a read's cost
    home = home_folder()
    with _assembled(home, host, port, certificate, key) as (server, listener, address):
        _log.info("Serving %s at %s", home, address.url)
        if host in _EVERY_ADDRESS:
            outside = url(socket.gethostname(), listener.getsockname()[1], certificate is not None)
            _log.info("Other machines reach it at %s", outside)
        if (guest_token := home / GUEST_TOKEN_FILE).exists():
            _log.info("The token for guests is in %s", guest_token)
        server.run([listener])


@contextmanager
def embedded_server(home: Path | None = None) -> Iterator[Address]:
    """A server on a free loopback port, in a thread, for as long as the block lasts."""
    with _assembled(home or home_folder(), LOOPBACK, 0) as (server, listener, address):
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        try:
            yield address  # the socket is listening already, so early callers just wait
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def _assembled(
    home: Path, host: str, port: int, certificate: Path | None = None, key: Path | None = None
) -> Iterator[tuple[_Server, socket.socket, Address]]:
    if certificate:
        _check_certificate(certificate, key)
    tokens = load_tokens(home)
    with (
        closing(_open_store(home)) as store,
        closing(Readers(store.models)) as readers,
        listen(host, port) as listener,
    ):
        address = Address(
            url(host, listener.getsockname()[1], secure=certificate is not None), tokens.owner
        )
        with Runner(store, address.url) as runner:
            parts = Parts(store, runner, readers)
            config = uvicorn.Config(
                create_api(parts, tokens),
                ssl_certfile=certificate,
                ssl_keyfile=key,
                ws="none",
                lifespan="off",
                proxy_headers=False,
                log_config=None,
                access_log=False,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
            yield _Server(config, parts), listener, address


def _open_store(home: Path) -> Store:
    try:
        store = Store(home)
        store.tidy()
        store.models.add_bundled()
    except (OSError, sqlite3.Error) as error:
        raise InkdigitError(f"{home}: {storage_failure(error)}") from error
    return store


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=socket.SOMAXCONN)
    except OSError as error:
        cause = (error.strerror or "").partition(" (while")[0]
        raise InkdigitError(
            f"{host}:{port}: cannot listen here ({cause}). Choose another --port or --host."
        ) from error


def url(host: str, port: int, secure: bool = False) -> str:
    """Where commands on this machine reach the server."""
    host = _EVERY_ADDRESS.get(host, host)
    return f"{'https' if secure else 'http'}://{f'[{host}]' if ':' in host else host}:{port}"


def _check_certificate(certificate: Path, key: Path | None) -> None:
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
    except OSError as error:
        raise InkdigitError(
            f"{certificate}: cannot use this certificate and key ({error.strerror}). "
            "Give --certificate and --key as PEM files, with no password."
        ) from error
