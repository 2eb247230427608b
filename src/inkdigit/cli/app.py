"""`inkdigit app`"""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Annotated

import typer

from inkdigit.errors import InkdigitError

if TYPE_CHECKING:
    from inkdigit.client import Client

DEFAULT_PORT = 8471


def app(
    server: Annotated[
        str | None,
        typer.Option(
            metavar="URL", help="A running `inkdigit serve`. Without it, one is built in."
        ),
    ] = None,
    host: Annotated[
        str, typer.Option(help="The address to listen on; 0.0.0.0 lets a phone in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = DEFAULT_PORT,
    browser: Annotated[bool, typer.Option(help="Open the app in a browser.")] = True,
) -> None:
    """Draw numbers, turn pages into spreadsheets, and train models, in a browser.

    For a server on another machine, set INKDIGIT_TOKEN to its token or its guest token.
    """
    from inkdigit.app import site
    from inkdigit.app.model.workspace import Workspace
    from inkdigit.home import home_folder
    from inkdigit.server import launch

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that everything is closed in order
    with (
        suppress(KeyboardInterrupt),
        launch.listen(host, port) as listener,
        _client(server) as client,
    ):
        workspace = Workspace(client, home_folder())
        with workspace.running():
            _announce(host, listener.getsockname()[1], client.token, browser)
            site.serve(workspace, client.token, listener)


@contextmanager
def _client(url: str | None) -> Iterator[Client]:
    from inkdigit.client import Client
    from inkdigit.home import home_folder
    from inkdigit.server.launch import embedded_server

    if url is None:
        cache = home_folder() / "client" / "embedded"  # not named after its port, which changes
        with embedded_server() as server, Client(server.url, server.token, cache) as client:
            yield client
        return
    with Client(url) as client:
        if not client.token:
            raise InkdigitError(f"{url}: no token. Set INKDIGIT_TOKEN to one of the server's.")
        yield client


def _announce(host: str, port: int, token: str, browser: bool) -> None:
    import webbrowser

    from inkdigit.app.links import hosts, with_token
    from inkdigit.server.launch import url

    here, *elsewhere = (with_token(url(each, port), token) for each in hosts(host))
    print(f"Open {here}", flush=True)
    for link in elsewhere:
        print(f"On a phone on the same network, open {link}", flush=True)
    if browser:  # in a thread, since a text-mode browser would not return
        threading.Thread(target=webbrowser.open, args=(here,), daemon=True).start()
