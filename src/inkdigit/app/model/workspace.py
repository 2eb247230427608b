"""Everything that the app's windows share, and its work in the background."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from inkdigit.app.model.drawing import Drawing
from inkdigit.app.model.forms import Forms
from inkdigit.app.model.intake import Intake
from inkdigit.app.model.link import Link
from inkdigit.app.model.pile import Pile
from inkdigit.client import Client, Refused

_REFRESH_SECONDS = 2.0
_A_SEVEN = [[[-60, -100], [60, -100], [-20, 100]]]


class Workspace:
    def __init__(self, client: Client, home: Path) -> None:
        self.link = Link(client)
        self.pile = Pile(home / "review.sqlite")
        self.intake = Intake(self.pile, self.link)
        self.forms = Forms(home / "templates")

    @contextmanager
    def running(self) -> Iterator[None]:
        """Read uploads and keep in touch with the server until the block is left."""
        self.link.refresh()
        if isinstance(self.link.trouble, Refused):  # unlike an outage, it will not pass by itself
            raise self.link.trouble
        Drawing(self.link, _A_SEVEN).answer()  # so that the first stroke does not wait for kernels
        stop = threading.Event()

        def keep_in_touch() -> None:
            while not stop.wait(_REFRESH_SECONDS):
                self.link.refresh()

        caller = threading.Thread(target=keep_in_touch, daemon=True)
        caller.start()
        self.intake.start()
        try:
            yield
        finally:
            stop.set()
            self.intake.stop()
            caller.join()
