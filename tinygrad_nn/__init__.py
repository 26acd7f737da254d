"""A scalar autograd engine for seeing backpropagation work. Read ops.py, then engine.py."""

from . import losses, nn, ops, optim
from .diagnosis import diagnose
from .engine import Value, grad
from .functional import dot, log_softmax, logsumexp, maximum, mean, minimum, softmax
from .ops import NumericError, Op
from .testing.check import gradcheck
from .train import fit, predict
from .viz.graph import draw
from .viz.network import draw_network
from .viz.player import player
from .viz.plots import plot_activation, plot_boundary, plot_loss
from .viz.source import track_source
from .viz.steps import backward_steps
from .viz.words import explain

__all__ = [
    "NumericError",
    "Op",
    "Value",
    "backward_steps",
    "diagnose",
    "dot",
    "draw",
    "draw_network",
    "explain",
    "fit",
    "grad",
    "gradcheck",
    "log_softmax",
    "logsumexp",
    "losses",
    "maximum",
    "mean",
    "minimum",
    "nn",
    "ops",
    "optim",
    "player",
    "plot_activation",
    "plot_boundary",
    "plot_loss",
    "predict",
    "softmax",
    "track_source",
]
