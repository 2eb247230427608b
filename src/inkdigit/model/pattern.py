"""What a user expects a number to look like."""

import re
from dataclasses import dataclass
from decimal import Decimal

from inkdigit.errors import InkdigitError

SYNTAX = (
    "'digits', 'integer', 'decimal', a shape such as '####' or '##/##/####', "
    "a range such as '0..100' or '0.0..10.0', or several of these joined by '|'"
)
_LONGEST = 200
_KINDS = {
    "digits": r"\d+",
    "integer": r"[+-]?\d+",
    "decimal": r"[+-]?(\d+|\d*[.,]\d+)",
}
_RANGE = re.compile(r"([+-]?\d+(?:[.,]\d+)?) *\.\. *([+-]?\d+(?:[.,]\d+)?)", re.ASCII)
_DASHED_RANGE = re.compile(r"(\d+) *[-\u2013~] *(\d+)", re.ASCII)
_SHAPE = re.compile(r"[-+.,/:]*[#\d][-+.,/:#\d]*", re.ASCII)


@dataclass(frozen=True)
class _Choice:
    form: re.Pattern[str]
    bounds: tuple[Decimal, Decimal] | None = None

    def fits(self, text: str) -> bool:
        if not (text.isascii() and self.form.fullmatch(text)):
            return False
        return self.bounds is None or self.bounds[0] <= _value(text) <= self.bounds[1]


@dataclass(frozen=True)
class Pattern:
    """A kind of number, a shape in which # is any digit, or a range; `|` offers a choice.

    >>> Pattern.parse("0..100").fits("87"), Pattern.parse("##:##").fits("9:30")
    (True, False)
    """

    text: str
    _choices: tuple[_Choice, ...]

    @classmethod
    def parse(cls, text: str) -> Pattern:
        if len(text) > _LONGEST:
            raise InkdigitError(f"Pattern: longer than {_LONGEST} characters. Use {SYNTAX}.")
        # As a shape, 0-100 would fit one text only, so it can only be meant as a range.
        if (ends := _DASHED_RANGE.fullmatch(text.strip())) and int(ends[1]) < int(ends[2]):
            return cls(text, (_range(*ends.groups()), _choice("-".join(ends.groups()))))
        return cls(text, tuple(_choice(part.strip()) for part in text.split("|")))

    def fits(self, text: str) -> bool:
        return any(choice.fits(text) for choice in self._choices)

    def __str__(self) -> str:
        return self.text


def _choice(text: str) -> _Choice:
    if text.lower() in _KINDS:
        return _Choice(re.compile(_KINDS[text.lower()]))
    if ends := _RANGE.fullmatch(text):
        return _range(*ends.groups())
    if _SHAPE.fullmatch(text) and ".." not in text:
        return _Choice(re.compile(r"\d".join(map(re.escape, text.split("#")))))
    raise InkdigitError(f"Pattern {text!r}: not understood. Use {SYNTAX}.")


def _range(low: str, high: str) -> _Choice:
    """Whole numbers, unless an end is written with decimals."""
    if _value(low) > _value(high):
        raise InkdigitError(f"Pattern '{low}..{high}': nothing fits. Write '{high}..{low}'.")
    kind = "decimal" if set(low + high) & set(".,") else "integer"
    return _Choice(re.compile(_KINDS[kind]), (_value(low), _value(high)))


def _value(text: str) -> Decimal:
    return Decimal(text.replace(",", "."))
