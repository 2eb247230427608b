import io
import zipfile
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from inkdigit import InkdigitError
from inkdigit.data import folders, load_samples, streams
from inkdigit.model import InputForm
from inkdigit.vision.ink import find_ink
from tests.data.writing import digits


def png(width):
    """A dark digit on white, told from the others by its width."""
    file = io.BytesIO()
    Image.fromarray(255 - digits().images[0]).resize((width, 40)).save(file, "PNG")
    return file.getvalue()


def write_zip(path, files, compression=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(path, "w", compression) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


@pytest.fixture(params=["folder", "zip", "wrapped zip"])
def load(request, tmp_path):
    """Loads files and gives each picture's label by its width."""

    def load(files):
        path = tmp_path / "set"
        if request.param == "folder":
            for name, content in files.items():
                (path / name).parent.mkdir(parents=True, exist_ok=True)
                (path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            wrapper = "my set/" if request.param == "wrapped zip" else ""
            write_zip(path, {wrapper + name: content for name, content in files.items()})
        samples = load_samples(path)
        assert all(ink[0, 0] == 0 and ink.max() == 255 for ink in samples.images)
        widths = [ink.shape[1] for ink in samples.images]
        return dict(zip(widths, samples.labelled(), strict=True))

    return load


def test_a_subfolder_for_each_label(load):
    files = {"7/a.png": png(30), "7/b.PNG": png(31), "cat/a.png": png(32), "007/a.png": png(33)}
    litter = {"7/Thumbs.db": "x", "7/._a.png": "x", ".git/a.png": "x", "notes.txt": "x"}
    assert load(files | litter) == {30: "7", 31: "7", 32: "cat", 33: "007"}


@pytest.mark.parametrize(
    "listing",
    [
        'file,text\na.png,007\nsub/é.png,"1,5"\nc.png,\n',
        "\ufeffClass 4b;;\r\n\r\nText;File;Notes\r\n"
        "007;a.png;x\r\n1,5;sub\\é.png;\r\n;c.png;\r\n;;\r\n",
        "c.png\t\n./a.png\t007\ne\u0301.png\t1,5",
        'filename, label\na.png, \uff10\uff10\uff17\nsub/é.png, "1,5"\nc.png\na.png, 007\n',
    ],
)
def test_a_listing_as_people_save_it(load, listing):
    files = {"a.png": png(30), "sub/é.png": png(31), "c.png": png(32), "labels.csv": listing}
    assert load(files) == {30: "007", 31: "1,5", 32: ""}


def test_unlisted_pictures_are_mentioned(load, caplog):
    assert load({"a.png": png(30), "b.png": png(31), "Labels.csv": "a.png,1"}) == {30: "1"}
    assert "b.png" in caplog.text


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (
            {"a.png": png(30), "labels.csv": "file,text\nb.png,1"},
            "row 2: there is no picture 'b.png'",
        ),
        ({"a.png": png(30), "labels.csv": "file,text\na.png,1,5"}, "row 2 has 3 cells"),
        ({"a.png": png(30), "labels.csv": "a.png,1\na.png,2"}, "both '1' and '2'"),
        ({"a.png": png(30), "labels.csv": "file\na.png"}, "header `file,text`"),
        ({"a.png": png(30), "labels.csv": "file,text"}, "lists no pictures"),
        ({"1/a.png": png(30), "2/b.png": png(30)[:60]}, "2/b.png: the file is damaged"),
        ({"train/1/a.png": png(30), "test/1/a.png": png(30)}, "labels are unclear"),
        ({"a.png": png(30), "1/a.png": png(30)}, "labels are unclear"),
        ({"x/a.png": png(30), "x/labels.csv": "", "y/labels.csv": ""}, "Give one of their folders"),
        ({"a.doc": "", "b.doc": ""}, "no pictures"),
    ],
)
def test_faults_are_named(load, files, message):
    with pytest.raises(InkdigitError, match=message):
        load(files)


def test_a_listing_reaches_nothing_outside(load, tmp_path):
    (tmp_path / "private.png").write_bytes(png(30))
    for outside in ("../private.png", tmp_path / "private.png"):
        with pytest.raises(InkdigitError, match="no picture"):
            load({"a.png": png(30), "labels.csv": f"file,text\n{outside},1"})


def test_loose_pictures_have_no_labels(tmp_path):
    (tmp_path / "a.png").write_bytes(png(30))
    assert load_samples(tmp_path).labels is None


def test_a_large_photo_is_kept_small_and_still_gives_the_same_digit(tmp_path):
    photo = Image.new("L", (2000, 1500), 255)
    photo.paste(Image.fromarray(255 - digits().images[0]).resize((700, 700)), (900, 300))
    photo.save(tmp_path / "a.png")
    (ink,) = load_samples(tmp_path).images
    assert ink.size < 1.1 * folders.LARGEST_INK
    own, seen = (InputForm().prepare(each) for each in (ink, find_ink(np.asarray(photo))))
    assert np.abs(own.astype(int) - seen).mean() < 3


@pytest.mark.parametrize(
    ("module", "limit", "message"),
    [
        (streams, "MAX_ZIP_FILES", "files in a zip"),
        (streams, "MAX_UNPACKED_BYTES", "bytes unpacked"),
        (streams, "MAX_PIXELS", "pixels in a data set"),
        (folders, "MAX_FILE_BYTES", "bytes in a picture"),
    ],
)
def test_limits_of_a_zip(tmp_path, monkeypatch, module, limit, message):
    monkeypatch.setattr(module, limit, 1)
    with pytest.raises(InkdigitError, match=message):
        load_samples(write_zip(tmp_path / "a.zip", {"1/a.png": png(30), "2/a.png": png(30)}))


def test_zips_that_cannot_be_read(tmp_path):
    path, files = tmp_path / "a.zip", {"1/a.png": png(30), "2/a.png": png(30)}
    with pytest.raises(InkdigitError, match="unusual compression"):
        load_samples(write_zip(path, files, zipfile.ZIP_BZIP2))
    with pytest.raises(InkdigitError, match="Save it as CSV"):
        load_samples(write_zip(path, {"[Content_Types].xml": "", "xl/workbook.xml": ""}))
    whole = write_zip(path, files).read_bytes()
    for damaged in (whole[:-30], whole[:60] + bytes(20) + whole[80:]):
        path.write_bytes(damaged)
        with pytest.raises(InkdigitError, match="damaged"):
            load_samples(path)


def test_names_from_a_mac_keep_their_letters(tmp_path):
    whole = write_zip(tmp_path / "a.zip", {"ZZZ/a.png": png(30), "x/a.png": png(30)}).read_bytes()
    (tmp_path / "a.zip").write_bytes(whole.replace(b"ZZZ", "七".encode()))
    assert load_samples(tmp_path / "a.zip").labels.tolist() == ["x", "七"]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.dictionaries(st.integers(-260, 120), st.integers(0, 255), max_size=4))
def test_a_damaged_zip_gives_samples_or_a_message(tmp_path_factory, changes):
    path = tmp_path_factory.getbasetemp() / "damaged.zip"
    files = {"labels.csv": "é.png,1\nb.png,2", "é.png": png(30), "b.png": png(31)}
    content = bytearray(write_zip(path, files).read_bytes())
    for at, byte in changes.items():
        content[at] = byte
    path.write_bytes(content)
    with suppress(InkdigitError):
        assert 1 <= len(load_samples(path)) <= 2
