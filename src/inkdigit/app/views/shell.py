"""The frame around every screen: navigation, language, theme, and word of the server."""

import json
from copy import copy
from typing import Any

from nicegui import ui

from inkdigit.app.model.link import Link
from inkdigit.app.views.widgets import box, icon_button, retold, t
from inkdigit.app.words import LANGUAGE_COOKIE, LANGUAGES, language_of
from inkdigit.client import Unreachable

THEME_COOKIE = "inkdigit-theme"
_YEAR = 365 * 24 * 3600


class Shell:
    def __init__(self) -> None:
        client = ui.context.client
        # Set on this visit's own copy of the page, so that the first paint is already right.
        page: Any = copy(client.page)
        page.language = language_of(client.request)
        page.dark = {"dark": True, "light": False}.get(client.request.cookies.get(THEME_COOKIE, ""))
        client.page = page

        with box("top", "header"), box():
            with box("brand"):
                box(tag="img").props('src=/favicon.ico alt=""')
                ui.label("inkdigit")
            _navigation(page.path)
            ui.space()
            _language_button(page.language)
            _theme_button()
        self.main = box("screen")
        with self.main:
            self._notice = ui.label().classes("notice").props("role=status")

    def show_link(self, link: Link) -> None:
        self._notice.visible = link.trouble is not None
        if not isinstance(link.trouble, Unreachable):
            self._notice.text = retold(link.trouble)
            return
        self._notice.text = t("The server cannot be reached. Drawing and review go on without it.")
        if link.waiting:
            self._notice.text += " " + t("Corrections waiting to be sent: {n}.", n=link.waiting)


def _navigation(current: str) -> None:
    screens = [
        ("/", "o_gesture", t("Draw")),
        ("/review", "o_fact_check", t("Review")),
        ("/forms", "o_dashboard_customize", t("Forms")),
        ("/train", "o_insights", t("Train")),
        ("/models", "o_layers", t("Models")),
    ]
    with box(tag="nav"):
        for path, icon, name in screens:
            with box(tag="a").props(f"href={path}") as link:
                ui.icon(icon)
                ui.label(name)
            if path == current:
                link.props("aria-current=page")
                ui.page_title(f"{name} · inkdigit")


def _language_button(current: str) -> None:
    code, name = next(pair for pair in LANGUAGES.items() if pair[0] != current)
    switch = f"() => {{ {_remember(LANGUAGE_COOKIE, json.dumps(code))}; location.reload(); }}"
    ui.button(name, color=None).props(f"flat lang={code}").on("click", js_handler=switch)


def _theme_button() -> None:
    switch = f"""() => {{
        setDark(!Quasar.Dark.isActive);
        {_remember(THEME_COOKIE, "(Quasar.Dark.isActive ? 'dark' : 'light')")};
    }}"""
    icon_button(t("Light or dark"), "o_contrast").on("click", js_handler=switch)


def _remember(cookie: str, expression: str) -> str:
    return f"document.cookie = '{cookie}=' + {expression} + '; path=/; max-age={_YEAR}'"
