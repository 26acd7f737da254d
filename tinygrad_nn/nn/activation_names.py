"""Read an `activation` argument, which is a name or a function of a Value."""

from collections.abc import Callable
from typing import TypeAlias

from tinygrad_nn import ops
from tinygrad_nn.engine import Value

Activation: TypeAlias = str | Callable[[Value], Value]

# Each name that a neuron takes as its activation, and the gain for its first weights.
# The rest are the ops in ops/ that have a gain. Each must also be a method of Value.
ACTIVATIONS = {"linear": 1.0, "maxout": 1.0}
ACTIVATIONS |= {name: op.gain for name, op in ops.PRIMITIVES.items() if op.gain}


def as_activation(activation: Activation) -> Activation:
    """Give a name from ACTIVATIONS, or else the user's own function.

    Value.tanh and ops.tanh both become "tanh", since a name can be saved in a file.
    """
    if callable(activation):
        name = activation_name(activation)
        our_functions = (getattr(Value, name, None), getattr(ops, name, None))
        if name in ACTIVATIONS and activation in our_functions:
            return name
        return activation
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        known = ", ".join(ACTIVATIONS)
        raise ValueError(
            f"unknown activation {activation!r}: use a function, or one of {known}"
        )
    return activation


def activation_name(activation: Activation) -> str:
    """Give the name by which to show an activation."""
    if isinstance(activation, str):
        return activation
    if hasattr(activation, "name"):  # an Op
        return str(activation.name)
    if hasattr(activation, "__name__"):  # a function
        return str(activation.__name__)
    return type(activation).__name__


def gain_of(activation: Activation) -> float:
    """Give the factor for a neuron's first weights. It is 1 if none is declared."""
    if isinstance(activation, str):
        return ACTIVATIONS[activation]
    return getattr(activation, "gain", None) or 1.0
