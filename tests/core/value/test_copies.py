import copy
import math
import pickle

import pytest

from tinygrad_nn import (
    Op,
    Value,
    ops,
)


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_values_and_ops_are_copied(clone):
    x = Value(2, label="x")
    x.grad = 3.0
    assert repr(clone(x)) == "Value(data=2.0, grad=3.0, label='x')"
    assert clone(x.relu()).op is ops.relu and clone(Value.sin)(x).data == math.sin(2)
    y = clone(x * 3 + x)
    y.backward()
    assert (y.operands, y.inputs[1].grad) == ((6, 2), 7)
    assert clone(Op("sine", math.sin, math.cos))(1) == math.sin(1)


def test_a_subclass_keeps_its_own_slots_in_a_copy():
    class Tagged(Value):
        __slots__ = ("tag",)

    x = Tagged(2)
    x.tag = "mine"
    assert (copy.deepcopy(x).tag, copy.deepcopy(x).data) == ("mine", 2)
