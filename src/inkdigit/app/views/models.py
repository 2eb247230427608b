"""The Models screen: learning from corrections, the list of models, and their comparison."""

from dataclasses import dataclass

from nicegui import ui

from inkdigit.app.model.shelf import Shelf
from inkdigit.app.views.inputs import FilePicker
from inkdigit.app.views.learning import LearningPanel
from inkdigit.app.views.widgets import (
    NOTHING,
    Handler,
    box,
    facts,
    heading,
    icon_button,
    note,
    quiet_button,
    retold,
    t,
)
from inkdigit.protocol import BUNDLED_MODEL, MAX_MODEL_BYTES, MEGABYTE, ModelInfo

MODEL_SUFFIX = ".safetensors"
_LONGEST_NAME = 60


@dataclass(frozen=True)
class ModelHandlers:
    """Each is called with a model's name."""

    tick: Handler
    promote: Handler
    download: Handler
    delete: Handler


class ModelsView:
    def __init__(self, handlers: ModelHandlers) -> None:
        self._on = handlers
        self._shown: tuple[list[ModelInfo], bool] | None = None
        self.file = FilePicker([MODEL_SUFFIX], MAX_MODEL_BYTES)
        with box("split"):
            with box("stack"):
                with box("card"):
                    self._build_list()
                self._comparison = box("card").props("data-testid=comparison").set_visibility(False)
            with box("card phone-first"):
                self.learning = LearningPanel()

    def _build_list(self) -> None:
        with box("bar"):
            with box("grow"):
                heading(t("Models"))
            self.roll_back = quiet_button("", "o_history").set_visibility(False)
            self._upload = self.file.opened_by(icon_button(t("Upload a model"), "o_upload"))
        self._list = box("stack rows")
        self.pages = ui.pagination(1, 1).props("max-pages=7").set_visibility(False)
        note(t("Everyone reads with the promoted model. Tick models to compare them."))

    def show_shelf(self, shelf: Shelf, is_owner: bool) -> None:
        self.roll_back.text = t("Roll back to {name}", name=shelf.previous)
        self.roll_back.visible = is_owner and shelf.previous is not None
        self._upload.visible = is_owner
        self.pages.max, self.pages.visible = shelf.pages, shelf.pages > 1
        models = shelf.page(self.pages.value or 1)
        if (models, is_owner) == self._shown:  # a click on a button being rebuilt would be lost
            return
        self._shown = models, is_owner
        with self._list.clear():
            for info in models:
                self._entry(info, info.name in shelf.ticked, is_owner)

    def _entry(self, info: ModelInfo, ticked: bool, is_owner: bool) -> None:
        name, on = info.name, self._on
        with box("entry") as entry:
            entry.props["data-model"] = name
            tick = ui.checkbox(value=ticked, on_change=lambda event: on.tick(name, event.value))
            tick.props("dense").props["aria-label"] = t("Compare {name}", name=name)
            with box("model-name"):
                heading(name)
                note(_summary(info))
            with box("bar tight actions"):
                if info.promoted:
                    ui.label(t("Promoted")).classes("badge good")
                elif is_owner:
                    quiet_button(t("Promote"), on_click=lambda: on.promote(name))
                icon_button(t("Download"), "o_download", lambda: on.download(name))
                if is_owner:
                    delete = icon_button(t("Delete"), "o_delete", lambda: on.delete(name))
                    delete.enabled = not info.promoted and name != BUNDLED_MODEL

    def show_comparison(self, models: list[ModelInfo]) -> None:
        self._comparison.visible = bool(models)
        rows = {
            "": lambda info: info.name,
            t("Test accuracy"): lambda info: _metric(info, "test_accuracy", "{:.2%}"),
            t("Data"): _data,
            t("Reads"): _kind,
            t("Recipe"): lambda info: info.recipe,
            t("Weights"): lambda info: f"{info.weights:,}",
            t("File"): lambda info: f"{info.size / MEGABYTE:.2f} MB",
            t("Epochs"): lambda info: _metric(info, "epochs", "{}"),
            t("Training time"): lambda info: _metric(info, "train_seconds", t("{:,.1f} s")),
            t("Added"): lambda info: f"{info.created.astimezone():%Y-%m-%d %H:%M}",
        }
        with self._comparison.clear():
            heading(t("Side by side"))
            facts([[title, *map(fact, models)] for title, fact in rows.items()])


def _kind(info: ModelInfo) -> str:
    return t("Whole numbers") if info.is_line else t("{n} classes", n=len(info.alphabet))


def _summary(info: ModelInfo) -> str:
    """With its data, since accuracies on different data cannot be compared."""
    accuracy, data = _metric(info, "test_accuracy", t("{:.2%} in its test"), ""), _data(info)
    return " · ".join(filter(None, [_kind(info), data, accuracy]))


def _data(info: ModelInfo) -> str:
    return retold(str(info.metrics.get("data", "")).removesuffix(" train")[:_LONGEST_NAME])


def _metric(info: ModelInfo, name: str, form: str, missing: str = NOTHING) -> str:
    """An uploaded model's metrics may hold anything."""
    value = info.metrics.get(name)
    return form.format(value) if isinstance(value, int | float) else missing
