"""The Review screen: a page with its boxes, beside its table and the number in question."""

from nicegui import ui

from inkdigit.app.model.crops import is_located, upright, upright_size
from inkdigit.app.model.pile import Manner, Sheet
from inkdigit.app.model.review import Scene
from inkdigit.app.views.checker import Checker
from inkdigit.app.views.inputs import Cells, FilePicker, MarkedPage, Outline
from inkdigit.app.views.widgets import (
    box,
    empty,
    heading,
    icon_button,
    note,
    quiet_button,
    retold,
    t,
)
from inkdigit.protocol import MEGABYTE
from inkdigit.reading import Number
from inkdigit.reading.writers import UNREADABLE
from inkdigit.vision.pictures import PICTURE_SUFFIXES

PICTURE_ROUTE = "/review/pages/{sheet}.jpg"
MAX_FILE_BYTES = 500 * MEGABYTE
TEMPLATE_CHOICE = "template:"  # and its name


class ReviewView:
    def __init__(self, area: ui.element, templates: list[str], manner: Manner) -> None:
        self.files = FilePicker(PICTURE_SUFFIXES, MAX_FILE_BYTES, multiple=True)
        self.files.fed_by(area)
        self.camera = FilePicker(["image/*"], MAX_FILE_BYTES).props("capture=environment")
        self._shown: tuple[Sheet, Number | None] | None = None
        self._trouble = ui.label().classes("notice").set_visibility(False)
        self._classifier = ui.label().classes("notice").set_visibility(False)
        with box("drop") as self._welcome:
            self._build_welcome(templates, manner)
        with box("bar") as self._toolbar:
            self._build_toolbar()
        with box("split") as self._desk:
            with box("card"):
                self._build_page()
            with box("stack unstacked"):
                self.checker = Checker()
                with box("card") as self._table_card:
                    self.table = Cells()
                    self._blank = note(t("No numbers were found on this page."))

    def _build_welcome(self, templates: list[str], manner: Manner) -> None:
        advice = t(
            "Add photos, scans or PDFs, or drop them here. You check only the doubtful numbers."
        )
        with empty("o_document_scanner", t("From paper to spreadsheet"), advice):
            ways = {
                "auto": t("Automatic"),
                "page": t("Lines of numbers"),
                "table": t("Tables"),
            }
            ways |= {TEMPLATE_CHOICE + name: t("Form: {name}", name=name) for name in templates}
            chosen = TEMPLATE_CHOICE + manner.name if manner.template else manner.name
            with box("stack close options"):
                self.way = ui.select(
                    ways, value=chosen if chosen in ways else "auto", label=t("Layout")
                )
                self.printed = ui.checkbox(t("Printed numbers too"), value=manner.printed)
            with box("bar"):
                self.files.opened_by(ui.button(t("Choose files"), icon="o_upload_file"))
                self.camera.opened_by(quiet_button(t("Take a photo"), "o_photo_camera"))

    def _build_toolbar(self) -> None:
        self.files.opened_by(quiet_button(t("Add files"), "o_upload_file"))
        self.camera.opened_by(icon_button(t("Take a photo"), "o_photo_camera"))
        self.start_again = icon_button(t("Start again"), "o_delete_sweep")
        ui.space()
        with box("bar") as self._reading:
            ui.spinner()
            self._waiting = note()
        names = {"xlsx": "Excel (XLSX)", "csv": "CSV", "json": "JSON Lines", "text": t("Text")}
        with ui.button(t("Export"), icon="o_download"), ui.menu():
            self.exports = {format: ui.menu_item(name) for format, name in names.items()}

    def _build_page(self) -> None:
        with box("bar tight"):
            with box("grow"):
                self._title = heading()
                self._position = note()
            self.earlier = icon_button(t("Previous page"), "o_chevron_left")
            self.later = icon_button(t("Next page"), "o_chevron_right")
        self._problems = box("stack close")
        self.page = MarkedPage()
        with box("bar"):
            self.add_number = quiet_button(t("Add a missed number"), "o_add_box")
            self.next_troubled = quiet_button("", "o_report")
            ui.space()
            self.remove_page = icon_button(t("Remove this page"), "o_delete")

    def show(self, scene: Scene) -> None:
        self._welcome.visible = not (scene.sheets or scene.waiting)
        self._toolbar.visible = not self._welcome.visible
        self._reading.visible = bool(scene.waiting)
        self._waiting.text = t("Files to read: {n}", n=scene.waiting)
        self._desk.visible = scene.sheet is not None
        self.checker.show(scene)
        if not (sheet := scene.sheet):
            return
        self._position.text = t("Page {n} of {total}", n=scene.position, total=scene.sheets)
        if scene.manner.template:
            self._position.text += " · " + t("Form: {name}", name=scene.manner.name)
        self.next_troubled.text = t("Pages with problems: {n}", n=scene.troubled)
        self.next_troubled.visible = bool(scene.troubled)
        self.earlier.enabled = self.later.enabled = scene.sheets > 1
        if (sheet, scene.number) != self._shown:
            self._shown = sheet, scene.number
            self._show_page(sheet, scene.number)
            self._show_table(sheet, scene.number)

    def offer_template(self, name: str | None) -> None:
        if name and TEMPLATE_CHOICE + name in self.way.options:
            self.way.value = TEMPLATE_CHOICE + name

    def show_classifier(self, name: str | None) -> None:
        self._classifier.visible = name is not None
        self._classifier.text = t(
            "{name} is promoted, and takes any mark for a digit. For pages, promote default.",
            name=name,
        )

    def show_trouble(self, trouble: Exception | None) -> None:
        self._trouble.set_text(retold(trouble)).set_visibility(trouble is not None)

    def set_marking(self, marking: bool) -> None:
        self.page.set_marking(marking)
        self.add_number.text = (
            t("Drag over it on the page") if marking else t("Add a missed number")
        )

    def _show_page(self, sheet: Sheet, current: Number | None) -> None:
        page = sheet.page
        self._title.text = page.file if page.page == 1 else f"{page.file} · {page.page}"
        self._problems.visible = bool(page.error or page.problems)
        with self._problems.clear():
            for problem in filter(None, (page.error, *page.problems)):
                ui.label(retold(problem)).classes("notice")
        self.page.visible = not page.error
        self.add_number.visible = not (page.error or page.fields)
        if not page.error:
            self.page.show(PICTURE_ROUTE.format(sheet=sheet.id), page.file, upright_size(page))
            self.page.outline(
                Outline(
                    upright(page, number.box),
                    number.text or UNREADABLE,
                    _state(sheet, number, current) if is_located(page, number.box) else "hidden",
                )
                for number in page.numbers
            )

    def _show_table(self, sheet: Sheet, current: Number | None) -> None:
        def cell(number: Number) -> dict[str, str]:
            return {"text": number.text or UNREADABLE, "state": _state(sheet, number, current)}

        page, rows = sheet.page, sheet.page.rows()
        self._table_card.visible = not page.error
        self._blank.visible, self.table.visible = not rows, bool(rows)
        if page.fields:  # one long row, which reads better standing up
            self.table.props["rows"] = [
                [
                    {"heading": name},
                    cell(number) if number else {"name": t("Fill in {field}", field=name)},
                ]
                for name, number in zip(page.fields, rows[0], strict=True)
            ]
            return
        width = max(map(len, rows), default=0)
        self.table.props["rows"] = [
            [number and cell(number) for number in row] + [None] * (width - len(row))
            for row in rows
        ]


def _state(sheet: Sheet, number: Number, current: Number | None) -> str:
    state = "doubt" if number.review else "checked" if sheet.is_checked(number) else ""
    return f"{state} current" if number == current else state
