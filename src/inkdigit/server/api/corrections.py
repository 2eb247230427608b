"""Routes for corrections. They may be crops of private papers, so only the owner can see them."""

import io

from fastapi import APIRouter, Response
from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.protocol import MAX_CORRECTION_SIDE, Correction, CorrectionInfo
from inkdigit.server.api.parts import NEEDS_ROOM, OWNER_ONLY, Limit, Offset, TheStore
from inkdigit.server.readers import is_small
from inkdigit.vision.pictures import open_picture

routes = APIRouter(tags=["corrections"])


@routes.post("/corrections", status_code=201, dependencies=NEEDS_ROOM)
def add_correction(correction: Correction, store: TheStore) -> CorrectionInfo:
    """Store a correction, in place of any with the same id, so sending it twice is harmless."""
    if not is_small(correction.picture):
        raise InkdigitError(
            "picture: give a PNG, JPEG, WebP or BMP of one number, "
            f"with no more pixels than {MAX_CORRECTION_SIDE} by {MAX_CORRECTION_SIDE}."
        )
    open_picture(correction.picture)  # a damaged one is refused now, not when a job needs it
    return store.corrections.add(correction)


@routes.get("/corrections", dependencies=OWNER_ONLY)
def list_corrections(
    store: TheStore, limit: Limit = 100, offset: Offset = 0
) -> list[CorrectionInfo]:
    """Newest first."""
    return store.corrections.newest(limit, offset)


@routes.get(
    "/corrections/{id}/picture",
    dependencies=OWNER_ONLY,
    response_class=Response,
    responses={200: {"content": {"image/png": {}}}},
)
def get_correction_picture(id: str, store: TheStore) -> Response:
    Image.fromarray(open_picture(store.corrections.picture(id))).save(png := io.BytesIO(), "PNG")
    return Response(png.getvalue(), media_type="image/png")


@routes.delete("/corrections/{id}", status_code=204, dependencies=OWNER_ONLY)
def delete_correction(id: str, store: TheStore) -> None:
    store.corrections.delete(id)
