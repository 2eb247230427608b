"""The Train screen: data and a recipe on one side, the job on the other."""

from typing import Any

from nicegui import ui

from inkdigit.app.views.inputs import FilePicker
from inkdigit.app.views.jobs import JobCharts, JobStatus, confusion_matrix, job_title
from inkdigit.app.views.widgets import (
    Handler,
    box,
    empty,
    heading,
    icon_button,
    note,
    picture,
    quiet_button,
    t,
)
from inkdigit.protocol import BUNDLED_DATASET, MAX_DATASET_BYTES, Dataset, Evaluation, Job, Sample

_PREVIEWED = 20


class TrainView:
    def __init__(self, recipes: list[str]) -> None:
        with box("split narrow-first"):
            with box("card") as form:
                self._build_data()
                self.file.fed_by(form)
                self._build_recipe(recipes)
            with box("stack"):
                with box("card"):
                    self._build_job()
                self._matrix = box("card").set_visibility(False)
        self.show_jobs([], None)

    def _build_data(self) -> None:
        self.file = FilePicker([".csv", ".tsv", ".txt", ".gz", ".zip"], MAX_DATASET_BYTES)
        heading(t("Data"))
        with box("bar tight"):
            self.dataset = ui.select(
                {BUNDLED_DATASET: "MNIST"}, value=BUNDLED_DATASET, label=t("Data set")
            )
            self.dataset.classes("grow")
            self.upload = self.file.opened_by(quiet_button(t("Upload"), "o_upload_file"))
            self.delete = icon_button(t("Delete"), "o_delete").set_visibility(False)
        self._preview = box("gallery").props("data-testid=preview")
        self._summary = note()
        with ui.expansion(t("About uploads")).classes("minor") as self.upload_options:
            note(t("A CSV file with a picture in each row, or a zip with a folder for each label."))
            columns = {"": t("Automatic"), "first": t("First"), "last": t("Last")}
            self.label_column = ui.select(columns, value="", label=t("Column with the label"))
            self.shape = ui.input(t("Size of the pictures, if not square"), placeholder="32x24")
            self.shape.props("stack-label")
            self.transposed = ui.checkbox(t("The pictures are stored transposed"))

    def _build_recipe(self, recipes: list[str]) -> None:
        heading(t("Network"))
        self.recipe = ui.select(recipes, value="fast", label=t("Recipe"))
        self._about = note()
        with ui.expansion(t("Change the recipe")).classes("minor"), box("pair"):
            self._settings: dict[str, ui.input | ui.number] = {
                "hidden": ui.input(t("Hidden layers")),
                "epochs": ui.number(t("Epochs"), min=1, precision=0),
                "rate": ui.number(t("Learning rate"), min=0).props("step=any"),
                "momentum": ui.number(t("Momentum"), min=0, max=1).props("step=any"),
            }
            for field in self._settings.values():
                field.props("stack-label")
        with box("bar tight"):
            self._name = ui.input(t("Model name")).classes("grow")
            self.start = ui.button(t("Start training"), icon="o_play_arrow")

    def _build_job(self) -> None:
        advice = t(
            "Start a job and watch it learn. It runs on the server, so you may leave this page."
        )
        self._nothing = empty("o_insights", t("Nothing trained yet"), advice)
        with box("stack") as self._job:
            self.jobs = ui.select({}, label=t("Job"))
            self.status = JobStatus()
            self.charts = JobCharts()

    def typed(self) -> dict[str, Any]:
        choices = {"dataset": self.dataset, "recipe": self.recipe, "name": self._name}
        return {name: field.value for name, field in (choices | self._settings).items()}

    def show_datasets(self, datasets: list[Dataset], chosen: str) -> None:
        names = {each.id: "MNIST" if each.id == BUNDLED_DATASET else each.name for each in datasets}
        self.dataset.set_options(names, value=chosen)

    def show_preview(self, dataset: Dataset, samples: list[Sample], deletable: bool) -> None:
        self._summary.text = t(
            "{n:,} samples in {classes} classes", n=dataset.samples, classes=dataset.classes
        )
        self.delete.visible = deletable
        with self._preview.clear():
            for sample in samples[:: -(-len(samples) // _PREVIEWED) or 1]:
                with box():
                    picture(sample.picture, sample.label)
                    note(sample.label)

    def show_uploading(self, uploading: bool) -> None:
        self.upload.props["loading"] = uploading

    def show_recipe(self, name: str, usual: dict[str, str]) -> None:
        self._about.text = {
            "fast": t("A small convolutional network that trains in seconds."),
            "best": t("A deeper network, trained on distorted copies. It takes minutes."),
            "mlp": t("One hidden layer, trained with Adam."),
            "classic": t("The textbook rule: sigmoids and momentum, a sample at a time."),
            "one-step": t("The textbook rule, remembering only the last step."),
        }.get(name, "")
        for setting, field in self._settings.items():
            field.props["placeholder"] = usual.get(setting, "")

    def show_jobs(self, jobs: list[Job], chosen: int | None) -> None:
        self._nothing.visible, self._job.visible = not jobs, bool(jobs)
        self.jobs.set_options({job.id: job_title(job) for job in jobs}, value=chosen)

    def scroll_to_job(self) -> None:
        ui.run_javascript(f"getHtmlElement({self._job.id}).scrollIntoView({{ block: 'nearest' }})")

    def show_evaluation(self, evaluation: Evaluation | None, open_cell: Handler) -> None:
        self._matrix.visible = evaluation is not None
        with self._matrix.clear():
            if evaluation:
                confusion_matrix(evaluation, open_cell)
