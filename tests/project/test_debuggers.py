"""Step into backward() in pdb, and in debugpy as VS Code drives it."""

import re
import subprocess
import sys
from pathlib import Path

import pytest
from debug_adapter import started_adapter
from helpers import ROOT

import tinygrad_nn
from tinygrad_nn import Value

PROGRAM = """from tinygrad_nn import Value, dot
x = Value(2.0)
y = {}
y.backward()
"""
ROOTS = ["x * x", "3 / x", "x.tanh()", "dot([1, 2, 3, 4], [5, 6, 7, x])"]


@pytest.mark.parametrize("root", ROOTS)
def test_the_chain_rule_is_nine_steps_in(root, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.format(root))
    commands = ["until 4", "step", *["next"] * 4, "step", *["next"] * 3, "quit"]
    command = [sys.executable, "-X", "utf8", "-m", "pdb", "program.py"]
    shown = subprocess.check_output(
        command, input="\n".join(commands).encode(), cwd=tmp_path
    )
    assert b"-> input.grad += local * node.grad" in shown.split(b"(Pdb) ")[10]


@pytest.mark.parametrize("root, op", [("x * x", "*"), ("x.tanh()", "tanh")])
def test_stepping_into_an_op_shows_its_node_made(root, op, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM.format(root))
    commands = ["until 3", *["step"] * 3, "return", "p node", "quit"]
    command = [sys.executable, "-X", "utf8", "-m", "pdb", "program.py"]
    shown = subprocess.check_output(
        command, input="\n".join(commands).encode(), cwd=tmp_path
    )
    *_, third_step, returning, node, _ = shown.decode().split("(Pdb) ")
    assert "engine.py" in third_step and "-> def apply(" in third_step
    assert "-> return node" in returning and f"op='{op}'" in node


@pytest.mark.usefixtures("collector_paused")
def test_what_runs_is_what_the_manual_says_to_read():
    a, b, lines = Value(2), Value(3), []

    def trace(frame, event, _):
        if event == "line":
            lines.append(Path(frame.f_code.co_filename))
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    (a * b).relu().backward()
    sys.settrace(before)
    manual = (ROOT / "docs" / "backprop.md").read_text("utf-8")
    first_four = re.findall(r"^\| \[\S+\]\(\.\./(\S+)\)", manual, re.MULTILINE)[:4]
    package = Path(tinygrad_nn.__file__).parent
    assert set(lines) == {package.parent / name for name in first_four}
    assert a.grad == 3


def test_the_variables_pane_shows_a_gradient_arrive(tmp_path):
    program = tmp_path / "program.py"
    program.write_text(PROGRAM.format("dot([1, 2, 3], [5, 6, x * 7])"))
    with started_adapter() as adapter:
        configuration = {"program": str(program), "justMyCode": False}
        adapter.launch(configuration, program, [{"line": 4}])
        for command in ["stepIn", *["next"] * 3, "stepIn", "next", "next"]:
            adapter.go(command)
        before = adapter.pane()["input"]
        adapter.go("next")
        after = adapter.pane()["input"]
    assert before == "Value(data=14.0, grad=0.0, op='*', inputs=(2.0, 7.0))"
    assert after == "Value(data=14.0, grad=3.0, op='*', inputs=(2.0, 7.0))"
