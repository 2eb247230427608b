"""A training job as it runs, and its confusion matrix afterwards."""

from typing import Any

from nicegui import ui

from inkdigit.app.model.training import Curves, Points, classes_to_show
from inkdigit.app.views.widgets import (
    NOTHING,
    Handler,
    box,
    figure,
    heading,
    icon_button,
    note,
    percent,
    picture,
    popup,
    progress_bar,
    quiet_button,
    retold,
    t,
    text,
)
from inkdigit.protocol import Evaluation, Job, Mistake

# Charts are painted on a canvas, so their colours are ones that suit both themes.
_TRAINING, _TEST, _LABELS, _RULES = "#637de6", "#e08a12", "#85899c", "#85899c33"


def job_title(job: Job) -> str:
    recipe = job.request.recipe if isinstance(job.request.recipe, str) else None
    kind = t("corrections") if job.request.corrections else recipe
    name = job.model or job.request.name or kind
    return t("Job {id}", id=job.id) + (f" · {name}" if name else "")


class JobStatus:
    """State, progress and error, with the buttons that stop and resume."""

    def __init__(self) -> None:
        self._shown: Job | None = None
        with box("stack rows") as self.frame:
            with box("bar"):
                self._state = ui.label().props("role=status data-testid=state")
                self._epoch = note()
                ui.space()
                self.cancel = quiet_button(t("Cancel"), "o_stop_circle")
                self.resume = quiet_button(t("Resume"), "o_play_circle")
            self._bar = progress_bar()
            self._outcome = note()
            self._error = ui.label().classes("notice")

    def show(self, job: Job) -> None:
        if job == self._shown:
            return
        self._shown = job
        words, look = {
            "queued": (t("Waiting"), ""),
            "running": (t("Training") if job.progress else t("Preparing"), ""),
            "stopping": (t("Stopping"), "doubt"),
            "done": (t("Done"), "good"),
            "failed": (t("Failed"), "doubt"),
            "cancelled": (t("Cancelled"), "doubt"),
        }[job.state]
        self._state.set_text(words).classes(replace=f"badge {look}")
        step = job.progress
        self._epoch.text = (
            t(
                "Epoch {n} of {total} · {seconds:.0f} s",
                n=step.epoch,
                total=step.epochs,
                seconds=step.seconds,
            )
            if step
            else ""
        )
        self._bar.value = step.fraction if step else 0
        self._bar.props["indeterminate"] = not (step or job.ended)
        self._bar.visible = job.state != "done"
        self._error.set_text(retold(job.error)).set_visibility(bool(job.error))
        self._outcome.text = t("Saved as {name}. Try it under Draw.", name=job.model)
        self._outcome.visible = job.model is not None
        self.cancel.visible = job.state in ("queued", "running")
        self.resume.visible = job.state in ("cancelled", "failed")


class JobCharts:
    def __init__(self) -> None:
        with box("figures"):
            self._loss = figure(t("Loss"))
            self._accuracy = figure(t("Training accuracy"))
            self._test = figure(t("Test accuracy")).props("data-testid=test-accuracy")
        with box("pair charts"):
            self._losses = _chart(t("Loss by epoch"), {t("Loss"): _TRAINING})
            self._accuracies = _chart(
                t("Accuracy by epoch, %"), {t("Training data"): _TRAINING, t("Test data"): _TEST}
            )

    def show(self, job: Job, evaluation: Evaluation | None) -> None:
        curves, step = Curves.of(job), job.progress
        tested = curves.test_accuracy[-1][1] / 100 if curves.test_accuracy else None
        self._loss.text = f"{step.loss:.3f}" if step else NOTHING
        self._accuracy.text = percent(step.accuracy if step else None, 2)
        self._test.text = percent(evaluation.accuracy if evaluation else tested, 2)
        epochs = step.epochs if step else 1
        _plot(self._losses, epochs, curves.loss)
        _plot(self._accuracies, epochs, curves.accuracy, curves.test_accuracy)


def _chart(title: str, colours: dict[str, str]) -> ui.echart:
    axis: dict[str, Any] = {"type": "value", "axisLabel": {"color": _LABELS}, "splitNumber": 4}
    bare = {"axisLine": {"show": False}, "axisTick": {"show": False}}
    options = {
        "animation": False,
        "grid": {"left": 4, "right": 10, "top": 10, "bottom": 22},
        "tooltip": {"trigger": "axis", "confine": True},
        "legend": {
            "show": len(colours) > 1,
            "right": 8,
            "bottom": 30,
            "textStyle": {"color": _LABELS},
        },
        "xAxis": axis | bare | {"min": 0, "splitLine": {"show": False}},
        "yAxis": axis | bare | {"scale": True, "splitLine": {"lineStyle": {"color": _RULES}}},
        "series": [
            {"type": "line", "name": name, "color": colour, "showSymbol": colour == _TEST}
            for name, colour in colours.items()
        ],
    }
    with box("stack close"):
        note(title)
        return ui.echart(options).classes("chart")


def _plot(chart: ui.echart, epochs: int, *lines: Points) -> None:
    chart.options["xAxis"]["max"] = epochs
    for series, points in zip(chart.options["series"], lines, strict=True):
        series["data"] = points


def confusion_matrix(evaluation: Evaluation, open_cell: Handler) -> None:
    shown = classes_to_show(evaluation)
    names, table = evaluation.classes, evaluation.confusion
    worst = max((table[a][b] for a in shown for b in shown if a != b), default=0)

    def cell(truth: int, answer: int) -> None:
        if not (count := table[truth][answer]):
            return
        if truth == answer:
            ui.label(str(count)).classes("right")
            return
        button = text("button", str(count)).style(f"--share: {count / worst:.2f}")
        button.props["aria-label"] = f"{_confusion(names[truth], names[answer])}: {count}"
        button.on("click", lambda: open_cell(names[truth], names[answer], count), [])

    with box("stack close"):
        heading(t("Confusion matrix"))
        note(t("Rows are the truth, columns the answers. Open a cell to see its mistakes."))
        if len(shown) < len(names):
            note(t("These are the {n} most confused classes.", n=len(shown)))
    with box("scroll"), box("matrix", "table").style(f"--classes: {len(shown) + 1}"):
        with box(tag="tr"):
            for name in ["", *(names[answer] for answer in shown)]:
                text("th", name)
        for truth in shown:
            with box(tag="tr"):
                text("th", names[truth])
                for answer in shown:
                    with box(tag="td"):
                        cell(truth, answer)


def show_mistakes(truth: str, answer: str, count: int, mistakes: list[Mistake]) -> None:
    with popup() as dialog, box("card"):
        with box("bar tight"):
            heading(_confusion(truth, answer), "grow")
            icon_button(t("Close"), "o_close", dialog.close)
        with box("gallery large"):
            for mistake in mistakes:
                with box():
                    picture(mistake.picture, _confusion(truth, answer))
                    note(percent(mistake.confidence, 0))
        note(t("{n} of {total}, with how sure the model was.", n=len(mistakes), total=count))
    dialog.open()


def _confusion(truth: str, answer: str) -> str:
    return t("{truth} read as {answer}", truth=truth, answer=answer)
