import gzip
import io
import os
import subprocess
import sys
import tracemalloc
import zipfile
from contextlib import suppress
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from inkdigit import InkdigitError
from inkdigit.data import load_samples, streams, tables
from tests.data.writing import as_csv, assert_same, digits, table

SPELLINGS = {
    "whole": str,
    "float": lambda level: f"{level}.0",
    "unit": lambda level: f"{level / 255:.5g}",
    "numpy": lambda level: f"{level / 255:.18e}",
}
DRESSES = {"bare": "{}", "quoted": '"{}"', "padded": " {} "}


@pytest.fixture(scope="module")
def load(tmp_path_factory):
    path = tmp_path_factory.mktemp("csv") / "digits.csv"

    def load(content, **options):
        content = as_csv(content) if isinstance(content, list) else content
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return load_samples(path, **options)

    return load


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    label=st.sampled_from(["first", "last"]),
    spelling=st.sampled_from(list(SPELLINGS)),
    dress=st.sampled_from(list(DRESSES)),
    delimiter=st.sampled_from(",;\t| "),
    newline=st.sampled_from(["\n", "\r\n", "\r"]),
    block=st.sampled_from([97, 1000, 1 << 20]),
    habits=st.sets(
        st.sampled_from(
            ["header", "title", "bom", "blanks", "trailing", "unended", "comma", "gzip"]
        )
    ),
)
def test_every_way_of_saving_gives_the_same_samples(
    load, label, spelling, dress, delimiter, newline, block, habits
):
    expected = replace(digits(5), images=digits(5).images[:, 2::3, 2::3])
    rows = table(expected, label, "header" in habits, SPELLINGS[spelling])
    if "comma" in habits and delimiter != ",":
        rows = [[cell.replace(".", ",") for cell in row] for row in rows]
    rows = [
        [DRESSES[dress].format(cell) for cell in row] + [""] * ("trailing" in habits)
        for row in rows
    ]
    if "blanks" in habits:
        rows = [[], *rows[:3], [""] * len(rows[0]), [], *rows[3:], []]
    if "title" in habits:
        rows = [["Digits of class 4b", "2024", *[""] * 80], *rows]
    text = "\ufeff" * ("bom" in habits) + as_csv(rows, delimiter, newline)
    content = (text.rstrip("\r\n") if "unended" in habits else text).encode()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tables, "BLOCK_BYTES", block)
        assert_same(load(gzip.compress(content) if "gzip" in habits else content), expected)


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(
        st.tuples(
            st.integers(0, 400),
            st.integers(0, 9),
            st.sampled_from([bytes([b]) for b in b',;"\t \r\n.-e09x\0\xff'] + [b""]),
        ),
        max_size=6,
    )
)
def test_a_damaged_file_gives_samples_or_a_message(load, edits):
    content = bytearray(
        as_csv(table(replace(digits(), images=digits().images[:, 6::6, 6::6]))).encode()
    )
    for at, length, new in edits:
        content[at : at + length] = new
    with suppress(InkdigitError):
        samples = load(bytes(content))
        assert 0 < len(samples) <= 12 + len(edits)
        assert samples.images.dtype == np.uint8


def test_the_parser_stays_inside_its_arrays(tmp_path):
    run = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", __file__, "-k", "damaged or number_is_read"],
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1"},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout


@settings(derandomize=True, deadline=None)
@given(st.floats(0, 255), st.sampled_from(["{!r}", "{:.3f}", "{:+.30f}", "{:E}", "{:012.4f}"]))
def test_any_number_is_read_as_python_reads_it(load, value, form):
    cell = form.format(value)
    pixel = load([["0"] * 4 + [cell, "255"] + ["0"] * 3]).images[0, 1, 1]
    assert abs(pixel - float(cell)) <= 0.5001


@pytest.mark.parametrize("header", [False, True])
def test_unlabelled_rows(load, header):
    samples = load(table(digits(), None, header))
    assert samples.labels is None
    assert np.array_equal(samples.images, digits().images)


def test_binary_pixels_become_full_ink(load):
    samples = load(table(digits(), spell=lambda level: str(int(level > 127))))
    assert np.array_equal(samples.images, np.where(digits().images > 127, 255, 0))


def test_dark_ink_on_white_is_turned_over(load):
    assert_same(load(table(digits(), spell=lambda level: str(255 - level))), digits())


def test_a_nearly_blank_picture_among_others_stays_faint(load):
    images = digits().images.copy()
    images[3] = images[3] > 0
    faint = replace(digits(), images=images)
    assert_same(load(table(faint)), faint)


@pytest.mark.parametrize("label", ["first", "last"])
def test_any_labels(load, label):
    texts = [
        "cat",
        "七",
        "007",
        '"a,b"',
        '"say ""hi"""',
        "3.0",
        "1.5",
        "5.000000e+00",
        "-1",
        "y",
        "\uff17",
        "1e5",
    ]
    loaded = load(table(replace(digits(), labels=np.array(texts)), label)).labels.tolist()
    assert loaded == ["cat", "七", "007", "a,b", 'say "hi"', "3", "1.5", "5", "-1", "y", "7", "1e5"]


@pytest.mark.parametrize("label", ["first", "last"])
def test_labels_that_are_all_zero_are_ambiguous_until_settled(load, label):
    zeros = replace(digits(), labels=np.full(12, "0"))
    with pytest.raises(InkdigitError, match="--label-column first or --label-column last"):
        load(table(zeros, label))
    assert_same(load(table(zeros, label), label_column=label), zeros)


@pytest.mark.parametrize("label", ["first", "last"])
def test_a_file_sorted_by_label_is_settled_by_its_later_rows(load, label):
    samples = digits(1500).take(np.argsort(digits(1500).labels, kind="stable"))
    samples.images[:140:9, 0, 0] = samples.images[:140:7, -1, -1] = 9  # specks among the zeros
    assert_same(load(table(samples, label)), samples)


@pytest.mark.parametrize("index", ["", "id", "Unnamed: 0"])
@pytest.mark.parametrize("label", ["first", "last", None])
def test_an_index_column_is_no_label(load, index, label):
    rows = table(digits(), label, header=True)
    samples = load([[str(at - 1) if at else index, *row] for at, row in enumerate(rows)])
    assert np.array_equal(samples.images, digits().images)
    assert np.array_equal(samples.labels, digits().labels if label else None)


@pytest.mark.parametrize(
    "header",
    [
        [str(at) for at in range(785)],
        ["Ziffer", *(f"{row}x{column}" for row in range(1, 29) for column in range(1, 29))],
        ["label", *map(str, range(784))],
        ["0", *map(str, range(784))],
        [f"V{at}" for at in range(1, 786)],
        ["# y", *(f"x{at}" for at in range(784))],
    ],
)
def test_headers_as_tools_write_them(load, header):
    assert_same(load([header, *table(digits())]), digits())


def test_columns_sorted_by_name_go_back_in_order(load):
    columns = sorted(zip(*table(digits(), header=True), strict=True))
    assert_same(load([list(row) for row in zip(*columns, strict=True)]), digits())


def test_two_possible_label_columns_are_ambiguous_until_settled(load):
    rows = [["ann", *row] for row in table(digits(), header=True)]
    rows[0][:2] = ["writer", "glyph"]
    with pytest.raises(InkdigitError, match=r"'writer' or 'glyph'.*--label-column"):
        load(rows)
    assert_same(load(rows, label_column="Glyph"), digits())
    assert_same(load(rows, label_column=2), digits())
    assert load(rows, label_column="none").labels is None
    with pytest.raises(InkdigitError, match="no column 'class'"):
        load(rows, label_column="class")


def test_pictures_that_are_not_square_need_their_shape(load):
    narrow = replace(digits(), images=digits().images[:, :, 4:24])
    with pytest.raises(InkdigitError, match="--shape"):
        load(table(narrow))
    assert_same(load(table(narrow), shape="28x20"), narrow)
    by_columns = replace(narrow, images=narrow.images.swapaxes(1, 2))
    assert_same(load(table(by_columns), shape="28x20", transposed=True), narrow)


@pytest.mark.parametrize("cell", ["x", "", "256", "-3", "NaN", "1e", "1.2.3", "1 2", "1e999", '"'])
@pytest.mark.parametrize("column", [2, 400, 785])
def test_a_bad_cell_is_named_by_row_and_column(load, monkeypatch, cell, column):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 5000)
    rows = [["Title"], [], *table(digits(), header=True)]
    rows[11][column - 1] = cell
    with pytest.raises(
        InkdigitError, match=rf"digits.csv: row 12, column {column}: .* not a pixel"
    ):
        load(as_csv(rows, newline="\r\n"))


@pytest.mark.parametrize(
    ("row", "change", "message"),
    [
        (0, lambda cells: cells[:500], "row 1 ends after column 500 of 785"),
        (0, lambda cells: ["7", *["NaN"] * 784], "row 1, column 2: 'NaN' is not a pixel"),
        (11, lambda cells: cells[:-1], "row 12 ends after column 784 of 785"),
        (4, lambda cells: [*cells, "7"], "row 5, column 786: '7' lies beyond"),
        (4, lambda cells: ["", *cells[1:]], "row 5, column 1: the label is missing"),
        (4, lambda cells: [*cells[:9], "55", *cells[10:]], "row 5, column 10: 55 is too large"),
        (4, lambda cells: ["a" * 99, *cells[1:]], "limit of 64 characters"),
    ],
)
def test_a_bad_row_is_named(load, row, change, message):
    rows = table(digits(), spell=SPELLINGS["unit"])
    rows[row] = change(rows[row])
    with pytest.raises(InkdigitError, match=message):
        load(rows)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "no rows of pixels"),
        (b"name,mark\nAnn,7\n", "no rows of pixels"),
        ("0,1,2".encode("utf-16"), "UTF-8"),
        (gzip.compress(as_csv(table(digits())).encode())[:-200], "cut short"),
    ],
    ids=["empty", "marks", "utf-16", "cut"],
)
def test_files_of_another_kind(load, content, message):
    with pytest.raises(InkdigitError, match=message):
        load(content)


def test_a_zip_of_one_csv(tmp_path):
    with zipfile.ZipFile(tmp_path / "upload", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("train.csv", as_csv(table(digits())))
        archive.writestr("__MACOSX/._train.csv", "junk")
    assert_same(load_samples(tmp_path / "upload"), digits())


def test_limits(load, monkeypatch):
    with pytest.raises(InkdigitError, match="bytes in a row"):
        load(gzip.compress(b"0," * tables.MAX_ROW_BYTES, 1))
    with pytest.raises(InkdigitError, match="4,000,000 lines"):
        load(as_csv(table(digits())) + "\n" * tables.MAX_LINES)
    monkeypatch.setattr(streams, "MAX_PIXELS", 11 * 784)
    with pytest.raises(InkdigitError, match=r"^upload: over the limit of 8,624 pixels"):
        load(table(digits()), name="upload")


def zipped(content):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("digits.csv", content)
    return file.getvalue()


@pytest.mark.parametrize("pack", [bytes, partial(gzip.compress, compresslevel=1), zipped])
def test_a_file_far_over_a_limit_is_refused_by_its_start(load, monkeypatch, pack):
    text = as_csv(table(digits(3000))).encode()
    content = pack(text)
    monkeypatch.setattr(tables, "BLOCK_BYTES", 1 << 14)
    monkeypatch.setattr(tables, "MAX_UNPACKED_BYTES", len(text))
    monkeypatch.setattr(streams, "MAX_PIXELS", 3000 * 784)
    assert len(load(content)) == 3000
    monkeypatch.setattr(streams, "MAX_PIXELS", 1000 * 784)
    with pytest.raises(InkdigitError, match=r"judging by its start.* pixels"):
        load(content, label_column="first")
    monkeypatch.setattr(tables, "MAX_UNPACKED_BYTES", len(text) // 10)
    with pytest.raises(InkdigitError, match=r"judging by its start.* bytes of text"):
        load(content, label_column="first")


def test_a_long_label_is_refused_before_the_rest_is_read(load, monkeypatch):
    monkeypatch.setattr(tables, "BLOCK_BYTES", 1 << 14)
    rows = table(digits(100))
    rows[4][0], rows[-1][9] = "a" * 65, "never reached"
    with pytest.raises(InkdigitError, match="limit of 64 characters"):
        load(rows)


@pytest.mark.parametrize(
    "spell",
    [SPELLINGS["float"], lambda level: f"{255 - level}.0", lambda level: f"{level // 16}.0"],
    ids=["ink", "light paper", "sixteen levels"],
)
def test_memory_follows_the_pixels_and_not_the_text(load, tmp_path, monkeypatch, spell):
    load(table(digits()))
    monkeypatch.setattr(tables, "BLOCK_BYTES", 1 << 14)
    (tmp_path / "long.csv").write_text(as_csv(table(digits(), spell=spell)) * 1000)
    tracemalloc.start()
    samples = load_samples(tmp_path / "long.csv")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(samples) == 12_000
    assert peak < 1.6 * samples.images.nbytes
