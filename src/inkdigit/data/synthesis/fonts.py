"""Characters from fonts: type, imitations of handwriting, and Chinese and Japanese words."""

import string
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import ImageFont

from inkdigit.data.synthesis.glyphs import Glyph
from inkdigit.data.synthesis.pen import moved
from inkdigit.errors import InkdigitError

SIZE = 52  # pixels to the em, which makes digits about 37 high
LATIN = string.digits + string.ascii_letters + "+-.,/:=()%$"
# The simple characters that head forms and could pass for digits, then a spread of the rest.
CJK = (
    "二三四五六七八九十百千万总分题号得姓名学班级年月日时合计成绩第页共人大小上下中口了子工王个元"
    "数语文科目考试卷评阅答案对错是不的こくしつてのへりるろんアイカクコスフマラ"
) + "".join(map(chr, range(0x4E10, 0x9FA0, 131)))

# Folders under /usr/share/fonts, as Debian's packages name them.
TYPE = ("dejavu", "freefont", "liberation", "open-sans", "noto")
SCRIPT = (
    *("breip", "bwht", "dancingscript", "ecolier-court", "femkeklaver", "fifthhorseman"),
    *("humor-sans", "kaushanscript", "kiloji", "kristi", "rufscript", "seto", "sjfonts"),
    *("tomsontalks", "yusei-magic"),
)
WITH_CJK = ("noto", "lxgw-wenkai", "klee", "kiloji", "yusei-magic")


def installed(families: tuple[str, ...], folder: Path) -> list[ImageFont.FreeTypeFont]:
    fonts = []
    for family in families:
        files = sorted(folder.glob(f"*/{family}/*.[ot]t[fc]"))
        if not files:
            raise InkdigitError(
                f"{folder}: the {family} fonts are missing. "
                "Install the packages that docs/model-card.md lists."
            )
        fonts += [ImageFont.truetype(file, SIZE) for file in files]
    return fonts


def bundled() -> ImageFont.FreeTypeFont:
    """The one font that comes with Pillow."""
    font = ImageFont.load_default(SIZE)
    assert isinstance(font, ImageFont.FreeTypeFont)
    return font


def typeset(
    font: ImageFont.FreeTypeFont, characters: str, trace: Callable[[np.ndarray], Glyph]
) -> dict[str, Glyph]:
    """The characters that the font has, each at its proper size and height beside a digit."""
    _, top, _, foot = font.getbbox("8")
    scale = 1 / max(foot - top, SIZE / 3)
    missing = _rendered(font, "\U0010fffd")[0]
    glyphs = {}
    for character in characters:
        ink, y = _rendered(font, character)
        if ink.max(initial=0) > 127 and not np.array_equal(ink, missing):
            glyphs[character] = moved(trace(ink), 0, (y - top) * scale, scale, scale)
    return glyphs


def _rendered(font: ImageFont.FreeTypeFont, character: str) -> tuple[np.ndarray, int]:
    """A character's ink, padded to the em so that tracing does not enlarge it, and its top."""
    mask, (_, y) = font.getmask2(character, "L")
    ink = np.frombuffer(bytes(mask), np.uint8).reshape(mask.size[::-1])
    return np.pad(ink, ((0, max(SIZE - len(ink), 0)), (0, 1))), y
