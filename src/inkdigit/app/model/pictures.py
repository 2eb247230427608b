"""Arrays as pictures that a page can show."""

import base64
import io
import math

import numpy as np
from PIL import Image

MOST_CHANNELS = 12  # more tiles would be too small to make out
_PANEL_SHAPE = 1.6  # width over height of the space that a layer is shown in
_ONE_ROW = 16  # so few units are a classifier's outputs, which are best read in their order
_UNIT_SIDE = 6
_BORDER = 255  # the palette's last colour divides a layer's tiles
_HEAT = [(200, 120, 40), (110, 66, 36), (16, 20, 42), (84, 130, 245), (255, 255, 255)]
_PALETTE = np.column_stack(
    [
        np.interp(np.arange(256), np.linspace(0, 254, len(_HEAT)), part)
        for part in np.transpose(_HEAT)
    ]
).astype(np.uint8)
_PALETTE[_BORDER] = (48, 54, 84)


def encoded(pixels: np.ndarray, format: str = "png") -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), format, quality=90, compress_level=1)
    return file.getvalue()


def data_url(picture: np.ndarray | bytes, format: str = "png") -> str:
    content = picture if isinstance(picture, bytes) else encoded(picture, format)
    return f"data:image/{format};base64,{base64.b64encode(content).decode()}"


def heat_map(values: np.ndarray) -> np.ndarray:
    """A layer's (h, w, channels) or (units,) values as RGB: blue above zero and amber below."""
    levels = (127 + 127 * values / (np.abs(values).max() or 1)).round().astype(np.uint8)
    if values.ndim == 1:
        squares = np.broadcast_to(levels[:, None, None], (len(levels), _UNIT_SIDE, _UNIT_SIDE))
        return _PALETTE[_tiled(squares, in_one_row=len(levels) <= _ONE_ROW)]
    if len(values) == 1:  # a line's frames: a row for each channel, stretched to fill the space
        rows = levels[0].T
        return _PALETTE[
            rows.repeat(max(1, round(_PANEL_SHAPE * len(rows) / rows.shape[1])), axis=1)
        ]
    liveliest = np.sort(values.std(axis=(0, 1)).argsort()[-MOST_CHANNELS:])
    return _PALETTE[_tiled(levels.transpose(2, 0, 1)[liveliest])]


def _tiled(tiles: np.ndarray, in_one_row: bool = False) -> np.ndarray:
    """(count, h, w) tiles in a grid, with a line between them."""
    count, height, width = tiles.shape
    rows = 1 if in_one_row else max(1, round(math.sqrt(count * width / height / _PANEL_SHAPE)))
    columns = math.ceil(count / rows)
    rows = math.ceil(count / columns)
    padded = np.pad(tiles, ((0, rows * columns - count), (1, 0), (1, 0)), constant_values=_BORDER)
    grid = padded.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2)
    return grid.reshape(rows * (height + 1), -1)[1:, 1:]
