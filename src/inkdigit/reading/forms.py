"""Reading the fields of a template from a photo of its form."""

from dataclasses import dataclass, replace

import cv2
import numpy as np

from inkdigit.model import Model
from inkdigit.model.pattern import Pattern
from inkdigit.reading.finds import Find, as_one, read_words
from inkdigit.reading.orientation import upright
from inkdigit.reading.page import Number, Page
from inkdigit.reading.pages import Findings
from inkdigit.reading.sifting import sift
from inkdigit.reading.sums import with_sums_weighed
from inkdigit.reading.template import MISMATCH, Template
from inkdigit.vision.layout import Layout, take_apart
from inkdigit.vision.paper import separate, without_grain
from inkdigit.vision.pictures import Picture
from inkdigit.vision.sheet import View, corners_of, moved, view_of
from inkdigit.vision.words import find_words, rooms_of

_MARGIN = 50  # pixels of the form's print around the fields, to take in their borders
_MATCH, _MATCH_NEAR_FIELD = 0.6, 0.8  # the share of the form's print that a page must show


@dataclass(frozen=True)
class FormReader:
    model: Model
    pattern: Pattern | None  # for fields with none of their own
    printed: bool
    template: Template

    def read(self, picture: Picture, name: str) -> tuple[Page, Findings | None]:
        names = tuple(field.name for field in self.template.fields)
        page = Page(name, size=picture.size, fields=names)
        view = view_of(separate(picture.pixels), picture.size)
        ink, grain = without_grain(view.ink)
        view = replace(view, ink=ink)
        matrix = self.template.form.locate(view)
        if matrix is None or not self._matches(view, matrix):
            unread = tuple(Number("", 0.0, True, 0, (0, 0, *picture.size), field=n) for n in names)
            return replace(page, numbers=unread, problems=(MISMATCH,)), None
        to_form = np.linalg.inv(view.to_picture @ matrix)
        layout = self._without_print(take_apart(self._around_fields(view, matrix), grain), to_form)
        layout, finds = upright(layout, self.model, lambda each: self._finds(each, to_form))
        page = replace(page, numbers=self._numbers(layout, finds, to_form, picture.size))
        page = with_sums_weighed(replace(page, turn=layout.view.turn), self.template, self.pattern)
        return page, Findings(layout, finds, page.numbers)

    def _matches(self, view: View, matrix: np.ndarray) -> bool:
        """Whether the page has the form's print, above all around each field."""
        form, flags = self.template.form, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        height, width = form.print_.shape
        thick = cv2.dilate(view.ink, np.ones((2, 2), np.uint8))  # thin lines must outlast shrinking
        found = form.found(cv2.warpPerspective(thick, matrix, (width, height), flags=flags))
        places = self.template.places
        if view.clearance(moved(places.reshape(-1, 2), matrix)) < 0:
            return False
        for left, top, right, bottom in (
            (places + np.array([-1, -1, 1, 1]) * _MARGIN / 2).clip(0).astype(int)
        ):
            near = np.s_[top:bottom, left:right]
            if np.count_nonzero(found[near]) + 20 < _MATCH_NEAR_FIELD * np.count_nonzero(
                form.print_[near]
            ):
                return False
        return cv2.countNonZero(found) > _MATCH * cv2.countNonZero(form.print_)

    def _around_fields(self, view: View, matrix: np.ndarray) -> View:
        """The part of the page that has fields, square to the form and at its own resolution."""
        places = self.template.places
        low, high = places[:, :2].min(0) - _MARGIN, places[:, 2:].max(0) + _MARGIN
        outline = moved(corners_of(*low, *high - low), matrix)
        zoom = np.sqrt(cv2.contourArea(outline.astype(np.float32)) / np.prod(high - low))
        return replace(view, outline=outline).warped(
            np.diag([zoom, zoom, 1]) @ np.linalg.inv(matrix)
        )

    def _without_print(self, layout: Layout, to_form: np.ndarray) -> Layout:
        marks, print_ = (
            layout.marks,
            cv2.dilate(self.template.form.print_, np.ones((3, 3), np.uint8)),
        )
        flags = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP
        printed = cv2.warpPerspective(
            print_, to_form @ layout.view.to_picture, marks.ink.shape[::-1], flags=flags
        )
        covered = np.bincount(marks.labels[printed > 0], minlength=marks.ids.max(initial=0) + 1)
        owners = self._owners(layout, to_form)
        return replace(
            layout, marks=marks.take((owners >= 0) & (covered[marks.ids] < 0.85 * marks.areas))
        )

    def _owners(self, layout: Layout, to_form: np.ndarray) -> np.ndarray:
        """Each mark's field, or -1."""
        matrix = to_form @ layout.view.to_picture
        return rooms_of(layout.marks, lambda points: self.template.owners(moved(points, matrix)))

    def _finds(self, layout: Layout, to_form: np.ndarray) -> list[Find]:
        owners = self._owners(layout, to_form)
        words, finds = _across_boxes(find_words(layout.marks, owners + 1), owners, layout.rooms), []
        patterns = [field.pattern for field in self.template.fields]
        for text in dict.fromkeys(patterns):
            own = [word for word in words if patterns[owners[word[0]]] == text]
            finds += read_words(
                layout, own, self.model, Pattern.parse(text) if text else self.pattern
            )
        return finds

    def _numbers(
        self, layout: Layout, finds: list[Find], to_form: np.ndarray, size: tuple[int, int]
    ) -> tuple[Number, ...]:
        owners = self._owners(layout, to_form)
        numbers = []
        for index, field in enumerate(self.template.fields):
            own = [find for find in finds if owners[find.marks[0]] == index]
            # A field is meant to hold a number, so whatever else stands in it needs a look.
            kept, words = sift(own, self.printed)
            if kept := kept or [
                word.as_guess() for word in words if word.is_number or word.reading.printed < 0.5
            ]:
                find = as_one(kept)
                box = layout.view.box_in_picture(find.edges, size)
                numbers.append(Number.of(find.reading, box, field=field.name))
        return tuple(numbers)


def _across_boxes(
    words: list[np.ndarray], owners: np.ndarray, rooms: np.ndarray
) -> list[np.ndarray]:
    """A field that spans one-digit boxes is one word, however unevenly its digits stand."""
    result = []
    for field in np.unique(owners):
        own = [word for word in words if owners[word[0]] == field]
        is_boxed = len(np.unique(rooms[owners == field])) > 3
        result += [np.concatenate(own)] if own and is_boxed else own
    return result
