from dataclasses import replace
from random import Random

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import inkdigit
from benchmarks import scenes
from inkdigit import InkdigitError
from inkdigit.model.calibration import Calibration
from inkdigit.model.decoding import Alternative
from inkdigit.reading import Field, Number, Page, Sum, Template
from inkdigit.reading.sums import with_sums_weighed
from inkdigit.reading.template import MISMATCH

SECOND = ["0239471", "16", "10", "1", "16", "43"]


@pytest.fixture(scope="module")
def template(examples):
    return Template.load(examples / "form.toml")


def values(page):
    (row,) = page.rows()
    return [number and number.text for number in row]


@pytest.mark.parametrize("turn", [0, 90, 180])
def test_a_cover_gives_one_row_of_its_fields(examples, template, turn):
    page = inkdigit.read(
        Image.open(examples / "covers/2.jpg").rotate(turn, expand=True), template=template
    )
    assert (values(page), page.problems) == (SECOND, ())


def test_a_blank_form_gives_empty_fields(examples, template):
    page = inkdigit.read(examples / "form.png", template=template)
    assert (values(page), page.problems) == ([None] * 6, ())


def test_a_wrong_total_is_flagged_until_it_is_corrected(examples, template):
    page = inkdigit.read(examples / "covers/3.jpg", template=template)
    assert page.problems == ("total does not add up: its parts make 60",)
    assert all(number.review for number in page.numbers[1:])
    assert template.check(page.with_number("60", (0, 0, 9, 9), "total")).problems == ()


def test_a_sum_that_holds_settles_a_doubt_but_not_a_misfit(examples, template):
    anxious = replace(inkdigit.load(), calibration=Calibration(review_below=1))

    def doubts(pattern):
        fields = (*template.fields[:2], replace(template.fields[2], pattern=pattern))
        same = replace(template, fields=fields, sums=(Sum(("q2",), "q2"),))
        page = inkdigit.read(examples / "covers/2.jpg", anxious, template=same)
        return [number.field for number in page.numbers if number.review]

    assert doubts("0..25") == ["student", "q1"]
    assert doubts("###") == ["student", "q1", "q2"]


@pytest.mark.parametrize(
    ("others", "first", "problems"),
    [({"q1": "7"}, "7", 0), ({"q1": "4"}, "1", 1), ({"q1": "7", "q2": "8"}, "1", 1)],
    ids=["one way to add up", "none", "two"],
)
def test_a_sum_chooses_an_alternative_only_if_it_is_the_one_way(template, others, first, problems):
    def number(field, text):
        alternatives = (Alternative(others[field], 0.3),) if field in others else ()
        return Number(text, 0.6, field in others, 0, (0, 0, 9, 9), alternatives, field=field)

    numbers = number("q1", "1"), number("q2", "2"), number("total", "9")
    page = with_sums_weighed(Page("a", numbers=numbers), template, None)
    assert (page.numbers[0].text, page.numbers[0].review) == (first, True)
    assert len(page.problems) == problems


def test_another_page_is_flagged_and_gives_no_values(examples, template):
    page = inkdigit.read(examples / "table.jpg", template=template)
    assert (values(page), page.problems) == ([""] * 6, (MISMATCH,))
    assert all(number.review for number in page.numbers)


@pytest.mark.parametrize("shift", [(0, 40), (60, 0), (-130, 0)])
def test_a_form_whose_table_has_moved_is_flagged_never_shifted(stock, template, shift):
    image = scenes.cover(stock, Random(1)).image
    table = image.crop((0, 445, 1000, 640))
    image.paste((250, 250, 247), (0, 445, 1000, 690))
    image.paste(table, (shift[0], 445 + shift[1]))
    assert inkdigit.read(image, template=template).problems == (MISMATCH,)


def test_the_sample_may_be_a_filled_in_photo_on_its_side(examples, stock):
    sheet = scenes.cover(stock, Random(4))
    sheet.truths = [scenes.Truth(f.name, scenes.corners_of(*f.box)) for f in scenes.COVER_FIELDS]
    photo, truths = scenes.photographed(sheet, turn=90, scanned=False)
    boxes = [(*truth.corners.min(0), *np.ptp(truth.corners, axis=0)) for truth in truths]
    fields = [replace(f, box=box) for f, box in zip(scenes.COVER_FIELDS, boxes, strict=True)]
    template = Template.from_bytes(Template.from_sample(photo, fields).to_bytes())
    assert values(inkdigit.read(examples / "covers/2.jpg", template=template)) == SECOND


def test_a_blank_sample_is_refused():
    with pytest.raises(InkdigitError, match="too little is printed"):
        Template.from_sample(np.full((800, 600), 250, np.uint8), [Field("a", (9, 9, 90, 40))])


@settings(derandomize=True, deadline=None, max_examples=25)
@given(st.text(min_size=1).filter(lambda name: name.isprintable() and name.strip()))
def test_any_name_survives_saving(template, name):
    changed = replace(
        template, fields=(Field(name, (9, 9, 90, 40), "0..9"),), sums=(Sum((name,), name),)
    )
    loaded = Template.from_bytes(changed.to_bytes())
    assert (loaded.fields, loaded.sums) == (changed.fields, changed.sums)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version = 1", "version = 2", "Upgrade inkdigit"),
        ('name = "q2"', 'name = "q1"', "named twice"),
        ('name = "q2"', 'nmae = "q2"', "no setting 'nmae'"),
        ('name = "q2"', "name = q2", "not a template"),
        ('total = "total"', 'total = "sum"', "no field"),
        ('"0..25"', '"0-25!"', "not understood"),
        ('"0..25"', "25", "must be text"),
        ("[300, 270, 448, 66]", "[300, 270]", "box must be"),
        ("[300, 270, 448, 66]", "[3000, 270, 448, 66]", "off the sheet"),
        ("iVBOR", "xxxxx", "damaged"),
    ],
)
def test_a_slip_in_editing_is_explained(examples, old, new, message):
    text = (examples / "form.toml").read_text().replace(old, new)
    with pytest.raises(InkdigitError, match=f"form.toml: .*{message}"):
        Template.from_bytes(text.encode(), "form.toml")
