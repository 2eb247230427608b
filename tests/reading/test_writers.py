import csv
import io
import json
from dataclasses import replace

import openpyxl
import pytest

from inkdigit.reading import Number, Page, write
from inkdigit.reading.page import turned_box


def cell(text, row, column, review=False):
    box = (100 * column, 50 * row, 60, 30)
    return Number(text, 0.9, review, row, box, table=0, row=row, column=column)


TABLE = Page(
    "a.jpg",
    numbers=(cell("12", 0, 0), cell("7", 0, 2, True), cell("", 2, 1, True)),
    size=(400, 200),
)


def written(pages, format):
    write(pages, format, stream := io.BytesIO())
    return stream.getvalue()


def csv_rows(*pages):
    return list(csv.reader(io.StringIO(written(pages, "csv").decode())))


def worksheet(*pages):
    return openpyxl.load_workbook(io.BytesIO(written(pages, "xlsx"))).active


def test_empty_cells_and_rows_keep_their_places():
    assert csv_rows(TABLE, Page("b.jpg", error="b.jpg: bad.")) == [
        ["file", "page", "table", "row", "1", "2", "3", "review"],
        ["a.jpg", "1", "1", "1", "12", "", "7", "check 3"],
        ["a.jpg", "1", "1", "2", "", "", "", ""],
        ["a.jpg", "1", "1", "3", "", "?", "", "check 2"],
        ["b.jpg", "1", "", "1", "", "", "", "b.jpg: bad."],
    ]
    assert TABLE.text.splitlines()[0] == "12\t\t7"


def test_json_has_a_line_for_each_page_and_loses_nothing():
    lines = written([TABLE, Page("b.jpg")], "json").splitlines()
    assert [Page.from_dict(json.loads(line)) for line in lines] == [TABLE, Page("b.jpg")]


@pytest.mark.parametrize(
    ("text", "value"),
    [("12", 12), ("-3.5", -3.5), ("0", 0), ("2.50", 2.5)]
    + [
        (text, text) for text in ("007", "1,5", "1,500", "12345678901234567", "3/4", "1-2", "1.2.3")
    ],
)
def test_xlsx_has_numbers_only_where_nothing_is_lost(text, value):
    assert worksheet(Page("a", numbers=(cell(text, 0, 0),)))["E2"].value == value


def test_xlsx_colours_only_the_doubtful_cells():
    sheet = worksheet(TABLE)
    assert [sheet[place].fill.fill_type for place in ("E2", "G2", "F4")] == [None, "solid", "solid"]


@pytest.mark.parametrize("name", ["=1+1.jpg", "+a.jpg", "-a.jpg", "@a.jpg", "{=1+1}"])
def test_a_file_name_never_becomes_a_formula(name):
    page = replace(TABLE, file=name)
    assert (worksheet(page)["A2"].data_type, worksheet(page)["A2"].value) == ("s", name)
    assert csv_rows(page)[1][0][0] in "'{"


def test_a_form_is_one_row_under_its_fields_names():
    number = Number("5", 1.0, False, 0, (0, 0, 9, 9), field="b")
    page = Page("a.pdf", 3, (number,), fields=("a", "b"), problems=("b does not add up",))
    assert csv_rows(page) == [
        ["file", "page", "a", "b", "review"],
        ["a.pdf", "3", "", "5", "b does not add up"],
    ]


def test_a_missed_number_goes_into_its_cell_or_a_new_line():
    assert TABLE.with_number("9", (110, 2, 40, 30)).text.splitlines()[0] == "12\t9\t7"
    assert TABLE.with_number("9", (10, 160, 40, 30)).text.splitlines()[-1] == "9"


def test_a_box_turns_with_its_picture():
    assert turned_box((10, 20, 30, 40), (200, 100), 90) == (20, 160, 40, 30)
    assert turned_box((20, 160, 40, 30), (100, 200), 270) == (10, 20, 30, 40)
