"""diagnose(): which layers have dead or saturated neurons.

It also shows how much gradient reaches each layer.
"""

import sys
from collections import defaultdict
from typing import Any, NamedTuple

from tinygrad_nn.derivatives import grad
from tinygrad_nn.engine import forward_order
from tinygrad_nn.nn import Layer, Module, Neuron
from tinygrad_nn.nn.module import named_members
from tinygrad_nn.tools.formatting import printable, size_of
from tinygrad_nn.tools.recording.neuron_calls import (
    neuron_calls,
    one_root,
    overall_state,
    state_of,
)
from tinygrad_nn.tools.training.data import Examples, Table, columns_of
from tinygrad_nn.tools.training.trainer import Loss, as_loss


class LayerHealth(NamedTuple):
    name: str
    activation: str
    neurons: int
    dead: float  # the share that are ReLUs and are off for every row
    # The share that are on a flat part of their activation for most rows.
    saturated: float
    gradient: float | None  # the root mean square over the layer's parameters


class Diagnosis(list[LayerHealth]):
    _printed_in_cell: int | None = None

    def __repr__(self) -> str:
        rows = [["layer", "activation", "neurons", "dead", "saturated", "gradient"]]
        for name, activation, neurons, dead, saturated, gradient in self:
            size = "-" if gradient is None else f"{gradient:.2e}"
            rows.append(
                [
                    printable(name),
                    activation,
                    str(neurons),
                    f"{dead:.0%}",
                    f"{saturated:.0%}",
                    size,
                ]
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    def _ipython_display_(self) -> None:
        """Show the table in a notebook, unless diagnose() printed it in this cell."""
        if self._printed_in_cell != _cell_number():
            print(self)


def _cell_number() -> int | None:
    ipython = sys.modules.get("IPython")
    shell = ipython.get_ipython() if ipython else None
    return shell.execution_count if shell else None


def diagnose(
    model: Module, X: Any, y: Any = None, loss: Loss | None = None, *, show: bool = True
) -> Diagnosis:
    """Print and return the health of each layer on the rows `X`. No .grad changes.

    Given targets and a loss, it includes the size of the mean loss's gradient.
    """
    if (y is None) != (loss is None):
        raise ValueError("for the gradient's size, give both y and loss")
    examples = None if y is None else Examples(X, y, columns_of(model))
    table = examples.X if examples else Table(X, "X", columns_of(model))
    layers = _layers(model)
    if not table or not layers:
        raise ValueError(
            "diagnose needs one or more rows, and a model with a Layer or a Neuron"
        )

    gradient = dict.fromkeys(model.parameters(), 0.0)
    states: dict[int, list[str]] = defaultdict(list)  # each neuron's, on each row
    activations: dict[int, str] = {}
    for i, row in enumerate(table):
        output = model(row)
        for call in neuron_calls(forward_order(one_root(output))):
            states[id(call.neuron)].append(state_of(call.members))
            activations[id(call.neuron)] = call.activation
        if examples and loss:
            slopes = grad(as_loss(loss(output, examples[i][1])), gradient)
            for parameter, slope in zip(gradient, slopes, strict=True):
                gradient[parameter] += slope / len(table)

    diagnosis = Diagnosis()
    for name, neurons in layers.items():
        if not (called := [id(neuron) for neuron in neurons if id(neuron) in states]):
            continue
        overall = [overall_state(states[neuron]) for neuron in called]
        slopes = [
            gradient.get(p, 0.0) for neuron in neurons for p in neuron.parameters()
        ]
        health = LayerHealth(
            name,
            activations[called[0]],
            len(neurons),
            dead=overall.count("dead") / len(neurons),
            saturated=overall.count("saturated") / len(neurons),
            gradient=size_of(slopes) if examples else None,
        )
        diagnosis.append(health)
    if show:
        print(diagnosis)
        diagnosis._printed_in_cell = _cell_number()
    return diagnosis


def _layers(model: Module) -> dict[str, list[Neuron]]:
    found = named_members(
        model, stop_at=lambda module: isinstance(module, Layer | Neuron)
    )
    return {
        path or "model": module.neurons if isinstance(module, Layer) else [module]
        for path, module in found
        if isinstance(module, Layer | Neuron)
    }
