"""The part of Review where one number stands beside its crop, to be kept, retyped or removed."""

from nicegui import ui

from inkdigit.app.model.pictures import data_url
from inkdigit.app.model.pile import key
from inkdigit.app.model.review import Scene
from inkdigit.app.views.widgets import (
    Handler,
    alternatives,
    box,
    heading,
    icon_button,
    note,
    quiet_button,
    t,
)

# A key that is held down must not confirm or remove numbers that nobody has seen.
_IGNORE_HELD_KEYS = """(event) => {
    if (!event.repeat || !(event.key === "Enter" || event.altKey)) return;
    event.preventDefault();
    event.stopImmediatePropagation();
}"""


class Checker:
    def __init__(self) -> None:
        with box("card phone-first"):
            with box("bar tight"):
                self._title = heading(classes="grow").props("role=status")
                self.undo = icon_button(t("Undo"), "o_undo")
            self._summary = note()
            self.resume = ui.button(t("Go through them"))
            with box("stack", "form") as self._form:
                self._crop = box("crop", "img")
                self._crop.props["alt"] = t("The number as it was written")
                with box("bar tight"):
                    self.field = ui.input(t("It says")).classes("grow large")
                    self.field.props("autocomplete=off maxlength=60")
                    ui.button(t("Confirm")).props("type=submit")
                self._others = box("bar")
                with box("bar"):
                    self.remove = quiet_button(t("Remove"), "o_close")
                    ui.space()
                    self.back = icon_button(t("Previous number"), "o_arrow_upward")
                    self.skip = icon_button(t("Skip"), "o_arrow_downward")
                note(t("Enter confirms · ↑ ↓ move · Alt+Delete removes")).classes("wide-only")
        self._form.on("keydown.capture", js_handler=_IGNORE_HELD_KEYS)
        self.subject = ""

    def on_confirm(self, handler: Handler) -> None:
        """The event has the text, and the `subject` that was on show when it was sent."""
        send = "({ target }) => emit(target.querySelector('input').value, target.dataset.subject)"
        self._form.on("submit.prevent", handler, js_handler=send)

    def on_key(self, keys: str, handler: Handler) -> None:
        self._form.on(f"keydown.{keys}.prevent", handler, [])

    def show(self, scene: Scene) -> None:
        number, sheet = scene.number, scene.sheet
        self._title.text = (
            t("Numbers to check: {n}", n=scene.doubts)
            if scene.doubts
            else t("Nothing left to check")
        )
        self._summary.text = (
            t("Some pages have problems. Look at them before you export.")
            if scene.troubled
            else t("Choose any number to change it, or export the sheet.")
        )
        self._summary.classes(replace="notice" if scene.troubled else "note")
        self._summary.visible = not (number or scene.doubts)
        self.resume.visible = bool(scene.doubts) and not number
        self.undo.enabled = scene.can_undo
        self._form.visible = number is not None
        subject = f"{sheet.id} {key(number)} {number.text}" if sheet and number else ""
        if number and subject != self.subject:  # otherwise what is being typed stays as it is
            self._form.props["data-subject"] = subject
            self._crop.visible = scene.crop is not None
            self._crop.props["src"] = "" if scene.crop is None else data_url(scene.crop, "jpeg")
            self.field.label = number.field or t("It says")
            self.field.value = number.text
            self._others.visible = bool(number.alternatives)
            with self._others.clear():
                alternatives(number, self.field)
            self.focus()
        self.subject = subject

    def focus(self) -> None:
        """Select the text, so that typing replaces it. A phone's keyboard would hide the crop."""
        ui.run_javascript(f"""if (matchMedia("(pointer: fine)").matches) Vue.nextTick(() => {{
            const field = getHtmlElement({self.field.id});
            field.focus({{ preventScroll: true }});
            field.select();
        }})""")
