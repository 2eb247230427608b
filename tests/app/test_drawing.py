import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit import InkdigitError, load
from inkdigit.app.model.drawing import Drawing, render
from inkdigit.app.model.link import Link
from inkdigit.app.model.pictures import heat_map
from inkdigit.app.model.typed import label_from
from inkdigit.client import Unreachable
from tests.app.handwriting import strokes_of

points = st.lists(st.integers(-(10**6), 10**6), min_size=2, max_size=2)


@pytest.mark.parametrize("text", ["7", "10", "427", "-32", "1100"])
def test_a_whole_number_is_read(workspace, text):
    answer = Drawing(workspace.link, strokes_of(text)).answer()
    assert answer.number.text == text
    assert all(image.any() for image in answer.seen)


@pytest.mark.parametrize("zoom", [0.25, 2])
def test_small_and_large_writing_read_alike(workspace, zoom):
    strokes = [(zoom * np.array(stroke)).round().tolist() for stroke in strokes_of("3042")]
    assert Drawing(workspace.link, strokes).answer().number.text == "3042"


def test_the_perfectly_straight_stroke_of_a_mouse_is_a_one(workspace):
    assert Drawing(workspace.link, [[[0, -80], [0, 80]]]).answer().number.text == "1"


def test_an_empty_pad_has_no_answer_and_nothing_to_correct(workspace):
    drawing = Drawing(workspace.link, [])
    assert (drawing.answer(), drawing.layers()) == (None, [])
    with pytest.raises(InkdigitError, match="Draw a number first"):
        drawing.correct("7")


def test_a_lone_dash_is_no_number(workspace):
    assert Drawing(workspace.link, strokes_of("-")).answer().number is None


def test_a_classifier_reads_the_same_drawing_a_digit_at_a_time(workspace, digit_model):
    workspace.link.client.push(digit_model, "digits")
    drawing = Drawing(workspace.link, strokes_of("42"))
    answer, layers = drawing.answer("digits"), drawing.layers("digits")
    assert answer.number.text == "42"
    assert [image.shape for image in answer.seen] == [(28, 28)] * 2
    assert [layer.name for layer in layers] == [layer.kind for layer in digit_model.network.layers]
    outputs = layers[-1].picture.sum(axis=2)
    assert outputs[0].argmax() * 10 // outputs.shape[1] == 2


def test_a_second_word_on_a_drawing_replaces_the_first(workspace):
    drawing = Drawing(workspace.link, strokes_of("71"))
    drawing.correct("77")
    drawing.correct("71")
    assert [each.text for each in workspace.link.client.corrections()] == ["71"]


def test_without_the_server_reading_goes_on_and_corrections_wait(server, tmp_path, digit_model):
    with server.client(tmp_path / "cache") as client:
        client.promote(client.push(digit_model, "digits").name)
        Link(client).refresh()
    server.kill()
    with server.client(tmp_path / "cache") as client:
        link = Link(client)
        link.refresh()
        drawing = Drawing(link, strokes_of("7"))
        assert isinstance(link.trouble, Unreachable)
        assert link.model().to_bytes() == digit_model.to_bytes()
        assert drawing.answer().number.text == "7"
        drawing.correct("1")
        link.refresh()
        assert link.waiting == 1
        server.start()
        link.refresh()
        assert (link.trouble, link.waiting, link.status.corrections) == (None, 0, 1)


@pytest.mark.parametrize(
    ("typed", "label"),
    [
        (" 007 ", "007"),
        ("-3,5", "-3,5"),
        ("\uff11\uff12。\uff15", "12.5"),
        ("\u22124", "-4"),
        ("9:30", "9:30"),
    ],
)
def test_typed_numbers_stay_as_they_were_written(typed, label):
    assert label_from(typed, load()) == label


@pytest.mark.parametrize("typed", ["", " ", "seven", "?", "#", "1..2", "=1+1", "<b>7</b>"])
def test_what_is_no_number_is_refused(typed):
    with pytest.raises(InkdigitError, match="Type a number"):
        label_from(typed, load())


@settings(derandomize=True, max_examples=40, deadline=None)
@given(st.lists(st.lists(points, min_size=1, max_size=5), min_size=1, max_size=4))
def test_any_strokes_make_a_bounded_picture_with_a_clean_margin(strokes):
    picture = render(strokes)
    assert max(picture.shape) < 1300
    assert picture.min() == 0
    assert picture[[0, -1]].min() == picture[:, [0, -1]].min() == 255


@pytest.mark.parametrize("shape", [(10,), (19,), (12, 12, 16), (1, 40, 30), (1, 1, 5), (3, 50, 1)])
def test_a_heat_map_shows_the_largest_value_brightest(shape):
    values = np.zeros(shape, np.float32)
    assert heat_map(values).max() < 255
    values.flat[-1] = 3
    assert (heat_map(values) == 255).all(axis=2).any()
