"""Where a Value acts as a number, and where it refuses to."""

import contextvars
import math
import operator

import pytest

from tinygrad_nn import Value, group, nn
from tinygrad_nn.value.hooks import on_data_use, on_new_value


@pytest.mark.parametrize(
    "thing",
    ["3", None, 1j, [1], Value(1)],
)
def test_a_value_holds_only_a_real_number(thing):
    with pytest.raises(TypeError, match="real number"):
        Value(thing)


def test_data_holds_only_a_number():
    p = Value(1)
    with pytest.raises(TypeError, match="not a Value"):
        p.data = p - 0.1
    with pytest.raises(TypeError, match="real number, got str"):
        p.data = "2"
    with pytest.raises(TypeError, match="unsupported operand"):
        p + "1"
    assert p.data == 1


@pytest.mark.parametrize(
    "cut", [math.exp, float, int, round, lambda x: round(x, 2), math.trunc]
)
def test_the_graph_cannot_be_cut_by_accident(cut):
    with pytest.raises(TypeError, match=r"x\.exp\(\).*x\.data"):
        cut(Value(1))


@pytest.mark.parametrize(
    "update", [operator.isub, operator.iadd, operator.imul, operator.itruediv]
)
def test_an_update_that_would_train_nothing_is_an_error(update):
    p = Value(3)
    (p * p).backward()
    with pytest.raises(TypeError, match=r"p\.data .= \.\.\."):
        update(p, 0.1 * p.grad)
    assert (
        update(p, Value(2)).inputs[0]
        is update(update(Value(1), p), 2).inputs[0].inputs[1]
        is p
    )
    assert update(Value(6), 2).data == update(6, 2)


def test_comparisons_read_data_but_two_values_are_equal_by_identity():
    a, b = Value(1), Value(1)
    assert a <= b and a >= b and not a < b and not a > b
    assert 0 < a < 2 and not Value(0)
    assert a != b and len({a, b}) == 2
    assert a == 1 and operator.eq(1.0, a) and a != 2 and a != ("1") and a != None  # noqa: E711
    assert sum(Value(x) == t for x, t in [(1, 1), (0, 1), (0.5, 0.5)]) == 2
    assert f"{a:.3f} {a}" == "1.000 Value(data=1.0, grad=0.0)"


def test_a_tool_is_shown_new_values_and_each_use_of_data():
    made, used, context = [], [], contextvars.copy_context()
    context.run(on_new_value.set, made.append)
    context.run(on_data_use.set, used.append)
    x = context.run(Value, 2)
    y = context.run(lambda: x * x)
    context.run(lambda: setattr(x, "data", y.data))
    assert (made, used) == ([x, y], [y, x])


def test_the_number_and_the_gradient_come_first_and_are_short():
    x = Value(2 / 3, label="x")
    x.grad = 0  # as people set it by hand
    assert repr(x) == "Value(data=0.666667, grad=0, label='x')"
    assert repr(Value(1234567.0) * 1e-9) == (
        "Value(data=0.00123457, grad=0.0, op='*', inputs=(1.23457e+06, 1e-09))"
    )


def test_a_part_and_a_model_say_what_they_are():
    class Wide(nn.Module):
        def __init__(self):
            self.w = [Value(k) for k in range(4)]

        def forward(self, x):
            return self.w[0] * x

    model = Wide()
    shown = "; ".join(f"w{k}: data={k}.0, grad=0.0" for k in range(3))
    assert repr(model) == f"Wide({shown}; ...)"
    assert repr(model(2).part) == "<forward of Wide>"
    with group("attention"):
        assert repr(Value(1).part) == "<attention>"
