"""The tinygrad-nn command, and the reader of its formulas."""

from tinygrad_nn.tools.cli.command import main

__all__ = ["main"]
