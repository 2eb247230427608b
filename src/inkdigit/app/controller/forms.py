"""Forms: from a sample page to a saved template."""

from nicegui import run, ui
from nicegui.events import GenericEventArguments, UploadEventArguments

from inkdigit.app.controller.base import Controller, action
from inkdigit.app.model.forms import Draft, DraftField, DraftSum
from inkdigit.app.model.workspace import Workspace
from inkdigit.app.views.forms import FormsView
from inkdigit.app.views.widgets import confirmed, t
from inkdigit.reading.template import SUFFIX


class FormsController(Controller):
    draft: Draft  # set before the editor is shown

    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.forms = workspace.forms
        with self.shell.main:
            self.view = view = FormsView()
        view.file.on_upload(self.begin)
        view.page.on("mark", self.add_field)
        view.name.on_value_change(lambda event: setattr(self.draft, "name", event.value))
        view.add_sum.on_click(self.add_sum)
        view.discard.on_click(self.discard)
        view.save.on_click(self.save)
        self._show()

    @action
    async def begin(self, event: UploadEventArguments) -> None:
        await run.io_bound(self.forms.begin, event.file.name, await event.file.read())
        self._show()

    @action
    async def edit(self, name: str) -> None:
        await run.io_bound(self.forms.edit, name)
        self._show()

    @action
    async def download(self, name: str) -> None:
        ui.download.content(await run.io_bound(self.forms.content, name), name + SUFFIX)

    @action
    async def delete(self, name: str) -> None:
        if await confirmed(
            t("Delete {name}?", name=name), t("This cannot be undone."), t("Delete")
        ):
            self.forms.delete(name)
            self._show()

    @action
    async def save(self) -> None:
        question = t("Replace {name}?", name=self.draft.name)
        loss = t("Another template has this name.")
        if not self.forms.would_replace_another(self.draft) or await confirmed(
            question, loss, t("Replace")
        ):
            await run.io_bound(self.forms.save, self.draft)
            self._show()

    @action
    async def discard(self) -> None:
        question, loss = t("Leave without saving?"), t("Your changes will be lost.")
        if not self.draft.fields or await confirmed(question, loss, t("Leave")):
            self.forms.draft = None
            self._show()

    def add_field(self, event: GenericEventArguments) -> None:
        self._show_parts(self.draft.add_field(tuple(event.args), t("Field")))

    def change_field(self, field: DraftField, **changes: str) -> None:
        vars(field).update(changes)
        self._show_names()

    def remove_field(self, field: DraftField) -> None:
        self.draft.remove_field(field)
        self._show_parts()

    def add_sum(self) -> None:
        self.draft.sums.append(DraftSum())
        self._show_names()

    def change_sum(self, check: DraftSum, **changes: object) -> None:
        vars(check).update(changes)

    def remove_sum(self, check: DraftSum) -> None:
        self.draft.sums.remove(check)
        self._show_names()

    def _show(self) -> None:
        if self.forms.draft is None:
            self.view.show_shelf(self.forms.names(), self.edit, self.download, self.delete)
            return
        self.draft = self.forms.draft
        self.view.show_draft(self.draft)
        self._show_parts()

    def _show_parts(self, new: DraftField | None = None) -> None:
        with self.shell.main:
            self.view.show_fields(self.draft, self.change_field, self.remove_field, new)
        self._show_names()

    def _show_names(self) -> None:
        self.view.show_outlines(self.draft)
        self.view.show_sums(self.draft, self.change_sum, self.remove_sum)
