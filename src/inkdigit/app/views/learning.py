"""The part of Models that learns from corrections."""

from functools import partial
from typing import Any

from nicegui import ui

from inkdigit.app.views.jobs import JobStatus
from inkdigit.app.views.widgets import (
    Handler,
    box,
    facts,
    figure,
    heading,
    icon_button,
    note,
    percent,
    picture,
    quiet_button,
    t,
)
from inkdigit.protocol import CorrectionInfo, Job, ModelInfo


class LearningPanel:
    def __init__(self) -> None:
        self._shown: tuple[ModelInfo | None, bool] | None = None
        heading(t("Learn from my corrections"))
        note(t("Tunes the promoted model to your corrections, without forgetting the rest."))
        with box("bar"):
            with box("grow"):
                self._count = figure(t("Corrections")).props("data-testid=corrections")
            self.start = ui.button(t("Learn"), icon="o_school")
        self.status = JobStatus()
        self._lesson = box("stack").props("data-testid=lesson").set_visibility(False)
        with ui.expansion(t("The latest corrections")).classes("minor") as self.latest:
            self._pictures = box("gallery")

    def show(self, corrections: int, job: Job | None, is_owner: bool) -> None:
        self._count.text = f"{corrections:,}"
        self.start.enabled = corrections > 0 and (job is None or job.ended)
        self.latest.visible = corrections > 0 and is_owner
        self.status.frame.visible = job is not None and job.state != "done"
        if job:
            self.status.show(job)

    def show_latest(self, corrections: list[tuple[CorrectionInfo, bytes]], delete: Handler) -> None:
        with self._pictures.clear():
            for correction, png in corrections:
                with box():
                    picture(png, correction.text)
                    with box("bar"):
                        ui.label(correction.text or t("No number"))
                        label = t("Remove this correction")
                        icon_button(label, "o_close", partial(delete, correction.id))

    def show_lesson(
        self, learnt: ModelInfo | None, is_owner: bool, promote: Handler, delete: Handler
    ) -> None:
        if (learnt, is_owner) == self._shown:
            return
        self._shown = learnt, is_owner
        self._lesson.visible = learnt is not None
        with self._lesson.clear():
            if learnt is None:
                return
            _before_and_after(learnt.metrics)
            name = learnt.name
            with box("bar"):
                if learnt.promoted:
                    ui.label(t("{name} is promoted", name=name)).classes("badge good")
                elif is_owner:
                    ui.button(t("Promote {name}", name=name), on_click=partial(promote, name))
                    quiet_button(t("Discard"), on_click=partial(delete, name))


def _before_and_after(metrics: dict[str, Any]) -> None:
    rows = [[t("Read correctly"), t("Before"), t("After")]]
    for title, prefix, decimals in ((t("Your corrections"), "", 0), ("MNIST", "mnist_", 2)):
        shares = (metrics.get(prefix + when) for when in ("before", "after"))
        rows.append([title, *(percent(share, decimals) for share in shares)])
    facts(rows)
    if held_out := metrics.get("held_out_samples"):
        note(t("Measured on {n} corrections that it did not train on.", n=held_out))
    else:
        note(t("With so few corrections, none could be set aside to measure on."))
