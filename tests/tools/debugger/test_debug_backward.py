"""debug_backward(), under a debugger that steps everywhere and notes each stop."""

import bdb
import linecache
import sys
import traceback
from contextlib import contextmanager
from itertools import count

import pytest
from cases.random_blocks import nested_blocks
from hypothesis import given, settings
from hypothesis import strategies as st
from jupyter_client.manager import run_kernel
from micrograd.engine import Value as TheirValue

from tinygrad_nn import NumericError, Op, Value, debug_backward, dot, track_source
from tinygrad_nn.engine import forward_order
from tinygrad_nn.value.hooks import on_new_value


class Stepper(bdb.Bdb):
    """Calls `look` with the frame at each stop in a stand-in."""

    def __init__(self, look, steps):
        super().__init__()
        self.look = look
        self.steps = steps

    def user_line(self, frame):
        if frame.f_lineno is None:
            return
        if frame.f_code.co_name.startswith("backward of"):
            self.look(frame)
        if self.steps:
            self.set_step()
        else:
            self.set_continue()

    user_opcode = user_line


@contextmanager
def debugging(look=lambda frame: None, steps=False):
    """Give a list of what `look` finds at each stop."""
    found = []
    debugger = Stepper(lambda frame: found.append(look(frame)), steps)
    before = (sys.breakpointhook, sys.gettrace())
    sys.breakpointhook = lambda: debugger.set_trace(sys._getframe(1))
    try:
        yield found
    finally:
        debugger.set_continue()
        sys.breakpointhook = before[0]
        sys.settrace(before[1])


HELPERS = """
def cell(h, x):
    z = W[0] * h + W[1] * x
    unused = z * 2
    return z.tanh()

def deep(h, n):
    if n == 0:
        return h
    inner = deep(h, n - 1)
    return cell(inner, h)

def states(h, n):
    for _ in range(n):
        h = cell(h, W[2])
        yield h
"""
NAMES = st.sampled_from("abc")
EXPRESSIONS = st.sampled_from(
    [
        "{0}",
        "Value(0.5) * {0}",
        "({0} * {0} + {1}).sin()",
        "cell({0}, {1}) * {0}",
        "deep({0}, 2)",
        "sum(states({0}, 2)) * 0.5",
        "sum(w * {0} for w in W).tanh()",
        "sum([cell(x, x) for x in ({0}, {1})])",
    ]
)
LINES = st.builds(
    lambda to, form, x, y: [f"{to} = {form.format(x, y)}"],
    NAMES,
    EXPRESSIONS,
    NAMES,
    NAMES,
)
HEADINGS = ["for i in range(2):", "for _ in [0, 0, 0]:", "if a > b:"]
BLOCKS = nested_blocks(LINES, HEADINGS)


def program(blocks):
    body = "".join(f"    {line}\n" for block in blocks for line in block)
    text = f"{HELPERS}\ndef main(a, b, c):\n{body}    return a + b * c\n"
    linecache.cache["drawn.py"] = (0, None, text.splitlines(keepends=True), "drawn.py")
    scope = {"W": [Value(0.7), Value(-0.4), Value(0.3)], "Value": Value}
    exec(compile(text, "drawn.py", "exec"), scope)
    leaves = (Value(0.5), Value(-1.0), Value(0.25))
    return lambda: scope["main"](*leaves)


def run_under_a_plain_tracer(main):
    """Give the result, and for each Value the runs of lines that were under way."""
    stack = []
    runs = {}
    numbers = count()

    def trace(frame, event, _):
        code = frame.f_code
        if code.co_filename != "drawn.py" or code.co_name.startswith("<"):
            return None
        if event == "call":
            stack.append((None, None, None))
        elif event == "return":
            stack.pop()
        elif event == "line" and stack[-1][1] != frame.f_lineno:
            stack[-1] = (code.co_name, frame.f_lineno, next(numbers))
        return trace

    before = sys.gettrace()
    token = on_new_value.set(lambda node: runs.update({node: list(stack)}))
    sys.settrace(trace)
    try:
        return main(), runs
    finally:
        sys.settrace(before)
        on_new_value.reset(token)


@settings(max_examples=60)
@given(st.lists(BLOCKS, min_size=1, max_size=3))
def test_the_stops_are_the_lines_that_made_the_graph_in_reverse(blocks):
    plain, runs = run_under_a_plain_tracer(program(blocks))
    plain.backward()
    nodes = forward_order(plain)
    expected = dict.fromkeys(run for x in reversed(nodes) for run in runs.get(x, []))

    main = program(blocks)
    with track_source():
        root = main()
    with debugging(lambda x: (x.f_code, x.f_lineno), steps=True) as stops:
        debug_backward(root)

    assert [
        (code.co_name.removeprefix("backward of "), line)
        for code, line in stops
        if code.co_filename == "drawn.py"
        and " for " not in f" {linecache.getline('drawn.py', line).strip()[:4]}"
    ] == [(name, line) for name, line, _ in expected]
    assert [x.grad.hex() for x in forward_order(root)] == [x.grad.hex() for x in nodes]


def test_each_use_within_one_op_is_a_stop_of_its_own(capsys):
    with track_source():
        w = Value(3.0)
        other = Value(1.0)
        loss = dot([w, other, w], [5, 6, 7], 0) + w * w
    w.grad = 100.0
    with debugging(lambda frame: w.grad) as so_far:
        debug_backward(loss, wrt=[w])
    assert so_far == [0, 3, 6, 11]
    assert (w.grad, other.grad) == (118, 6)
    assert "Share 4 of 4 for w" in capsys.readouterr().out


def test_the_first_stop_is_in_the_function_that_asks_and_recording_goes_on():
    def train(w):
        for x in [2.0, 3.0]:
            loss = square(w * x)
            debug_backward(loss)

    def square(error):
        return error**2

    w = Value(1.0)
    with debugging(lambda frame: frame.f_locals["x"]) as xs, track_source():
        train(w)
    assert xs == [2, 3] and w.grad == 2 * 2**2 + 2 * 3**2


def test_ops_from_outside_the_recording_still_pass_their_gradients_on(capsys):
    w = Value(3.0)
    before = w * 2
    with track_source():
        y = before * before
    with debugging(lambda frame: y.grad) as found:
        debug_backward(y * 5)
    assert found == [5] and w.grad == 120
    with debugging() as found:
        debug_backward(y * y, wrt=[y, before])
    printed = capsys.readouterr().out
    assert len(found) == 2 and "gets 2 shares from lines that were not" in printed


def test_another_engine_does_its_own_pass_too():
    with track_source(TheirValue):
        w = TheirValue(3.0)
        y = w * w
    with debugging(lambda frame: frame.f_locals["w"]) as found:
        debug_backward(y)
    assert type(found[0]) is Value and found[0].grad == w.grad == 6


@pytest.mark.parametrize(
    "last, op",
    [(lambda x: (x - 1).sqrt(), "sqrt"), (lambda x: (x - 1) * 1e200 * 1e200, "*")],
    ids=["undefined", "overflow"],
)
def test_a_traceback_ends_in_the_frame_that_made_the_node(last, op):
    with track_source():
        w = Value(1.0)
        loss = last(w) + w
    w.grad = 7.0
    with pytest.raises(NumericError) as plain:
        loss.backward()
    with debugging(), pytest.raises(NumericError) as caught:
        debug_backward(loss)
    frame, line = list(traceback.walk_tb(caught.tb))[-1]
    assert (line, frame.f_locals) == (last.__code__.co_firstlineno, {"x": w})
    assert str(caught.value) == str(plain.value) and op in str(caught.value)
    assert (w.grad, loss.grad) == (7, 0)


def test_a_users_own_rule_is_in_the_debuggers_sight_even_beside_a_call():
    is_traced = []

    def cube_derivative(x):
        is_traced.append(sys._getframe().f_trace is not None)
        return 3 * x**2

    def double(x):
        return x * 2

    cube = Op("cube", lambda x: x**3, cube_derivative)
    with track_source():
        loss = cube(double(Value(1.0)))
    with debugging(steps=True):
        debug_backward(loss)
    assert is_traced == [True]


def test_a_deep_recursion():
    def nested(x, n):
        return nested(x + 1, n - 1) if n else x * 2

    with track_source():
        w = Value(0.0)
        loss = nested(w, 700)
    limit = sys.getrecursionlimit()
    with debugging():
        debug_backward(loss)
    assert w.grad == 2 and sys.getrecursionlimit() == limit


def test_what_cannot_be_stepped_through_says_what_to_do():
    w = Value(1.0)
    with pytest.raises(ValueError, match=r"not recorded.*track_source.*--debug"):
        debug_backward(w * 2)
    with pytest.raises(TypeError, match=r"track_source\(Value\)"):
        debug_backward(TheirValue(1.0) * 2)
    with track_source():
        loss = w * 2
    with pytest.raises(ValueError, match="gets no share"):
        debug_backward(loss, wrt=loss)
    with pytest.raises(ValueError, match="must be a Value that the result"):
        debug_backward(loss, wrt=Value(1.0))
    assert w.grad == 0


def test_a_notebook_whose_debugger_is_off_gets_a_prompt():
    cell = "from tinygrad_nn import *\nwith track_source():\n    y = Value(3.0) * 2\n"
    typed = iter(["p y.grad + 41", "continue"])
    printed = []
    with run_kernel() as kernel:
        kernel.execute_interactive(
            f"{cell}debug_backward(y)",
            allow_stdin=True,
            stdin_hook=lambda request: kernel.input(next(typed)),
            output_hook=lambda message: printed.append(str(message["content"])),
        )
    assert "backward of <module>" in "".join(printed) and "42.0" in "".join(printed)
