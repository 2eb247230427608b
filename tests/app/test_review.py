import csv
import io
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit import InkdigitError, read
from inkdigit.app.model.crops import as_photographed, upright
from inkdigit.app.model.pile import Manner, Pile
from inkdigit.app.model.review import Review
from inkdigit.app.model.workspace import Workspace
from inkdigit.reading import Number, Page
from tests.app import paper
from tests.server.material import encode

PLAIN = Manner()


def add(workspace, name, *images, manner=PLAIN):
    workspace.intake.add(name, paper.as_file(name, *images)["buffer"], manner)


def opened(workspace):
    workspace.intake.read_waiting()
    review = Review(workspace.pile, workspace.link)
    review.scene()
    return review


def texts(review):
    return review.export("text").decode().split(":")[1].split()


def place(workspace, image, page):
    """Put a page in the pile as if it had been read so, whatever the bundled model would say."""
    workspace.pile.add_upload(page.file, b"", PLAIN)
    upload = workspace.pile.next_upload()
    workspace.pile.add_sheet(upload, page, encode(image, "JPEG"))
    workspace.pile.finish_upload(upload)


@pytest.fixture
def review(workspace):
    """A page that says 12 43 70, read as 12, 48 (fairly sure) and 20 (unsure)."""
    numbers = [("12", 0.99, False), ("48", 0.7, True), ("20", 0.4, True)]
    boxes = [(150 + 300 * column, 165, 100, 70) for column in range(3)]
    found = tuple(Number(*number, 0, box) for number, box in zip(numbers, boxes, strict=True))
    place(workspace, paper.lines("12 43 70"), Page("a.png", 1, found, size=paper.SIZE))
    return opened(workspace)


def test_doubts_come_least_sure_first_each_with_its_crop(review):
    for was, truth, left in [("20", "70", 2), ("48", "43", 1)]:
        scene = review.scene()
        assert (scene.number.text, scene.doubts) == (was, left)
        assert read(scene.crop, mode="number").text == truth
        review.accept(truth)
    assert (review.scene().number, review.scene().doubts) == (None, 0)
    assert texts(review) == ["12", "43", "70"]
    assert b"check" not in review.export("csv")


def test_skipping_goes_on_back_and_round_again(review):
    seen = []
    for move in (review.skip, review.go_back, review.skip, review.skip):
        move()
        seen.append(review.scene().number.text)
    assert seen == ["48", "20", "48", "20"]


def test_a_page_that_arrives_waits_its_turn_and_then_comes_first_if_least_sure(review, workspace):
    unreadable = Number("", 0.9, True, 0, (150, 165, 100, 70))
    place(workspace, paper.lines("3"), Page("b.png", 1, (unreadable,), size=paper.SIZE))
    assert review.scene().number.text == "20"
    review.skip()
    assert review.scene().number == unreadable


def test_a_confirmed_number_becomes_a_correction_and_a_removed_one_does_not(review, workspace):
    server = workspace.link.client
    for earlier in server.corrections():
        server.delete_correction(earlier.id)
    review.accept("70")
    review.scene()
    review.remove_number()
    (correction,) = server.corrections()
    assert correction.text == read(server.correction_picture(correction.id)).text == "70"
    assert texts(review) == ["12", "70"]


def test_an_empty_entry_removes_nothing(review):
    with pytest.raises(InkdigitError, match="Type a number"):
        review.accept("")
    assert review.scene().number.text == "20"


def test_undo_takes_back_each_change(review):
    review.accept("70")
    review.scene()
    review.remove_number()
    review.undo()
    review.undo()
    assert texts(review) == ["12", "48", "20"]
    assert (review.scene().number.text, review.scene().can_undo) == ("20", False)


def test_a_missed_number_is_guessed_put_in_its_place_and_left_to_check(review):
    review.pick_place(1)
    review.remove_number()
    review.add_number((430, 150, 140, 100))
    added = review.scene().number
    assert (added.text, added.review) == ("43", True)
    assert texts(review) == ["12", "43", "20"]


def test_work_survives_a_restart(review, workspace, tmp_path):
    review.accept("70")
    again = opened(Workspace(workspace.link.client, tmp_path / "home"))
    assert texts(again) == ["12", "48", "70"]
    assert again.scene().number.text == "48"


def test_two_windows_cannot_overwrite_each_other(review, workspace):
    other = opened(workspace)
    review.accept("70")
    with pytest.raises(InkdigitError, match="another window"):
        other.accept("10")
    assert other.scene().number.text == "48"
    assert texts(other) == ["12", "48", "70"]


def test_a_sideways_page_is_cropped_upright(workspace):
    width, height = paper.SIZE
    page = Page("a.png", size=(height, width), turn=90)
    number = Number("48", 0.5, True, 0, as_photographed(page, (150, 165, 100, 70)))
    place(workspace, paper.lines("43"), replace(page, numbers=(number,)))
    assert read(opened(workspace).scene().crop, mode="number").text == "43"


@settings(derandomize=True, max_examples=50)
@given(st.tuples(*[st.integers(0, 400)] * 4), st.sampled_from([0, 90, 180, 270]))
def test_turning_a_box_there_and_back_leaves_it_as_it_was(box, turn):
    page = Page("a", size=(900, 1200), turn=turn)
    assert as_photographed(page, upright(page, box)) == box


def test_files_are_read_in_the_order_of_their_names_and_a_bad_one_is_kept_with_its_cause(workspace):
    add(workspace, "scan 10.png", paper.lines("3 4", "21"))
    workspace.intake.add("scan 3.jpg", b"not a picture", PLAIN)
    add(workspace, "scan 2.tiff", paper.lines("12 70"), paper.lines("47 23"))
    review = opened(workspace)
    pages = [workspace.pile.sheet(id).page for id in workspace.pile.order()]
    assert [(page.file, page.page, page.text) for page in pages] == [
        ("scan 2.tiff", 1, "12 70"),
        ("scan 2.tiff", 2, "47 23"),
        ("scan 3.jpg", 1, ""),
        ("scan 10.png", 1, "3 4\n21"),
    ]
    review.turn_page(1, troubled_only=True)
    assert "scan 3.jpg: not a picture" in review.scene().sheet.page.error
    assert b"not a picture" in review.export("csv")


def test_reading_that_was_cut_short_goes_on_from_the_next_page(workspace):
    add(workspace, "a.tiff", paper.lines("12 70"), paper.lines("47 23"))
    workspace.pile.add_sheet(workspace.pile.next_upload(), Page("a.tiff", 1), None)
    opened(workspace)
    assert [workspace.pile.sheet(id).page.text for id in workspace.pile.order()] == ["", "47 23"]


def test_starting_again_leaves_no_page_on_the_disk(review, workspace, tmp_path):
    (sheet,) = workspace.pile.order()
    piece = workspace.pile.picture(sheet)[1000:1100]
    file = tmp_path / "home" / "review.sqlite"
    assert piece in file.read_bytes()
    review.start_again()
    assert review.scene().sheet is None
    assert piece not in file.read_bytes()


@pytest.fixture
def covers():
    return Manner("exam", paper.cover_template().to_bytes())


def test_a_sum_that_is_off_is_checked_until_it_adds_up(workspace, covers):
    add(workspace, "a.png", paper.cover("12", "", "42"), manner=covers)
    review = opened(workspace)
    assert (review.scene().troubled, review.scene().doubts) == (1, 2)
    review.pick_cell(1, 1)
    assert review.scene().crop is None
    review.accept("30")
    assert review.scene().troubled == 0
    header, row = csv.reader(io.StringIO(review.export("csv").decode("utf-8-sig")))
    assert (header[2:5], row[2:5]) == (["Q1", "Q2", "Total"], ["12", "30", "42"])


def test_a_change_that_breaks_a_sum_puts_its_other_numbers_in_doubt(workspace, covers):
    add(workspace, "a.png", paper.cover("23", "20", "43"), manner=covers)
    review = opened(workspace)
    review.pick_cell(1, 1)
    review.accept("26")
    page = review.scene().sheet.page
    assert [number.field for number in page.numbers if number.review] == ["Q1", "Total"]
    assert "49" in page.problems[0]


def test_a_page_of_another_form_is_typed_in_and_teaches_nothing(workspace, covers):
    add(workspace, "a.png", paper.lines("12 70"), manner=covers)
    review, before = opened(workspace), workspace.link.client.status().corrections
    for mark in ("1", "2", "3"):
        assert review.scene().crop is None
        review.accept(mark)
    assert (texts(review), review.scene().doubts) == (["1", "2", "3"], 0)
    assert workspace.link.client.status().corrections == before


def test_a_pile_keeps_the_manner_of_its_first_file(workspace, covers):
    workspace.intake.add("a.png", b"", covers)
    workspace.intake.add("b.png", b"", PLAIN)
    assert workspace.pile.manner == covers
    workspace.pile.clear()
    workspace.intake.add("c.png", b"", PLAIN)
    assert workspace.pile.manner == PLAIN


def test_work_that_was_saved_in_format_1_still_opens(workspace, tmp_path):
    with closing(sqlite3.connect(tmp_path / "old.sqlite")) as database:
        database.executescript(Path(__file__).with_name("review-1.sql").read_text())
    pile = Pile(tmp_path / "old.sqlite")
    sheet = pile.sheet(1)
    assert (pile.manner, pile.next_upload().name) == (Manner("page", None, True), "b.png")
    assert [(each.text, sheet.is_checked(each)) for each in sheet.page.numbers] == [
        ("007", True),
        ("48", False),
    ]
    assert Review(pile, workspace.link).scene().number.text == "48"


def test_a_newer_or_damaged_file_is_named_and_left_alone(tmp_path):
    newer, damaged = tmp_path / "newer.sqlite", tmp_path / "damaged.sqlite"
    with closing(sqlite3.connect(newer)) as database:
        database.execute("PRAGMA user_version = 2")
    damaged.write_bytes(noise := np.random.default_rng(0).bytes(5000))
    with pytest.raises(InkdigitError, match=r"newer\.sqlite: made by a newer inkdigit"):
        Pile(newer)
    with pytest.raises(InkdigitError, match=r"damaged\.sqlite: .* move it away"):
        Pile(damaged)
    assert damaged.read_bytes() == noise
