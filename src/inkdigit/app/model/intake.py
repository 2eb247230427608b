"""Reads uploaded files into the pile in the background, a page at a time."""

import logging
import threading
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from inkdigit.app.model.link import Link
from inkdigit.app.model.pictures import encoded
from inkdigit.app.model.pile import Manner, Pile, Upload
from inkdigit.errors import InkdigitError
from inkdigit.reading import Page, read
from inkdigit.vision.pictures import Source, load_picture, split_pages

DISPLAY_SIDE = 1400  # pictures are kept with between one and two times this on their longer side
_RETRY_SECONDS = 5.0
_log = logging.getLogger(__name__)


class Intake:
    def __init__(self, pile: Pile, link: Link) -> None:
        self._pile = pile
        self._link = link
        self._wake = threading.Event()
        self._stopping = False
        self._thread = threading.Thread(target=self._work, daemon=True)
        self.trouble: InkdigitError | None = None

    def add(self, name: str, content: bytes, manner: Manner) -> None:
        self._pile.add_upload(name, content, manner)
        self._wake.set()

    def start(self) -> None:
        """Begin with whatever the last run left unread."""
        self._thread.start()

    def stop(self) -> None:
        self._stopping = True
        self._wake.set()
        self._thread.join()

    def read_waiting(self) -> None:
        while upload := self._pile.next_upload():
            for page, jpeg in self._pages(upload):
                if not self._pile.add_sheet(upload, page, jpeg):
                    break
                if self._stopping:
                    return
            else:
                self._pile.finish_upload(upload)

    def _work(self) -> None:
        while not self._stopping:
            try:
                self.read_waiting()
                self.trouble = None
            except InkdigitError as error:  # such as a full disk; the files go on waiting
                self.trouble = error
            self._wake.wait(_RETRY_SECONDS)
            self._wake.clear()

    def _pages(self, upload: Upload) -> Iterator[tuple[Page, bytes | None]]:
        """Each page that is not yet in the pile. One that fails stays in it, with its error."""
        manner, name, number = self._pile.manner, upload.name, upload.done
        mode = "auto" if manner.template else manner.name

        def read_page(source: Source) -> tuple[Page, bytes]:
            model = self._link.model()
            page = read(
                source, model, mode, template=manner.form, printed=manner.printed, name=name
            )
            pixels = load_picture(source, DISPLAY_SIDE, name).pixels
            return replace(page, page=number), encoded(np.rot90(pixels, page.turn // 90), "jpeg")

        try:
            for source in islice(split_pages(upload.content, name), upload.done, None):
                number += 1
                try:
                    yield read_page(source)
                except Exception as error:
                    yield _failed(name, number, error), None
        except InkdigitError as error:
            yield _failed(name, number + 1, error), None


def _failed(name: str, number: int, error: Exception) -> Page:
    if isinstance(error, InkdigitError):
        return Page(name, number, error=str(error))
    _log.exception("%s: reading failed", name)  # a fault of ours, which must not stop the others
    return Page(name, number, error=f"{name}: reading failed ({error!r}).")
