"""Any object that holds Values is a model to the checks: ours, or the user's own."""

from collections.abc import Iterable
from numbers import Number
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.module import named_members

_NO_MODELS = (Value, Number, str, list, tuple, dict, type, type(None))


def leaves_in(thing: Any) -> dict[Value, str]:
    """Give the leaves in an object's attributes, at any depth, each with its path."""
    if isinstance(thing, _NO_MODELS) or hasattr(thing, "__array__"):
        return {}
    members = named_members(thing, any_object=True)
    return {node: path for path, node in members if node.op is None}


def parameters_of(thing: Any) -> list[Value]:
    """List the Values to check in an object, or none if it is no model.

    That is what its parameters() gives, if it has that method, and else all its leaves.
    """
    if not callable(getattr(type(thing), "parameters", None)):
        return list(leaves_in(thing))
    parameters = thing.parameters()
    listed = list(parameters) if isinstance(parameters, Iterable) else []
    if listed and all(isinstance(parameter, Value) for parameter in listed):
        return list(dict.fromkeys(listed))
    return list(leaves_in(thing))
