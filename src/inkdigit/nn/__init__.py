"""The back-propagation engine. It knows only arrays: float32, with channels last.

Read `textbook.py` first: it is the whole algorithm, slowly and literally.
"""

from inkdigit.nn.architecture import Architecture
from inkdigit.nn.ctc import CTC
from inkdigit.nn.layers import (
    BatchNorm,
    Conv,
    Dense,
    Dropout,
    Layer,
    MaxPool,
    ReLU,
    Sigmoid,
    Tanh,
    layer_from_dict,
)
from inkdigit.nn.losses import BinaryCrossEntropy, CrossEntropy, Loss, SquaredError
from inkdigit.nn.network import Network
from inkdigit.nn.optimisers import SGD, AdamW, Optimiser
from inkdigit.nn.predictor import Predictor
from inkdigit.nn.schedules import SCHEDULES, schedule
from inkdigit.nn.stepper import Stepper
from inkdigit.nn.trainer import Tally, Trainer

__all__ = [
    "CTC",
    "SCHEDULES",
    "SGD",
    "AdamW",
    "Architecture",
    "BatchNorm",
    "BinaryCrossEntropy",
    "Conv",
    "CrossEntropy",
    "Dense",
    "Dropout",
    "Layer",
    "Loss",
    "MaxPool",
    "Network",
    "Optimiser",
    "Predictor",
    "ReLU",
    "Sigmoid",
    "SquaredError",
    "Stepper",
    "Tally",
    "Tanh",
    "Trainer",
    "layer_from_dict",
    "schedule",
]
