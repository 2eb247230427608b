"""Routes for data sets."""

from anyio import to_thread
from fastapi import APIRouter, Request

from inkdigit.protocol import Dataset, Sample, Text
from inkdigit.server.api.parts import (
    FILE_BODY,
    NEEDS_ROOM,
    OWNER_ONLY,
    TheParts,
    TheStore,
    save_body,
)
from inkdigit.server.intake import Upload, take_in

routes = APIRouter(tags=["data sets"])


@routes.get("/datasets")
def list_datasets(store: TheStore) -> list[Dataset]:
    """The bundled `mnist`, then the uploads, newest first."""
    return store.datasets.all()


@routes.post("/datasets", status_code=201, dependencies=NEEDS_ROOM, openapi_extra=FILE_BODY)
async def upload_dataset(
    request: Request,
    parts: TheParts,
    name: Text = "data",
    label_column: Text | None = None,
    shape: Text | None = None,
    transposed: bool = False,
) -> Dataset:
    """Add a CSV file, plain or gzip, or a zip of pictures. The options are those of `train`."""
    with parts.store.scratch() as folder:
        file = await save_body(request, folder)
        upload = Upload(
            file=file, name=name, label_column=label_column, shape=shape, transposed=transposed
        )
        return await to_thread.run_sync(take_in, parts.store, upload, limiter=parts.parsers)


@routes.get("/datasets/{id}/preview")
def preview_dataset(id: str, store: TheStore) -> list[Sample]:
    """A few samples of each label, as they were understood."""
    return store.datasets.preview(id)


@routes.delete("/datasets/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_dataset(id: str, store: TheStore) -> None:
    store.datasets.delete(id)
    store.tidy()
