"""The tinygrad-nn command, and the reader of its formulas."""

from .command import main

__all__ = ["main"]
