"""Templates of forms: the saved ones, and the one being marked out."""

import re
from dataclasses import dataclass, field, replace
from itertools import count
from pathlib import Path

import numpy as np

from inkdigit.app.model.intake import DISPLAY_SIDE
from inkdigit.app.model.typed import plain
from inkdigit.errors import InkdigitError
from inkdigit.files import write_atomically
from inkdigit.reading import Field, Sum, Template
from inkdigit.reading.template import SUFFIX
from inkdigit.vision.ink import Box
from inkdigit.vision.pictures import load_picture

_FILE_NAME = re.compile(r"\w[\w .+()-]{0,63}")


@dataclass(eq=False)
class DraftField:
    box: Box
    name: str
    pattern: str = ""


@dataclass(eq=False)
class DraftSum:
    """It refers to fields themselves, so that renaming one does not break it."""

    parts: list[DraftField] = field(default_factory=list)
    total: DraftField | None = None


@dataclass
class Draft:
    name: str
    sample: np.ndarray
    size: tuple[int, int]  # the width and height that boxes refer to
    fields: list[DraftField] = field(default_factory=list)
    sums: list[DraftSum] = field(default_factory=list)
    origin: Template | None = None  # when editing one, whose print is kept as it is
    saved_as: str | None = None

    @classmethod
    def of(cls, name: str, origin: Template) -> Draft:
        fields = {
            each.name: DraftField(each.box, each.name, each.pattern or "") for each in origin.fields
        }
        sums = [
            DraftSum([fields[part] for part in each.parts], fields[each.total])
            for each in origin.sums
        ]
        return cls(name, origin.sample, origin.size, list(fields.values()), sums, origin)

    def add_field(self, box: Box, stem: str) -> DraftField:
        """Marks come in rows, so a new field starts with the pattern of the one before."""
        taken = {each.name for each in self.fields}
        name = next(name for n in count(len(taken) + 1) if (name := f"{stem} {n}") not in taken)
        self.fields.append(DraftField(box, name, self.fields[-1].pattern if self.fields else ""))
        return self.fields[-1]

    def remove_field(self, removed: DraftField) -> None:
        self.fields.remove(removed)
        for each in self.sums:
            each.parts = [part for part in each.parts if part is not removed]
            each.total = None if each.total is removed else each.total

    def template(self) -> Template:
        if not self.fields:
            raise InkdigitError("Drag over the sample page to mark at least one field.")
        fields = [
            Field(each.name.strip(), each.box, plain(each.pattern) or None) for each in self.fields
        ]
        sums = []
        for each in self.sums:
            if not each.parts or each.total is None:
                raise InkdigitError("Give each sum its parts and its total, or remove it.")
            sums.append(
                Sum(tuple(part.name.strip() for part in each.parts), each.total.name.strip())
            )
        if self.origin:
            return replace(self.origin, fields=tuple(fields), sums=tuple(sums))
        return Template.from_sample(self.sample, fields, sums)


class Forms:
    """A folder of the same files that `inkdigit read --template` takes."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.draft: Draft | None = None  # kept here, so that it outlasts a reload
        self.just_saved: str | None = None  # a template's name, until pages are next added

    def names(self) -> list[str]:
        stems = (file.stem for file in self.folder.glob(f"*{SUFFIX}"))
        return sorted(filter(_FILE_NAME.fullmatch, stems), key=str.casefold)

    def would_replace_another(self, draft: Draft) -> bool:
        return draft.name.strip() != draft.saved_as and self._file(draft.name).exists()

    def content(self, name: str) -> bytes:
        """A template's file, which may have been edited by hand, once it has proved sound."""
        content = self._file(name).read_bytes()
        Template.from_bytes(content, name + SUFFIX)
        return content

    def begin(self, file_name: str, content: bytes) -> None:
        """Start a draft from a sample page, or from a template that was made elsewhere."""
        name = Path(file_name).stem
        if file_name.lower().endswith(SUFFIX):
            self.draft = Draft.of(name, Template.from_bytes(content, file_name))
        else:
            sample = load_picture(content, DISPLAY_SIDE, file_name).pixels
            self.draft = Draft(name, sample, (sample.shape[1], sample.shape[0]))

    def edit(self, name: str) -> None:
        self.draft = Draft.of(name, Template.load(self._file(name)))
        self.draft.saved_as = name

    def save(self, draft: Draft) -> None:
        file, content = self._file(draft.name), draft.template().to_bytes()
        self.folder.mkdir(parents=True, exist_ok=True)
        write_atomically(file, content)
        self.draft, self.just_saved = None, file.stem

    def delete(self, name: str) -> None:
        self._file(name).unlink(missing_ok=True)

    def _file(self, name: str) -> Path:
        if not _FILE_NAME.fullmatch(name.strip()):
            raise InkdigitError("Name the template with up to 64 letters, digits and spaces.")
        return self.folder / (name.strip() + SUFFIX)
