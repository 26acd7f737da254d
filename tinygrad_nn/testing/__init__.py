"""Gradient checks for your own test suite: assert_gradients() and expressions()."""

from importlib import import_module
from typing import TYPE_CHECKING

from ..extras import needing

if TYPE_CHECKING:
    from .properties import assert_gradients
    from .strategies import expressions

__all__ = ["assert_gradients", "expressions"]


def __getattr__(name: str) -> object:
    # Imported on first use, because gradcheck lives here too and must not need Hypothesis.
    module = {"assert_gradients": "properties", "expressions": "strategies"}.get(name)
    if module is None:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    with needing("test"):
        return getattr(import_module(f"{__name__}.{module}"), name)
