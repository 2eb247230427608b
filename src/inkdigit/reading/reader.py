"""One picture and a model to a page of numbers: as a crop, a whole page or a form."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.model import Model, load
from inkdigit.model.pattern import Pattern
from inkdigit.reading.crops import CROP_SIDE, is_crop_sized, is_one_line, is_plain, read_crop
from inkdigit.reading.forms import FormReader
from inkdigit.reading.page import Number, Page
from inkdigit.reading.pages import Findings, PageReader
from inkdigit.reading.recognise import reads_numbers
from inkdigit.reading.template import Template
from inkdigit.vision.ink import find_ink
from inkdigit.vision.layout import Layout, lay_out
from inkdigit.vision.paper import halved
from inkdigit.vision.pictures import Picture, Source, load_picture, name_of

MODES = ("auto", "digit", "number", "page", "table")
_CLOSE_UP_SIDE = 300
_FORM_SIDE = 1300
_PAGEFUL = 12  # numbers, however doubtful, are not the scraps of one
_LEGIBLE = 17  # pixels of a usual character, with which more would not help


def read(
    source: Source,
    model: Model | str | Path = "default",
    mode: str = "auto",
    *,
    pattern: Pattern | str | None = None,
    template: Template | str | Path | None = None,
    printed: bool = False,
    name: str | None = None,
) -> Page:
    """The numbers in a picture: a path, bytes, a PIL image or an array.

    `mode` says what the picture shows, and is one of MODES. Numbers that do not fit `pattern` are
    marked for review. With a `template`, its fields are read. Type on a page is left out unless
    `printed` is set. Of a many-page file this reads the first page: see `read_all`.
    """
    if not isinstance(source, Source):
        raise InkdigitError(
            f"A {type(source).__name__} is not a picture. For several, use read_all."
        )
    if isinstance(source, str | Path) and Path(source).is_dir():
        raise InkdigitError(f"{source}: a folder. Use read_all.")
    reader = Reader.of(model, mode, pattern, template, printed)
    return reader.read(source, name or name_of(source))[0]


@dataclass(frozen=True)
class Reader:
    """Everything that decides how pictures are read."""

    model: Model
    mode: str
    pattern: Pattern | None
    template: Template | None
    printed: bool

    @classmethod
    def of(
        cls,
        model: Model | str | Path,
        mode: str,
        pattern: Pattern | str | None,
        template: Template | str | Path | None,
        printed: bool,
    ) -> Reader:
        if mode not in MODES:
            raise InkdigitError(f"Mode {mode!r}: not known. Use one of {', '.join(MODES)}.")
        pattern = Pattern.parse(pattern) if isinstance(pattern, str) else pattern
        template = None if template is None else Template.load(template)
        return cls(load(model), mode, pattern, template, printed)

    def read(self, source: Source, name: str) -> tuple[Page, Findings | None]:
        """The page and, unless it was read as a crop, how it was taken apart."""
        if self.template:
            forms = FormReader(self.model, self.pattern, self.printed, self.template)
            return forms.read(load_picture(source, _FORM_SIDE, name), name)
        picture = load_picture(source, CROP_SIDE, name)
        page = Page(name, size=picture.size)
        if self.mode in ("digit", "number") or not reads_numbers(self.model):
            return replace(page, numbers=self._crop(find_ink(picture.pixels), picture)), None
        is_small = self.mode == "auto" and is_crop_sized(*picture.size)
        as_crop: tuple[Number, ...] = ()
        if is_small and is_one_line(ink := find_ink(picture.pixels)):
            as_crop = self._crop(ink, picture)
            if _has_sure(as_crop) or is_plain(ink):
                return replace(page, numbers=as_crop), None
        pages = PageReader(self.model, self.pattern, self.printed, self.mode == "table")
        found = pages.read(_legible_layout(picture, source, name), picture.size)
        if self.mode == "auto" and not is_small and not _convinces(found):
            as_crop = self._close_up(picture)
        if as_crop and not _is_page(found):
            return replace(page, numbers=as_crop), None
        return replace(page, numbers=found.numbers, turn=found.layout.view.turn), found

    def _crop(self, ink: np.ndarray, picture: Picture) -> tuple[Number, ...]:
        return read_crop(ink, picture.size[0] / ink.shape[1], self.model, self.mode, self.pattern)

    def _close_up(self, picture: Picture) -> tuple[Number, ...]:
        """A large picture as a crop, if one number fills it."""
        numbers = self._crop(ink := find_ink(halved(picture.pixels, _CLOSE_UP_SIDE)), picture)
        is_clear = all(n.box[3] > 0.4 * picture.size[1] and n.confidence > 0.3 for n in numbers)
        return numbers if is_clear and is_one_line(ink) else ()


def _has_sure(numbers: tuple[Number, ...]) -> bool:
    return any(not number.review for number in numbers)


def _convinces(found: Findings) -> bool:
    """The scraps of a huge digit, taken apart as a page, read as doubtful numbers and as 1s."""
    return any(not number.review and number.text.strip("1") for number in found.numbers)


def _is_page(found: Findings) -> bool:
    is_ruled = bool(found.layout.rules or found.layout.ruling)
    is_full = len(found.numbers) >= _PAGEFUL
    return is_full or (_convinces(found) and (is_ruled or found.numbers[-1].line > 0))


def _legible_layout(picture: Picture, source: Source, name: str) -> Layout:
    """A page is taken apart small, which is quick, and again larger if its writing is fine."""
    layout, side = lay_out(picture), max(picture.pixels.shape[:2])
    size = layout.marks.usual_size or _LEGIBLE / 2  # it may be too fine to show at all
    if size >= _LEGIBLE or side == max(picture.size):
        return layout
    closer = 2 * CROP_SIDE if 2 * size >= _LEGIBLE * 0.7 else 4 * CROP_SIDE
    return lay_out(load_picture(source, closer, name))
