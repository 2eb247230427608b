"""Routes for models."""

from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from fastapi.responses import FileResponse

from inkdigit.protocol import ModelInfo, Name
from inkdigit.server.api.parts import FILE_BODY, FILE_TYPE, OWNER_ONLY, TheStore

routes = APIRouter(tags=["models"])


@routes.get("/models")
def list_models(store: TheStore) -> list[ModelInfo]:
    """Newest first, with the bundled `default` last."""
    return store.models.all()


@routes.post("/models", status_code=201, dependencies=OWNER_ONLY, openapi_extra=FILE_BODY)
async def push_model(name: Name, request: Request, store: TheStore) -> ModelInfo:
    """Add a model file under a name that is not yet taken."""
    return await run_in_threadpool(store.models.add, name, await request.body())


@routes.get("/models/{name}")
def get_model(name: str, store: TheStore) -> ModelInfo:
    return store.models.get(name)


@routes.get(
    "/models/{name}/file", response_class=Response, responses={200: {"content": {FILE_TYPE: {}}}}
)
def download_model(name: str, store: TheStore) -> Response:
    sha256 = store.models.sha256(name)
    file = store.models.file(sha256)
    return FileResponse(
        file,
        headers={"ETag": f'"{sha256}"'},
        media_type=FILE_TYPE,
        filename=f"{name}.safetensors",
        stat_result=file.stat(),
    )


@routes.post("/models/{name}/promote", dependencies=OWNER_ONLY)
def promote_model(name: str, store: TheStore) -> ModelInfo:
    """Make this the model that reads when none is named."""
    return store.models.promote(name)


@routes.post("/rollback", dependencies=OWNER_ONLY)
def roll_back(store: TheStore) -> ModelInfo:
    """Undo the last promotion, and answer with the model that is promoted now."""
    return store.models.roll_back()


@routes.delete("/models/{name}", status_code=204, dependencies=OWNER_ONLY)
def delete_model(name: str, store: TheStore) -> None:
    store.models.delete(name)
    store.tidy()
