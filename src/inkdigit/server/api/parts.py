"""What the routes share."""

import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from anyio import CapacityLimiter
from fastapi import Depends, Query, Request

from inkdigit.server.readers import Readers
from inkdigit.server.refusals import Forbidden, StorageFailure
from inkdigit.server.runner import Runner
from inkdigit.server.store import Store

FILE_TYPE = "application/octet-stream"
FILE_BODY: dict[str, Any] = {
    "requestBody": {
        "required": True,
        "content": {FILE_TYPE: {"schema": {"type": "string", "format": "binary"}}},
    }
}


@dataclass(frozen=True)
class Parts:
    store: Store
    runner: Runner
    readers: Readers
    closing: threading.Event = field(default_factory=threading.Event)
    parsers: CapacityLimiter = field(default_factory=lambda: CapacityLimiter(1))  # bounds memory


# These are async only because FastAPI would send a plain function to a thread.
async def _parts(request: Request) -> Parts:
    return request.app.state.parts


async def _store(request: Request) -> Store:
    return request.app.state.parts.store


async def _require_owner(request: Request) -> None:
    if request.auth != "owner":
        raise Forbidden("A guest may not do this. Ask the server's owner, or use their token.")


def _require_room(request: Request, store: Annotated[Store, Depends(_store)]) -> None:
    if request.auth != "owner" and store.is_half_full():
        raise StorageFailure(
            "The server has no more room for guests. "
            "Ask its owner to delete data sets, models or corrections, or to free some space."
        )


TheParts = Annotated[Parts, Depends(_parts)]
TheStore = Annotated[Store, Depends(_store)]
OWNER_ONLY = [Depends(_require_owner)]
NEEDS_ROOM = [Depends(_require_room)]  # so that guests cannot fill the disk
Limit = Annotated[int, Query(ge=1, le=1000)]
Offset = Annotated[int, Query(ge=0, le=10**9)]


async def save_body(request: Request, folder: str) -> Path:
    """Stream an upload to disk, so that many large ones at once cost no memory."""
    file = Path(folder, "upload")
    with file.open("wb") as stream:
        async for chunk in request.stream():
            stream.write(chunk)
    return file
