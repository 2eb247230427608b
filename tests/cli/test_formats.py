import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from inkdigit.cli import commands
from inkdigit.reading import WRITERS

DIGIT = Path(__file__).parents[2] / "examples" / "digit.png"


def read(*options):
    return CliRunner().invoke(commands, ["read", str(DIGIT), *map(str, options)])


def test_a_new_writer_is_a_format_and_a_suffix(monkeypatch, tmp_path):
    def write_html(pages, stream):
        stream.writelines(f"<p>{page.text}".encode() for page in pages)

    assert read("--format", "html").exit_code == 2
    monkeypatch.setitem(WRITERS, "html", write_html)
    assert read("--format", "html").stdout == "<p>7"
    read("--out", out := tmp_path / "out.HTML")
    assert out.read_text() == "<p>7"


@pytest.mark.parametrize(("name", "start"), [("a.jsonl", "{"), ("a.csv", "file,"), ("a.txt", "7")])
def test_the_name_of_out_chooses_the_format(tmp_path, name, start):
    read("--out", tmp_path / name)
    assert (tmp_path / name).read_text().startswith(start)


def test_the_command_line_starts_without_the_heavy_packages():
    check = "import sys, inkdigit.cli; print({'numpy', 'cv2', 'pydantic'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "set()"
