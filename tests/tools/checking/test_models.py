"""However the weights are held, each is checked, or is named as not checked."""

import random
import weakref
from collections import defaultdict, deque, namedtuple
from dataclasses import dataclass
from functools import cached_property, partial
from types import MappingProxyType, SimpleNamespace

import pytest
from hypothesis import strategies as st

from tinygrad_nn import Op, Value, gradcheck, nn
from tinygrad_nn.testing import assert_gradients, with_weights

WRONG_CUBE = Op("cube", lambda x: x**3, lambda x: 2 * x**2)
Pair = namedtuple("Pair", "label content")


@dataclass
class Box:
    content: object


@dataclass(frozen=True, slots=True)
class Sealed:
    content: object


class Model(nn.Module):
    def __init__(self, content):
        self.content = content


class Listing:
    """As micrograd's models are."""

    def __init__(self, w, b):
        self.w, self.b = w, b

    def parameters(self):
        return [self.w]


class Layer(list):
    def __init__(self, content):
        super().__init__([Value(0.25)])
        self.content = content


class Frozen(dict):
    def __setitem__(self, key, item):
        raise TypeError("it is frozen")

    def __call__(self):
        return self["content"]


class WithLambda:
    def __init__(self, content):
        self.content = content
        self.get = lambda: self.content


def content(holder):
    return holder.content


def first(holder):
    return holder[0]


def call(holder):
    return holder()


# How to put a thing into a holder, and how to get it out again.
HOLDERS = [
    (Box, content),
    (Sealed, content),
    (Model, content),
    (lambda x: SimpleNamespace(content=x, name="text"), content),
    (lambda x: Pair("text", x), content),
    (lambda x: [x, "text"], first),
    (lambda x: deque([x]), first),
    (lambda x: {0: x}, first),
    (lambda x: partial(max, x), lambda holder: holder.args[0]),
    (lambda x: MappingProxyType({0: x}), first),
    (lambda x: type("Shared", (), {"content": x})(), content),
    (Layer, content),
    (lambda x: Frozen(content=x), call),
    (WithLambda, lambda holder: holder.get()),
    (lambda x: lambda: x, call),
    (lambda x: lambda x=x: x, call),
    (lambda x: eval("lambda: x", {"x": x}), call),  # a global
    (lambda x: Frozen(content=x).__call__, call),
    (lambda x: {0: x}.get, lambda holder: holder(0)),
]

# Each holder alone, and then some within each other.
_rng = random.Random(0)
NESTINGS = [[holder] for holder in HOLDERS]
NESTINGS += [_rng.choices(HOLDERS, k=_rng.randint(2, 4)) for _ in range(30)]

CUBES = {"right": lambda w: w**3, "op": WRONG_CUBE, "cut": lambda w: w.data**3}


def at_one_point(loss, held):
    return gradcheck(loss, [held, 2.0])


def at_many_points(loss, held):
    """Give the tally, or the report of the failing call once it is pasted."""
    try:
        return assert_gradients(loss, held, st.just(2.0), max_examples=5)
    except AssertionError as error:
        report = eval(str(error).splitlines()[1], globals(), locals())
        assert report.reason == error.report.reason
        return report


@pytest.mark.parametrize("check", [at_one_point, at_many_points])
@pytest.mark.parametrize("fault", CUBES)
def test_a_wrong_gradient_never_passes_in_silence(check, fault):
    for holders in NESTINGS:
        weight = Value(0.5)
        weight.grad = 7.0
        held = weight
        for put, _ in holders:
            held = put(held)

        def loss(held, x, *, holders=holders):
            for _, get in reversed(holders):
                held = get(held)
            return x * CUBES[fault](held + 2)

        outcome = check(loss, held)
        has_failed = getattr(outcome, "verdict", "pass") == "fail"
        if fault == "right":
            assert outcome, holders
        elif (Model, content) in holders:  # its parameters() may leave the weight out
            assert has_failed or outcome.not_checked, holders
        else:
            assert has_failed, holders
        assert (weight.data, weight.grad) == (0.5, 7.0), holders


@pytest.mark.parametrize("check", [at_one_point, at_many_points])
def test_a_weight_out_of_reach_is_counted_even_if_it_is_cut(check):
    weight = Value(0.5)
    outcome = check(lambda held, x: x * held().data, weakref.ref(weight))
    assert outcome.not_checked == ("1 other Value that the function uses",)


def test_a_model_is_left_as_it_was_even_after_an_error():
    model = SimpleNamespace(w=Value(0.5), mean=0.0, seen=[])

    def loss(m, x):
        m.mean += 1
        m.seen.append(x)
        m.last = x
        raise KeyError

    with pytest.raises(KeyError):
        assert_gradients(loss, model)
    assert vars(model) == {"w": 0.5, "mean": 0.0, "seen": []}


def test_with_weights_lends_numbers_for_a_block():
    box = Box(Value(0.5))
    with with_weights(box, [3.0]) as lent:
        assert lent is box and box.content.data == 3
    assert box.content.data == 0.5
    with pytest.raises(ValueError, match="has 1 weight, got 2"):
        with_weights(box, [1.0, 2.0])


def test_a_model_beside_plain_numbers_is_drawn_and_can_be_pasted():
    held = {"box": Box(Value(0.0)), "scale": 1.0}
    report = at_many_points(lambda p, x: WRONG_CUBE(p["box"].content), held)
    assert report.op is WRONG_CUBE and held["box"].content.data == 0


def test_values_under_a_gradient_by_hand():
    w = Value(2.0)
    report = gradcheck(
        lambda x, f: x * f(), [Value(1.0), lambda: w.data], gradient=lambda x, f: f()
    )
    assert report and report.not_checked == ("f.w",)


def test_the_table_names_each_weight_by_its_place():
    report = gradcheck(lambda p, x: p.content[1] * x, [Box([Value(1), Value(3)]), 2.0])
    slopes = {row.name: row.analytic for row in report.rows}
    assert slopes == {"p.content0": 0, "p.content1": 2, "x": 3}


def test_what_parameters_leaves_out_is_named():
    model = Listing(Value(1.0), Value(2.0))
    report = gradcheck(lambda m, x: m.w * x + m.b.data, [model, 2.0])
    assert report and report.reason.endswith("(not checked: m.b)")


def test_a_property_test_draws_the_weights_of_any_model():
    box = Box(Value(0.0))

    def loss(p, x):  # wrong only where the weight is above 0.5
        w = p.content
        return x * (Value(w.data) if w > 0.5 else w)

    with pytest.raises(AssertionError, match=r"with_weights\(box, \[") as error:
        assert_gradients(loss, box)
    call = str(error.value).splitlines()[1]
    scope = {"gradcheck": gradcheck, "with_weights": with_weights}
    assert eval(call, scope, locals()).verdict == "fail" and box.content.data == 0


def test_a_weight_that_an_op_made_is_named():
    report = gradcheck(lambda p, x: p.content.data * x, [Box(Value(7) * 0.1), 2.0])
    assert "(not checked: p.content" in report.reason


class Caching:
    def __init__(self):
        self.w = Value(0.8)

    @cached_property
    def square(self):
        return self.w * self.w


@pytest.mark.parametrize("is_cached", [False, True])
def test_a_cached_node_is_called_stale(is_cached):
    model = Caching()
    if is_cached:
        assert model.square > 0
    with pytest.raises(AssertionError, match="is stale"):
        assert_gradients(lambda m, x: m.square * x, model)
    assert ("square" in vars(model)) == is_cached


def test_a_node_from_before_a_training_step_is_called_stale():
    model = Caching()
    model.w.data -= 0.1 * model.square.data
    assert "is stale" in gradcheck(lambda m: m.square * 2, [model]).reason


def test_a_lambda_in_a_model_reads_the_weights_that_were_drawn():
    model = Listing(Value(1.0), None)
    model.b = lambda: model.w.data
    with pytest.raises(AssertionError, match="the graph was cut"):
        assert_gradients(lambda m, x: m.b() * x, model)


class Cubing:
    def __init__(self):
        self.w = Value(0.7)

    def forward(self, x):
        return WRONG_CUBE(self.w) + x


def test_a_weight_behind_a_bound_method_is_checked():
    net = SimpleNamespace(b=Value(0.3), steps=[Cubing().forward])
    assert gradcheck(lambda m: m.steps[0](m.b), [net]).verdict == "fail"


def test_a_weight_that_the_function_reaches_by_itself_is_named():
    layer = Cubing()
    report = gradcheck(lambda x: layer.forward(x) * Value(2.0), [0.3])
    assert report.not_checked == ("1 other Value that the function uses",)


def test_an_object_of_plain_numbers_is_named_under_a_gradient_by_hand():
    p = SimpleNamespace(w=0.3)
    report = gradcheck(
        lambda x, p: x * x + p.w, [1.5, p], gradient=lambda x, p: (2 * x, None)
    )
    assert report.reason.endswith("(not checked: p)")


def test_a_subclass_of_list_or_dict_reaches_the_function_as_one():
    class Weights(list):
        def __init__(self, count):
            super().__init__(Value(0.5) for _ in range(count))

        def first(self):
            return self[0]

    class Named(dict):
        def first(self):
            return self["w"]

    for holder in Weights(2), Named(w=Value(0.5)), Named(w=0.5):
        assert gradcheck(lambda m: m.first() ** 3, [holder]).verdict == "pass"
        assert gradcheck(lambda m: WRONG_CUBE(m.first()), [holder]).verdict == "fail"


def test_a_defaultdict_is_pasted_as_a_dict():
    example = defaultdict(float, w=1.0)
    with pytest.raises(AssertionError, match=r"gradcheck\(.*\[\{'w': "):
        assert_gradients(lambda p: p["w"] * p["w"].data, example)
