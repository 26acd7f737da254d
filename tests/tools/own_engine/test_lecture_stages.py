"""check_engine takes an engine at each stage of the usual micrograd lecture."""

import pytest
from cases.planted_engines import named
from learners import RULES_ONLY, WHOLE_PASS, changed, defined

from tinygrad_nn import Value, check_engine
from tinygrad_nn.tools.own_engine.discovery import find_engine

# Each rule goes on to call its inputs' rules.
RECURSES = [
    ("_backward", "backward"),
    ("# more", "self.backward(), other.backward()"),
]
# A node that has passed its gradient on has none to pass on a second time.
HANDS_OVER = ("self.backward(), ", "out.grad = 0.0; self.backward(), ")
RECURSIVE_METHOD = """
    def backward(self):
        self._backward()
        for x in self.inputs:
            x.backward()
"""
OVERWRITES = ("grad += other.data", "grad = other.data")


def stage(*changes, more=""):
    return defined(*changes, text=RULES_ONLY + more)["Value"]


@pytest.mark.parametrize(
    "cls, rule, walk",
    [
        (stage(), "_backward", "_backward"),
        (stage(("lambda: None", "None")), "_backward", "_backward"),
        (stage(("_backward", "push")), "push", "push"),
        (stage(("_backward", "backward")), "backward", "backward"),
        (stage(*RECURSES, HANDS_OVER), "backward", "backward"),
        (stage(more=WHOLE_PASS), "_backward", "backward"),
        (defined()["Value"], "", "backward"),
        (Value, "", "backward"),
    ],
)
def test_a_right_engine_passes_at_each_stage(cls, rule, walk):
    assert check_engine(cls)
    engine = find_engine(cls)
    assert (engine.rule, engine.backward_name, engine.is_proven) == (rule, walk, True)
    a = cls(3.0)
    h = a * a
    engine.run_backward(h * h + h)
    assert a.grad == 4 * 27 + 6


@pytest.mark.parametrize(
    "cls, mistake",
    [
        (stage(OVERWRITES), ("overwrite", "__mul__")),
        (stage(("other.data * out.grad", "other.data")), ("upstream", "__mul__")),
        (stage(("other.data * out", "self.data * out")), ("derivative", "__mul__")),
        (stage(*RECURSES), ("revisit", "backward")),
        (stage(*RECURSES, HANDS_OVER, OVERWRITES), ("overwrite", "__mul__")),
        (stage(more=RECURSIVE_METHOD), ("revisit", "backward")),
        (stage(("self.grad = 1.0", "pass"), more=WHOLE_PASS), ("seed", "backward")),
    ],
)
def test_a_mistake_is_named_with_a_program_to_paste(cls, mistake):
    report = check_engine(cls)
    assert named(report) == {mistake}
    [finding] = report.findings
    scope = {"Value": cls}
    exec(finding.program, scope)
    assert eval(finding.quantity, scope) == finding.got != finding.expected


def test_a_pass_that_each_node_holds_may_be_handed_its_gradient():
    cls = stage(
        ("lambda: None", "lambda up: None"),
        ("rule():", "rule(up):"),
        ("out.grad", "up"),
        ("_backward", "backward"),
        ("up\n            # more", "up\n            MORE"),
        ("other.grad += up\n            MORE", "other.grad += up; SUM"),
        ("SUM", "self.backward(up), other.backward(up)"),
        ("MORE", "self.backward(other.data * up), other.backward(self.data * up)"),
    )
    report = check_engine(cls)
    assert report and "y.backward(1.0)" in report.interface


def test_the_verdict_says_that_the_loop_was_ours(tmp_path):
    path = tmp_path / "rules.py"
    path.write_text(RULES_ONLY)
    report = check_engine(path)
    assert report and "our own loop over each node's _backward()" in report.reason
    path.write_text(changed(OVERWRITES, text=RULES_ONLY))
    assert "y.grad = 1.0\n    for node in [y" in str(check_engine(path))


def test_our_loop_does_not_stand_in_for_a_pass_that_we_cannot_run():
    cls = stage(("backward(self)", "backward(self, a, b)"), more=WHOLE_PASS)
    assert check_engine(cls).verdict == "unsure"


def test_we_do_not_loop_over_nodes_that_also_hold_their_users():
    cls = stage(("out._backward = rule", "out._backward = rule; self.user = out"))
    assert check_engine(cls).verdict == "unsure"


def test_a_class_with_no_rule_yet_is_unsure():
    cls = stage(("out._backward = rule", "pass"), ("self._backward = lambda: None", ""))
    report = check_engine(cls)
    assert report.verdict == "unsure"
    assert "Value has .grad, but nothing was found that fills it in" in report.reason
