"""What a form's sums say about its readings."""

from collections.abc import Iterator
from dataclasses import replace

from inkdigit.model.decoding import Alternative
from inkdigit.model.pattern import Pattern
from inkdigit.reading.page import Number, Page
from inkdigit.reading.template import Template

_MOST_CONFIRMED = 2  # with more doubts in one sum, errors might cancel out
_LIKELY = 0.5


def with_sums_weighed(page: Page, template: Template, pattern: Pattern | None) -> Page:
    """A sum that holds clears a mild doubt, and one that fails casts doubt.

    `pattern` is for fields with none of their own.
    """
    patterns = {f.name: Pattern.parse(f.pattern) if f.pattern else pattern for f in template.fields}

    def is_likely(number: Number) -> bool:
        own = patterns[number.field or ""]
        return number.confidence > _LIKELY and (own is None or own.fits(number.text))

    page, suspects, confirmed = _mended(page, template), set(), set()
    for each in template.sums:
        names = {*each.parts, each.total}
        doubtful = [number for number in page.numbers if number.review and number.field in names]
        if each.problem(page):
            suspects |= names
        elif len(doubtful) <= _MOST_CONFIRMED:
            confirmed |= {number.field for number in doubtful if is_likely(number)}
    numbers = (
        replace(n, review=n.field in suspects or (n.review and n.field not in confirmed))
        for n in page.numbers
    )
    return template.check(replace(page, numbers=tuple(numbers)))


def _mended(page: Page, template: Template) -> Page:
    """If just one alternative to a doubtful number makes every sum hold, it is the reading.

    It keeps its own low confidence, so it stays marked: the writer may have added up wrongly.
    """
    if not template.check(page).problems:
        return page
    mended = [other for other in _other_readings(page) if not template.check(other).problems]
    return mended[0] if len(mended) == 1 else page


def _other_readings(page: Page) -> Iterator[Page]:
    for index, number in enumerate(page.numbers):
        for other in number.alternatives if number.review else ():
            rest = (each for each in number.alternatives if each is not other)
            alternatives = Alternative(number.text, number.confidence), *rest
            swapped = replace(
                number,
                text=other.text,
                confidence=min(other.confidence, _LIKELY),
                alternatives=alternatives,
            )
            yield replace(
                page, numbers=(*page.numbers[:index], swapped, *page.numbers[index + 1 :])
            )
