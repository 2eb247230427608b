"""Models: nothing is promoted or deleted except on the user's word."""

from collections.abc import Callable

from nicegui import run, ui
from nicegui.events import UploadEventArguments

from inkdigit.app.controller.base import Controller, action
from inkdigit.app.model.shelf import Shelf
from inkdigit.app.model.workspace import Workspace
from inkdigit.app.views.models import MODEL_SUFFIX, ModelHandlers, ModelsView
from inkdigit.app.views.widgets import confirmed, t


class ModelsController(Controller):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.shelf = Shelf(self.server)
        with self.shell.main:
            self.view = view = ModelsView(
                ModelHandlers(self.tick, self.promote, self.download, self.delete)
            )
        view.roll_back.on_click(lambda: self.order(self.server.roll_back))
        view.learning.start.on_click(lambda: self.order(self.server.learn))
        view.learning.status.cancel.on_click(lambda: self.steer(self.server.cancel))
        view.learning.status.resume.on_click(lambda: self.steer(self.server.resume))
        view.file.on_upload(self.upload)
        view.learning.latest.on_value_change(self.list_corrections)
        view.pages.on_value_change(self._show)
        self._show_learning()

    async def load(self) -> None:
        await self.order(lambda: None)

    @action
    async def order(self, call: Callable[..., object], *arguments: object) -> None:
        """Ask something of the server, then show how things stand."""
        await run.io_bound(call, *arguments)
        await run.io_bound(self.link.refresh)
        await run.io_bound(self.shelf.refresh)
        self._show()

    async def promote(self, name: str) -> None:
        await self.order(self.server.promote, name)

    async def steer(self, call: Callable[[int], object]) -> None:
        if self.shelf.learning:
            await self.order(call, self.shelf.learning.id)

    @action
    async def delete(self, name: str) -> None:
        if await confirmed(
            t("Delete {name}?", name=name), t("This cannot be undone."), t("Delete")
        ):
            await self.order(self.server.delete_model, name)

    @action
    async def download(self, name: str) -> None:
        ui.download.content(await run.io_bound(self.server.download, name), name + MODEL_SUFFIX)

    @action
    async def upload(self, event: UploadEventArguments) -> None:
        await self.order(self.shelf.add, event.file.name, await event.file.read())

    @action
    async def list_corrections(self) -> None:
        if self.view.learning.latest.value:
            corrections = await run.io_bound(self.shelf.latest_corrections)
            self.view.learning.show_latest(corrections, self.delete_correction)

    async def delete_correction(self, id: str) -> None:
        await self.order(self.server.delete_correction, id)
        await self.list_corrections()

    def tick(self, name: str, ticked: bool) -> None:
        (self.shelf.ticked.add if ticked else self.shelf.ticked.discard)(name)
        self.view.show_comparison(self.shelf.compared())

    async def watch(self) -> None:
        if self.shelf.is_learning:
            await run.io_bound(self.shelf.follow_learning)
            if not self.shelf.is_learning:
                self._show()
        self._show_learning()

    def _show(self) -> None:
        self.view.show_shelf(self.shelf, self.link.is_owner)
        self.view.show_comparison(self.shelf.compared())
        self.view.learning.show_lesson(
            self.shelf.learnt(), self.link.is_owner, self.promote, self.delete
        )
        self._show_learning()

    def _show_learning(self) -> None:
        count = self.link.waiting + (self.link.status.corrections if self.link.status else 0)
        self.view.learning.show(count, self.shelf.learning, self.link.is_owner)
