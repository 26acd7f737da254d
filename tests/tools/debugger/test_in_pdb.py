"""tinygrad-nn model.py --debug, with commands typed at pdb's prompt."""

import os
import re
import subprocess
import sys

import nbformat
import pytest
from cases.debugged import FOLLOWED, LOOP, MODULE, RECURSION, UNDEFINED
from mpmath import diff, tanh


class Session:
    """What was printed: `start` before the first prompt, and then each reply."""

    def __init__(self, done):
        self.status = done.returncode
        self.text = done.stdout
        self.start, *self.replies = re.split(r"\(Pdb\) |ipdb> ", done.stdout)
        self.stops = stops_in(done.stdout)


def stops_in(text):
    found = re.findall(r"> \S*?\w+\.py\((\d+)\)(.*?)\(\)", text)
    return [(int(line), name.removeprefix("backward of ")) for line, name in found]


@pytest.fixture
def debug(tmp_path):
    def debug(text, commands, *options, name="model.py", **environment):
        (tmp_path / name).write_text(text)
        done = subprocess.run(
            [sys.executable, "-m", "tinygrad_nn", name, "--debug", *options],
            input="\n".join([*commands.split("; "), ""]),
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            cwd=tmp_path,
            env=os.environ | {"PYTHONUTF8": "1"} | environment,
        )
        return Session(done)

    return debug


def printed_by_python(text):
    return subprocess.check_output([sys.executable, "-c", text], text=True)


def test_next_goes_back_through_a_loop_and_then_the_script_goes_on(debug):
    session = debug(LOOP, "n; p x; n; n; p x; n; n; p x; n; c")
    assert [line for line, _ in session.stops] == [9, 8, 7, 8, 7, 8, 5]
    assert [session.replies[i] for i in (1, 4, 7)] == ["2.0\n", "-0.5\n", "1.0\n"]
    assert printed_by_python(LOOP) in session.text and session.status == 0


def test_step_goes_into_the_call_or_else_to_the_chain_rule(debug):
    session = debug(LOOP, "n; s; args; n; s; n; n; n; p node.op; c")
    assert stops_in(session.replies[1]) == [(2, "cell")]
    assert "x = 2.0" in session.replies[2]
    assert "-> input.grad += local * node.grad" in session.replies[7]
    assert "tanh" in session.replies[8]


def test_a_breakpoint_with_a_condition_sees_the_gradient_so_far(debug):
    session = debug(LOOP, "break 3, x < 0; c; p x; p u.grad; c")

    def loss(u_in_last_turn):
        h = tanh(0.3 * tanh(0.8) - 0.4)
        return (tanh(0.3 * h + u_in_last_turn * 2) - 0.5) ** 2

    assert session.stops == [(9, "<module>"), (3, "cell")]
    assert session.replies[2] == "-0.5\n"
    assert float(session.replies[3]) == pytest.approx(float(diff(loss, 0.8)))


def test_where_up_and_return_in_a_recursion(debug):
    session = debug(RECURSION, "break 4; c; where; p n; up; p n; down; return; n; c")
    frames = re.findall(r"(\w+\.py)\((\d+)\)(.*?)\(", session.replies[2])
    assert frames == [
        ("model.py", "9", "<module>"),
        ("model.py", "8", "backward of <module>"),
        ("model.py", "5", "backward of power"),
        ("model.py", "5", "backward of power"),
        ("model.py", "4", "backward of power"),
    ]
    assert (session.replies[3], session.replies[5]) == ("1\n", "2\n")
    assert session.replies[7].startswith("--Return--")
    assert stops_in(session.replies[8]) == [(5, "power")]


def test_self_is_as_it_was(debug):
    session = debug(MODULE, "break 7, x == 2; c; p self.state; p self.rate.grad; c")
    assert session.stops[-1] == (7, "Decay.forward")
    assert session.replies[2].startswith("Value(data=4.5, grad=0.5")
    assert session.replies[3] == "4.5\n"


def test_a_followed_engine_has_our_values_and_still_trains(debug):
    commands = "break 6, x == 1; c; p self.w; p self is lines[0]; p step; c"
    session = debug(FOLLOWED, commands, "--backward", "2")
    # The first step is by (32, 12) / 64, and then the row x = 3 has the error 3.3125.
    weights = "[Value(data=1.5, grad=19.875), Value(data=-1.1875, grad=6.625)]\n"
    assert session.replies[2:5] == [weights, "True\n", "1\n"]
    assert printed_by_python(FOLLOWED) in session.text
    assert len(session.stops) == 2  # and none on the way forward, in the third pass


def test_wrt_stops_at_each_share(debug):
    session = debug(LOOP, "p x, u.grad; c; c; c", "--wrt", "u")
    assert session.stops == [(3, "cell")] * 3
    assert "Share 1 of 3 for u, in turn 3 of line 7" in session.start
    assert "= 2 · 0.1384 = 0.2768" in session.start
    assert session.replies[0] == "(2.0, 0.0)\n"
    assert "Share 3 of 3 for u, in turn 1 of line 7" in session.replies[2]
    assert printed_by_python(LOOP) in session.replies[3]


def test_a_mistyped_name_does_the_script_no_harm(debug):
    session = debug(LOOP, "", "--wrt", "v")
    assert printed_by_python(LOOP) in session.text and session.stops == []
    assert session.status == 2 and "no Value named v" in session.text


def test_quit_ends_even_a_script_that_catches_errors(debug):
    tail = (
        "w.grad = 7.0\ntry:\n    loss.backward()\nexcept Exception:\n    print('on')\n"
    )
    tail += "finally:\n    print('left', w.grad, u.grad, loss.grad)\n"
    session = debug(LOOP.partition("loss.backward")[0] + tail, "n; n; n; n; q; y")
    assert session.text.endswith("left 7.0 0.0 0.0\n") and session.status == 0


FILES = """from tinygrad_nn import Value
outer = open("outer.txt", "w")
outer.write("begun")
def main():
    inner = open("inner.txt", "w")
    inner.write("begun")
    loss = Value(2.0) * 3
    loss.backward()
main()
print("read", open("inner.txt").read())
"""


@pytest.mark.parametrize(
    "text, commands",
    [
        (FILES, "c"),
        (FILES, "q; y"),
        (FILES.replace("* 3", "/ 0"), "c"),
        (FILES.replace("Value(2.0) * 3", "Value(0.0).sqrt()"), "c; q; y"),
    ],
    ids=["continue", "quit", "an error", "an undefined gradient"],
)
def test_files_that_are_never_closed_are_written(debug, tmp_path, text, commands):
    session = debug(text, commands)
    assert {file.read_text() for file in tmp_path.glob("*.txt")} == {"begun"}
    assert ("read begun" in session.text) == ((text, commands) == (FILES, "c"))


def test_a_breakpoint_in_a_notebook(debug):
    first, _, second = LOOP.partition("w, u")
    cells = [*map(nbformat.v4.new_code_cell, [first, f"w, u{second}"])]
    notebook = nbformat.writes(nbformat.v4.new_notebook(cells=cells))
    session = debug(notebook, "n; s; break 3, x == 1; c; p x; c", name="model.ipynb")
    assert "cell 1(3)backward of cell()\n-> z = w * h" in session.replies[3]
    assert session.replies[4] == "1.0\n"


def test_an_undefined_gradient_opens_the_frame_that_made_the_node(debug):
    session = debug(UNDEFINED, "c; p squares.data; up; p step; c", "--backward", "3")
    lines = re.findall(r'File ".*?(\w+.py)", line (\d+)', session.replies[0])
    assert lines == [("model.py", "8"), ("model.py", "7"), ("model.py", "4")]
    assert stops_in(session.replies[0]) == [(4, "norm")]
    assert (session.replies[1], session.replies[3]) == ("0.0\n", "2\n")
    assert session.status == 2 and session.text.count("Traceback") == 1


def test_one_in_another_pass_says_which_to_ask_for(debug):
    assert "add --backward 3" in debug(UNDEFINED, "c; c").text


def test_an_error_on_the_way_forward_opens_its_frame(debug):
    session = debug(LOOP.replace("z.tanh()", "z.log()"), "p x; up; p h.data; c")
    assert "log(" in session.start and session.stops == [(4, "cell"), (8, "<module>")]
    assert session.replies[0] == "-0.5\n" and session.status == 2


def test_ipdb(debug, tmp_path):
    settings = {"PYTHONBREAKPOINT": "ipdb.set_trace", "IPYTHONDIR": str(tmp_path)}
    session = debug(LOOP, "n; s; n; n; p x; where; c", **settings)
    plain = re.sub(r"\x1b\[[\d;]*m", "", "".join(session.replies))
    assert stops_in(plain)[:4] == [
        (8, "<module>"),
        (2, "cell"),
        (4, "cell"),
        (3, "cell"),
    ]
    assert session.replies[4] == "2.0\n" and printed_by_python(LOOP) in session.text


@pytest.mark.parametrize(
    "options, message",
    [
        (["--backward", "last"], "--debug needs a pass's number"),
        (["-o", "a.html"], "--debug goes without -o"),
    ],
)
def test_options_that_do_not_go_with_it(run_script, options, message):
    status, out, error = run_script(LOOP, "--debug", *options)
    assert status == 2 and out == "" and message in error
