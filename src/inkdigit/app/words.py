"""The app's languages. English stands in the code; a TOML file translates it to each other one."""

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
    """A message from the rest of inkdigit, which speaks English, translated as far as it can be."""
    message = translate(message, language)
    for english, translated in translations(language)["phrases"].items():
        message = message.replace(english, translated)
    return message


@cache
def translations(language: str) -> dict[str, Any]:
    if language == ENGLISH:
        return {"phrases": {}}
    return tomllib.loads((Path(__file__).parent / f"{language}.toml").read_text("utf-8"))


def language_of(request: HTTPConnection) -> str:
    """The language chosen in the app, or else the first of the browser's that we speak."""
    wanted = [request.cookies.get(LANGUAGE_COOKIE, "")]
    wanted += request.headers.get("accept-language", "").split(",")
    spoken = {code[:2]: code for code in LANGUAGES}
    stems = (code.strip()[:2] for code in wanted)
    return next((spoken[stem] for stem in stems if stem in spoken), ENGLISH)
