"""Reading for the API, in two lanes, so that a drawing never queues behind a 500-page PDF."""

import asyncio
import io
from collections.abc import AsyncIterator, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Literal

from PIL import Image
from pydantic import Field

from inkdigit import reading
from inkdigit.errors import InkdigitError
from inkdigit.model import load
from inkdigit.protocol import MAX_CORRECTION_SIDE, Order, Text
from inkdigit.server.store.models import Models
from inkdigit.vision.pictures import Source, split_pages

_QUICK_THREADS = 1  # much of a small picture's cost is under the GIL, and two were no faster
_MODELS_IN_MEMORY = 8
_SINGLE_PICTURES = ("PNG", "JPEG", "WEBP", "BMP")


class Question(Order):
    """The options of `inkdigit read`."""

    model: Text | None = Field(None, description="The promoted model if left out.")
    mode: Literal["auto", "digit", "number", "page", "table"] = Field("auto", alias="as")
    pattern: Text | None = Field(None, description="Such as `0..100` or `####`.")
    printed: bool = Field(False, description="Include the printed numbers on a page.")
    name: Text = Field("picture", description="What the answer calls the file.")


def is_small(content: bytes) -> bool:
    """Whether its header shows one picture of at most a megapixel."""
    try:
        with Image.open(io.BytesIO(content), formats=_SINGLE_PICTURES) as image:
            return image.width * image.height <= MAX_CORRECTION_SIDE**2
    except Exception:  # decoders raise every kind of error; reading it will say what is wrong
        return False


class Readers:
    def __init__(self, models: Models) -> None:
        self._models = models
        self._load = lru_cache(_MODELS_IN_MEMORY)(lambda sha256: load(models.file(sha256)))
        self._quick = ThreadPoolExecutor(_QUICK_THREADS, "read-small")
        self._slow = ThreadPoolExecutor(1, "read-large")  # one large picture in memory at a time
        self._quick.submit(self._warm_up)

    async def read_small(self, content: bytes, question: Question) -> bytes:
        run = asyncio.get_running_loop().run_in_executor
        return await run(self._quick, lambda: _line(self._read(content, question)))

    async def read_pages(self, source: bytes | Path, question: Question) -> AsyncIterator[bytes]:
        """A line of JSON for each page. Long files take turns, a page at a time."""
        run = asyncio.get_running_loop().run_in_executor
        lines = map(_line, self._pages(source, question))
        while line := await run(self._slow, next, lines, b""):
            yield line

    def close(self) -> None:
        for lane in (self._quick, self._slow):
            lane.shutdown(cancel_futures=True)

    def _read(self, source: Source, question: Question) -> reading.Page:
        model = self._load(self._models.sha256(question.model))
        options = question.model_dump(exclude={"model"})
        return reading.read(source, model, **options)

    def _pages(self, source: bytes | Path, question: Question) -> Iterator[reading.Page]:
        number = 0
        try:
            for number, picture in enumerate(split_pages(source, question.name), 1):
                yield replace(self._read(picture, question), page=number)
        except InkdigitError as error:
            if number < 2:
                raise
            yield reading.Page(question.name, number, error=str(error))

    def _warm_up(self) -> None:
        """Load the promoted model and its kernels before the first request needs them."""
        picture = Image.new("L", (64, 64), "white")
        picture.paste(0, (30, 12, 35, 52))
        self._read(picture, Question())  # type: ignore[call-arg]


def _line(page: reading.Page) -> bytes:
    reading.write([page], "json", line := io.BytesIO())
    return line.getvalue()
