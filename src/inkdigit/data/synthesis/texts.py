"""What the made-up lines say, and what a reader should make of each."""

import string
from collections.abc import Callable, Sequence
from random import Random
from typing import NamedTuple

from inkdigit.data.synthesis.stock import DOODLE, IDEOGRAPH
from inkdigit.model.symbols import OTHER

# Alone, O, l, S and their like cannot be told from digits, and the second kind only at times.
_LONE_LETTERS = 6 * "ACEFHKMNRUVWXYdehkmnrtvwx" + 3 * "LPafuy" + "BDGJQTbcijp"
_LIKE_DIGITS = "bgiloqsz"
_LONE_SIGNS = "?!&@#*<>=%$"
_UNITS = ("kg", "m", "cm", "km", "h", "min", "pts", "th", "ml", "kWh", IDEOGRAPH, IDEOGRAPH)
_PREFIXES = ("No", "No.", "Q", "Nr", "ID:", "Total", "Date:", "p.", "x", "A", IDEOGRAPH * 2)
_ENDINGS = {
    ".": 10,
    "-": 5,
    ".-": 5,
    "=": 4,
    "_": 1.5,  # a squiggle
    "._": 0.5,
    ",": 2,
    ",-": 1,
    ".=": 1,
    "./": 0.4,
    "#": 0.6,
    '"': 0.6,
    "%": 1.5,
    ")": 0.5,
    ":": 1,
}


class Word(NamedTuple):
    text: str  # a space in it is a slight one, as between thousands
    label: str


def number(random: Random) -> Word:
    """A number of any kind, at times with ornaments that are not part of it."""
    text = label = _one_of(_NUMBERS, random)(random)
    dice = random.random()
    if dice < 0.22:
        text += random.choices(list(_ENDINGS), list(_ENDINGS.values()))[0]
    elif dice < 0.23:
        text = random.choice("$$=#") + text
    elif dice < 0.234:
        text = f"({text})"
    return Word(text, label.replace(" ", ""))


def marked_number(random: Random) -> str:
    """A number with a sign or a separator."""
    return random.choice((_decimal, _signed, _date, _time, _fraction))(random)


def digits(random: Random, count: int) -> str:
    """Random digits, with more runs and noughts than chance gives, as real numbers have."""
    text = random.choice(string.digits)
    while len(text) < count:
        dice = random.random()
        text += text[-1] if dice < 0.1 else "0" if dice < 0.14 else random.choice(string.digits)
    return text


def no_number(random: Random, words: Sequence[str]) -> Word:
    dice = random.random()
    if dice < 0.48:
        return Word(random.choice(_LONE_LETTERS), OTHER)
    if dice < 0.53:
        return Word(DOODLE, OTHER)
    if dice < 0.55:
        return Word(random.choice(_LONE_SIGNS), OTHER)
    if dice < 0.575:
        return Word(random.choice(("-", "-", "-", ".", "--", "...", "+", ":")), "")
    if dice < 0.645:
        return Word(IDEOGRAPH * random.randint(1, 3), OTHER)
    return _word(random, words)


def phrase(random: Random, words: Sequence[str]) -> list[Word]:
    """Numbers beside each other or beside words."""
    first, second = (Word(*[_one_of(_SHORT, random)(random)] * 2) for _ in range(2))
    dice = random.random()
    if dice < 0.4:
        return [first, second]
    if dice < 0.52:
        return [first, Word(random.choice(_UNITS), OTHER)]
    if dice < 0.64:
        return [Word(random.choice(_PREFIXES), OTHER), first]
    if dice < 0.74:
        return [first, Word(random.choice("=x+="), OTHER), second]
    return random.sample([first, _word(random, words)], 2)


def _word(random: Random, words: Sequence[str]) -> Word:
    def any_word() -> str:
        text = (
            random.choice(words) if words else "".join(random.choices(string.ascii_lowercase, k=7))
        )
        return text.ljust(2, "e")[: random.randint(2, 7)]

    def likeness(text: str) -> float:
        return sum(letter in _LIKE_DIGITS for letter in text) / len(text) % 1  # "log" may be 109

    # Most words are nothing like a number, and teach little.
    text = max((any_word() for _ in range(random.choice((1, 4)))), key=likeness)
    text = random.choice((text, text, text.capitalize(), text.upper()))
    return Word(text + random.choice(("", "", "", "", ":", ".")), OTHER)


def _whole(random: Random) -> str:
    return digits(random, random.choice((2, 2, 2, 2, 3, 3, 3, 4, 4, 4, 5, 5, 6, 8)))


def _small(random: Random) -> str:
    return digits(random, random.choice((1, 1, 2, 2, 3)))


def _round(random: Random) -> str:
    return digits(random, random.randint(1, 2)) + "0" * random.randint(1, 4)


def _thousands(random: Random) -> str:
    group = "000" if random.random() < 0.33 else digits(random, 3)
    return _small(random) + random.choice("....,,  ") + group


def _decimal(random: Random) -> str:
    if random.random() < 0.04:
        return "." + digits(random, random.randint(1, 2))
    return _small(random) + random.choice("..,") + digits(random, random.randint(1, 2))


def _signed(random: Random) -> str:
    return random.choice("--+") + random.choice((_small, _decimal))(random)


def _date(random: Random) -> str:
    day, month, year = random.randint(1, 31), random.randint(1, 12), random.randint(1950, 2049)
    short = (f"{day:02}", f"{month:02}", f"{year % 100:02}")
    parts = random.choice((short, short, (day, month, year), (year, *short[1::-1]), (month, day)))
    return random.choice("///--.").join(map(str, parts))


def _time(random: Random) -> str:
    return f"{random.randint(0, 23):0{random.randint(1, 2)}}:{random.randint(0, 59):02}"


def _fraction(random: Random) -> str:
    whole = random.choice((2, 4, 5, 8, 10, 10, 12, 15, 20, 20, 25, 30, 40, 50, 60, 100))
    return f"{random.randint(0, whole)}{random.choice('///-')}{whole}"


_Kinds = dict[Callable[[Random], str], float]
_SHORT: _Kinds = {_small: 8, _decimal: 1.5, _signed: 0.5}
_NUMBERS: _Kinds = {
    _whole: 42,
    _round: 11,
    _thousands: 18,
    _decimal: 14,
    _signed: 8,
    _date: 5,
    _time: 4,
    _fraction: 4,
}


def _one_of(kinds: _Kinds, random: Random) -> Callable[[Random], str]:
    return random.choices(list(kinds), list(kinds.values()))[0]
