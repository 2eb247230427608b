"""The app's languages. English stands in the code; a TOML file translates it to each other one."""

import re
import tomllib
from functools import cache
from pathlib import Path
from typing import Any

from starlette.requests import HTTPConnection

ENGLISH = "en-GB"
LANGUAGES = {ENGLISH: "English", "zh-CN": "简体中文"}
LANGUAGE_COOKIE = "inkdigit-language"


def translate(english: str, language: str) -> str:
    return translations(language).get(english, english)


def retell(message: str, language: str) -> str:
    """A message from the rest of inkdigit in the app's words, or as it is if we have none.

    Messages arrive as finished English, from a server too, so they are known by their wording.
    """
    return _reworded(translate(message, language), translations(language)["messages"])


def _reworded(message: str, wordings: dict[str, str]) -> str:
    """The fullest wording that fits wins. What fills its gaps may be a message in turn."""
    for english in sorted(wordings, key=len, reverse=True):
        if match := re.fullmatch(as_regex(english), message):
            return wordings[english].format(*(_reworded(gap, wordings) for gap in match.groups()))
    return message


def as_regex(english: str) -> str:
    return "(?s)" + "(.*?)".join(map(re.escape, english.split("{}")))


@cache
def translations(language: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))


def language_of(request: HTTPConnection) -> str:
    """The language chosen in the app, or else the first of the browser's that we speak."""
    wanted = [request.cookies.get(LANGUAGE_COOKIE, "")]
    wanted += request.headers.get("accept-language", "").split(",")
    spoken = {code[:2]: code for code in LANGUAGES}
    stems = (code.strip()[:2] for code in wanted)
    return next((spoken[stem] for stem in stems if stem in spoken), ENGLISH)
