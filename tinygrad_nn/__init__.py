"""A scalar autograd engine for seeing backpropagation work. Start reading at engine.py.

Importing it loads the engine and the networks. Each tool loads when it is first used.
"""

import sys
from importlib import import_module
from typing import TYPE_CHECKING

from tinygrad_nn import datasets, losses, nn, ops, optim
from tinygrad_nn.derivatives import backward_steps, grad
from tinygrad_nn.engine import Value
from tinygrad_nn.functional import (
    dot,
    log_softmax,
    logsumexp,
    maximum,
    mean,
    minimum,
    softmax,
)
from tinygrad_nn.migrations import MovedModuleImporter
from tinygrad_nn.ops import NumericError, Op
from tinygrad_nn.value.parts import group

# Each tool, and the module from which it is imported when it is first used.
_TOOLS = {
    "check_engine": "tinygrad_nn.tools.own_engine.check.check_engine",
    "debug_backward": "tinygrad_nn.tools.debugger.backward_pass",
    "diagnose": "tinygrad_nn.tools.training.diagnosis",
    "draw": "tinygrad_nn.tools.viz.pictures.draw",
    "draw_network": "tinygrad_nn.tools.viz.pictures.draw_network",
    "exercise": "tinygrad_nn.tools.viz.exercises",
    "explain": "tinygrad_nn.tools.viz.text.explanation",
    "fit": "tinygrad_nn.tools.training.fitting",
    "gradcheck": "tinygrad_nn.tools.checking.gradcheck",
    "live": "tinygrad_nn.tools.live.sliders.sliders",
    "player": "tinygrad_nn.tools.viz.player",
    "playground": "tinygrad_nn.tools.live.playground.playground",
    "plot_activation": "tinygrad_nn.tools.viz.pictures.plots",
    "plot_boundary": "tinygrad_nn.tools.viz.pictures.plots",
    "plot_loss": "tinygrad_nn.tools.viz.pictures.plots",
    "predict": "tinygrad_nn.tools.training.fitting",
    "track_source": "tinygrad_nn.tools.track_source",
    "watch_training": "tinygrad_nn.tools.watch_training",
}

if TYPE_CHECKING:  # what editors and mypy see
    from tinygrad_nn.tools.checking.gradcheck import gradcheck
    from tinygrad_nn.tools.debugger.backward_pass import debug_backward
    from tinygrad_nn.tools.live.playground.playground import playground
    from tinygrad_nn.tools.live.sliders.sliders import live
    from tinygrad_nn.tools.own_engine.check.check_engine import check_engine
    from tinygrad_nn.tools.track_source import track_source
    from tinygrad_nn.tools.training.diagnosis import diagnose
    from tinygrad_nn.tools.training.fitting import fit, predict
    from tinygrad_nn.tools.viz.exercises import exercise
    from tinygrad_nn.tools.viz.pictures.draw import draw
    from tinygrad_nn.tools.viz.pictures.draw_network import draw_network
    from tinygrad_nn.tools.viz.pictures.plots import (
        plot_activation,
        plot_boundary,
        plot_loss,
    )
    from tinygrad_nn.tools.viz.player import player
    from tinygrad_nn.tools.viz.text.explanation import explain
    from tinygrad_nn.tools.watch_training import watch_training
else:

    def __getattr__(name: str) -> object:
        """Give a tool. Python calls this for a name that the module does not have."""
        if name not in _TOOLS:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        tool = getattr(import_module(_TOOLS[name]), name)
        globals()[name] = tool
        return tool

    def __dir__() -> list[str]:
        """List the tools too, for completion at a prompt."""
        return sorted({*globals(), *__all__})


sys.meta_path.append(MovedModuleImporter())  # for what earlier releases pickled

__all__ = [
    "NumericError",
    "Op",
    "Value",
    "backward_steps",
    "check_engine",
    "datasets",
    "debug_backward",
    "diagnose",
    "dot",
    "draw",
    "draw_network",
    "exercise",
    "explain",
    "fit",
    "grad",
    "gradcheck",
    "group",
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
    "watch_training",
]
