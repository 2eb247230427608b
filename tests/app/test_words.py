import ast
import re
from pathlib import Path

import pytest
from starlette.requests import HTTPConnection

import inkdigit.app
from inkdigit.app.words import ENGLISH, LANGUAGES, as_regex, language_of, retell, translations
from tests.app import slips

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


def wordings_in_the_code():
    """Every string in inkdigit, with {} for whatever is filled in."""
    for node in nodes_in(inkdigit):
        if isinstance(node, ast.Constant):
            yield node.value
        elif isinstance(node, ast.JoinedStr):
            yield "".join(p.value if isinstance(p, ast.Constant) else "{}" for p in node.values)


@pytest.fixture(scope="module")
def complaints(tmp_path_factory):
    return list(slips.complaints(tmp_path_factory.mktemp("slips")))


@pytest.mark.parametrize("language", OTHER_LANGUAGES)
def test_every_text_is_translated_with_its_placeholders_and_none_is_unused(language):
    texts = {
        english: text for english, text in translations(language).items() if english != "messages"
    }
    assert set(texts) == set(texts_in_the_app())
    for english, translated in texts.items():
        assert set(re.findall(r"{.*?}", translated)) == set(re.findall(r"{.*?}", english))


@pytest.mark.parametrize("language", LANGUAGES)
def test_every_retold_message_is_still_worded_so(language, complaints):
    """When this fails, a message has changed: change its key, and its retelling, to match."""
    written = set(wordings_in_the_code())
    assert [
        english
        for english in translations(language)["messages"]
        # Some are put together from pieces, so only provoking them shows their wording.
        if english not in written
        and not any(re.fullmatch(as_regex(english), each) for each in complaints)
    ] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_a_retelling_uses_only_the_gaps_that_its_message_has(language):
    for english, text in translations(language)["messages"].items():
        gaps = {f"{{{index}}}" for index in range(english.count("{}"))}
        assert set(re.findall(r"{.*?}", text)) <= gaps, english


def test_ordinary_slips_are_told_in_chinese(complaints):
    told = [retell(each, "zh-CN") for each in complaints]
    assert [each for each in told if re.search(r"[a-z]+ [a-z]{2,}", each)] == []


@pytest.mark.parametrize("language", LANGUAGES)
def test_no_advice_names_an_option_of_the_command_line(language, complaints):
    assert any("--" in each for each in complaints)
    assert [each for each in complaints if "--" in retell(each, language)] == []


@pytest.mark.parametrize(
    ("message", "told"),
    [
        ("Total does not add up: its parts make 44", "Total 与分项之和不符\uff0c分项之和为 44"),
        (
            "{0}.toml: A template needs from 1 to 9 fields.",
            "{0}.toml\uff1a模板需要 1 到 9 个字段。",
        ),
        ("Something new.", "Something new."),
    ],
)
def test_names_and_unknown_messages_are_kept_as_they_are(message, told):
    assert (retell(message, "zh-CN"), retell(message, ENGLISH)) == (told, message)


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
