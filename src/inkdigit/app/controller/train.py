"""Train: jobs live on the server, so this only submits them and watches."""

from collections.abc import Callable
from functools import partial

from nicegui import run
from nicegui.events import UploadEventArguments

from inkdigit.app.controller.base import Controller, action
from inkdigit.app.model.training import job_fields, usual_settings
from inkdigit.app.model.typed import plain
from inkdigit.app.model.workspace import Workspace
from inkdigit.app.views.jobs import show_mistakes
from inkdigit.app.views.train import TrainView
from inkdigit.app.views.widgets import confirmed, t
from inkdigit.errors import InkdigitError
from inkdigit.protocol import BUNDLED_DATASET, Dataset, Job
from inkdigit.training import RECIPES


class TrainController(Controller):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace)
        self.job: Job | None = None
        self._datasets: dict[str, Dataset] = {}
        with self.shell.main:
            self.view = view = TrainView(list(RECIPES))
        view.file.on_upload(self.upload)
        view.dataset.on_value_change(self.preview)
        view.delete.on_click(self.delete_dataset)
        view.recipe.on_value_change(self.describe_recipe)
        view.start.on_click(self.start)
        view.jobs.on("popup-show", self.list_jobs, [])
        view.status.cancel.on_click(partial(self.steer, self.server.cancel))
        view.status.resume.on_click(partial(self.steer, self.server.resume))
        self.describe_recipe()

    async def load(self) -> None:
        await self.list_jobs()
        await self.list_datasets(self.view.dataset.value)

    def describe_recipe(self) -> None:
        self.view.show_recipe(self.view.recipe.value, usual_settings(self.view.recipe.value))

    @action
    async def list_datasets(self, chosen: str) -> None:
        datasets = await run.io_bound(self.server.datasets)
        self._datasets = {dataset.id: dataset for dataset in datasets}
        self.view.show_datasets(datasets, chosen if chosen in self._datasets else BUNDLED_DATASET)
        await self.preview()

    @action
    async def preview(self) -> None:
        dataset = self._datasets[self.view.dataset.value]
        samples = await run.io_bound(self.server.preview, dataset.id)
        if dataset.id == self.view.dataset.value:
            self.view.show_preview(
                dataset, samples, self.link.is_owner and dataset.id != BUNDLED_DATASET
            )

    @action
    async def upload(self, event: UploadEventArguments) -> None:
        self.view.show_uploading(True)
        try:
            dataset = await run.io_bound(
                self.server.upload_dataset,
                await event.file.read(),
                event.file.name,
                label_column=self.view.label_column.value or None,
                shape=plain(self.view.shape.value) or None,
                transposed=bool(self.view.transposed.value),
            )
        except InkdigitError:
            self.view.upload_options.open()  # they settle most of what can go wrong
            raise
        finally:
            self.view.show_uploading(False)
        await self.list_datasets(dataset.id)

    @action
    async def delete_dataset(self) -> None:
        dataset = self._datasets[self.view.dataset.value]
        if await confirmed(
            t("Delete {name}?", name=dataset.name), t("This cannot be undone."), t("Delete")
        ):
            await run.io_bound(self.server.delete_dataset, dataset.id)
            await self.list_datasets(BUNDLED_DATASET)

    @action
    async def start(self) -> None:
        job = await run.io_bound(self.server.submit, **job_fields(self.view.typed()))
        self.view.show_jobs(await run.io_bound(self.server.jobs), job.id)
        self.view.scroll_to_job()

    @action
    async def list_jobs(self) -> None:
        if jobs := await run.io_bound(self.server.jobs):
            self.view.show_jobs(jobs, self.view.jobs.value or jobs[0].id)

    @action
    async def steer(self, order: Callable[[int], Job]) -> None:
        await self._show(await run.io_bound(order, self.view.jobs.value))

    async def watch(self) -> None:
        chosen = self.view.jobs.value
        if chosen is not None and not (self.job and self.job.id == chosen and self.job.ended):
            await self._show(await run.io_bound(self.server.job, chosen))

    @action
    async def open_cell(self, truth: str, answer: str, count: int) -> None:
        mistakes = await run.io_bound(self.server.mistakes, self.view.jobs.value, truth, answer)
        show_mistakes(truth, answer, count, mistakes)

    async def _show(self, job: Job) -> None:
        evaluation = await run.io_bound(self.server.evaluation, job.id) if job.evaluated else None
        if job.id == self.view.jobs.value and job != self.job:
            self.job = job
            self.view.status.show(job)
            self.view.charts.show(job, evaluation)
            self.view.show_evaluation(evaluation, self.open_cell)
