"""The Draw screen: the pad, the answer, and the inside of the network."""

from nicegui import ui

from inkdigit.app.model.drawing import Answer, Layer
from inkdigit.app.model.link import PROMOTED
from inkdigit.app.model.pictures import MOST_CHANNELS
from inkdigit.app.views.inputs import Pad, run_on_click
from inkdigit.app.views.widgets import (
    alternatives,
    box,
    note,
    percent,
    picture,
    quiet_button,
    t,
)
from inkdigit.reading import Number


class DrawView:
    def __init__(self) -> None:
        with box("split level"):
            with box("card"):
                self._build_pad()
            with box("card"):
                self._build_choice()
                self._build_answer()
                self._build_correction()
        with box("card compact"), ui.expansion(t("Inside the network")) as self.inside:
            note(
                t(
                    "Blue is above zero, amber below. A layer shows its {n} liveliest channels.",
                    n=MOST_CHANNELS,
                )
            )
            self._layers = box("layers")

    def _build_pad(self) -> None:
        self.pad = Pad()
        with box("bar"):
            run_on_click(quiet_button(t("Undo"), "o_undo"), self.pad, "undo")
            run_on_click(quiet_button(t("Clear"), "o_backspace"), self.pad, "clear")
            ui.space()
            note(t("Ctrl+Z undoes, Delete clears")).classes("wide-only")

    def _build_answer(self) -> None:
        with box("stack close").props("aria-live=polite"):
            self._text = ui.label().classes("answer").props("data-testid=answer")
            with box("bar"):
                self._confidence = ui.label()
                self._others = box("bar")
        with box("stack close grow"):
            self._seen_caption = note(t("What the network saw"))
            self._seen = box("bar").props("data-testid=seen")
        self._compared = box("stack rows phone-last").props("data-testid=compared")

    def _build_correction(self) -> None:
        with box("bar tight", "form") as self.correction:
            self.truth = ui.input(t("Wrong? Type what you wrote")).classes("grow")
            self.truth.props("autocomplete=off maxlength=40")
            self._correct = ui.button().props("type=submit")
        self.truth.on_value_change(self._echo_truth)
        self._echo_truth()

    def _echo_truth(self) -> None:
        self._correct.text = t("That was {text}", text=self.truth.value.strip() or "…")

    def _build_choice(self) -> None:
        with box("pair phone-last"):
            self.model = ui.select({PROMOTED: ""}, value=PROMOTED, label=t("Model"))
            self.rivals = ui.select([], value=[], multiple=True, label=t("Compare with"))

    def show_models(self, names: list[str], promoted: str | None) -> None:
        first = t("{name} (promoted)", name=promoted) if promoted else t("The promoted model")
        options = {PROMOTED: first} | {name: name for name in names if name != promoted}
        self.model.set_options(
            options, value=self.model.value if self.model.value in options else PROMOTED
        )
        self.rivals.set_options(names, value=[name for name in self.rivals.value if name in names])

    def show_answer(self, answer: Answer | None) -> None:
        number = answer.number if answer else None
        self._text.text = _reading(number) if answer else t("The answer appears here")
        self._text.classes(replace="answer" if number and number.text else "answer wordy")
        self._confidence.visible = bool(number and number.text)
        with self._others.clear():
            if number:
                self._show_confidence(number)
        self._seen_caption.visible = bool(answer and answer.seen)
        with self._seen.clear():
            for image in answer.seen if answer else []:
                picture(image, t("What the network saw"), "ink seen")
        self._correct.enabled = self.truth.enabled = answer is not None

    def _show_confidence(self, number: Number) -> None:
        sure = percent(min(number.confidence, 0.999))
        words = t("Unsure: {share}", share=sure) if number.review else t("{share} sure", share=sure)
        self._confidence.set_text(words).classes(
            replace=f"badge {'doubt' if number.review else 'good'}"
        )
        alternatives(number, self.truth)

    def show_compared(self, answers: dict[str, Answer | None]) -> None:
        self._compared.visible = any(answers.values())
        with self._compared.clear():
            for name, answer in answers.items():
                with box("entry"):
                    ui.label(name).classes("grow")
                    if answer and answer.number and answer.number.text:
                        note(percent(min(answer.number.confidence, 0.999)))
                    ui.label(_reading(answer.number) if answer else "").classes("figure")

    def show_layers(self, layers: list[Layer]) -> None:
        with self._layers.clear():
            for index, layer in enumerate(layers, 1):
                with box("stack close"):
                    picture(layer.picture, layer.name)
                    shape = " \N{MULTIPLICATION SIGN} ".join(map(str, layer.shape))
                    note(f"{index}. {layer.name.replace('_', ' ')} · {shape}")


def _reading(number: Number | None) -> str:
    return t("No number") if number is None else number.text or t("Cannot read this")
