"""A scalar autograd engine for seeing backpropagation work. Read ops.py, then engine.py."""

from . import nn, ops
from .engine import Value, grad
from .functional import dot, log_softmax, logsumexp, maximum, mean, minimum, softmax
from .ops import NumericError, Op
from .viz.graph import draw

__all__ = [
    "NumericError",
    "Op",
    "Value",
    "dot",
    "draw",
    "grad",
    "log_softmax",
    "logsumexp",
    "maximum",
    "mean",
    "minimum",
    "nn",
    "ops",
    "softmax",
]
