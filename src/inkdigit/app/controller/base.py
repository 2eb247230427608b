"""What every controller shares: the frame, and failures told in plain words."""

import logging
from collections.abc import Awaitable, Callable
from contextlib import suppress
from functools import wraps
from typing import Concatenate

from nicegui import ui

from inkdigit.app.model.workspace import Workspace
from inkdigit.app.views.shell import Shell
from inkdigit.app.views.widgets import complain, retold, t
from inkdigit.client import Unreachable
from inkdigit.errors import InkdigitError

_GLANCE_SECONDS = 0.3
_log = logging.getLogger(__name__)


class Controller:
    """One visit to one screen. Calls that may block go through `run.io_bound`."""

    def __init__(self, workspace: Workspace) -> None:
        self.workspace = workspace
        self.link = workspace.link
        self.server = workspace.link.client
        self.shell = Shell()
        self.shell.show_link(self.link)
        self._loaded_for: str | None = None
        ui.timer(_GLANCE_SECONDS, self._glance)

    async def load(self) -> None:
        """Fetch what the screen shows: at first, after an outage, and after a promotion."""

    async def watch(self) -> None:
        """Follow whatever changes by itself. It is called a few times a second."""

    async def _glance(self) -> None:
        if not self.shell.main.client.has_socket_connection:  # closed, or a phone asleep
            return
        self.shell.show_link(self.link)
        if self.link.trouble:
            self._loaded_for = None
        elif self._loaded_for != self.link.promoted_name:
            self._loaded_for = self.link.promoted_name
            await self.load()
        with suppress(InkdigitError):  # the frame tells of an outage, once
            await self.watch()


def action[C: Controller, **P](
    method: Callable[Concatenate[C, P], Awaitable[None]],
) -> Callable[Concatenate[C, P], Awaitable[None]]:
    """Mark a method that the page calls. If it fails, the page says why."""

    @wraps(method)
    async def guarded(self: C, /, *args: P.args, **kwargs: P.kwargs) -> None:
        with self.shell.main:  # the button that called it may be gone before it ends
            try:
                await method(self, *args, **kwargs)
            except Exception as error:
                complain(_in_plain_words(error))

    return guarded


def _in_plain_words(error: Exception) -> str:
    if isinstance(error, Unreachable):
        return t("The server cannot be reached. Try again when it is back.")
    if isinstance(error, InkdigitError):
        return retold(error)
    if isinstance(error, OSError):
        return t("A file could not be saved or opened: {cause}.", cause=retold(error.strerror))
    _log.error("An action failed", exc_info=error)
    return t("Something went wrong. The terminal that started the app has the details.")
