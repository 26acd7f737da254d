import math

import pytest

from tinygrad_nn import (
    Value,
    ops,
)


@pytest.mark.parametrize(
    "name",
    [name for name in ops.PRIMITIVES if name in dir(math) and name in dir(Value)],
)
def test_methods_match_the_math_module(name):
    assert getattr(Value(0.7), name)().data == getattr(math, name)(0.7)


def test_one_node_for_each_op_typed():
    a, b = Value(5), Value(3)
    assert ((a - b).op.name, (a - b).inputs) == ("-", (a, b))
    assert ((1 - a).inputs, (a + a).inputs, (a / b).op.name) == ((1.0, a), (a, a), "/")
    assert a.op is None and a.inputs == ()
    assert not hasattr(a, "__dict__")
