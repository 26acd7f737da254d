import pytest
from helpers import Custom

from tinygrad_nn import Value, group, losses, nn, softmax
from tinygrad_nn.value.parts import outwards


def way_to(node):
    return [part.name for part in outwards(node.part)][::-1]


def test_parts_nest_as_calls_do():
    @group
    def bare(x):
        return softmax([x, 0])[0]

    @group("named")
    def other(x):
        return losses.hinge(x, 1)

    model = Custom(lambda self, x: self.layer([x])[0], layer=nn.Layer(1, 1))
    with group("outer"):
        a, b, c = bare(Value(1)), other(Value(1)), model(1)
    assert way_to(a) == ["outer", "bare", "softmax"] and way_to(b) == [
        "outer",
        "named",
        "hinge",
    ]
    modules = dict.fromkeys(part.module for part in outwards(c.part))
    assert [*modules] == [model.layer.neurons[0], model.layer, model, None]
    assert (a + b).part is None and bare.__name__ == "bare"
    with pytest.raises(TypeError, match="group takes a name"):
        group(3)


def test_a_part_ends_with_an_error_and_is_no_model():
    p = Value(1)
    p.grad = 1.0
    with pytest.raises(TypeError, match=r"p\.data -="), group("training"):
        p -= 0.1
    assert (p + 1).part is None
