"""A picture and a model to a page of numbers, and pages to files."""

from inkdigit.reading.crops import seen
from inkdigit.reading.drawing import annotate
from inkdigit.reading.page import Number, Page
from inkdigit.reading.reader import MODES, read
from inkdigit.reading.stacks import read_all
from inkdigit.reading.template import Field, Sum, Template
from inkdigit.reading.writers import WRITERS, write

__all__ = [
    "MODES",
    "WRITERS",
    "Field",
    "Number",
    "Page",
    "Sum",
    "Template",
    "annotate",
    "read",
    "read_all",
    "seen",
    "write",
]
