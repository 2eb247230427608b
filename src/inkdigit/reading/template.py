"""A form's template: its fields, its sums and the print that photos are aligned to."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, dataclass, replace
from decimal import Decimal, InvalidOperation
from functools import cached_property
from pathlib import Path

import cv2
import numpy as np

from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically
from inkdigit.model.pattern import Pattern
from inkdigit.reading import template_file
from inkdigit.reading.page import Page
from inkdigit.vision.align import SAMPLE_SIDE, Form
from inkdigit.vision.ink import Box
from inkdigit.vision.layout import lay_out
from inkdigit.vision.pictures import PICTURE_SUFFIXES, Source, load_picture, name_of
from inkdigit.vision.sheet import corners_of, moved

SUFFIX = ".toml"
MISMATCH = "does not match the template"
MOST_FIELDS = 1000
_ONE_LINE = re.compile(r"[^\x00-\x1f\x7f\ud800-\udfff]+")


@dataclass(frozen=True)
class Field:
    name: str
    box: Box  # x, y, width, height in the sample as displayed
    pattern: str | None = None

    def __post_init__(self) -> None:
        if not (
            isinstance(self.name, str) and self.name.strip() and _ONE_LINE.fullmatch(self.name)
        ):
            raise InkdigitError(f"Field {self.name!r}: that is no name. Give it a line of text.")
        box = self.box if isinstance(self.box, tuple | list) else ()
        if (
            len(box) != 4
            or not all(isinstance(n, int | float) and abs(n) < 1e6 for n in box)
            or min(box[2:]) < 1
        ):
            raise InkdigitError(
                f"Field {self.name!r}: its box must be [x, y, width, height] in pixels."
            )
        if not isinstance(self.pattern, str | None):
            raise InkdigitError(f"Field {self.name!r}: its pattern must be text. Put it in quotes.")
        if self.pattern:
            Pattern.parse(self.pattern)
        object.__setattr__(self, "box", tuple(map(round, box)))


@dataclass(frozen=True)
class Sum:
    """The fields named in `parts` add up to the one named `total`. An empty part counts as 0."""

    parts: tuple[str, ...]
    total: str

    def __post_init__(self) -> None:
        parts = self.parts if isinstance(self.parts, tuple | list) else ()
        if not parts or not all(isinstance(name, str) for name in (*parts, self.total)):
            raise InkdigitError(
                "A sum needs a list of fields' names as its parts, and one as its total."
            )
        object.__setattr__(self, "parts", tuple(parts))

    def problem(self, page: Page) -> str | None:
        """What is wrong with this sum on a page, if anything."""
        texts = {number.field: number.text for number in page.numbers}
        if not texts.keys() & {*self.parts, self.total}:
            return None
        try:
            *parts, total = (
                Decimal(texts.get(name, "0").replace(",", "."))
                for name in (*self.parts, self.total)
            )
            if sum(parts) == total:
                return None
        except InvalidOperation:
            return f"{self.total} cannot be checked"
        return f"{self.total} does not add up: its parts make {sum(parts)}"


@dataclass(frozen=True, eq=False)
class Template:
    fields: tuple[Field, ...]
    sums: tuple[Sum, ...]
    form: Form
    to_form: np.ndarray  # the homography from the sample as displayed to the form's print
    size: tuple[int, int]  # the sample's width and height

    def __post_init__(self) -> None:
        names = Counter(field.name for field in self.fields)
        if not 0 < len(self.fields) <= MOST_FIELDS:
            raise InkdigitError(f"A template needs from 1 to {MOST_FIELDS} fields.")
        if len(names) < len(self.fields):
            raise InkdigitError(f"Field {names.most_common()[0][0]!r}: named twice. Rename one.")
        for name in (name for each in self.sums for name in (*each.parts, each.total)):
            if name not in names:
                raise InkdigitError(f"A sum names {name!r}, which is no field. Check its spelling.")
        for field, centre in zip(self.fields, self.places.reshape(-1, 2, 2).mean(1), strict=True):
            if not ((centre >= 0) & (centre < self.form.print_.shape[::-1])).all():
                raise InkdigitError(f"Field {field.name!r}: its box is off the sheet. Move it.")

    @classmethod
    def from_sample(
        cls, source: Source, fields: Iterable[Field], sums: Iterable[Sum] = ()
    ) -> Template:
        """A template from a picture of the form, blank or filled in."""
        picture = load_picture(source, SAMPLE_SIDE)
        layout = lay_out(picture)
        ink, marks = layout.view.ink.copy(), layout.marks
        scale = SAMPLE_SIDE / max(ink.shape)
        to_form = np.diag([scale, scale, 1]) @ np.linalg.inv(layout.view.to_picture)
        draft = cls(tuple(fields), tuple(sums), Form.of(layout.view), to_form, picture.size)
        written = np.isin(
            marks.labels, marks.ids[draft.owners(marks.centres * scale, reach=0) >= 0]
        )
        ink[cv2.dilate(written.view(np.uint8), np.ones((5, 5), np.uint8)) > 0] = 0
        template = replace(draft, form=Form.of(replace(layout.view, ink=ink)))
        if template.form.locate(layout.view) is None:
            raise InkdigitError(
                f"{name_of(source)}: too little is printed on it to align pages by. "
                "Use a picture of the whole form."
            )
        return template

    @classmethod
    def load(cls, source: Template | str | Path) -> Template:
        if isinstance(source, Template):
            return source
        if Path(source).suffix.lower() in PICTURE_SUFFIXES:
            raise InkdigitError(f"{source}: a picture. Make a template from it in the app.")
        with Path(source).open("rb") as file:
            return cls.from_bytes(file.read(template_file.MOST_BYTES + 1), str(source))

    @classmethod
    def from_bytes(cls, data: bytes, name: str = "template") -> Template:
        try:
            fields, sums, print_, to_form, size = template_file.parse(data)
            return cls(
                tuple(Field(**each) for each in fields),
                tuple(Sum(**each) for each in sums),
                Form(print_),
                to_form,
                size,
            )
        except InkdigitError as error:
            raise InkdigitError(f"{name}: {error}") from error

    def to_bytes(self) -> bytes:
        fields, sums = [*map(asdict, self.fields)], [*map(asdict, self.sums)]
        return template_file.spell(fields, sums, self.form.print_, self.to_form, self.size)

    def save(self, path: str | Path) -> None:
        write_atomically(Path(path), self.to_bytes())

    @property
    def sample(self) -> np.ndarray:
        """The form's print, black on white, in a reduced copy of the sample's frame."""
        scale = SAMPLE_SIDE / max(self.size)
        matrix = np.diag([scale, scale, 1]) @ np.linalg.inv(self.to_form)
        size = [max(1, round(side * scale)) for side in self.size]
        return 255 - cv2.warpPerspective(self.form.print_, matrix, size)

    @cached_property
    def places(self) -> np.ndarray:
        """Each field's left, top, right and bottom on the form's print. (fields, 4)"""
        corners = np.array([moved(corners_of(*field.box), self.to_form) for field in self.fields])
        sides = (corners + np.roll(corners, 1, 1)) / 2
        return np.hstack([sides.min(1), sides.max(1)])

    def owners(self, points: np.ndarray, reach: float = 0.15) -> np.ndarray:
        """The field that each point of the form's print is in or just beside, or -1. (n,)"""
        low, high = self.places.reshape(-1, 2, 2).transpose(1, 0, 2)
        outside = np.maximum(low - points[:, None], points[:, None] - high).max(2)
        outside /= (high - low).min(1).clip(1)
        return np.where(outside.min(1) < reach, outside.argmin(1), -1)

    def check(self, page: Page) -> Page:
        """The page with its sums checked afresh, as after an edit."""
        if MISMATCH in page.problems and any(number.review for number in page.numbers):
            return page
        return replace(
            page, problems=tuple(filter(None, (each.problem(page) for each in self.sums)))
        )
