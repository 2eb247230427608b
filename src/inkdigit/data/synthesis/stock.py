"""The characters that lines are composed from."""

import gzip
import json
import string
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import cv2
import numpy as np

from inkdigit.data.mnist import mnist
from inkdigit.data.samples import Samples
from inkdigit.data.synthesis import fonts
from inkdigit.data.synthesis.glyphs import (
    Glyph,
    bounds,
    fitted,
    from_print,
    from_scan,
    from_strokes,
)
from inkdigit.data.synthesis.shapes import designed
from inkdigit.errors import InkdigitError

Case = dict[str, list[Glyph]]  # as in a printer's case: the glyphs at hand for each character

DOODLE = "~"
IDEOGRAPH = "字"  # stands for any Chinese or Japanese character
FONT_FOLDER = Path("/usr/share/fonts")
_ONE_WRITER_IN = 13  # is kept out of training

# How often the digits of each source are used, and for scans how to undo their squaring.
_TRACED_DIGITS = {"unipen-digits": 24, "pendigits": 11, "uji-digits": 0.5}
_SCANNED_DIGITS = {
    "bhmsds-digits": (7, 1.0),
    "kensanata": (3, 1.0),
    "hwd1000": (1.5, 1.0),
    "optdigits": (1.5, 1.0),
    "semeion": (1.5, 0.65),
}
_LOOKALIKES = {"O": "0", "o": "0", "Z": "2", "S": "5", "B": "8", "g": "9", "q": "9"}
_MNIST_SHARE, _DESIGNED_SHARE, _SCRIPT_SHARE = 24, 24, 2

# Where characters lie, from the top of a digit (0) to its foot (1), and their greatest aspect.
_PLACES = {
    **dict.fromkeys("acemnorsuvwxz", (0.4, 1.0, 2.2)),
    **dict.fromkeys("gpqy", (0.4, 1.4, 1.6)),
    **dict.fromkeys("()", (-0.15, 1.15, 1.0)),
    '"': (0.0, 0.3, 1.5),
    "#": (0.05, 0.7, 1.5),
    "j": (0.15, 1.4, 1.0),
    "i": (0.15, 1.0, 1.0),
    "f": (0.0, 1.2, 1.0),
    ".": (0.91, 0.98, 1.0),
    ",": (0.85, 1.25, 1.0),
    ":": (0.33, 0.88, 1.0),
    "-": (0.37, 0.67, 1.7),
    "_": (0.4, 0.85, 2.2),
    "=": (0.35, 0.7, 2.0),
    "+": (0.2, 0.82, 1.1),
    "/": (-0.2, 1.2, 1.0),
}


@dataclass
class Stock:
    digits: list[Case] = field(default_factory=list)  # a case for each source of handwriting
    shares: list[float] = field(default_factory=list)  # how often each of those is used
    others: Case = field(default_factory=lambda: defaultdict(list))  # marks, letters, doodles
    hurried: Case = field(default_factory=dict)  # digits that need others beside them
    scripts: list[Case] = field(default_factory=list)  # fonts that imitate handwriting
    types: list[Case] = field(default_factory=list)
    scans: Samples | None = None  # digits that are also shown just as they were scanned
    words: list[str] = field(default_factory=list)

    @classmethod
    def bundled(cls, part: Literal["train", "test"] = "train", digits: int = 3000) -> Stock:
        """What needs no corpus: MNIST, our own shapes and Pillow's font.

        With `part="test"`, every handwritten digit is by a writer whom no model has trained on.
        """
        stock = cls(scans=mnist(part), hurried=_case(designed("hurried", 12)))
        assert stock.scans is not None
        some = stock.scans.take(np.random.default_rng(0).permutation(len(stock.scans))[:digits])
        stock._add(_scanned(some.images, some.labels), _MNIST_SHARE)
        stock._add(designed("plain", 12), _DESIGNED_SHARE * (part == "train"))
        stock._add(designed("letters", 8))
        stock._add(fonts.typeset(fonts.bundled(), string.ascii_letters, from_scan).items())
        stock.types = [_font_case(fonts.typeset(fonts.bundled(), fonts.LATIN, from_print))]
        return stock

    @classmethod
    def held_out(cls, corpus: Path) -> Stock:
        """Digits, marks and letters by the corpus's writers who are kept out of training."""
        stock = cls()
        stock._add_traces(corpus, held_out=True)
        return stock

    @classmethod
    def for_training(cls, corpus: Path, font_folder: Path = FONT_FOLDER) -> Stock:
        """Everything else in a corpus folder, with MNIST's training digits and Debian's fonts."""
        stock = cls(scans=mnist("train"), hurried=_case(designed("hurried", 100)))
        assert stock.scans is not None
        stock._add_traces(corpus, held_out=False)
        for letter, digit in _LOOKALIKES.items():
            stock.hurried[digit] += map(fitted, stock.others[letter][:150])
        stock._add_fonts(font_folder)
        stock._add(_scanned(stock.scans.images, stock.scans.labels), _MNIST_SHARE)
        stock._add(designed("plain", 100), _DESIGNED_SHARE)
        for name, (share, narrowing) in _SCANNED_DIGITS.items():
            with np.load(_existing(corpus / f"{name}.npz")) as scans:
                stock._add(_scanned(scans["images"], scans["labels"], narrowing), share)
        with np.load(_existing(corpus / "doodles.npz")) as scans:
            stock._add((DOODLE, from_scan(ink)) for ink in scans["images"][::2])
        words = _existing(font_folder.parent / "dict/american-english").read_text("utf-8").split()
        stock.words = [word for word in words if word.isascii() and word.isalpha()]
        return stock

    def adopt(self, images: Iterable[np.ndarray], labels: np.ndarray) -> None:
        """Use someone's lone digits within numbers too."""
        for digit, glyphs in _case(_scanned(images, labels)).items():
            forms = self.hurried.setdefault(digit, [])
            forms += glyphs * (1 + len(forms) // len(glyphs))

    def _add(self, glyphs: Iterable[tuple[str, Glyph]], share: float = 0) -> None:
        case = _case(glyphs)
        for character in sorted(case.keys() - set(string.digits)):
            self.others[character] += case.pop(character)
        if case and share:
            self.digits.append(case)
            self.shares.append(share)

    def _add_traces(self, corpus: Path, held_out: bool) -> None:
        for name, share in (_TRACED_DIGITS | {"unipen-letters": 0, "unipen-symbols": 0}).items():
            self._add(_traced(_existing(corpus / f"{name}.jsonl.gz"), held_out), share)

    def _add_fonts(self, folder: Path) -> None:
        for font in fonts.installed(fonts.TYPE, folder):
            self.types.append(_font_case(fonts.typeset(font, fonts.LATIN, from_print)))
        for font in fonts.installed(fonts.SCRIPT, folder):
            self.scripts.append(_font_case(fonts.typeset(font, fonts.LATIN, from_scan)))
        self.scripts = [case for case in self.scripts if set(string.digits) <= case.keys()]
        digits = ((digit, case[digit][0]) for case in self.scripts for digit in string.digits)
        self._add(digits, _SCRIPT_SHARE)
        printed: list[Glyph] = []
        for font in fonts.installed(fonts.WITH_CJK, folder):
            self.others[IDEOGRAPH] += fonts.typeset(font, fonts.CJK, from_scan).values()
            printed += fonts.typeset(font, fonts.CJK, from_print).values()
        for case in self.types:
            case[IDEOGRAPH] = printed


def _case(glyphs: Iterable[tuple[str, Glyph]]) -> Case:
    case = defaultdict(list)
    for character, glyph in glyphs:
        if len(glyph):
            case[character].append(fitted(glyph, *_PLACES.get(character, ())))
    return dict(case)


def _font_case(glyphs: dict[str, Glyph]) -> Case:
    return {character: [glyph] for character, glyph in glyphs.items()}


def _scanned(
    images: Iterable[np.ndarray], labels: np.ndarray | None, narrowing: float = 1.0
) -> Iterator[tuple[str, Glyph]]:
    assert labels is not None
    for ink, label in zip(images, labels, strict=True):
        if narrowing != 1:
            ink = cv2.resize(ink, None, fx=3 * narrowing, fy=3)
        yield str(label), from_scan(ink)


def _traced(file: Path, held_out: bool) -> Iterator[tuple[str, Glyph]]:
    with gzip.open(file) as lines:
        for record in map(json.loads, lines):
            if (zlib.crc32(record["writer"].encode()) % _ONE_WRITER_IN == 0) == held_out:
                glyph = from_strokes(record["strokes"])
                # A few records hold a whole run, such as 000, under the label of one digit.
                flat = bounds(glyph)[3] < 0.7
                if not (flat and len(record["strokes"]) > 1 and record["label"] in "03689"):
                    yield record["label"], glyph


def _existing(file: Path) -> Path:
    if not file.is_file():
        raise InkdigitError(f"{file}: not found. docs/model-card.md lists what a rebuild needs.")
    return file
