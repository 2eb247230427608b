import pytest

from inkdigit import InkdigitError
from inkdigit.data import load_samples
from tests.data.writing import digits


@pytest.fixture
def labels_of(tmp_path):
    def labels_of(text):
        (tmp_path / "y.csv").write_bytes(text.encode())
        return load_samples((digits(3).images, None), tmp_path / "y.csv").labels.tolist()

    return labels_of


@pytest.mark.parametrize(
    "text",
    [
        "7\n2\n7",
        "\ufeff7\r\n\r\n2\r\n7\r\n",
        "label\n7\n2\n7\n",
        "y\n7\n2\n7\n",
        "Ziffer\n7\n2\n7\n",
        'Class 4b\n\n"Label"\n"7"\n"2"\n"7"\n',
        "ImageId,Label\n1,7\n2,2\n3,7\n",
        "label;writer\n7;ann\n2;bo\n7;cy\n",
        ",0\n0,7\n1,2\n2,7\n",
        "7.000000e+00\n2.000000e+00\n7.000000e+00\n",
        "7,2,7\n",
    ],
)
def test_label_files_as_people_save_them(labels_of, text):
    assert labels_of(text) == ["7", "2", "7"]


def test_a_label_is_not_taken_for_a_header(labels_of):
    assert labels_of("y\nx\nz\n") == ["y", "x", "z"]
    assert labels_of("digit\ntext\ndigit\n") == ["digit", "text", "digit"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("7\n2\n", "2 labels for 3 pictures"),
        ("label\n7\n2\n", "2 labels for 3 pictures"),
        ("0\n7\n2\n7\n", "4 labels for 3 pictures"),
        ("id\n1\n2\n3\n", "4 labels for 3 pictures"),
        ("", "0 labels"),
        ("id,label\n1,7\n2,\n3,7\n", "row 3 has no label"),
        ("0,0,1\n0,1,0\n1,0,0\n", "3 columns"),
    ],
)
def test_labels_that_do_not_line_up_are_refused(labels_of, text, message):
    with pytest.raises(InkdigitError, match=f"y.csv: .*{message}"):
        labels_of(text)
