"""`inkdigit serve`"""

import signal
import sys
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

DEFAULT_PORT = 8470


def serve(
    host: Annotated[
        str, typer.Option(help="The address to listen on; 0.0.0.0 lets other machines in.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = DEFAULT_PORT,
    certificate: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A PEM certificate, to serve HTTPS.")
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")
    ] = None,
) -> None:
    """Run a server that trains, keeps models and reads pictures.

    Its store and tokens are in INKDIGIT_HOME. INKDIGIT_TOKEN sets the owner's token.
    """
    if key and not certificate:
        raise typer.BadParameter("give --certificate too.", param_hint="--key")
    from inkdigit.server import launch

    signal.signal(signal.SIGTERM, lambda *_: sys.exit())  # so that everything is closed in order
    with suppress(KeyboardInterrupt):
        launch.serve(host, port, certificate, key)
