import copy
import pickle
from typing import ClassVar

import pytest
from helpers import data_of

from tinygrad_nn import Value, nn, ops


def test_forward_is_called_as_in_pytorch():
    class Sum(nn.Module):
        def forward(self, a, b=1):
            return a + b

    class Doubled(nn.MLP):
        def forward(self, x):
            return 2 * super().forward(x)

    assert Sum()(2, b=3) == 5
    assert Doubled(1, [1], seed=0)([3]).data == 2 * nn.MLP(1, [1], seed=0)([3]).data


class Assorted(nn.Module):
    def __init__(self):
        self.scale = Value(1)
        self.shared = nn.Neuron(1)
        self.blocks = [(self.shared, Value(2, label="mine")), {"gate": Value(3)}]
        self.grid = [[Value(4)]]
        self.cached = self.scale * 2
        self.shared.owner = self


def test_parameters_of_a_subclass_are_found_once_in_order_and_named():
    labels = [p.label for p in Assorted().parameters()]
    assert labels == [
        "scale",
        "shared.w0",
        "shared.b",
        "mine",
        "blocks1.gate",
        "grid0.0",
    ]
    labels = [p.label for p in nn.MLP(1, [2, 1]).parameters()]
    assert labels[:5] == ["L0.n0.w0", "L0.n0.b", "L0.n1.w0", "L0.n1.b", "L1.n0.w0"]


def test_slots_and_class_attributes_hold_parameters_too():
    class Slotted(nn.Module):
        __slots__ = ("own", "unset")
        shared = Value(1)
        table: ClassVar = {"a": Value(3)}

        def __init__(self):
            self.own = Value(2)

    assert sorted(p.label for p in Slotted().parameters()) == [
        "own",
        "shared",
        "table.a",
    ]


def test_an_inner_modules_own_parameter_list_is_respected():
    class Frozen(nn.Neuron):
        def parameters(self):
            return [self.b]

    outer = nn.Module()
    outer.inner = Frozen(3)
    assert outer.parameters() == [outer.inner.b]
    outer.unordered = {Value(1)}
    with pytest.raises(TypeError, match="unordered is a set"):
        outer.parameters()


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_training_a_copy_leaves_the_original(clone):
    model = nn.MLP(2, [3, 1], ops.sin, seed=0)
    before, copied = data_of(model), clone(model)
    copied([1, 2]).backward()
    for p in copied.parameters():
        p.data -= p.grad
    assert data_of(copied) != before == data_of(model)
    assert not any(p.grad for p in model.parameters())


def test_what_a_class_shares_is_found_unless_it_is_hidden_or_a_register():
    class Dotted(dict):
        __getattr__ = dict.get

    class Base(nn.Module):
        scale = Value(1)
        table = Dotted(w=Value(2))
        instances: ClassVar = set()

        def __init__(self):
            self.instances.add(self)

    class Fixed(Base):
        @property
        def scale(self):
            return 2.0

    assert [p.data for p in Base().parameters()] == [1, 2]
    assert [p.data for p in Fixed().parameters()] == [2]
