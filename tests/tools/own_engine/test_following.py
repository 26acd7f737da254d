"""Someone's own engine, played beside ours."""

import json
import math
import random
import re
from importlib import import_module

import pytest
from cases.followed_engines import EXPONENTIAL, follow, is_found
from cases.planted_engines import STYLES, single_slips
from conftest import lacking
from learners import ENGINE, WRONG_TANH, changed, defined

from tinygrad_nn import Value, draw, explain, player, track_source
from tinygrad_nn.tools.cli import main
from tinygrad_nn.tools.own_engine.following import followed_nodes
from tinygrad_nn.tools.viz.graph.description import overlay_of

MODEL = """
W = [Value(0.5), Value(-0.25)]
for step in range(3):
    z = W[0] * 2 + W[1]
    h = z.tanh()
    loss = (h - 1) * (h - 1)
    loss.backward()
print("the end")
"""
SLOPE = 2 * (math.tanh(0.75) - 1)  # of that loss, in h
AGREES = "Your Value agrees with ours in each value and"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(text, *arguments, name="model.py"):
        (tmp_path / name).write_text(text, "utf-8")
        try:
            status = main([name, *arguments])
        except SystemExit as exit:
            status = exit.code
        out, error = capsys.readouterr()
        return status, " ".join((out + error).split())

    return run


def test_a_right_engine_gets_the_same_view_as_ours_and_is_told_so(run):
    status, out = run(ENGINE + MODEL)
    ours = run("from tinygrad_nn import Value" + "\n" * ENGINE.count("\n") + MODEL)[1]
    assert status == 0 and out.replace(f" {AGREES} 8 gradients.", "", 1) == ours != out


def test_the_first_wrong_step_has_the_line_the_op_both_numbers_the_method_and_the_cause(
    run,
):
    status, out = run(changed(WRONG_TANH) + MODEL)
    should, did = (
        f"{SLOPE * x:.4g}".replace("-", "−")
        for x in (math.cosh(0.75) ** -2, 1 - math.tanh(0.75))
    )
    assert status == 1 and f"your grad {did}" in out and "the end" in out
    assert (
        "First wrong step, at model.py:47: h = z.tanh() h = tanh(z) = tanh(0.75) = "
        f"0.6351 It should pass {should} back to z, but it passed {did}. "
        "Look at Value.tanh (model.py:21). "
        "Cause: wrong derivative in tanh."
    ) in out


@pytest.mark.parametrize(
    "change, words",
    [
        (
            ("t = math.tanh", "t = math.sin"),
            "It should give 0.6351, but it gave 0.6816. Look at Value.tanh",
        ),
        (
            ("t = math.tanh", "t = maths.tanh"),
            "It should give 0.6351, but it raises NameError",
        ),
        (
            ("return Value(t, [(self, 1 - t * t)])", "return t"),
            "which is no Value. Look at Value.tanh",
        ),
        (
            ("x.grad +=", "x.grad ="),
            "With its other uses that makes h.grad −0.7297, but yours is −0.3649",
        ),
        (
            ("reversed(order)", "order"),
            "Look at Value.backward (model.py:28). Cause: no topological order",
        ),
        (("        self.grad = 1.0\n", ""), "the root is not seeded"),
        (("0.0, links", "1.0, links"), "Each .grad must start at 0"),
        (
            ("self.grad = 1.0", "self.grad = self.data"),
            "Its own gradient should be 1, but it is 0.1331",
        ),
        (("(other, self.data)", "(other, 1)"), "Look at Value.__mul__"),
    ],
)
def test_other_mistakes(run, change, words):
    status, out = run(changed(change) + MODEL, "-o", "model.html")
    assert status == 1 and words in out, out


def test_a_graph_that_is_run_again_shows_in_the_second_pass(run):
    default = ("backward(self)", "backward(self, order=[], seen=set())")
    text = (
        changed(default, ("sort(self, [], set())", "sort(self, order, seen)")) + MODEL
    )
    assert (
        run(text)[0] == 0
        and "an earlier graph is run again" in run(text, "--backward", "2")[1]
    )


OWN_METHOD = """
def softsign(self):
    return Value(self.data / (1 + abs(self.data)), [(self, (1 + abs(self.data)) ** -2)])
Value.softsign = softsign
"""
OWN_FUNCTIONS = """
def node(number, *links):
    return Value(number, links)
def softsign(x):
    return node(x.data / (1 + abs(x.data)), (x, (1 + abs(x.data)) ** -2))
def shares(xs):
    total = sum(x.data for x in xs)
    slope = lambda x, y: ((x is y) - x.data / total) / total
    return [Value(x.data / total, [(y, slope(x, y)) for y in xs]) for x in xs]
"""
LEAVES_ONLY = (
    "x.grad += local * node.grad",
    "x.grad += local * node.grad\n            node.grad *= not node.links",
)
FAIR = {
    "leftovers on leaves": (
        [],
        "",
        ["--backward", "3"],
        "not set to 0 after the last pass",
    ),
    "leftovers inside": (
        [],
        "y = (h := a * a) * 2; y.backward(); y = h * a",
        ["--backward", "2"],
        "",
    ),
    "the same graph twice": (
        [],
        "y = (a * a).tanh(); y.backward()",
        ["--backward", "2"],
        "",
    ),
    "its own side of a kink": (
        [("self.data > 0", "self.data >= 0")],
        "y = (a - 0.5).relu() * a + a",
        [],
        "measured from your own code for: relu",
    ),
    "a guard": (
        [
            ("t = math.tanh(self.data)", "t = math.tanh(min(self.data, 4))"),
            ("1 - t * t", "(1 - t * t) * (self.data < 4)"),
        ],
        "y = (a * 9).tanh() * a",
        [],
        "for: tanh",
    ),
    "a method of its own": (
        [],
        OWN_METHOD + "y = (a * 3).softsign()",
        [],
        "for: softsign",
    ),
    "functions": (
        [],
        OWN_FUNCTIONS + "y = softsign(shares([a, a * a])[1]) * a",
        [],
        "for: shares, softsign",
    ),
    "equal results of one function": (
        [],
        OWN_FUNCTIONS + "y = shares([a, a * 1, a + 0])[1] * a",
        [],
        "for: shares",
    ),
    "a logarithm to another base": (
        [],
        "Value.log = lambda x, b: Value(math.log(x.data, b), "
        "[(x, 1 / x.data / math.log(b))])\n"
        "y = a.log(2)",
        [],
        "for: log",
    ),
    "an op that works in its own gradient": (
        [
            (
                "local * node.grad",
                (
                    "local * node.grad\n            if len(node.links) == 1: "
                    "node.grad *= 0.3"
                ),
            )
        ],
        "y = (a * a).tanh() * a",
        [],
        "",
    ),
    "a node by hand": (
        [],
        "y = Value(a.data * 2, [(a, 2)]) * a",
        [],
        "not followed further back",
    ),
    "detach": (
        [],
        "Value.detach = lambda x: Value(x.data)\ny = a.detach() * a",
        [],
        "",
    ),
    "dropout": (
        [],
        "import random\nValue.drop = lambda x: x * (random.random() < 0.5)\n"
        "y = sum(a.drop() for _ in range(20))",
        [],
        "",
    ),
    "relu gives its input, or a plain 0": (
        [("return Value(max(self.data, 0),", "return self if self.data > 0 else 0 #")],
        "y = a.relu() * a + (a * -1).relu()",
        [],
        "",
    ),
    "a mask": (
        [],
        "Value.exp = lambda x: Value(math.exp(x.data), [(x, math.exp(x.data))])\n"
        "y = (a + -math.inf).exp() + a.exp()",
        [],
        "",
    ),
    "seeded by the program": (
        [("        self.grad = 1.0\n", "")],
        "y = a * a; y.grad = 2.0",
        [],
        "",
    ),
    "only the leaves keep gradients": ([LEAVES_ONLY], "y = (a * a).tanh() * a", [], ""),
    "other names": ([(".data", ".v"), (".grad", ".derivative")], "y = a * a", [], ""),
    "deep recursion": ([], "y = sum([a] * 700)", [], ""),
    "it checks itself": (
        [],
        "from tinygrad_nn import check_engine\nassert check_engine(Value)\ny = a * a",
        [],
        "2 gradients",
    ),
}


@pytest.mark.parametrize("case", FAIR)
def test_what_is_no_mistake(run, case):
    changes, lines, arguments, words = FAIR[case]
    model = f"a = Value(0.5)\n{lines}\ny.backward()" if lines else MODEL
    status, out = run(changed(*changes) + model, *arguments)
    assert status == 0 and AGREES in out and words in out, out


@pytest.mark.parametrize(
    "changes, lines, words",
    [
        (
            [],
            OWN_METHOD.replace("-2", "-1") + "y = a.softsign()",
            "pass 0.4444 back to a, but it passed 0.6667",
        ),
        (
            [],
            OWN_FUNCTIONS.replace("-2", "-1") + "y = softsign(a)",
            "Look at softsign (model.py:",
        ),
        (
            [("sort(x, order, seen)", "sort(x, order, seen) if node.data != 9 else 0")],
            "def nine(x):\n    return Value(x.data * 9, [(x, 9)])\ny = nine(a * 2) * 2",
            "Look at nine",
        ),
        ([LEAVES_ONLY, WRONG_TANH], "y = (a * a).tanh() * a", "Look at Value.tanh"),
        (
            [("self.data > 0)", "self.data > 0) + 2 * (self.data == 0)")],
            "y = (a - 0.5).relu()",
            "it passed 2",
        ),
    ],
)
def test_what_still_is_one(run, changes, lines, words):
    status, out = run(f"{changed(*changes)}a = Value(0.5)\n{lines}\ny.backward()")
    assert status == 1 and words in out, out


@pytest.mark.parametrize(
    "lines, words",
    [
        ("y = sum([Value(1)] * 2000)", "RecursionError"),
        ("y = Value(1) * None", "TypeError"),
        (
            "y = Value(1) * math.nan",
            "is NaN, or is no single real number, made at model.py:43",
        ),
    ],
)
def test_what_is_the_programs_fault_is_not_the_engines(run, lines, words):
    status, out = run(f"{ENGINE}{lines}\ny.backward()")
    assert status == 2 and words in out and "follower.py" not in out, out


def test_a_notebook_that_builds_its_engine_bit_by_bit(run):
    early = changed(("def backward", "def unfinished"), WRONG_TANH) + "y = Value(1) * 2"
    late = changed(("    def backward(self):\n", "def backprop(self):\n    if True:\n"))
    cells = [early, late, "a = Value(3)\ny = a * a", "backprop(y)"]
    cells = [{"cell_type": "code", "source": text} for text in cells]
    status, out = run(json.dumps({"cells": cells}), name="model.ipynb")
    assert status == 0 and "a = Value(3) a 3 6" in out and AGREES in out


def test_micrograd_is_followed_into_its_own_network_and_left_as_it_was(run):
    try:
        theirs = import_module("micrograd.engine").Value
    except ImportError:
        lacking("micrograd")
    before = dict(vars(theirs))
    text = (
        "from micrograd.nn import MLP\nnet = MLP(2, [4, 1])\n"
        "y = (net([1, 2]) - 1) ** 2 / 2\n"
    )
    status, out = run(text + "y.backward()", "--wrt", "net.layers[1].neurons[0].b")
    assert status == 0 and AGREES in out and dict(vars(theirs)) == before
    with pytest.raises(TypeError, match=r"inside `with track_source\(Value\):`"):
        draw(theirs(1.0))


def test_in_python_each_view_takes_their_values():
    cls = defined(WRONG_TANH)["Value"]
    before, w = dict(vars(cls)), cls(0.5)
    with track_source(cls):
        z = w * 2
        z.label = "total"
        y = z.tanh()
        assert "ours alone" in explain(y)
        y.backward()
    assert dict(vars(cls)) == before and w.grad == 2 * (1 - math.tanh(1))
    sentence = "It should pass 0.42 back to total, but it passed 0.2384."
    assert sentence in explain(y, wrt=w) and "(your grad 0.4768)" in explain(y)
    assert (
        sentence in draw(y).source
        and "dashed" in draw(y).source
        and sentence in player(y).html
    )
    with track_source(Value):
        y = Value(1) * 2
    assert "agrees" not in explain(y)


def test_a_long_training_run_keeps_only_its_last_passes(monkeypatch):
    monkeypatch.setattr(followed_nodes, "MOST_KEPT", 50)
    cls = defined()["Value"]
    with track_source(cls):
        w = cls(1.0)
        for _ in range(200):
            (y := w * w + 1).backward()
            w.data *= 0.99
    assert len(followed_nodes.followed_nodes) < 60 and not overlay_of(y).mark


@pytest.mark.parametrize("model, count", [("network", 18), ("transformer", 4)])
def test_planted_mistakes(model, count, tmp_path):
    styles = [style for style in STYLES if style not in EXPONENTIAL]
    steady = [x for x in styles if STYLES[x][1] is not set]  # sets may be right by luck
    cases = [(style, slips) for style in steady for slips in single_slips(style)]
    shown = 0
    for style, slips in random.Random(1).sample(cases, count):
        shows, step = follow(model, style, slips, 0, 2, tmp_path)
        assert not shows or is_found(step, slips), (style, slips, step)
        shown += shows
    assert shown > count / 2
    for style in STYLES if model == "network" else styles:
        assert follow(model, style, [], 0, 2, tmp_path) == (False, None)


def test_the_page_opens_at_the_first_wrong_step(run, show, tmp_path):
    run(changed(WRONG_TANH) + MODEL + "# <b>", "-o", "model.html")
    page = show((tmp_path / "model.html").read_text("utf-8"))
    for _ in range(2):
        assert "h = z.tanh()" in page.inner_text("#path")
        assert re.match(r"It should pass \S+ back to z", page.inner_text("#remark"))
        assert page.locator(".edge.marked.active").count() == 1
        assert "your grad" in page.text_content("#graph")
        page.click("#out")
        assert "h = z.tanh()" in page.inner_text(".step.has-mark")
        page.click("#last")
        assert "yours: 2 differ" in page.inner_text("#listing")
        page.click("text=Go to this step")
    assert "Look at Value.tanh" in page.inner_text("#mark")


@pytest.mark.parametrize("guard, status", [("True", 1), ("node.requires_grad", 0)])
def test_a_flag_that_the_engine_ignores_hides_no_gradient(run_script, guard, status):
    script = f"""
class Node:
    def __init__(self, value, links=(), requires_grad=False):
        self.value, self.links, self.grad = value, links, 0
        self.requires_grad = requires_grad or any(x.requires_grad for x, _ in links)
    def __add__(self, other):
        return Node(self.value + other.value, [(self, 1), (other, 1)])
    def __mul__(self, other):
        return Node(self.value * other.value, [(self, 99), (other, 99)])
    def backward(node, upstream=1):
        if {guard}:
            node.grad += upstream
            for input, slope in node.links:
                input.backward(upstream * slope)

(Node(2.0) * Node(3.0) + Node(1.0)).backward()
"""
    found, out, _ = run_script(script)
    assert found == status and "agrees" not in out
    assert ("First wrong step" if status else "as it kept none") in out
