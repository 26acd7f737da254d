import contextvars
import copy
import gc
import itertools
import math
import operator
import pickle
import sys

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pytest import approx

from tinygrad_nn import (
    NumericError,
    Op,
    Value,
    dot,
    grad,
    log_softmax,
    logsumexp,
    maximum,
    mean,
    minimum,
    nn,
    ops,
    softmax,
)
from tinygrad_nn.ops.notation import Variable
from tinygrad_nn.value.number_like import on_data_use, on_new_value


def gradients(fn, *numbers):
    xs = [Value(x) for x in numbers]
    fn(*xs).backward()
    return [x.grad for x in xs]


def test_a_long_sum_and_a_million_deep_chain_run_and_are_freed():
    assert gradients(lambda *xs: sum(xs), *range(1500)) == [1.0] * 1500
    y = x = Value(1)
    for _ in range(1_000_000):
        y = -y
    y.backward()
    assert repr(y) == "Value(data=1.0, grad=1.0, op='neg', inputs=(-1.0))"
    del y
    assert x.grad == 1


def test_graphs_hold_no_reference_cycles():
    gc.collect()
    x = Value(2)
    y = dot([x, x.tanh()], [x * x, 3]) ** 2
    y.backward()
    grad(y, [x], create_graph=True)
    del x, y
    assert gc.collect() == 0


def test_leaves_accumulate_and_inner_nodes_show_the_latest_pass():
    x = Value(3)
    y = x * x * x
    y.backward()
    y.backward()
    assert (x.grad, y.grad, y.inputs[0].grad) == (54, 1, 3)
    x.grad = 0
    y.backward()
    assert x.grad == 27


def test_a_gradient_that_was_cleared_with_none():
    x = Value(0)
    x.grad = None
    with pytest.raises(NumericError):
        x.sqrt().backward()
    assert x.grad is None
    (2 * x).backward()
    assert x.grad == 2


def test_nothing_is_propagated_from_a_stored_gradient():
    x = Value(3)
    h = x * x
    (2 * h).backward()
    (3 * h).backward()
    assert (x.grad, h.grad) == (30, 3)


def test_changing_data_after_the_forward_pass_changes_no_derivative():
    a, b = Value(2), Value(5)
    y = a * b * b
    b.data = 100
    y.backward()
    assert (a.grad, b.grad) == (25, 20)
    [slope] = grad(y, [a], create_graph=True)
    assert (slope.data, grad(slope, [b])) == (25, [10])


def test_powers():
    assert gradients(lambda x, n: x**n, 2, 3) == approx([12, 5.545177444479562])
    assert gradients(lambda n: 2**n, 3) == approx([5.545177444479562])
    assert gradients(lambda x: x**2, -3) == [-6]
    assert gradients(lambda n: 0**n, 2) == [0]
    assert [gradients(lambda x: x**0, x) for x in (0, 5e-324, -2)] == [[0]] * 3
    x = Value(0)
    y = x**0 + x**1 + x**2
    y.backward()
    assert (y.data, x.grad) == (1, 1)
    x, n = Value(4), Value(0)
    assert grad(grad(x**n, [x], create_graph=True)[0], [x, n]) == [0, 0.25]
    assert grad(Value(0) ** n * x, [x], create_graph=True)[0].data == 1


@pytest.mark.parametrize(
    "compute, message",
    [
        (lambda: Value(-2) ** 0.5, "(-2.0) ** 0.5 is undefined"),
        (lambda: Value(0).log(), "log(0.0) is undefined"),
        (lambda: 1 / Value(0), "1.0 / 0.0 is undefined"),
        (lambda: Value(1000).exp(), "exp(1000.0) overflows"),
        (lambda: Value(1e200) * 1e200, "1e+200 * 1e+200 overflows"),
        (lambda: Value(1) / math.inf, "1.0 / inf has an operand that is not finite"),
        (lambda: Value(math.nan), "must be finite, got nan"),
        (lambda: Value(10**400), "too large"),
        (lambda: ops.sqrt(-1), "sqrt(-1.0) is undefined"),
        (
            lambda: Op("root", lambda x: x**0.5, abs)(Value(-1)),
            "root(-1.0) is undefined",
        ),
        (lambda: dot([Value(1e308)] * 9, [9] * 9), "... 11 more) overflows"),
    ],
)
def test_domain_errors_name_the_op_and_its_operands(compute, message):
    with pytest.raises(NumericError) as error:
        compute()
    assert message in str(error.value)
    assert isinstance(error.value, ArithmeticError)


@pytest.mark.parametrize(
    "fn", [Value.relu, Value.step, lambda x: x**0, lambda x: maximum(1, x)]
)
def test_a_nan_written_by_hand_does_not_come_out_as_a_number(fn):
    x = Value(1)
    x.data = math.nan
    with pytest.raises(NumericError, match="nan"):
        fn(x)


@pytest.mark.parametrize(
    "fn, at",
    [
        (lambda x: x.sqrt() ** 2, 0),
        (lambda x: 0 * x**0.5, 0),
        (lambda x: x.log(), 5e-324),
        (lambda x: x * 1e200 * 1e200, 1e-300),
        (lambda x: (-2) ** x, 2),
        (Op("cbrt", math.cbrt, lambda x: x ** (-2 / 3) / 3), -8),
    ],
)
def test_an_infinite_derivative_raises_and_changes_no_gradient(fn, at):
    x, before, after = Value(at), Value(1), Value(1)
    x.grad = 7.0
    y = before + fn(x) + after
    with pytest.raises(NumericError, match="infinite or undefined"):
        y.backward()
    assert (x.grad, before.grad, after.grad) == (7, 0, 0)
    with pytest.raises(NumericError, match="infinite or undefined"):
        grad(y, [x])


def test_an_accumulated_gradient_that_overflows_raises():
    x, other = Value(0), Value(0)
    y = other + x * 1e308
    y.backward()
    with pytest.raises(NumericError, match="accumulated"):
        y.backward()
    assert (x.grad, other.grad) == (1e308, 1)


def test_the_derivative_of_a_constant_is_never_an_error():
    x = Value(1)
    assert grad(x / 1e-200, [x], create_graph=True)[0].data == 1e200
    n = Value(2)
    assert grad((-x) ** n + Value(0).sqrt(), [x]) == [2]


def test_tails():
    for fn, low in ((Value.tanh, -1), (Value.sigmoid, 0)):
        assert [fn(Value(x)).data for x in (-1000, 1000)] == [low, 1]
        assert gradients(fn, -1000) == gradients(fn, 1000) == [0]
    assert gradients(Value.tanh, 20) == approx([1.699e-17], rel=1e-3, abs=0)
    assert gradients(Value.sigmoid, 40) == approx([4.248e-18], rel=1e-3, abs=0)
    assert gradients(lambda *xs: logsumexp(xs), 1e16, 1e16) == [0.5, 0.5]
    assert gradients(lambda *xs: logsumexp(xs), 1e308, -1e308) == [1, 0]
    assert Value(-1000).exp().data == 0
    assert (Value(49) / 49).data == 1


def test_softmax_keeps_small_probabilities_and_their_gradients():
    tiny = math.exp(-50)
    close = {"rel": 1e-12, "abs": 0}
    assert log_softmax([1000, 950]) == approx([-tiny, -50], **close)
    assert gradients(lambda *xs: log_softmax(xs)[0], 1000, 950) == approx(
        [tiny, -tiny], **close
    )
    assert gradients(lambda *xs: softmax(xs)[0], 1000, 950) == approx(
        [tiny, -tiny], **close
    )
    assert gradients(lambda *xs: softmax(xs)[0], 1e16, 1e16) == [0.25, -0.25]


def test_kinks():
    for fn, slope in [(Value.relu, 0), (abs, 0), (Value.step, 0), (Value.elu, 1)]:
        assert gradients(fn, 0) == [slope]
    assert gradients(lambda x: x.leaky_relu(0.2), 0) == [0.2]
    assert gradients(ops.leaky_relu, 0) == gradients(Value.leaky_relu, 0) == [0.01]
    assert gradients(maximum, 1, 1, 0, 1) == [1 / 3, 1 / 3, 0, 1 / 3]
    assert gradients(lambda *xs: minimum(xs), 1, 1, 2) == [0.5, 0.5, 0]
    assert [Value(x).step().data for x in (-1, 0, 1e-300)] == [0, 0, 1]


@pytest.mark.parametrize(
    "kind", [np.float16, np.float32, np.longdouble, np.uint8, np.bool_, bool]
)
def test_numpy_scalars_become_python_floats(kind):
    number, x = kind(1), Value(0.1)
    written = Value(0)
    written.data = number
    for y in (number * x, x * number, x**number, Value(number) * x, written * x):
        assert type(y.data) is float and y.data == 0.1
    assert (np.float32(0.1) * Value(3)).data == float(np.float32(0.1)) * 3
    assert (Value(-3) ** np.int64(2)).data == 9


@pytest.mark.parametrize(
    "thing",
    ["3", None, 1j, np.complex128(1), np.array([1.0]), np.array(1.0), [1], Value(1)],
)
def test_a_value_holds_only_a_real_number(thing):
    with pytest.raises(TypeError, match="real number"):
        Value(thing)


def test_a_rule_cannot_branch_on_a_symbol():
    with pytest.raises(TypeError, match="branches"):
        max(Variable("x", 1.0), 0)


def test_a_tool_is_shown_new_values_and_each_use_of_data():
    made, used, context = [], [], contextvars.copy_context()
    context.run(on_new_value.set, made.append)
    context.run(on_data_use.set, used.append)
    x = context.run(Value, 2)
    y = context.run(lambda: x * x)
    context.run(lambda: setattr(x, "data", y.data))
    assert (made, used) == ([x, y], [y, x])


def test_a_neurons_sum_is_a_dot_on_any_row():
    neuron = nn.Neuron(2, "linear")
    neuron.w[0].data, neuron.w[1].data = 2, 3
    for row in ([5.0, Value(7)], [Value(5), 7.0], [Value(5), Value(7)], [5, 7]):
        y = neuron(row)
        y.backward()
        assert (y.data, y.operands) == (31, (2, 3, 5, 7, 0))
    assert [w.grad for w in neuron.w] == [20, 28]
    with pytest.raises(NumericError, match="overflows"):
        neuron([1e308, 0.0])


def test_a_symbol_must_say_what_ops_do_to_it():
    with pytest.raises(NotImplementedError):
        ops.sin(ops.Symbol())


@pytest.mark.parametrize(
    "name",
    [name for name in ops.PRIMITIVES if name in dir(math) and name in dir(Value)],
)
def test_methods_match_the_math_module(name):
    assert getattr(Value(0.7), name)().data == getattr(math, name)(0.7)


def test_smooth_activations_at_one():
    sigmoid, cdf = math.e / (1 + math.e), (1 + math.erf(0.5**0.5)) / 2
    found = [Value(1).silu().data, Value(1).softplus().data, Value(1).gelu().data]
    assert found == approx([sigmoid, math.log(1 + math.e), cdf])


@pytest.mark.parametrize(
    "cut", [math.exp, float, int, round, lambda x: round(x, 2), np.float64, math.trunc]
)
def test_the_graph_cannot_be_cut_by_accident(cut):
    with pytest.raises(TypeError, match=r"x\.exp\(\).*x\.data"):
        cut(Value(1))


def test_plotting_values_says_to_plot_their_data():
    with pytest.raises(TypeError, match=r"x\.data"):
        Figure().subplots().plot([Value(1), Value(2)])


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


def test_micrograds_way_to_make_a_node_points_to_op():
    with pytest.raises(TypeError, match="declare an Op"):
        Value(6.0, (Value(2), Value(3)))


def test_data_holds_only_a_number():
    p = Value(1)
    with pytest.raises(TypeError, match="not a Value"):
        p.data = p - 0.1
    with pytest.raises(TypeError, match="real number, got str"):
        p.data = "2"
    with pytest.raises(TypeError, match="unsupported operand"):
        p + "1"
    assert p.data == 1


def test_arrays_of_values():
    x = Value(3)
    assert [y.data for y in x * np.array([1.0, 2.0])] == [3, 6]
    numbers = np.array([1.0, 2.0, 6.0])
    values = np.array([Value(n) for n in numbers])
    assert [y.data for y in np.mean(values) - values] == [2, 1, -3]
    assert (np.var(values).data, np.std(values).data) == approx(
        (numbers.var(), numbers.std())
    )
    assert np.arctan(values)[0].data == math.pi / 4
    assert grad(np.var(values), values) == approx(2 * (numbers - 3) / 3)


def test_a_rule_may_answer_in_numpys_arrays():
    ramp = Op(
        "ramp", lambda x: np.where(x > 0, 2 * x, 0), lambda x: np.where(x > 0, 2, 0)
    )
    area = Op("area", operator.mul, lambda a, b: np.float32([b, a]))
    found = gradients(ramp, 3) + gradients(area, 3, 5)
    assert found == [2, 5, 3] and set(map(type, found)) == {float}


def test_a_data_frame_is_not_read_as_its_headers():
    for fn in (mean, nn.MLP(2, [1])):
        with pytest.raises(TypeError, match=r"one row .* table of shape \(1, 2\)"):
            fn(pd.DataFrame([[5.0, 7.0]]))
    assert mean(pd.DataFrame([[5.0, 7.0]]).iloc[0]) == 6


def test_softmax_with_a_mask_or_scores_of_any_size():
    a, b = Value(0), Value(0)
    assert [p.data for p in softmax([-math.inf, a])] == [0, 1]
    assert [p.data for p in softmax([Value(1e308), Value(-1e308)])] == [1, 0]
    assert grad(softmax([a, -math.inf, b])[0], [a, b]) == [0.25, -0.25]
    assert log_softmax([a, -math.inf, b]) == [-math.log(2), -math.inf, -math.log(2)]
    for scores in ([-math.inf], [math.nan, a], [math.inf, a]):
        with pytest.raises(NumericError, match="not finite"):
            softmax(scores)


def test_neighbours_print_differently():
    w = Value(2, label="w")
    assert (
        repr((w * -1).relu()) == "Value(data=0.0, grad=0.0, op='relu', inputs=(-2.0))"
    )
    assert (
        repr(dot([w, 3], [4, 5]))
        == "Value(data=23.0, grad=0.0, op='dot', inputs=(w, 3.0, 4.0, ...))"
    )


@pytest.mark.usefixtures("collector_paused")
def test_an_interrupt_at_any_line_leaves_all_of_the_pass_or_none():
    def interrupted(line):
        x, w = Value(2), Value(3)
        h = x * w
        y = h * h.relu() + 1
        x.grad, h.grad = 7.0, 9.0
        lines = itertools.count()

        def trace(frame, event, _):
            if event == "line" and next(lines) == line:
                raise KeyboardInterrupt
            return trace

        before = sys.gettrace()
        try:
            sys.settrace(trace)
            y.backward()
        except KeyboardInterrupt:
            return [node.grad for node in (x, w, h, y)]
        finally:
            sys.settrace(before)

    outcomes = list(itertools.takewhile(bool, map(interrupted, itertools.count())))
    whole = [7 + 12 * 3, 12 * 2, 12, 1]
    assert len(outcomes) > 50 and outcomes[:-2] == [[7, 0, 9, 0]] * (len(outcomes) - 2)
    assert outcomes[-2:] == [
        whole,
        whole,
    ]  # once the pass is over, and its `with` block ends


def test_gradients_fill_in_during_the_pass():
    seen = []
    spy = Op(
        "spy",
        lambda x: x,
        lambda x: seen.append((y.grad, h.grad, w.grad, leaf.grad)) or 1,
    )
    leaf, w = Value(2), Value(5)
    h = spy(leaf)
    y = h * w
    y.backward()
    assert seen == [(1, 5, 2, 0)]


def test_one_node_for_each_op_typed():
    a, b = Value(5), Value(3)
    assert ((a - b).op.name, (a - b).inputs) == ("-", (a, b))
    assert ((1 - a).inputs, (a + a).inputs, (a / b).op.name) == ((1.0, a), (a, a), "/")
    assert a.op is None and a.inputs == ()
    assert not hasattr(a, "__dict__")


def test_comparisons_read_data_but_two_values_are_equal_by_identity():
    a, b = Value(1), Value(1)
    assert a <= b and a >= b and not a < b and not a > b
    assert 0 < a < 2 and not Value(0)
    assert a != b and len({a, b}) == 2
    assert a == 1 and np.float32(1) == a and a != 2 and a != "1" and a != None  # noqa: E711
    assert sum(Value(x) == t for x, t in [(1, 1), (0, 1), (0.5, 0.5)]) == 2
    assert f"{a:.3f} {a}" == "1.000 Value(data=1.0, grad=0.0)"


def test_grad_touches_no_gradient_and_reaches_inner_nodes():
    x, unused = Value(3), Value(1)
    h = x * x
    y = 5 * h
    assert grad(y, [x, h, y, unused]) == [30, 5, 1, 0]
    assert (x.grad, h.grad, y.grad) == (0, 0, 0)
    with pytest.raises(TypeError, match="plain number"):
        grad(y, [3.0])


def test_derivatives_of_any_order():
    x = Value(2)
    y, found = x**3, []
    for _ in range(5):
        [y] = grad(y, [x], create_graph=True)
        found.append(y.data)
    assert found == [12, 12, 6, 0, 0]


def test_a_users_op():
    hypot = Op("hypot", math.hypot, lambda a, b: (a / hypot(a, b), b / hypot(a, b)))
    assert hypot(3, 4) == 5.0 and repr(hypot) == "Op('hypot')"
    assert gradients(hypot, 3, 4) == [0.6, 0.8]
    a = Value(3)
    assert grad(grad(hypot(a, 4), [a], create_graph=True)[0], [a]) == approx([16 / 125])


def test_mistakes_in_a_users_rule_name_the_op():
    with pytest.raises(TypeError, match=r"derivative of area .* 2 inputs, but gave 1"):
        gradients(Op("area", lambda a, b: a * b, lambda a, b: b), 1, 2)
    x = Value(1)
    with pytest.raises(TypeError, match=r"derivative of sine .* ops\.cos"):
        grad(Op("sine", math.sin, math.cos)(x), [x], create_graph=True)


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_values_and_ops_are_copied(clone):
    x = Value(2, label="x")
    x.grad = 3.0
    assert repr(clone(x)) == "Value(label='x', data=2.0, grad=3.0)"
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


def test_functions_refuse_bad_lists():
    with pytest.raises(ValueError, match="2 and 1"):
        dot([1, 2], [1])
    for fn in (mean, maximum, logsumexp, softmax, log_softmax):
        with pytest.raises(ValueError, match=f"{fn.__name__} needs at least one"):
            fn([])
    with pytest.raises(TypeError, match="mean takes a list"):
        mean(Value(1))
