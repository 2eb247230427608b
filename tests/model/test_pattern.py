import contextlib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit.errors import InkdigitError
from inkdigit.model.pattern import Pattern


@pytest.mark.parametrize(
    ("pattern", "fitting", "others"),
    [
        ("digits", ["007", "1"], ["", "-1", "1.5", "1 2", "٣"]),
        ("integer", ["-12", "+3", "40"], ["1.0", "-", "1-2"]),
        ("decimal", ["1,5", "-0.25", ".5", "7"], ["1.", "1.2.3"]),
        ("####", ["0042"], ["042", "00042", "1.25"]),
        ("20##-##", ["2031-04"], ["1931-04", "2031/04"]),
        ("#.#", ["1.5"], ["125"]),
        ("0..100", ["0", "100", "07"], ["101", "-1", "9.5", "1/2"]),
        ("0-100", ["0", "96", "100", "0-100"], ["101", "9.5"]),
        ("1-2|2-1", ["1-2", "2-1"], ["1", "2"]),
        ("-5..5.0", ["-5", "4,5", "5.00"], ["5.01", "-6"]),
        (" 1 .. 6 | ##:## ", ["6", "12:30"], ["7", "1:30"]),
    ],
)
def test_what_fits(pattern, fitting, others):
    assert list(filter(Pattern.parse(pattern).fits, fitting + others)) == fitting


@pytest.mark.parametrize("text", ["", "abc", "1..", "0...5", "9..1", "#|", "(a+)+", "#" * 201])
def test_a_bad_pattern_says_how_to_write_one(text):
    with pytest.raises(InkdigitError, match=r"Use|Write"):
        Pattern.parse(text)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.text("0159#.,-+|/: d", max_size=9), st.text("019.,-+/e ", max_size=6))
def test_any_pattern_is_refused_or_gives_an_answer(pattern, text):
    with contextlib.suppress(InkdigitError):
        assert Pattern.parse(pattern).fits(text) in (True, False)


@settings(derandomize=True, deadline=None)
@given(st.integers(-99, 99), st.integers(0, 99), st.integers(-200, 200))
def test_a_range_agrees_with_arithmetic(low, length, value):
    assert Pattern.parse(f"{low}..{low + length}").fits(str(value)) == (0 <= value - low <= length)
