"""Lay training data out as the machine reads it."""

import numpy as np

from tinygrad_nn.tools.training.data import Table
from tinygrad_nn.tools.training.native.compiler.machine.memory import (
    Memory,
    Words,
    zeros,
)


def lay_out(memory: Memory, *tables: Table) -> Words:
    """The tables side by side, padded to the machine's columns."""
    data, column = zeros(len(tables[0]), memory.columns), 0
    for table in tables:
        numbers = np.frombuffer(table.numbers).reshape(len(table), -1)
        data[:, column : column + table.width] = numbers
        column += table.width
    return data
