"""Draw: each lift of the pen gives an answer."""

import asyncio

from nicegui import run, ui
from nicegui.events import GenericEventArguments

from inkdigit.app.controller.base import Controller, action
from inkdigit.app.model.drawing import Drawing
from inkdigit.app.model.link import PROMOTED
from inkdigit.app.model.workspace import Workspace
from inkdigit.app.views.draw import DrawView
from inkdigit.app.views.widgets import t
from inkdigit.errors import InkdigitError


class DrawController(Controller):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.drawing = Drawing(self.link, [])
        self._answering = asyncio.Lock()  # so that an older answer never overtakes a newer one
        with self.shell.main:
            self.view = view = DrawView()
        view.show_models(self.link.names, self.link.promoted_name)
        view.show_answer(None)
        view.show_compared({})
        view.pad.on("strokes", self.draw)
        view.correction.on("submit.prevent", self.correct, [])
        view.inside.on_value_change(self.answer)
        for choice in (view.model, view.rivals):
            choice.on_value_change(self.choose)
            choice.on("popup-show", self.list_models, [])

    async def load(self) -> None:
        await self.list_models()
        await self.answer()

    @action
    async def draw(self, event: GenericEventArguments) -> None:
        self.drawing = Drawing(self.link, event.args)
        self.view.truth.value = ""
        await self.answer()

    @action
    async def answer(self) -> None:
        """The chosen model's answer goes out first, and the slower extras follow it."""
        async with self._answering:
            drawing, name, view = self.drawing, self.view.model.value, self.view
            view.show_answer(
                None if drawing.picture is None else await run.io_bound(drawing.answer, name)
            )
            view.show_compared(
                {rival: await run.io_bound(drawing.answer, rival) for rival in view.rivals.value}
            )
            if view.inside.value:
                view.show_layers(await run.io_bound(drawing.layers, name))

    @action
    async def choose(self) -> None:
        model, rivals = self.view.model, self.view.rivals
        for name in filter(None, [model.value, *rivals.value]):
            try:
                await run.io_bound(self.server.model, name)  # the name may have a new model by now
            except InkdigitError:  # an answer must never stand under another model's name
                model.value = PROMOTED if model.value == name else model.value
                rivals.value = [rival for rival in rivals.value if rival != name]
                raise
        await self.answer()

    @action
    async def correct(self) -> None:
        label = await run.io_bound(
            self.drawing.correct, self.view.truth.value, self.view.model.value
        )
        ui.notify(t("Kept as {text}. Learn from your corrections under Models.", text=label))

    @action
    async def list_models(self) -> None:
        await run.io_bound(self.link.refresh_names)
        self.view.show_models(self.link.names, self.link.promoted_name)
