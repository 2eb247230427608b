"""Ways in that NiceGUI lacks: a pad, a page to mark boxes on, and files by button or by drop."""

from collections.abc import Iterable
from dataclasses import dataclass

from nicegui import ui

from inkdigit.app.model.drawing import PAD_SIZE
from inkdigit.app.views.widgets import complain, t
from inkdigit.protocol import MEGABYTE
from inkdigit.vision.ink import Box

_PEN_WIDTH = 10
# While files are on their way, a bar shows it, and the browser asks before it leaves the page.
_SENDING = """(sending) => {
    document.body.classList.toggle("sending", sending);
    window.stay ??= (event) => document.body.matches(".sending") && event.preventDefault();
    addEventListener("beforeunload", window.stay);
}"""


class Pad(ui.element, component="pad.js"):
    """Emits `strokes` whenever the drawing changes."""

    def __init__(self) -> None:
        super().__init__()
        self.props.update(size=PAD_SIZE, pen=_PEN_WIDTH, hint=t("Write a number here"))
        self.props["aria-label"] = t("Drawing pad. Arrow keys move; Space lowers or lifts the pen.")


@dataclass(frozen=True)
class Outline:
    box: Box
    label: str
    state: str = ""  # classes of `.box` in theme.css


class MarkedPage(ui.element, component="sheet.js"):
    """Emits `pick` with the index of a clicked box, and `mark` with a newly dragged one."""

    def __init__(self) -> None:
        super().__init__()
        self.props.update(width=1, height=1, boxes=[])
        self.props["hint"] = t("Arrow keys move; Space begins and ends a box.")

    def show(self, url: str, description: str, size: tuple[int, int]) -> None:
        self.props.update(source=url, description=description, width=size[0], height=size[1])

    def outline(self, outlines: Iterable[Outline]) -> None:
        self.props["boxes"] = [vars(outline) for outline in outlines]

    def set_marking(self, marking: bool) -> None:
        self.props["marking"] = marking


class Cells(ui.element, component="cells.js"):
    """Shows its `rows`, and emits `pick` with the row and column of a clicked cell."""


class FilePicker(ui.upload):
    """An unseen uploader. It is driven in the browser, which opens files only on a real click."""

    def __init__(self, accept: Iterable[str], limit: int, multiple: bool = False) -> None:
        super().__init__(multiple=multiple, max_file_size=limit, auto_upload=True)
        self.style("display: none")
        self._uploader = f"getElement({self.id}).$refs.qRef"
        kinds = ",".join(sorted(accept))
        # The chooser suggests these kinds, but whatever is picked is judged by its content.
        self._open = f"""() => {{
            {self._uploader}.$el.querySelector("input").accept = "{kinds}";
            {self._uploader}.pickFiles();
        }}"""
        too_large = t("Files over {limit} MB cannot be taken.", limit=limit // MEGABYTE)
        self.on_rejected(lambda: complain(too_large))
        self.on("failed", lambda: complain(t("A file did not arrive. Add it again.")), [])
        self.on("start", js_handler=f"() => ({_SENDING})(true)")
        self.on("finish", js_handler=f"() => {{ ({_SENDING})(false); {self._uploader}.reset(); }}")

    def opened_by(self, button: ui.button) -> ui.button:
        return button.on("click", js_handler=self._open)

    def fed_by(self, area: ui.element) -> None:
        """Take the files that are dropped on `area`."""
        light = "(e) => e.currentTarget.classList.toggle('dropping', e.type == 'dragover')"
        take = f"(e) => {self._uploader}.addFiles(e.dataTransfer.files)"
        for event in ("dragover.prevent", "dragleave", "drop"):
            area.on(event, js_handler=light)
        area.on("drop.prevent", js_handler=take)


def run_on_click(button: ui.button, target: ui.element, method: str) -> None:
    """Call a component's method without a trip to Python."""
    button.on("click", js_handler=f"() => runMethod({target.id}, '{method}', [])")
