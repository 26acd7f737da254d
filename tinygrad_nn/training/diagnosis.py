"""diagnose(): which layers have dead or saturated neurons, and how much gradient reaches them."""

import math
from collections import defaultdict
from collections.abc import Callable
from typing import Any, NamedTuple

from .. import ops
from ..derivatives import grad
from ..engine import Value, forward_order
from ..functional import dot
from ..module import members
from ..nn import Layer, Module, Neuron
from ..support.activations import activation_name
from ..support.arguments import as_row
from ..support.formatting import printable
from .data import Examples, Table, columns_of
from .trainer import Loss, as_loss

FLAT = 0.05  # of the activation's steepest slope
MOSTLY = 0.9  # of the rows


class LayerHealth(NamedTuple):
    name: str
    activation: str
    neurons: int
    dead: float  # the share that are ReLUs and are off for every row
    saturated: float  # the share that are on a flat part of their activation for most rows
    gradient: float | None  # the root mean square over the layer's parameters


class Diagnosis(list[LayerHealth]):
    def __repr__(self) -> str:
        rows = [["layer", "activation", "neurons", "dead", "saturated", "gradient"]]
        for name, activation, neurons, dead, saturated, gradient in self:
            size = "-" if gradient is None else f"{gradient:.2e}"
            rows.append(
                [printable(name), activation, str(neurons), f"{dead:.0%}", f"{saturated:.0%}", size]
            )
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        return "\n".join("  ".join(map(str.rjust, row, widths)) for row in rows)

    def _ipython_display_(self) -> None:
        """Show nothing in a notebook, where diagnose() has already printed the table."""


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
        raise ValueError("diagnose needs one or more rows, and a model with a Layer or a Neuron")

    gradient = dict.fromkeys(model.parameters(), 0.0)
    sums: dict[object, list[float]] = defaultdict(list)  # each neuron's w · x + b, by its bias
    for i, row in enumerate(table):
        output = model(row)
        outputs = as_row(output)
        for node in forward_order(dot([0.0] * len(outputs), outputs)):  # one root for them all
            if node.op is ops.dot:
                _, _, bias = ops.split_dot(node.inputs)
                sums[bias].append(node.data)
        if examples and loss:
            slopes = grad(as_loss(loss(output, examples[i][1])), gradient)
            for parameter, slope in zip(gradient, slopes, strict=True):
                gradient[parameter] += slope / len(table)

    diagnosis = Diagnosis()
    for name, neurons in layers.items():
        if not any(sums[neuron.b] for neuron in neurons):  # the model never calls it
            continue
        states = [[state_of(n.activate, z) for z in sums[n.b]] or [""] for n in neurons]
        slopes = [gradient.get(p, 0.0) for neuron in neurons for p in neuron.parameters()]
        health = LayerHealth(
            name,
            activation_name(neurons[0].activation),
            len(neurons),
            dead=sum(set(uses) == {"dead"} for uses in states) / len(states),
            saturated=sum(s.count("saturated") >= MOSTLY * len(s) for s in states) / len(states),
            gradient=math.hypot(*slopes) / math.sqrt(len(slopes)) if examples else None,
        )
        diagnosis.append(health)
    if show:
        print(diagnosis)
    return diagnosis


def _layers(model: Module) -> dict[str, list[Neuron]]:
    found = members(model, whole=lambda module: isinstance(module, Layer | Neuron))
    return {
        path or "model": module.neurons if isinstance(module, Layer) else [module]
        for path, module in found
        if isinstance(module, Layer | Neuron)
    }


def state_of(activation: Callable[[Value], Value], z: float) -> str:
    """Say "dead" or "saturated" if the activation lets next to no gradient through at `z`."""
    try:
        output = activation(x := Value(z))
        [slope] = grad(output, [x])
    except ArithmeticError:
        return ""
    if output.op is ops.leaky_relu or abs(slope) >= FLAT * (
        0.25 if output.op is ops.sigmoid else 1
    ):
        return ""
    return "dead" if output.op is ops.relu else "saturated"
