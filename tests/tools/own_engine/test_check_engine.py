import dataclasses
import json
import math
import random

import pytest
from cases.planted_engines import RULES, STYLES, engine, named, planted, single_slips
from conftest import lacking

from tinygrad_nn import Value, check_engine, gradcheck

PLAIN, FULL = "closures and sets", "a rule for every op"


def with_methods(**methods):
    """A right engine with these methods added or replaced; None takes one away."""
    cls = engine(PLAIN)
    for name, method in methods.items():
        setattr(cls, name, method) if method else delattr(cls, name)
    return cls


@pytest.mark.parametrize("cls", [Value, *map(engine, STYLES)])
def test_right_engines_pass_and_are_left_as_they_were(cls):
    before = dict(vars(cls))
    report = check_engine(cls)
    assert report and not report.findings and not report.postponed, report
    assert {"__rsub__", "tanh"} <= set(report.checked) and dict(vars(cls)) == before


def test_micrograd_passes():
    try:
        from micrograd.engine import Value as Theirs
    except ImportError:
        lacking("micrograd")

    report = check_engine(Theirs)
    assert report and report.missing == (
        "a ** b",
        "__rpow__",
        "exp",
        "log",
        "tanh",
        "sigmoid",
    )


@pytest.mark.parametrize("style", STYLES)
def test_each_mistake_is_named_alone(style):
    cases = list(single_slips(style))
    for slips in cases if style == PLAIN else random.Random(0).sample(cases, 20):
        assert named(check_engine(engine(style, slips))) == planted(slips), slips


@pytest.mark.parametrize(
    "slips",
    [
        [
            ("seed", "backward"),
            ("upstream", "log"),
            ("swapped", "__rsub__"),
            ("sign", "exp"),
        ],
        [("recursive", "backward"), ("overwrite", "__add__"), ("value", "tanh")],
        [("derivative", "tanh"), ("overwrite", "tanh"), ("upstream", "tanh")],
        [("not reversed", "backward"), ("overwrite", "__mul__"), ("raises", "log")],
        [("derivative", "relu"), *[("overwrite", name) for name in RULES]],
    ],
)
def test_several_mistakes_are_told_apart(slips):
    assert named(check_engine(engine(FULL, slips))) == planted(slips)


def test_ops_built_on_a_wrong_one_are_postponed_not_blamed():
    report = check_engine(engine(PLAIN, [("derivative", "__pow__")]))
    assert named(report) == {("derivative", "__pow__")}
    assert report.postponed == ("__truediv__", "__rtruediv__", "sigmoid")


@pytest.mark.parametrize("walk", ["a set's order", "breadth first", "depth first"])
def test_the_findings_do_not_depend_on_a_sets_order(walk):
    for _ in range(8):
        assert named(check_engine(engine(PLAIN, [(walk, "backward")]))) == {
            ("order", "backward")
        }


@pytest.mark.parametrize(
    "slip", ["value", "derivative", "upstream", "overwrite", "no inputs"]
)
def test_the_printed_program_gives_both_numbers(slip):
    cls = engine(PLAIN, [(slip, "tanh"), ("seed", "backward")])
    findings = check_engine(cls).findings
    assert len(findings) == 2
    for finding in findings:
        for which, number in (cls, finding.got), (Value, finding.expected):
            scope = {"Value": which}
            exec(finding.program, scope)
            assert eval(finding.quantity, scope) == pytest.approx(number)


def test_the_report_reads_well_and_is_data():
    report = check_engine(
        engine(PLAIN, [("overwrite", "__add__"), ("overwrite", "exp")])
    )
    assert not report and str(report).startswith(
        "fail: Value has 1 mistake\n\n= in place of += in __add__, exp\n"
        "    a = Value(3.0)\n    y = a + a\n    y.backward()\n"
        "  a.grad is 1, but should be 2.\n"
    )
    assert max(map(len, str(report).splitlines())) <= 88
    assert json.loads(json.dumps(dataclasses.asdict(report)))["findings"][0]["got"] == 1


def unfinished(self):
    raise NotImplementedError


@pytest.mark.parametrize(
    "methods, missing",
    [
        ({"tanh": None, "__rsub__": None}, {"tanh", "__rsub__"}),
        ({"tanh": unfinished}, {"tanh"}),
        ({"log": lambda self, base: self}, {"log"}),
        ({"__sub__": lambda a, b: a + b * -1 + 0 * b.data}, {"a - 4"}),
    ],
)
def test_what_a_class_lacks_is_listed(methods, missing):
    report = check_engine(with_methods(**methods))
    assert report and set(report.missing) == missing | {"a ** b", "__rpow__"}


def test_conventions_are_no_mistakes(capsys):
    def gelu(x):
        print("debugging")
        return 0.5 * x * (1 + (math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)).tanh())

    cls = with_methods(
        gelu=gelu, leaky_relu=lambda x, k=0.15: x.relu() - k * (-x).relu()
    )
    report = check_engine(cls)
    assert (
        report
        and {"gelu", "leaky_relu"} <= set(report.checked)
        and not capsys.readouterr().out
    )


def shares_its_slope(self, cache={}):  # noqa: B006
    result = type(self)(math.exp(self.data))
    cache["slope"], result.parents = result.data, {self}
    result.send = lambda upstream: setattr(
        self, "grad", self.grad + cache["slope"] * upstream
    )
    return result


@pytest.mark.parametrize(
    "methods, found",
    [
        ({"backward": lambda self: None}, ("cut", "backward")),
        ({"backward": lambda self: self.nodes}, ("raises", "backward")),
        ({"tanh": lambda self: None}, ("value", "tanh")),
        ({"__pow__": None, "sigmoid": None}, ("raises", "__truediv__")),
        ({"backward": lambda self: self.send(self.data)}, ("start", "backward")),
        (
            {
                "__eq__": lambda a, b: a.data == b.data,
                "__hash__": lambda a: hash(a.data),
            },
            ("equality", "backward"),
        ),
        ({"exp": shares_its_slope}, ("gradient", "exp")),
    ],
)
def test_other_mistakes(methods, found):
    assert named(check_engine(with_methods(**methods))) == {found}


def test_an_alias_is_swapped_only_where_order_matters():
    cls = engine(FULL)
    cls.__radd__, cls.__rsub__ = cls.__add__, cls.__sub__
    assert named(check_engine(cls)) == {("swapped", "__rsub__")}


def test_a_class_with_nothing_to_check_does_not_pass():
    bare = with_methods(**dict.fromkeys([*RULES, "__radd__", "__rmul__"]))
    del bare.__rsub__, bare.__rtruediv__
    for cls in (float, object, bare, with_methods(backward=None)):
        report = check_engine(cls)
        assert report.verdict == "unsure" and not report and not report.checked
    with pytest.raises(TypeError, match="the class itself"):
        check_engine(Value(1))


def test_gradcheck_points_a_foreign_value_here():
    cls = engine(PLAIN)
    for arguments in [(lambda x: x * x, [cls(1)]), (lambda x: cls(x.data), [1])]:
        with pytest.raises(TypeError, match=r"check_engine\(Value\)"):
            gradcheck(*arguments)
