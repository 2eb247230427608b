"""`inkdigit app`"""

import signal
import sys
from contextlib import ExitStack, suppress
from typing import Annotated

import typer

from inkdigit.errors import InkdigitError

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
    import threading
    import webbrowser

    from inkdigit.app import links, site
    from inkdigit.app.model.workspace import Workspace
    from inkdigit.client import Client
    from inkdigit.home import home_folder
    from inkdigit.server import launch

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that everything is closed in order
    home = home_folder()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        listener = stack.enter_context(launch.listen(host, port))
        if server:
            client = Client(server)
        else:  # its port changes at each start, so the cache cannot be named after it
            client = Client(
                *stack.enter_context(launch.embedded_server()), home / "client" / "embedded"
            )
        stack.enter_context(client)
        if not client.token:
            raise InkdigitError(
                f"{client.url}: no token. Set INKDIGIT_TOKEN to one of the server's."
            )
        workspace = Workspace(client, home)
        stack.enter_context(workspace.running())
        port = listener.getsockname()[1]
        here, *elsewhere = (
            links.with_token(launch.url(each, port), client.token) for each in links.hosts(host)
        )
        print(f"Open {here}", flush=True)
        for link in elsewhere:
            print(f"On a phone on the same network, open {link}", flush=True)
        if browser:  # in a thread, since a text-mode browser would not return
            threading.Thread(target=webbrowser.open, args=(here,), daemon=True).start()
        site.serve(workspace, client.token, listener)
