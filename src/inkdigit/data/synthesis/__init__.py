"""Labelled lines of writing, made up from single characters.

`stock` holds the characters, `texts` chooses what to write, `hand` sets it down as strokes,
`clutter` and `paper` make a photograph of it, and `lines` puts the steps together.
"""

from inkdigit.data.synthesis.lines import Synthesiser, handwrite
from inkdigit.data.synthesis.stock import Stock

__all__ = ["Stock", "Synthesiser", "handwrite"]
