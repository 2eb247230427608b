"""Routes for training jobs."""

import asyncio
from collections.abc import AsyncIterable
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Depends, Path, Request
from fastapi.concurrency import run_in_threadpool
from fastapi.sse import EventSourceResponse

from inkdigit.protocol import Evaluation, Job, JobRequest, Mistake
from inkdigit.server.api.parts import NEEDS_ROOM, OWNER_ONLY, Limit, Offset, TheParts, TheStore
from inkdigit.server.plan import approve
from inkdigit.server.refusals import Forbidden, NotFound

routes = APIRouter(tags=["jobs"])
_WATCH_SECONDS = 0.15


def _job(id: Annotated[int, Path(ge=0, lt=2**53)], store: TheStore) -> Job:
    return store.jobs.get(id)


TheJob = Annotated[Job, Depends(_job)]


async def _own_job(job: TheJob, request: Request) -> Job:
    if request.auth == "guest" and job.role == "owner":
        raise Forbidden(f"Job {job.id} is the owner's. A guest may not stop or resume it.")
    return job


OwnJob = Annotated[Job, Depends(_own_job)]


@routes.get("/jobs")
def list_jobs(store: TheStore, limit: Limit = 50, offset: Offset = 0) -> list[Job]:
    """Newest first, without their curves."""
    return store.jobs.newest(limit, offset)


@routes.post("/jobs", status_code=201, dependencies=NEEDS_ROOM)
def submit_job(order: JobRequest, request: Request, parts: TheParts) -> Job:
    """Queue a job. Its model is added to the list, and is never promoted unasked."""
    job = parts.store.jobs.submit(approve(order, parts.store), request.auth)
    parts.runner.wake()
    return job


@routes.get("/jobs/{id}")
async def get_job(job: TheJob) -> Job:
    return job


@routes.get("/jobs/{id}/events", response_class=EventSourceResponse)
async def watch_job(job: TheJob, parts: TheParts) -> AsyncIterable[Job]:
    """Server-sent events: the job as it is now, and at each change until it ends."""
    yield job
    with suppress(NotFound):
        while not job.ended and not parts.closing.is_set():
            await asyncio.sleep(_WATCH_SECONDS)
            if (latest := await run_in_threadpool(parts.store.jobs.get, job.id)) != job:
                yield (job := latest)


@routes.post("/jobs/{id}/cancel")
def cancel_job(job: OwnJob, parts: TheParts) -> Job:
    """A running job is `stopping` until it has saved its checkpoint."""
    job = parts.store.jobs.cancel(job.id)
    parts.runner.wake()
    return job


@routes.post("/jobs/{id}/resume")
def resume_job(job: OwnJob, parts: TheParts) -> Job:
    """Queue a cancelled or failed job again, to go on from its checkpoint."""
    job = parts.store.jobs.resume(job.id)
    parts.runner.wake()
    return job


@routes.get("/jobs/{id}/evaluation")
def get_evaluation(job: TheJob, store: TheStore) -> Evaluation:
    return store.jobs.evaluation(job.id)


@routes.get("/jobs/{id}/mistakes")
def list_mistakes(
    job: TheJob,
    store: TheStore,
    truth: str | None = None,
    answer: str | None = None,
    limit: Limit = 100,
) -> list[Mistake]:
    """The surest mistakes first: all, or those in one cell of the confusion matrix."""
    return store.jobs.mistakes(job.id, truth, answer, limit)


@routes.delete("/jobs/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_job(job: TheJob, store: TheStore) -> None:
    """Forget a job that has ended, with its checkpoint. Its model stays."""
    store.jobs.delete(job.id)
    store.tidy()
