"""Making sense of what people type."""

import unicodedata

from inkdigit.errors import InkdigitError
from inkdigit.model import Model
from inkdigit.model.symbols import is_number

_MARKS = str.maketrans({"。": ".", "、": ",", "\N{MINUS SIGN}": "-"})


def plain(typed: str) -> str:
    """Without stray spaces, or the full-width digits and marks that Chinese keyboards give."""
    return " ".join(unicodedata.normalize("NFKC", typed).translate(_MARKS).split())


def label_from(typed: str, model: Model) -> str:
    """A number, or one of a classifier's own classes."""
    text = plain(typed)
    is_class = not model.form.is_line and text in model.alphabet
    if not (is_class or all(map(is_number, text.split(" ")))):
        raise InkdigitError("Type a number as it was written, such as 7, -3.5 or 12/05.")
    return text
