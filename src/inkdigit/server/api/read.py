"""The route that reads a picture."""

from collections.abc import AsyncIterator
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import StreamingResponse

from inkdigit.server.api.parts import FILE_BODY, Parts, save_body
from inkdigit.server.readers import Question, is_small

routes = APIRouter(tags=["reading"])
_IN_MEMORY_BYTES = 2**20
_JSON, _JSON_LINES = "application/json", "application/x-ndjson"
_ANSWERS: dict[int | str, dict[str, Any]] = {
    200: {
        "description": "As `inkdigit read --format json` prints it: a line for each page.",
        "content": {_JSON: {"schema": {"type": "object"}}, _JSON_LINES: {}},
    }
}


@routes.post("/read", response_class=Response, responses=_ANSWERS, openapi_extra=FILE_BODY)
async def read(request: Request, question: Annotated[Question, Query()]) -> Response:
    """Read the picture or PDF whose bytes are the body."""
    parts: Parts = request.app.state.parts
    source: bytes | Path
    with ExitStack() as cleanup:
        if 0 < int(request.headers.get("content-length", 0)) <= _IN_MEMORY_BYTES:
            source = await request.body()
            if is_small(source):
                return Response(await parts.readers.read_small(source, question), media_type=_JSON)
        else:
            source = await save_body(request, cleanup.enter_context(parts.store.scratch()))
        pages = parts.readers.read_pages(source, question)
        first = await anext(pages)
        if (second := await anext(pages, None)) is None:
            return Response(first, media_type=_JSON)
        return StreamingResponse(
            _rest(first + second, pages, cleanup.pop_all()), 200, None, _JSON_LINES
        )


async def _rest(
    start: bytes, pages: AsyncIterator[bytes], cleanup: ExitStack
) -> AsyncIterator[bytes]:
    with cleanup:
        yield start
        async for page in pages:
            yield page
