"""The compiled inner loop that turns a block of CSV text into rows of pixels.

Positions are unsigned, which spares every look-up Numba's test for a negative index. Nothing is
read past the text's end, because it ends with a line break and every scan stops at one.
"""

import numpy as np

from inkdigit.data.grids import SLACK
from inkdigit.jit import compiled

# What is noted about each row, and about the first fault.
ROW = np.dtype(
    [
        ("line", "i8"),
        ("peak", "f4"),
        ("peak_column", "i4"),
        ("label_start", "i4"),
        ("label_end", "i4"),
    ]
)
NO_FAULT, BAD_PIXEL, TOO_FEW_CELLS, TOO_MANY_CELLS = range(4)

TAB, LF, CR, SPACE, QUOTE, PLUS, COMMA, MINUS, POINT, ZERO, NINE, UPPER_E, LOWER_E = (
    b'\t\n\r "+,-.09Ee'
)
ONE = np.uint64(1)
POWERS_OF_TEN = 10.0 ** np.arange(-99, 100)
Position = np.uint64


@compiled
def parse_rows(
    text: np.ndarray,
    delimiter: int,
    width: int,
    first: int,
    label: int,
    pixels: np.ndarray,
    rows: np.ndarray,
) -> tuple[int, int, int, int, Position, Position]:
    """Fill `pixels` (rows, count) from the columns at `first`, and `rows` with a ROW for each.

    A row that stays within 0-1 is scaled to 0-255. Returns the rows and lines done, then the fault
    that stopped it, if any, with its column and the start and end of its cell.
    """
    values = np.empty(pixels.shape[1], np.float32)
    stop = first + len(values)
    decimal_mark = POINT if delimiter == COMMA else COMMA
    at, row, line = Position(0), 0, 0
    while at < len(text):
        end = _blank_end(text, at, delimiter)
        column = 0
        while text[end] != LF and text[end] != CR:
            if column >= first:
                at, column = _plain_pixels(text, at, delimiter, decimal_mark, values, first, column)
            start, finish, end = _cell(text, at, delimiter)
            if first <= column < stop:
                value, reached = _number(text, start, COMMA if end != finish else decimal_mark)
                if reached != finish or not -SLACK <= value <= 255 + SLACK:
                    return row, line, BAD_PIXEL, column, start, finish
                values[column - first] = value
            elif column == label:
                rows[row].label_start, rows[row].label_end = start, finish
            elif column >= width and start != finish:
                return row, line, TOO_MANY_CELLS, column, start, finish
            at, column = end + ONE, column + 1
        if 0 < column < width:
            return row, line, TOO_FEW_CELLS, column, end, end
        if column:
            peak, peak_column = _store(values, pixels[row])
            rows[row].line, rows[row].peak, rows[row].peak_column = line, peak, first + peak_column
            row += 1
        at, line = end + ONE, line + 1
        if text[end] == CR and at < len(text) and text[at] == LF:
            at += ONE
    return row, line, NO_FAULT, 0, at, at


@compiled
def _blank_end(text: np.ndarray, at: Position, delimiter: int) -> Position:
    """The first byte from `at` that an empty row would not have: its line break, if it is one."""
    while text[at] == delimiter or text[at] == SPACE or text[at] == TAB or text[at] == QUOTE:
        at += ONE
    return at


@compiled
def _plain_pixels(
    text: np.ndarray,
    at: Position,
    delimiter: int,
    decimal_mark: int,
    values: np.ndarray,
    first: int,
    column: int,
) -> tuple[Position, int]:
    """Take pixels for as long as each is a bare number and a delimiter. Nearly all are."""
    index = Position(column - first)
    while index < len(values):
        if text[at] == ZERO and text[at + ONE] == delimiter:
            value, end = 0.0, at + ONE
        else:
            value, end = _number(text, at, decimal_mark)
            if text[end] != delimiter or not 0 <= value <= 255:
                break
        values[index] = value
        at, index = end + ONE, index + ONE
    return at, first + int(np.int64(index))


@compiled
def _cell(text: np.ndarray, at: Position, delimiter: int) -> tuple[Position, Position, Position]:
    """The start and end of the cell's content, inside padding and quotes, and its own end."""
    while text[at] == SPACE or text[at] == TAB != delimiter:
        at += ONE
    end, quoted = at, False
    while text[end] != LF and text[end] != CR and (quoted or text[end] != delimiter):
        quoted ^= text[end] == QUOTE == text[at]
        end += ONE
    finish = end
    while finish > at and (text[finish - ONE] == SPACE or text[finish - ONE] == TAB):
        finish -= ONE
    if finish > at + ONE and text[at] == QUOTE == text[finish - ONE]:
        at, finish = at + ONE, finish - ONE
        while at < finish and text[at] == SPACE:
            at += ONE
        while at < finish and text[finish - ONE] == SPACE:
            finish -= ONE
    return at, finish, end


@compiled
def _number(text: np.ndarray, at: Position, decimal_mark: int) -> tuple[float, Position]:
    """The number that starts at `at`, or NaN if none does, and where it ends."""
    negative = text[at] == MINUS
    if negative or text[at] == PLUS:
        at += ONE
    value, digits, power = 0.0, 0, 0
    while ZERO <= text[at] <= NINE:
        value, digits, at = 10 * value + (text[at] - ZERO), digits + 1, at + ONE
    if text[at] == POINT or text[at] == decimal_mark:
        at += ONE
        while ZERO <= text[at] <= NINE:
            if power > -20:  # further digits change nothing
                value, power = 10 * value + (text[at] - ZERO), power - 1
            digits, at = digits + 1, at + ONE
    if digits and (text[at] == LOWER_E or text[at] == UPPER_E):
        at += ONE
        sign = -1 if text[at] == MINUS else 1
        if text[at] == MINUS or text[at] == PLUS:
            at += ONE
        exponent = digits = 0
        while ZERO <= text[at] <= NINE:
            exponent, digits, at = min(10 * exponent + (text[at] - ZERO), 79), digits + 1, at + ONE
        power += sign * exponent
    value *= POWERS_OF_TEN[99 + power]
    return (np.nan if not digits else -value if negative else value), at


@compiled
def _store(values: np.ndarray, pixels: np.ndarray) -> tuple[float, int]:
    """Round a row into bytes. Returns its largest value, and where that is."""
    peak, place = np.float32(0), 0
    for index in range(len(values)):
        if values[index] > peak:
            peak, place = values[index], index
    scale = np.float32(255 if peak <= 1 + SLACK else 1)
    for index in range(len(values)):
        pixels[index] = np.int32(values[index] * scale + np.float32(0.5))
    return float(peak), place
