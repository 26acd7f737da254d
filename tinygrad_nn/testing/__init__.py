"""Gradient checks for your own test suite: assert_gradients() and expressions()."""

from ..support.extras import needing

with needing("test"):
    from .properties import assert_gradients
    from .strategies import expressions

__all__ = ["assert_gradients", "expressions"]
