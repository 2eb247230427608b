import json
import shutil
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from PIL import Image
from typer.testing import CliRunner

import inkdigit
from inkdigit.cli import commands
from inkdigit.data import mnist


def run(*arguments, **options):
    return CliRunner().invoke(commands, ["read", *map(str, arguments)], **options)


@pytest.fixture
def stack(examples, tmp_path):
    """A folder with pictures, a damaged file, a PDF and things that are not pictures."""
    (folder := tmp_path / "stack" / "more").mkdir(parents=True)
    shutil.copy(examples / "digits/2.png", folder.parent / "scan2.png")
    shutil.copy(examples / "digits/3.png", folder.parent / "scan10.PNG")
    (folder.parent / "scan5.jpg").write_bytes(b"not a photo")
    (folder.parent / "labels.csv").write_text("file,text\n")
    (folder.parent / "._scan2.png").write_bytes(b"\0")
    first, second = (Image.open(examples / f"digits/{digit}.png") for digit in "56")
    first.save(folder / "two.pdf", save_all=True, append_images=[second])
    return folder.parent


def test_one_picture_prints_just_its_number(examples):
    assert run(examples / "digit.png").stdout == "7\n"
    assert run("-", input=(examples / "digit.png").read_bytes()).stdout == "7\n"


def test_a_bad_file_is_reported_and_the_rest_are_read_in_order(stack):
    result = run(stack, stack / "missing.png", "--format", "json")
    pages = [json.loads(line) for line in result.stdout.splitlines()]
    assert [page["text"] for page in pages] == ["5", "6", "2", "", "3", ""]
    assert [page["page"] for page in pages] == [1, 2, 1, 1, 1, 1]
    assert [index for index, page in enumerate(pages) if page["error"]] == [3, 5]
    assert result.exit_code == 1
    assert "scan5.jpg: not a picture" in result.stderr


def test_an_empty_folder_is_an_error(tmp_path):
    (page,) = inkdigit.read_all(tmp_path)
    assert "no pictures" in page.error


def test_pages_are_read_only_a_little_ahead_of_their_use(examples):
    sources = iter([Image.open(examples / "digit.png")] * 5000)
    assert next(inkdigit.read_all(sources)).text == "7"
    assert len(list(sources)) > 4000


def test_an_unlabelled_csv_gives_a_digit_for_each_row(digit_model_file, tmp_path):
    test = mnist("test")
    np.savetxt(path := tmp_path / "rows.csv", test.images[:5].reshape(5, -1), "%d", ",")
    assert run(path, "--model", digit_model_file).stdout.split() == test.labels[:5].tolist()


def test_a_stack_of_covers_becomes_a_spreadsheet(examples, tmp_path):
    run(
        examples / "covers",
        "--template",
        examples / "form.toml",
        "--out",
        out := tmp_path / "marks.xlsx",
    )
    header, *rows = openpyxl.load_workbook(out).active.values
    assert header == ("file", "page", "student", "q1", "q2", "q3", "q4", "total", "review")
    assert [row[2] for row in rows] == ["0136112", "0239471", 5682689]
    assert "does not add up" in rows[2][-1]


def test_annotated_and_stage_pictures_do_not_replace_each_other(examples, tmp_path):
    table = examples / "table.jpg"
    run(table, table, "--annotate", tmp_path / "drawn", "--stages", tmp_path / "stages")
    names = sorted(path.name for path in (tmp_path / "drawn").iterdir())
    assert names == ["table.annotated.png", "table~2.annotated.png"]
    assert len(list((tmp_path / "stages").iterdir())) == 8


@pytest.mark.parametrize("name", ["scan2.png", "labels.csv", "model.safetensors", "form.toml"])
def test_results_never_replace_an_input(stack, name):
    (stack / name).write_text("precious")
    assert "replace an input" in str(run(stack, "--out", stack / name).exception)
    assert (stack / name).read_text() == "precious"


def test_a_workbook_is_replaced_unless_someone_has_edited_it(examples, tmp_path):
    out = tmp_path / "marks.xlsx"
    assert [run(examples / "digit.png", "--out", out).exit_code for _ in "ab"] == [0, 0]
    book = openpyxl.load_workbook(out)
    book.active["E2"], book.properties.created = "corrected", datetime(2020, 1, 1)
    book.save(out)
    assert "was edited" in str(run(examples / "digit.png", "--out", out).exception)
    assert openpyxl.load_workbook(out).active["E2"].value == "corrected"


def test_text_is_not_written_under_a_spreadsheets_name(examples, tmp_path):
    assert run(examples / "digit.png", "--out", tmp_path / "marks.xls").exit_code == 2


def test_a_picture_is_no_template(examples):
    result = run(examples / "covers", "--template", examples / "form.png")
    assert "Make a template from it" in str(result.exception)


@pytest.mark.parametrize("source", [".", ["a.png"]])
def test_read_points_to_read_all_for_several_pictures(source):
    with pytest.raises(inkdigit.InkdigitError, match="read_all"):
        inkdigit.read(source)


def test_a_mistyped_path_leaves_earlier_results_alone(tmp_path):
    (out := tmp_path / "marks.csv").write_text("earlier")
    assert run(tmp_path / "nowhere", "--out", out).exit_code == 1
    assert out.read_text() == "earlier"


def test_wrong_usage_exits_with_2(examples):
    assert run(examples / "digit.png", "--as", "poem").exit_code == 2
