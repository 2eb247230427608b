"""Arrays as pictures that a page can show."""

import base64
import io
import math

import numpy as np
from PIL import Image

_PANEL_SHAPE = 1.6  # width over height of the space that a layer is shown in
_ONE_ROW = 16  # so few units are a classifier's outputs, which are best read in their order
_BORDER = 0  # the palette's first colour divides a layer's tiles
_HEAT = np.array([(16, 20, 42), (58, 85, 196), (150, 205, 255), (255, 255, 255)])
_PALETTE = np.column_stack(
    [np.interp(np.arange(256), np.linspace(0, 255, len(_HEAT)), part) for part in _HEAT.T]
).astype(np.uint8)
_PALETTE[_BORDER] = (48, 54, 84)


def encoded(pixels: np.ndarray, format: str = "png") -> bytes:
    Image.fromarray(pixels).save(file := io.BytesIO(), format, quality=90, compress_level=1)
    return file.getvalue()


def data_url(picture: np.ndarray | bytes, format: str = "png") -> str:
    content = picture if isinstance(picture, bytes) else encoded(picture, format)
    return f"data:image/{format};base64,{base64.b64encode(content).decode()}"


def heat_map(values: np.ndarray) -> np.ndarray:
    """A layer's (h, w, channels) or (units,) values as RGB: a tile each, brighter for larger."""
    tiles = values.transpose(2, 0, 1) if values.ndim == 3 else values.reshape(-1, 1, 1)
    if tiles.shape[1] == 1 and tiles.shape[2] > 1:  # one row of frames: a row for each channel
        tiles = tiles.transpose(1, 0, 2)
    elif tiles.shape[1:] == (1, 1):
        tiles = tiles.repeat(6, axis=1).repeat(6, axis=2)
    levels = 1 + 254 * (tiles - tiles.min()) / (np.ptp(tiles) or 1)
    count, height, width = tiles.shape
    columns = min(count, math.ceil(math.sqrt(_PANEL_SHAPE * count * height / width)))
    columns = count if values.shape == (count,) and count <= _ONE_ROW else columns
    rows = math.ceil(count / columns)
    spare = rows * columns - count
    padded = np.pad(levels.astype(np.uint8), ((0, spare), (1, 0), (1, 0)), constant_values=_BORDER)
    grid = padded.reshape(rows, columns, height + 1, width + 1).swapaxes(1, 2)
    return _PALETTE[grid.reshape(rows * (height + 1), -1)[1:, 1:]]
