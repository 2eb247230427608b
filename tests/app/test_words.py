import ast
import re
from pathlib import Path

import pytest
from starlette.requests import HTTPConnection

import inkdigit.app
from inkdigit.app.words import ENGLISH, LANGUAGES, language_of, retell, translations

OTHER_LANGUAGES = [code for code in LANGUAGES if code != ENGLISH]


def nodes_in(package):
    for file in Path(package.__file__).parent.rglob("*.py"):
        yield from ast.walk(ast.parse(file.read_text("utf-8")))


def texts_in_the_app():
    """The literal first argument of every call that puts words in front of the user."""
    for node in nodes_in(inkdigit.app):
        name = getattr(getattr(node, "func", None), "id", None)
        if name in ("t", "translate", "InkdigitError") and isinstance(node.args[0], ast.Constant):
            yield node.args[0].value


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_every_text_is_translated_with_its_placeholders_and_none_is_unused(language):
    texts = {
        english: text for english, text in translations(language).items() if english != "phrases"
    }
    assert set(texts) == set(texts_in_the_app())
    for english, translated in texts.items():
        assert set(re.findall(r"{.*?}", translated)) == set(re.findall(r"{.*?}", english))


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_every_phrase_is_still_said_somewhere(language):
    said = "\n".join(
        str(node.value) for node in nodes_in(inkdigit) if isinstance(node, ast.Constant)
    )
    assert [phrase for phrase in translations(language)["phrases"] if phrase not in said] == []


def test_a_message_from_reading_is_retold_around_its_names():
    message = "Q7 does not add up: its parts make 44"
    assert re.fullmatch("Q7 [^a-z]+ 44", retell(message, "zh-CN"))
    assert retell(message, ENGLISH) == message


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
