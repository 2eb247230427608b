"""The API, plus reading and correcting that carry on while the server is down."""

import hashlib
import io
import logging
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import httpx
from PIL import Image

from inkdigit.client.api import Api
from inkdigit.client.cache import ModelCache
from inkdigit.client.connection import BRIEF, Refused, Unreachable, explained
from inkdigit.client.outbox import Outbox
from inkdigit.home import home_folder
from inkdigit.model import Model, load
from inkdigit.protocol import BUNDLED_MODEL, MAX_CORRECTION_SIDE, Correction, Job, Status
from inkdigit.vision.pictures import Source, load_picture

if TYPE_CHECKING:
    from inkdigit.reading import Page

_GLANCE_SECONDS = 2.0  # how long to wait for the server when a cached model would do
_REST_SECONDS = 15.0  # how long a silent server is left alone, so that no read waits for it twice
_log = logging.getLogger(__name__)


class Client(Api):
    """A server's client.

    `url` defaults to `INKDIGIT_SERVER`, then to the server running on this machine. `token`
    defaults to `INKDIGIT_TOKEN`, then, on loopback only, to that server's own. Models and waiting
    corrections are kept in `cache`: by default a folder for this URL under `INKDIGIT_HOME`.
    """

    def __init__(
        self, url: str | None = None, token: str | None = None, cache: Path | str | None = None
    ) -> None:
        super().__init__(url, token)
        folder = Path(cache or home_folder() / "client" / _digest(self.url.encode()))
        self._models = ModelCache(folder / "models")
        self._outbox = Outbox(folder / "outbox")
        self._rest_until = 0.0

    def model(self, name: str | None = None, *, refresh: bool = True) -> Model:
        """A model by name, or the promoted one; the cached copy if the server is down.

        Without `refresh`, the server is asked only if there is no cached copy.
        """
        if name == BUNDLED_MODEL:
            return load()
        cached = self._models.last(name)
        if cached and (self._resting or not refresh):
            return cached
        wait = _GLANCE_SECONDS if cached else BRIEF
        try:
            with self._minding_silence():
                info = self.status(wait).promoted if name is None else self.model_info(name, wait)
                model = self._models.fetch(name, info.sha256, lambda: self.download(info))
        except Unreachable:
            if cached is None:
                raise
            _log.info("%s: the server is down, so the cached model reads.", self.url)
            return cached
        self._try_to_flush()
        return model

    def read(
        self, source: Source, model: str | None = None, mode: Any = "auto", **options: Any
    ) -> Page:
        """`inkdigit.read`, on this machine, with one of the server's models."""
        from inkdigit.reading import read

        return read(source, self.model(model), mode, **options)

    def correct(
        self, picture: Source, text: str | int, *, id: str | None = None, writer: str = ""
    ) -> str:
        """Record what a drawing or crop really says, and send it now or when the server is back.

        Returns the id. Correcting the same picture or id again replaces the first text.
        """
        png = _as_png(picture)
        id = id or _digest(png)
        with explained():
            self._outbox.add(Correction(id=id, picture=png, text=str(text).strip(), writer=writer))
        self._try_to_flush()
        return id

    @property
    def waiting(self) -> int:
        """How many corrections have yet to reach the server."""
        return len(self._outbox)

    def sync(self) -> Status:
        """Send waiting corrections and cache the promoted model. Raises if the server is down."""
        self._outbox.flush(self.send_correction)
        status = self.status()
        self._rest_until = 0.0
        self._models.fetch(None, status.promoted.sha256, lambda: self.download(status.promoted))
        return status

    def learn(self, start: str | None = None, **fields: Any) -> Job:
        """Queue a job that fine-tunes `start`, or the promoted model, on the corrections."""
        self._outbox.flush(self.send_correction)
        return self.submit(corrections=True, start=start, **fields)

    def _try_to_flush(self) -> None:
        if self._resting:
            return
        try:
            with suppress(Unreachable), self._minding_silence():
                self._outbox.flush(self.send_correction)
        except Refused as error:
            _log.warning("Corrections are waiting to be sent. %s", error)

    @property
    def _resting(self) -> bool:
        return time.monotonic() < self._rest_until

    @contextmanager
    def _minding_silence(self) -> Iterator[None]:
        try:
            yield
        except Unreachable as error:
            if isinstance(error.__cause__, httpx.TimeoutException):
                self._rest_until = time.monotonic() + _REST_SECONDS
            raise


def _as_png(picture: Source) -> bytes:
    """Only the pixels are sent, without a photo's place and time, and no more than are useful."""
    side = MAX_CORRECTION_SIDE // 2
    image = Image.fromarray(load_picture(picture, MAX_CORRECTION_SIDE).pixels)
    image.thumbnail((MAX_CORRECTION_SIDE, side) if image.width > image.height else (side, side))
    image.save(png := io.BytesIO(), "PNG")
    return png.getvalue()


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]
