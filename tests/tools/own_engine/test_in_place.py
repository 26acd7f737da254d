"""check_engine tries operators such as +=, if a class has its own."""

import pytest
from cases.planted_engines import named
from learners import WRONG_TANH, defined

from tinygrad_nn import Value, check_engine

SIGNS = {"__iadd__": "+", "__isub__": "-", "__imul__": "*", "__itruediv__": "/"}


def with_operator(method, body, *changes):
    more = f"def operator(self, other):\n    {body}\nValue.{method} = operator"
    return defined(*changes, more=more)["Value"]


@pytest.mark.parametrize("method", SIGNS)
@pytest.mark.parametrize("operand", ["other.data", "other"])
def test_one_that_changes_its_node_is_named_with_a_program(method, operand):
    cls = with_operator(method, f"self.data {SIGNS[method]}= {operand}; return self")
    report = check_engine(cls)
    assert named(report) == {("in_place", method)}
    [finding] = report.findings
    for which, number in (cls, finding.got), (Value, finding.expected):
        scope = {"Value": which}
        exec(finding.program, scope)
        assert eval(finding.quantity, scope) == number
    assert finding.got != finding.expected


@pytest.mark.parametrize("method", ["__iadd__", "__isub__", "__imul__"])
def test_a_right_one_passes(method):
    report = check_engine(with_operator(method, f"return self {SIGNS[method]} other"))
    assert report and method in report.checked


@pytest.mark.parametrize(
    "body, kind",
    [
        ("self.data += other.data", "in_place"),
        ("self + other", "value"),
        ("return self.data + other.data", "cut"),
        ("return self * other", "value"),
        ("return slef + other", "raises"),
        ("return Value(self.data + other.data)", "cut"),
        ("return Value(self.data + other.data, [(self, 1), (other, 2)])", "derivative"),
    ],
)
def test_other_mistakes_in_one(body, kind):
    assert named(check_engine(with_operator("__iadd__", body))) == {(kind, "__iadd__")}


def test_one_that_is_built_on_a_wrong_op_is_postponed():
    cls = with_operator("__iadd__", "return self + other", ("(other, 1)", "(other, 2)"))
    report = check_engine(cls)
    assert named(report) == {("derivative", "__add__")}
    assert "__iadd__" in report.postponed


def test_a_change_in_place_is_named_beside_other_mistakes():
    cls = with_operator("__iadd__", "self.data += other.data; return self", WRONG_TANH)
    assert {kind for kind, _ in named(check_engine(cls))} == {"derivative", "in_place"}


def test_one_that_is_turned_down_on_purpose_is_no_mistake():
    assert check_engine(with_operator("__iadd__", "raise NotImplementedError"))
