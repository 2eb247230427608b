"""What a line reader's outputs stand for, and which runs of them are numbers."""

import re

BLANK = ""  # CTC's "nothing new here"
DIGITS = "0123456789"
MARKS = "+-.,/:"
GAP = " "  # between one number or word and the next
OTHER = "?"  # a word, a letter, a doodle: anything that is no number
STRUCK = "#"  # crossed-out writing
WRITTEN = DIGITS + OTHER
PRINTED = "".join(chr(ord(symbol) + 0xFEE0) for symbol in WRITTEN)  # their full-width forms
LINE_ALPHABET = (BLANK, *DIGITS, *MARKS, GAP, OTHER, STRUCK, *PRINTED)

AS_PRINTED = str.maketrans(WRITTEN, PRINTED)

# Marks around a number, as in "25.-", are ornament. Only a sign or a point may lead.
_NUMBER = re.compile(r"[+-]?(?:(?<![.,])[.,])?\d(?:.*\d)?")
_WELL_FORMED = re.compile(r"[+-]?[.,]?\d+(?:[-+.,/:]\d+)*")
_USUAL = re.compile(
    r"[+-]?(?:\d*[.,]\d+|\d+|\d{1,3}(?:[.,]\d{3})+(?:[.,]\d+)?)"  # amounts
    r"|\d{1,4}([-./])\d{1,2}\1\d{1,4}|\d{1,2}(?::\d\d){1,2}"  # dates and times
    r"|\d+(?:-\d+)+|[\d.,]{1,4}/(?:[1-9]\d?|0\d|\d{1,2}[05]0|(?:19|20)\d\d)"  # scores and marks
)


def number_in(symbols: str) -> str:
    """The number that a run of symbols spells, or ""."""
    found = _NUMBER.search(symbols)
    return found[0] if found else ""


def is_number(text: str) -> bool:
    """Whether text is digits with at most a leading sign and single marks between them."""
    return text.isascii() and _WELL_FORMED.fullmatch(text) is not None


def is_usual(text: str) -> bool:
    """Whether a number has the shape of an amount, a date, a time, a score or a mark."""
    return _USUAL.fullmatch(text) is not None
