"""A template as TOML that can be edited by hand, ending in a small PNG of the form's print."""

import base64
import io
import json
import tomllib
from typing import Any

import numpy as np
from PIL import Image

from inkdigit.errors import InkdigitError
from inkdigit.vision.align import SAMPLE_SIDE

VERSION = 1
MOST_BYTES = 2_000_000
Entries = list[dict[str, Any]]
Size = tuple[int, int]


def spell(
    fields: Entries, sums: Entries, print_: np.ndarray, to_form: np.ndarray, size: Size
) -> bytes:
    lines = [
        "# An inkdigit template. Boxes are x, y, width and height in the sample picture's pixels.",
        f"version = {VERSION}",
    ]
    for kind, entries in (("field", fields), ("sum", sums)):
        for entry in entries:
            lines += ["", f"[[{kind}]]"]
            # JSON's strings and lists are TOML's too.
            lines += [
                f"{key} = {json.dumps(value, ensure_ascii=False)}"
                for key, value in entry.items()
                if value
            ]
    Image.fromarray(print_ > 0).save(png := io.BytesIO(), "PNG", optimize=True)
    lines += [
        "",
        "# What is printed on the form, which pages are aligned by. Leave this as it is.",
        "[sample]",
        f"size = {list(size)}",
        f"matrix = {to_form.ravel().tolist()}",
        f'print = """\n{base64.encodebytes(png.getvalue()).decode()}"""\n',
    ]
    return "\n".join(lines).encode()


def parse(data: bytes) -> tuple[Entries, Entries, np.ndarray, np.ndarray, Size]:
    """The arguments that `spell` was given."""
    if len(data) > MOST_BYTES:
        raise InkdigitError(
            f"over {MOST_BYTES // 10**6} MB, so not a template. Make one in the app."
        )
    try:
        document = tomllib.loads(data.decode("utf-8-sig"))
    except (ValueError, RecursionError) as error:
        raise InkdigitError(f"not a template ({error}). Save it as TOML in UTF-8.") from error
    if document.get("version", VERSION) != VERSION:
        raise InkdigitError(
            f"its version is {document['version']!r}, not {VERSION}. Upgrade inkdigit."
        )
    _check_keys("a template", document, {"version", "field", "sample"}, {"sum"})
    for kind, needed, optional in (
        ("field", {"name", "box"}, {"pattern"}),
        ("sum", {"parts", "total"}, set()),
    ):
        entries = document.setdefault(kind, [])
        if not isinstance(entries, list) or not all(isinstance(each, dict) for each in entries):
            raise InkdigitError(f"each {kind} must begin with the line [[{kind}]].")
        for index, entry in enumerate(entries, 1):
            _check_keys(f"{kind} {index}", entry, needed, optional)
    return document["field"], document["sum"], *_sample(document["sample"])


def _check_keys(what: str, entry: dict[str, Any], needed: set[str], optional: set[str]) -> None:
    if unknown := entry.keys() - needed - optional:
        raise InkdigitError(
            f"{what} has no setting {min(unknown)!r}. Use {', '.join(sorted(needed | optional))}."
        )
    if missing := needed - entry.keys():
        raise InkdigitError(f"{what} lacks {min(missing)!r}. Add it.")


def _sample(sample: Any) -> tuple[np.ndarray, np.ndarray, Size]:
    try:
        image = Image.open(io.BytesIO(base64.b64decode(sample["print"])), formats=["PNG"])
        matrix = np.array(sample["matrix"], float).reshape(3, 3)
        width, height = map(int, sample["size"])
        if (
            max(image.size) > SAMPLE_SIDE
            or min(width, height) < 1
            or not np.isfinite(np.linalg.inv(matrix)).all()
        ):
            raise ValueError("out of range")
        return np.asarray(image.convert("L")), matrix, (width, height)
    except Exception as error:  # decoders raise every kind of error at damaged data
        raise InkdigitError(
            "its [sample] is damaged. Make the template again in the app."
        ) from error
