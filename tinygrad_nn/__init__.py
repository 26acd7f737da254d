"""A scalar autograd engine for seeing backpropagation work. Read ops.py, then engine.py."""

from . import nn, ops
from .engine import Value, grad
from .functional import dot, log_softmax, logsumexp, maximum, mean, minimum, softmax
from .ops import NumericError, Op
from .testing.check import gradcheck
from .viz.graph import draw
from .viz.network import draw_network
from .viz.player import player
from .viz.source import track_source
from .viz.steps import backward_steps
from .viz.words import explain

__all__ = [
    "NumericError",
    "Op",
    "Value",
    "backward_steps",
    "dot",
    "draw",
    "draw_network",
    "explain",
    "grad",
    "gradcheck",
    "log_softmax",
    "logsumexp",
    "maximum",
    "mean",
    "minimum",
    "nn",
    "ops",
    "player",
    "softmax",
    "track_source",
]
