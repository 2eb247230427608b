"""One person's way through the pile: least sure first, or wherever they point."""

import io
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from inkdigit.app.model.crops import NO_BOX, as_photographed, crop, is_located
from inkdigit.app.model.link import Link
from inkdigit.app.model.pile import Manner, Pile, Sheet, key
from inkdigit.app.model.typed import label_from
from inkdigit.reading import Number, Page, Template, read, write
from inkdigit.vision.ink import Box
from inkdigit.vision.pictures import open_picture

_MARGIN_TO_SHOW = 0.45  # enough to see a sign or a point that was left out
_MARGIN_TO_LEARN = 0.1


@dataclass(frozen=True)
class Scene:
    """All that the Review screen shows."""

    manner: Manner
    sheet: Sheet | None
    number: Number | None
    crop: np.ndarray | None
    position: int  # of the sheet, from 1
    sheets: int
    troubled: int
    doubts: int
    waiting: int
    can_undo: bool


class Review:
    def __init__(self, pile: Pile, link: Link) -> None:
        self._pile = pile
        self._link = link
        self._pixels = lru_cache(1)(lambda sheet: open_picture(pile.picture(sheet) or b""))
        self._history: list[tuple[Sheet, Sheet, Number | None]] = []
        self._in_queue = True  # until the user points at a number or a page
        self._skipped: list[tuple[int, str]] = []
        self.sheet: Sheet | None = None
        self.number: Number | None = None

    def scene(self) -> Scene:
        """Catch up with the pile, which grows while files are read, and describe it."""
        order, doubts = self._pile.order(), self._pile.doubts()
        if self.sheet is None or self.sheet.id not in order:
            self.sheet, self.number, self._in_queue = None, None, True
        if order:
            self.sheet = self._pile.sheet(self.sheet.id if self.sheet else next(iter(order)))
            self.number = self.number if self.number in self.sheet.page.numbers else None
        if self.number is None and self._in_queue and doubts:
            self._go_to_least_sure(doubts)
        return Scene(
            self._pile.manner,
            self.sheet,
            self.number,
            self._crop(self.number.box, _MARGIN_TO_SHOW) if self.number else None,
            position=1 + list(order).index(self.sheet.id) if self.sheet else 0,
            sheets=len(order),
            troubled=sum(order.values()),
            doubts=len(doubts),
            waiting=self._pile.waiting(),
            can_undo=bool(self._history),
        )

    # Moving about

    def skip(self) -> None:
        """Leave this number for later, and go on with the queue."""
        if self._in_queue and self.sheet and self.number:
            self._skipped.append((self.sheet.id, key(self.number)))
        self.number, self._in_queue = None, True

    def go_back(self) -> None:
        if self._skipped:
            self._skipped.pop()
            self.number, self._in_queue = None, True

    def turn_page(self, step: int, troubled_only: bool = False) -> None:
        order = self._pile.order()
        if self.sheet and self.sheet.id in order:
            ids = [id for id in order if order[id] or not troubled_only or id == self.sheet.id]
            self.sheet = self._pile.sheet(ids[(ids.index(self.sheet.id) + step) % len(ids)])
            self.pick(None)

    def pick(self, number: Number | None) -> None:
        self.number, self._in_queue = number, False

    def pick_place(self, place: int) -> None:
        if self.sheet and place < len(self.sheet.page.numbers):
            self.pick(self.sheet.page.numbers[place])

    def pick_cell(self, row: int, column: int) -> None:
        """A form has a row for each field. One that was read as empty is opened to be filled in."""
        if not self.sheet:
            return
        page = self.sheet.page
        number = page.rows()[0][row] if page.fields else page.rows()[row][column]
        if number or not page.fields:
            self.pick(number)
        else:
            self._add(page.with_number("", NO_BOX, page.fields[row]), NO_BOX, page.fields[row])

    # Changing things

    def accept(self, typed: str) -> None:
        """Vouch for the current number, as it was read or as retyped, and offer it for learning."""
        if not (self.sheet and (old := self.number)):
            return
        text = label_from(typed, self._link.model())
        new = replace(old, text=text, confidence=1.0, review=False, alternatives=())
        self._change(_swapped(self.sheet.page, old, new), vouched=new)
        if (pixels := self._crop(old.box, _MARGIN_TO_LEARN)) is not None:
            self._link.client.correct(pixels, text)

    def remove_number(self) -> None:
        """Nothing is learnt from this: an unwanted number is a number all the same."""
        if self.sheet and self.number:
            self._change(_swapped(self.sheet.page, self.number, None))

    def add_number(self, marked: Box) -> None:
        """Add what was marked on the upright page, with the model's guess, for checking."""
        if self.sheet:
            box = as_photographed(self.sheet.page, marked)
            pixels = self._crop(box, 0)
            guess = "" if pixels is None else read(pixels, self._link.model(), "number").text
            self._add(self.sheet.page.with_number(guess, box), box, None)

    def undo(self) -> None:
        if self._history:
            before, after, number = self._history.pop()
            self.sheet = self._pile.change(after, before.page, before.checked)
            self.number = number

    def remove_page(self) -> None:
        if removed := self.sheet:
            self.turn_page(1)
            self._pile.remove(removed.id)
            self._history = [step for step in self._history if step[0].id != removed.id]

    def start_again(self) -> None:
        self._pile.clear()
        self._history.clear()

    def export(self, format: str) -> bytes:
        pages = (self._pile.sheet(id).page for id in self._pile.order())
        write(pages, format, file := io.BytesIO())
        return file.getvalue()

    def _go_to_least_sure(self, doubts: list[tuple[int, str]]) -> None:
        skipped = set(self._skipped)
        if skipped.issuperset(doubts):  # round again
            skipped, self._skipped = set(), []
        sheet, wanted = next(doubt for doubt in doubts if doubt not in skipped)
        self.sheet = self._pile.sheet(sheet)
        self.number = next(each for each in self.sheet.page.numbers if key(each) == wanted)

    def _add(self, page: Page, box: Box, field: str | None) -> None:
        added = next(each for each in page.numbers if (each.box, each.field) == (box, field))
        unchecked = replace(added, confidence=0.0, review=True)
        self._change(_swapped(page, added, unchecked))
        self.pick(unchecked)

    def _change(self, page: Page, vouched: Number | None = None) -> None:
        assert self.sheet
        before, form = self.sheet, self._pile.manner.form
        checked = before.checked | {key(vouched)} if vouched else before.checked
        page = _added_up(page, form, checked) if form else page
        self.sheet = self._pile.change(before, page, checked)
        self._history.append((before, self.sheet, self.number))
        self.number = None

    def _crop(self, box: Box, margin: float) -> np.ndarray | None:
        if not (self.sheet and is_located(self.sheet.page, box)):
            return None
        return crop(self._pixels(self.sheet.id), self.sheet.page, box, margin)


def _added_up(page: Page, form: Template, checked: frozenset[str]) -> Page:
    """When a sum is off, any of its numbers that nobody has checked may be the cause."""
    failed = (each for each in form.sums if each.problem(page))
    suspects = {name for each in failed for name in (*each.parts, each.total)} - checked
    numbers = (replace(each, review=each.review or each.field in suspects) for each in page.numbers)
    return form.check(replace(page, numbers=tuple(numbers)))


def _swapped(page: Page, old: Number, new: Number | None) -> Page:
    numbers = (new if each == old else each for each in page.numbers)
    return replace(page, numbers=tuple(filter(None, numbers)))
