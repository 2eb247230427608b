"""What inkdigit really says to the slips that people make in the app."""

import errno
import os

import pytest

from inkdigit import InkdigitError, Model
from inkdigit.client.connection import explained
from inkdigit.data import load_samples
from inkdigit.model.pattern import Pattern
from inkdigit.protocol import JobRequest
from inkdigit.reading import Template
from inkdigit.training import Recipe
from inkdigit.vision.pictures import load_picture
from tests.server.material import as_csv, as_zip, digits, drawing


def complaints(folder):
    yield from map(os.strerror, (errno.ENOSPC, errno.EACCES, errno.ENOENT))
    for content in (b"", b"words", drawing()[:200], b"%PDF-1.7 and no more"):
        yield _refusal(load_picture, content, None, "a.png")
    for pattern in ("ten", "10..0", "#" * 300):
        yield _refusal(Pattern.parse, pattern)
    for content in (b"", b"version = 2", b"title = 1", b" " * 3_000_000):
        yield _refusal(Template.from_bytes, content, "a.toml")
    yield _refusal(Model.from_bytes, b"words", "a.safetensors")
    for name in ("a/b", "a" * 65):
        yield _refusal(explained()(JobRequest), name=name)
    for setting in ({"epochs": 0}, {"rate": 0}, {"momentum": 1}, {"hidden": "0"}, {"hidden": "x"}):
        yield _refusal(Recipe.load("mlp").changed, **setting)
    yield from _about_data(folder / "data")


def _about_data(file):
    rows, start = as_csv(digits(30)), b"7" + b",0" * 783
    for content, options in (
        (b"name,mark\nLi,7\n", {}),
        ("姓名,分数\n".encode("gbk"), {}),
        *((rows + start + end, {}) for end in (b"\n", b",\n", b",x\n", b",0,9\n")),
        (rows, {"shape": "large"}),
        (rows, {"shape": "32x24"}),
        (as_zip(digits(30))[:500], {}),
    ):
        file.write_bytes(content)
        yield _refusal(load_samples, file, name="a.csv", **options)


def _refusal(call, *arguments, **options):
    with pytest.raises(InkdigitError) as refusal:
        call(*arguments, **options)
    return str(refusal.value)
