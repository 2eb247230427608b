"""The HTTP API: a module of routes for each kind of thing, and failures as one kind of answer."""

import sqlite3
from http import HTTPStatus
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from starlette.requests import ClientDisconnect

from inkdigit import __version__
from inkdigit.errors import InkdigitError
from inkdigit.protocol import Problem, Status, explain
from inkdigit.server.api import corrections, datasets, jobs, models, read
from inkdigit.server.api.parts import Parts, TheStore
from inkdigit.server.guard import Guard
from inkdigit.server.refusals import Refusal, storage_failure
from inkdigit.server.tokens import Tokens

_PROBLEM = {"application/json": {"schema": Problem.model_json_schema()}}
_PROBLEMS: dict[int | str, dict[str, Any]] = {
    "4XX": {"content": _PROBLEM, "description": "The request was refused."},
    507: {"content": _PROBLEM, "description": "The server's disk is full or failing."},
}


def create_api(parts: Parts, tokens: Tokens) -> FastAPI:
    api = FastAPI(
        title="inkdigit",
        version=__version__,
        docs_url=None,  # these two pages load their scripts from the internet
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    api.state.parts = parts
    api.add_middleware(Guard, tokens=tokens)
    for module in (read, models, datasets, jobs, corrections):
        api.include_router(module.routes, prefix="/v1", responses=_PROBLEMS)
    api.get("/v1/status", responses=_PROBLEMS)(get_status)
    api.get("/healthz", openapi_extra={"security": []})(get_health)
    for kind in (InkdigitError, RequestValidationError, ClientDisconnect, OSError, sqlite3.Error):
        api.add_exception_handler(kind, _problem)
    _describe_token(api)
    return api


def get_status(request: Request, store: TheStore) -> Status:
    """All that a client needs to keep in step, in one small answer."""
    return Status(
        version=__version__,
        role=request.auth,
        promoted=store.models.get(None),
        previous=store.models.previous(),
        corrections=store.corrections.count(),
    )


async def get_health() -> dict[str, str]:
    """The only route that needs no token."""
    return {"status": "ok"}


async def _problem(_: Request, error: Exception) -> JSONResponse:
    if isinstance(error, OSError | sqlite3.Error):
        error = storage_failure(error)
    status = error.status if isinstance(error, Refusal) else HTTPStatus.UNPROCESSABLE_ENTITY
    detail = explain(error) if isinstance(error, RequestValidationError) else str(error)
    return JSONResponse({"detail": detail.encode(errors="replace").decode()}, status)


def _describe_token(api: FastAPI) -> None:
    """FastAPI cannot see that `Guard` asks for a token."""
    generate = api.openapi

    def described() -> dict[str, Any]:
        schema = generate()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        return schema | {"security": [{"token": []}]}

    api.openapi = described  # type: ignore[method-assign]
