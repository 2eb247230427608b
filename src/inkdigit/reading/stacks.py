"""Reading folders and many-page files, a page at a time, on all cores or on a cluster."""

import io
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.executors import Executor, Threads
from inkdigit.files import write_atomically
from inkdigit.model import Model
from inkdigit.model.pattern import Pattern
from inkdigit.reading.crops import seen
from inkdigit.reading.drawing import annotate
from inkdigit.reading.page import Page
from inkdigit.reading.reader import Reader
from inkdigit.reading.template import Template
from inkdigit.vision.pdf import is_pdf
from inkdigit.vision.pictures import PICTURE_SUFFIXES, Source, name_of, page_count, split_pages
from inkdigit.vision.stages import stage_pictures

_BATCH_BYTES, _BATCH_PAGES = 100_000, 24  # small crops share a task, since each task has a cost
_ANNOTATED = "annotated"


class _Sheet(NamedTuple):
    """A page that waits to be read, or the reason why it cannot be."""

    file: str
    page: int
    source: Source | InkdigitError


@dataclass(frozen=True)
class _Job:
    reader: Reader
    annotates: bool
    keeps_stages: bool


def read_all(
    sources: Source | Iterable[Source],
    model: Model | str | Path = "default",
    mode: str = "auto",
    *,
    pattern: Pattern | str | None = None,
    template: Template | str | Path | None = None,
    printed: bool = False,
    executor: Executor | None = None,
    annotate: str | Path | None = None,
    stages: str | Path | None = None,
) -> Iterator[Page]:
    """Every page of some pictures, PDFs and folders, in order, read as `read` would.

    A file that cannot be read gives a page with an `error`. `annotate` and `stages` are folders
    for each page's picture with its readings drawn on, and for a picture of each stage.
    """
    job = _Job(Reader.of(model, mode, pattern, template, printed), bool(annotate), bool(stages))
    listed = [sources] if isinstance(sources, Source) else sources
    names: Counter[str] = Counter()
    for batch in (executor or Threads()).map(_read_batch, _batches(_sheets(listed)), job):
        for page, pictures in batch:
            stem = _free_stem(page, names) if pictures else ""
            for kind, png in pictures.items():
                folder = Path((annotate if kind == _ANNOTATED else stages) or "")
                folder.mkdir(parents=True, exist_ok=True)
                write_atomically(folder / f"{stem}.{kind}.png", png)
            yield page


def count_pages(paths: Iterable[Path]) -> int:
    """How many pages `read_all` will give, for a progress bar."""
    files = (file for path in paths for file in (files_in(path) if path.is_dir() else [path]))
    return sum(page_count(file) if isinstance(file, Path) else 1 for file in files)


def files_in(folder: Path) -> Iterator[Path | InkdigitError]:
    """The pictures in a folder and its subfolders, with scan2 before scan10."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: _natural(entry.name))
    except OSError as error:
        yield InkdigitError(f"{folder}: {error.strerror}. Check its permissions.")
        return
    for entry in entries:
        if entry.name.startswith(".") or entry.name.endswith(f".{_ANNOTATED}.png"):
            continue
        if entry.is_dir(follow_symlinks=False):
            yield from files_in(Path(entry))
        elif Path(entry).suffix.lower() in PICTURE_SUFFIXES:
            yield Path(entry)


def _natural(name: str) -> list[str | int]:
    parts = re.split(r"([0-9]+)", name.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _sheets(sources: Iterable[Source]) -> Iterator[_Sheet]:
    for source in sources:
        if not (isinstance(source, str | Path) and os.path.isdir(source)):  # noqa: PTH112 (never raises)
            yield from _sheets_of(source)
            continue
        file = None
        for file in files_in(Path(source)):
            yield from (
                _sheets_of(file) if isinstance(file, Path) else [_Sheet(str(source), 1, file)]
            )
        if file is None:
            error = InkdigitError(f"{source}: no pictures in this folder. Check the path.")
            yield _Sheet(str(source), 1, error)


def _sheets_of(source: Source) -> Iterator[_Sheet]:
    name, number = name_of(source), 0
    try:
        for number, page in enumerate(split_pages(source), 1):
            yield _Sheet(name, number, page)
    except InkdigitError as error:
        yield _Sheet(name, number + 1, error)


def _batches(sheets: Iterable[_Sheet]) -> Iterator[list[_Sheet]]:
    batch, weight = [], 0
    for sheet in sheets:
        batch.append(sheet)
        source = sheet.source
        weight += (
            len(source) if isinstance(source, bytes) and not is_pdf(source[:16]) else _BATCH_BYTES
        )
        if weight >= _BATCH_BYTES or len(batch) == _BATCH_PAGES:
            yield batch
            batch, weight = [], 0
    if batch:
        yield batch


def _read_batch(job: _Job, batch: list[_Sheet]) -> list[tuple[Page, dict[str, bytes]]]:
    return [_read_sheet(job, sheet) for sheet in batch]


def _read_sheet(job: _Job, sheet: _Sheet) -> tuple[Page, dict[str, bytes]]:
    """The page, and the PNG files that were asked for."""
    if isinstance(sheet.source, InkdigitError):
        return Page(sheet.file, sheet.page, error=str(sheet.source)), {}
    try:
        page, found = job.reader.read(sheet.source, sheet.file)
    except InkdigitError as error:
        return Page(sheet.file, sheet.page, error=str(error)), {}
    images = {_ANNOTATED: annotate(sheet.source, page)} if job.annotates else {}
    if job.keeps_stages and found:
        stages = stage_pictures(found.layout, np.array([find.edges for find in found.finds]))
        images |= {kind: Image.fromarray(pixels) for kind, pixels in stages.items()}
    elif job.keeps_stages and (shown := seen(sheet.source, job.reader.model)):
        images["seen"] = Image.fromarray(np.hstack(shown))
    return replace(page, page=sheet.page), {kind: _png(image) for kind, image in images.items()}


def _png(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "PNG", compress_level=2)
    return file.getvalue()


def _free_stem(page: Page, names: Counter[str]) -> str:
    """A name for the page's pictures that files from other folders have not taken."""
    stem = Path(page.file).stem[:100] + (f"-page{page.page}" if page.page > 1 else "")
    names[stem.casefold()] += 1
    return stem if (count := names[stem.casefold()]) == 1 else f"{stem}~{count}"
