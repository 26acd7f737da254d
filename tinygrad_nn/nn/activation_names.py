"""Read an `activation` argument, which is a name or a function of a Value."""

from collections.abc import Callable
from typing import TypeAlias

from tinygrad_nn import ops
from tinygrad_nn.engine import Value

Activation: TypeAlias = str | Callable[[Value], Value]

# Each activation's gain: the initial weights' spread times sqrt(fan-in).
ACTIVATIONS = {"linear": 1.0, "maxout": 1.0}
ACTIVATIONS |= {name: op.gain for name, op in ops.PRIMITIVES.items() if op.gain}


def as_activation(activation: Activation) -> Activation:
    """Check an activation. Value.tanh and ops.tanh become "tanh", which has a gain and saves."""
    if callable(activation):
        name = activation_name(activation)
        built_in = activation in (getattr(Value, name, None), getattr(ops, name, None))
        return name if built_in and name in ACTIVATIONS else activation
    if not isinstance(activation, str) or activation not in ACTIVATIONS:
        known = ", ".join(ACTIVATIONS)
        raise ValueError(
            f"unknown activation {activation!r}: use a function, or one of {known}"
        )
    return activation


def activation_name(activation: Activation) -> str:
    name = getattr(
        activation, "name", getattr(activation, "__name__", type(activation).__name__)
    )
    return activation if isinstance(activation, str) else str(name)


def gain_of(activation: Activation) -> float:
    if isinstance(activation, str):
        return ACTIVATIONS[activation]
    return getattr(activation, "gain", None) or 1.0
