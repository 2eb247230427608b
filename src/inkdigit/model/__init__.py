"""A network with all that it takes to read with it, and the file that holds them."""

from inkdigit.model.calibration import Calibration
from inkdigit.model.decoding import Alternative, Reading
from inkdigit.model.form import InputForm
from inkdigit.model.model import Model, load
from inkdigit.model.pattern import Pattern

__all__ = ["Alternative", "Calibration", "InputForm", "Model", "Pattern", "Reading", "load"]
