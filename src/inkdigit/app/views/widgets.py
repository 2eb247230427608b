"""The small parts that every screen is built from. Their looks are in theme.css."""

from collections.abc import Callable
from typing import Any

import numpy as np
from nicegui import ui

from inkdigit.app.model.pictures import data_url
from inkdigit.app.words import ENGLISH, retell, translate
from inkdigit.reading import Number

Handler = Callable[..., Any]
NOTHING = "\N{EN DASH}"

ui.button.default_props("no-caps unelevated")
for _field in (ui.input, ui.select, ui.number):
    _field.default_props("outlined dense")


def t(english: str, **values: object) -> str:
    """A text in the language of the page that is being shown."""
    text = translate(english, _language())
    return text.format(**values) if values else text


def retold(problem: Exception | str | None) -> str:
    return retell(str(problem or ""), _language())


def _language() -> str:
    return ui.context.client.page.language or ENGLISH


def percent(share: float | None, decimals: int = 1) -> str:
    return NOTHING if share is None else f"{share:.{decimals}%}"


def box(classes: str = "", tag: str = "div") -> ui.element:
    return ui.element(tag).classes(classes)


def text(tag: str, content: str, classes: str = "") -> ui.label:
    """Content is always shown as it is, never taken for markup."""
    label = ui.label(content).classes(classes)
    label.tag = tag
    return label


def heading(content: str = "", classes: str = "") -> ui.label:
    return text("h2", content, classes)


def note(content: str = "") -> ui.label:
    return ui.label(content).classes("note")


def figure(caption: str, value: str = "") -> ui.label:
    with box():
        note(caption)
        return ui.label(value).classes("figure")


def quiet_button(label: str, icon: str | None = None, on_click: Handler | None = None) -> ui.button:
    return ui.button(label, icon=icon, on_click=on_click).props("flat")


def icon_button(label: str, icon: str, on_click: Handler | None = None) -> ui.button:
    button = ui.button(icon=icon, on_click=on_click, color=None).props("flat round")
    button.props.update({"aria-label": label, "title": label})
    return button


def picture(source: np.ndarray | bytes, description: str, classes: str = "ink") -> ui.element:
    image = box(classes, "img")
    image.props.update(src=data_url(source), alt=description)
    return image


def empty(icon: str, title: str, advice: str) -> ui.element:
    """What stands where there is nothing to show yet."""
    with box("empty") as element:
        ui.icon(icon)
        heading(title)
        note(advice)
    return element


def alternatives(number: Number, field: ui.input) -> None:
    """What else a number might be. Choosing one types it into `field`."""
    for other in number.alternatives:
        label = t("or {text} ({share})", text=other.text, share=percent(other.confidence))
        choice = text("button", label, "choice").props("type=button")
        choice.on("click", lambda _, typed=other.text: field.set_value(typed), [])


def progress_bar() -> ui.linear_progress:
    return ui.linear_progress(show_value=False, size="6px")


def facts(rows: list[list[str]]) -> None:
    """A table whose first row and first column are headings."""
    with box("scroll"), box("facts", "table"):
        for index, row in enumerate(rows):
            with box(tag="tr"):
                for column, content in enumerate(row):
                    text("td" if index and column else "th", content)


def complain(message: str) -> None:
    ui.notify(message, type="negative", position="top", close_button=t("Close"), timeout=12_000)


def popup() -> ui.dialog:
    """A dialog for one use."""
    dialog = ui.dialog()
    return dialog.on("hide", dialog.delete, [])


async def confirmed(question: str, consequence: str, verb: str) -> bool:
    """Ask before something that cannot be undone."""
    with popup() as dialog, box("card"):
        heading(question)
        note(consequence)
        with box("bar"):
            ui.space()
            quiet_button(t("Cancel"), on_click=dialog.close).props("autofocus")
            ui.button(verb, color="negative", on_click=lambda: dialog.submit(True))
    return bool(await dialog)
