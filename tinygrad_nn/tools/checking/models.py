"""Find the Values in a model. To the checks, that is any object that holds some."""

from collections.abc import Iterable
from numbers import Number
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.nn.module import named_members

_NEVER_MODELS = (Value, Number, str, list, tuple, dict, type, type(None))


def leaves_in(thing: Any) -> dict[Value, str]:
    """Give the leaves in an object's attributes, at any depth, each with its path."""
    if isinstance(thing, _NEVER_MODELS) or hasattr(thing, "__array__"):
        return {}
    members = named_members(thing, any_object=True)
    return {node: path for path, node in members if node.op is None}


def parameters_of(thing: Any) -> list[Value]:
    """List the Values to check in an object, or none if it is no model.

    That is what its parameters() gives, if it has that method, and else all its leaves.
    """
    return _listed_parameters(thing) or list(leaves_in(thing))


def _listed_parameters(thing: Any) -> list[Value]:
    """Give each Value of thing.parameters() once, or none if it gives anything else."""
    if not callable(getattr(type(thing), "parameters", None)):
        return []
    returned = thing.parameters()
    if not isinstance(returned, Iterable):
        return []
    parameters = list(returned)
    if not all(isinstance(parameter, Value) for parameter in parameters):
        return []
    return list(dict.fromkeys(parameters))
