"""The app as a web site: a route for each screen, all behind the guard."""

import socket
from collections.abc import Callable
from http import HTTPStatus
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response
from nicegui import ui

from inkdigit.app.controller.base import Controller
from inkdigit.app.controller.draw import DrawController
from inkdigit.app.controller.forms import FormsController
from inkdigit.app.controller.models import ModelsController
from inkdigit.app.controller.review import ReviewController
from inkdigit.app.controller.train import TrainController
from inkdigit.app.guard import Guard
from inkdigit.app.model.workspace import Workspace
from inkdigit.app.views.review import PICTURE_ROUTE

SCREENS: dict[str, type[Controller]] = {
    "/": DrawController,
    "/review": ReviewController,
    "/forms": FormsController,
    "/train": TrainController,
    "/models": ModelsController,
}
_VIEWS = Path(__file__).parent / "views"
_RECONNECT_SECONDS = 120  # a phone drops the connection for as long as its camera is open
_SHUTDOWN_SECONDS = 2


def serve(workspace: Workspace, token: str, listener: socket.socket) -> None:
    """Serve the app until interrupted. NiceGUI allows one site in a process."""
    site = FastAPI(openapi_url=None)
    site.add_middleware(Guard, token=token)

    @site.get(PICTURE_ROUTE)
    def picture(sheet: int) -> Response:
        jpeg = workspace.pile.picture(sheet)
        return Response(
            jpeg, HTTPStatus.OK if jpeg else HTTPStatus.NOT_FOUND, media_type="image/jpeg"
        )

    for path, controller in SCREENS.items():
        ui.page(path)(_visit(controller, workspace))
    ui.add_css(_VIEWS / "theme.css", shared=True)
    ui.run_with(
        site,
        favicon=_VIEWS / "logo.svg",
        reconnect_timeout=_RECONNECT_SECONDS,
        binding_refresh_interval=None,
        tailwind=False,  # it compiles styles in the page at every change, which delays the answer
    )
    config = uvicorn.Config(
        site, log_config=None, access_log=False, timeout_graceful_shutdown=_SHUTDOWN_SECONDS
    )
    uvicorn.Server(config).run([listener])


def _visit(controller: type[Controller], workspace: Workspace) -> Callable[[], None]:
    def build() -> None:
        controller(workspace)  # its handlers keep it alive for as long as the page is open

    return build
