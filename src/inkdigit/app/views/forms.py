"""The Forms screen: saved templates, and marking fields on a sample page."""

from nicegui import ui

from inkdigit.app.model.forms import Draft, DraftField, DraftSum
from inkdigit.app.model.pictures import data_url
from inkdigit.app.views.inputs import FilePicker, MarkedPage, Outline
from inkdigit.app.views.widgets import (
    Handler,
    box,
    empty,
    heading,
    icon_button,
    note,
    quiet_button,
    t,
)
from inkdigit.protocol import MAX_PICTURE_BYTES
from inkdigit.reading.template import SUFFIX
from inkdigit.vision.pictures import PICTURE_SUFFIXES


class FormsView:
    def __init__(self) -> None:
        self.file = FilePicker(PICTURE_SUFFIXES | {SUFFIX}, MAX_PICTURE_BYTES)
        with box("stack") as self._shelf:
            advice = t(
                "Mark the fields once on a sample page. Each page of that form becomes one row."
            )
            with (
                box("drop") as target,
                empty("o_dashboard_customize", t("Many pages of one form"), advice),
            ):
                choose = ui.button(t("Choose a sample page"), icon="o_upload_file")
                self.file.opened_by(choose).style("margin-top: 16px")
                note(t("A blank copy is best. A template file opens here too."))
            self.file.fed_by(target)
            self._saved = box("card")
        with box("split") as self._editor:
            with box("card pinned"):
                note(t("Drag over each place where a number is written."))
                self.page = MarkedPage()
                self.page.set_marking(True)
            with box("card"):
                self._build_settings()

    def _build_settings(self) -> None:
        self.name = ui.input(t("Name of the template"))
        heading(t("Fields"))
        self._fields = box("stack rows")
        note(t("Patterns: 0..10 is a range, ###### is six digits, decimal allows a point."))
        with box("bar"):
            heading(t("Sum checks"), "grow")
            self.add_sum = quiet_button(t("Add a sum"), "o_add")
        self._sums = box("stack rows")
        with box("bar"):
            ui.space()
            self.discard = quiet_button(t("Cancel"))
            self.save = ui.button(t("Save template"))

    def show_shelf(
        self, names: list[str], edit: Handler, download: Handler, delete: Handler
    ) -> None:
        self._shelf.visible, self._editor.visible = True, False
        self._saved.visible = bool(names)
        with self._saved.clear():
            heading(t("Your templates"))
            for name in names:
                with box("entry"):
                    ui.label(name).classes("model-name")
                    icon_button(t("Edit"), "o_edit", lambda name=name: edit(name))
                    icon_button(t("Download"), "o_download", lambda name=name: download(name))
                    icon_button(t("Delete"), "o_delete", lambda name=name: delete(name))
            note(t("Use one under Review. If there are pages there, start again first."))

    def show_draft(self, draft: Draft) -> None:
        self._shelf.visible, self._editor.visible = False, True
        self.page.show(data_url(draft.sample, "jpeg"), t("Sample page"), draft.size)
        self.name.value = draft.name

    def show_fields(
        self, draft: Draft, change: Handler, remove: Handler, new: DraftField | None = None
    ) -> None:
        def row(field: DraftField) -> None:
            with box("bar tight"):
                name = ui.input(
                    t("Name"), value=field.name, on_change=lambda e: change(field, name=e.value)
                )
                name.classes("grow").on("focus", js_handler="(event) => event.target.select()")
                name.props["autofocus"] = field is new
                ui.input(
                    t("Pattern"),
                    value=field.pattern,
                    on_change=lambda e: change(field, pattern=e.value),
                ).classes("grow")
                icon_button(t("Remove"), "o_close", lambda: remove(field))

        with self._fields.clear():
            for field in draft.fields:
                row(field)
            if not draft.fields:
                note(t("None yet."))

    def show_outlines(self, draft: Draft) -> None:
        self.page.outline(Outline(field.box, field.name, "field") for field in draft.fields)

    def show_sums(self, draft: Draft, change: Handler, remove: Handler) -> None:
        def row(check: DraftSum) -> None:
            names = {field: field.name for field in draft.fields}
            with box("bar tight"):
                parts = ui.select(names, label=t("Parts"), value=list(check.parts), multiple=True)
                parts.classes("grow").on_value_change(lambda e: change(check, parts=e.value))
                ui.label("=")
                total = ui.select(names, label=t("Total"), value=check.total).style("width: 30%")
                total.on_value_change(lambda e: change(check, total=e.value))
                icon_button(t("Remove"), "o_close", lambda: remove(check))

        self.add_sum.enabled = len(draft.fields) > 1
        self._sums.visible = bool(draft.sums)
        with self._sums.clear():
            for check in draft.sums:
                row(check)
