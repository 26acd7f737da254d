"""Gradient checks for your own test suite: assert_gradients(), and inputs for it to draw."""

from ..support.extras import needing

with needing("test"):
    from .domains import like, with_weights
    from .properties import assert_gradients
    from .strategies import expressions

__all__ = ["assert_gradients", "expressions", "like", "with_weights"]
