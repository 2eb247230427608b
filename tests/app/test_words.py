import ast
import re
from pathlib import Path

import pytest
from starlette.requests import HTTPConnection

import inkdigit.app
from inkdigit.app.words import ENGLISH, LANGUAGES, language_of, translations

OTHER_LANGUAGES = [code for code in LANGUAGES if code != ENGLISH]


def texts_in_the_code():
    """The literal first argument of every call that puts words in front of the user."""
    for file in Path(inkdigit.app.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text("utf-8"))):
            name = getattr(getattr(node, "func", None), "id", None)
            if name in ("t", "translate", "InkdigitError") and isinstance(
                node.args[0], ast.Constant
            ):
                yield node.args[0].value


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_every_text_is_translated_and_no_translation_is_unused(language):
    assert set(translations(language)) == set(texts_in_the_code())


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_translations_keep_their_placeholders(language):
    for english, translated in translations(language).items():
        assert set(re.findall(r"{.*?}", translated)) == set(re.findall(r"{.*?}", english))


@pytest.mark.parametrize(
    ("headers", "language"),
    [
        ({}, "en-GB"),
        ({"accept-language": "zh-CN,zh;q=0.9,en;q=0.8"}, "zh-CN"),
        ({"accept-language": "de, zh;q=0.5"}, "zh-CN"),
        ({"accept-language": "en-US,zh;q=0.5"}, "en-GB"),
        ({"accept-language": "zh-CN", "cookie": "inkdigit-language=en-GB"}, "en-GB"),
        ({"cookie": "inkdigit-language=../../secret"}, "en-GB"),
    ],
)
def test_the_choice_in_the_app_wins_over_the_browsers(headers, language):
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    assert language_of(HTTPConnection({"type": "http", "headers": raw})) == language
