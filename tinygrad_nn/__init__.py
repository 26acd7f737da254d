"""A scalar autograd engine for seeing backpropagation work. Read engine.py, then ops/basic.py."""

import sys

from . import datasets, losses, nn, ops, optim
from .checking.engines.examination import check_engine
from .checking.gradients import gradcheck
from .derivatives import backward_steps, grad
from .engine import Value
from .functional import dot, log_softmax, logsumexp, maximum, mean, minimum, softmax
from .interactive.playground import playground
from .interactive.sliders import live
from .ops import NumericError, Op
from .tracing.source import track_source
from .training.diagnosis import diagnose
from .training.fitting import fit, predict
from .viz.exercises import exercise
from .viz.pictures.draw import draw
from .viz.pictures.draw_network import draw_network
from .viz.pictures.plots import plot_activation, plot_boundary, plot_loss
from .viz.player import player
from .viz.text.explanation import explain

# Migration: a model that release 0.1.0 pickled with its History names that class's old module.
sys.modules[f"{__name__}.job"] = sys.modules[f"{__name__}.training.trainer"]

__all__ = [
    "NumericError",
    "Op",
    "Value",
    "backward_steps",
    "check_engine",
    "datasets",
    "diagnose",
    "dot",
    "draw",
    "draw_network",
    "exercise",
    "explain",
    "fit",
    "grad",
    "gradcheck",
    "live",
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
    "playground",
    "plot_activation",
    "plot_boundary",
    "plot_loss",
    "predict",
    "softmax",
    "track_source",
]
