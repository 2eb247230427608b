"""Networks to time, besides the recipes' own."""

from inkdigit.model import InputForm
from inkdigit.nn import Conv, Dense, MaxPool, ReLU
from inkdigit.training import Recipe

# The yardstick: PyTorch's time on this network sets the budgets of `fast` and `best`.
PLAIN_CNN = [
    *(Conv(16, 5), MaxPool(), ReLU()),
    *(Conv(32, 5), MaxPool(), ReLU()),
    *(Dense(128), ReLU(), Dense(10)),
]
# A shape that nothing was tuned to: odd sizes, a stride, padding, and a pool on its own.
ODD_CNN = [
    *(Conv(20, 3, padding=1), ReLU()),
    *(Conv(40, 3, stride=2, padding=1), ReLU()),
    *(Conv(50, (3, 5)), ReLU(), MaxPool()),
    *(Dense(100), ReLU(), Dense(10)),
]


def layers_of(recipe):
    return Recipe.load(recipe).architecture(InputForm(), 10).layers
