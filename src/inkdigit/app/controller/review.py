"""Review: files in, doubts settled, spreadsheet out."""

import asyncio
from collections.abc import Callable
from functools import partial

from nicegui import run, ui
from nicegui.events import GenericEventArguments, UploadEventArguments

from inkdigit.app.controller.base import Controller, action
from inkdigit.app.model.pile import Manner
from inkdigit.app.model.review import Review
from inkdigit.app.model.workspace import Workspace
from inkdigit.app.views.review import TEMPLATE_CHOICE, ReviewView
from inkdigit.app.views.widgets import confirmed, t

_SUFFIXES = {"json": "jsonl", "text": "txt"}


class ReviewController(Controller):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.pile = workspace.pile
        self.review = Review(self.pile, self.link)
        self._revision = self.pile.revision
        self._busy = asyncio.Lock()
        self._uploading = asyncio.Lock()  # so that one file at a time is in memory
        self._marking = False
        with self.shell.main:
            self.view = ReviewView(self.shell.main, workspace.forms.names(), self.pile.manner)
        self.view.offer_template(workspace.forms.just_saved)
        self._wire_pages()
        self._wire_checker()
        self.view.show(self.review.scene())

    def _wire_pages(self) -> None:
        view, review = self.view, self.review
        view.files.on_upload(self.add_file)
        view.camera.on_upload(self.add_file)
        view.start_again.on_click(self.start_again)
        for format, item in view.exports.items():
            item.on_click(partial(self.export, format))
        view.earlier.on_click(lambda: self.do(review.turn_page, -1))
        view.later.on_click(lambda: self.do(review.turn_page, 1))
        view.next_troubled.on_click(lambda: self.do(review.turn_page, 1, True))
        view.remove_page.on_click(self.remove_page)
        view.add_number.on_click(lambda: self._set_marking(not self._marking))
        view.page.on("mark", self.add_number)
        view.page.on("pick", lambda event: self.do(review.pick_place, event.args))
        view.table.on("pick", lambda event: self.do(review.pick_cell, *event.args))

    def _wire_checker(self) -> None:
        checker, review = self.view.checker, self.review
        checker.on_confirm(self.confirm)
        checker.undo.on_click(lambda: self.do(review.undo))
        checker.resume.on_click(lambda: self.do(review.skip))
        for button, keys, handler in (
            (checker.back, "up", lambda: self.do(review.go_back)),
            (checker.skip, "down", lambda: self.do(review.skip)),
            (checker.remove, "alt.delete", lambda: self.do(review.remove_number)),
        ):
            button.on_click(handler)
            checker.on_key(keys, handler)

    @action
    async def do(self, step: Callable[..., object], *arguments: object) -> None:
        """Take one step at a time, and show where it leads even if it fails."""
        async with self._busy:
            try:
                await run.io_bound(step, *arguments)
            finally:
                self._revision = self.pile.revision
                self.view.show(await run.io_bound(self.review.scene))

    async def watch(self) -> None:
        """Pages arrive from the background, and from a phone that has the app open too."""
        self.view.show_trouble(self.workspace.intake.trouble)
        self.view.show_classifier(self.link.promoted_classifier)
        if self._revision != await run.io_bound(lambda: self.pile.revision):
            await self.do(lambda: None)

    @action
    async def add_file(self, event: UploadEventArguments) -> None:
        async with self._uploading:
            content = await event.file.read()
            manner = await run.io_bound(self._manner)
            await run.io_bound(self.workspace.intake.add, event.file.name, content, manner)
            self.workspace.forms.just_saved = None

    async def confirm(self, event: GenericEventArguments) -> None:
        """A second Enter that was already on its way must not land on the next number."""
        typed, subject = event.args

        def accept() -> None:
            if subject == self.view.checker.subject:
                self.review.accept(typed)

        await self.do(accept)

    async def add_number(self, event: GenericEventArguments) -> None:
        self._set_marking(False)
        await self.do(self.review.add_number, tuple(event.args))

    @action
    async def remove_page(self) -> None:
        loss = t("Its numbers, and your changes to them, will be left out of the sheet.")
        if await confirmed(t("Remove this page?"), loss, t("Remove")):
            await self.do(self.review.remove_page)

    @action
    async def start_again(self) -> None:
        loss = t(
            "All pages and your changes to them will be removed. Export them first to keep them."
        )
        if await confirmed(t("Start again?"), loss, t("Remove all")):
            await self.do(self.review.start_again)

    @action
    async def export(self, format: str) -> None:
        question, loss = t("Export now?"), t("Files that are still being read will be missing.")
        if not self.pile.waiting() or await confirmed(question, loss, t("Export")):
            content = await run.io_bound(self.review.export, format)
            ui.download.content(content, f"numbers.{_SUFFIXES.get(format, format)}")

    def _manner(self) -> Manner:
        way, printed = self.view.way.value, bool(self.view.printed.value)
        if (name := way.removeprefix(TEMPLATE_CHOICE)) != way:
            return Manner(name, self.workspace.forms.content(name), printed)
        return Manner(way, None, printed)

    def _set_marking(self, marking: bool) -> None:
        self._marking = marking
        self.view.set_marking(marking)
