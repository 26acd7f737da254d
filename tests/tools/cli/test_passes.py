"""Which pass is shown, and that it is whole."""

import re
import textwrap

import pytest
from helpers import page_data
from learners import ENGINE

OURS = "from tinygrad_nn import Value\n"
TWO_GRAPHS = """w = Value(2.0)
p = w * w
q = p * 3
r = w * 5
s = r * r
q.backward()
s.backward()
"""
TRAINING = """a = Value(1.0)
(a * a).backward()
w = Value(3.0)
for epoch in range(50):
    for x in [1.0, 1.0]:
        loss = (w * x - 1) * (w * x - 1)
        w.grad = 0
        loss.backward()
        w.data -= 0.01 * w.grad
"""


def rows(out):
    """Give the statements of a listing's rows."""
    return re.findall(r"^ +\d+ +\d+ +(\w+ = .*?)  ", out, re.MULTILINE)


@pytest.mark.parametrize("engine", [OURS, ENGINE], ids=["ours", "theirs"])
def test_a_graph_built_before_an_earlier_pass_keeps_its_lines(run_script, engine):
    out = run_script(engine + TWO_GRAPHS, "--backward", "2")[1]
    assert rows(out) == ["w = Value(2.0)", "r = w * 5", "s = r * r"]


def test_a_second_pass_on_one_graph_keeps_its_lines(run_script):
    out = run_script(OURS + TWO_GRAPHS + "q.backward()", "--backward", "3")[1]
    assert rows(out) == ["w = Value(2.0)", "p = w * w", "q = p * 3"]


def test_graphs_that_are_all_built_first_keep_their_lines(run_script):
    text = "w = Value(2.0)\nlosses = []\nfor k in range(30):\n    y = w * k\n"
    text += "    losses.append(y)\nfor loss in losses:\n    loss.backward()"
    out = run_script(OURS + text, "--backward", "25")[1]
    assert rows(out) == ["w = Value(2.0)", "y = w * k"] and "moves y = 48" in out


def test_so_do_graphs_after_a_training_loop_in_the_same_function(run_script):
    after = "ys = []\nfor k in range(9):\n    y = w * k\n    ys.append(y)\n"
    after += "for y in ys:\n    y.backward()\n"
    text = f"def main():\n{textwrap.indent(TRAINING + after, '    ')}main()"
    out = run_script(OURS + text, "--backward", "110")[1]
    assert rows(out) == ["y = w * k"] and "not known" not in out


@pytest.mark.parametrize("size", [1, 3000])
def test_a_graph_that_waits_for_other_passes_keeps_its_lines(run_script, size):
    text = f"""w = Value(0.5)
for step in range(10):
    fake = w * 2
    for k in range(5):
        sum([w] * {size}).backward()
    loss = fake * 3
    loss.backward()
"""
    out = run_script(OURS + text, "--backward", "60")[1]
    assert rows(out) == ["fake = w * 2", "loss = fake * 3"]


def test_long_names_differ_where_they_are_cut(run_script):
    names = [f"weights_of_the_{x}_projection_in_the_encoder" for x in ("key", "out")]
    text = "".join(f"{name} = Value(2.0)\n" for name in names)
    out = run_script(f"{OURS}{text}y = {' * '.join(names)}\ny.backward()")[1]
    made = re.findall(r"(\S+…\S+)  +2  ", out)
    assert len(set(made)) == 2


def test_the_places_are_listed_with_their_counts(run_script, tmp_path):
    out = run_script(OURS + TRAINING, "-o", "a.html")[1]
    assert "model.py made 101 backward passes" in out
    assert "  model.py, line 3: pass 1\n" in out
    assert "  model.py, line 9: 100 passes, from pass 2 to 101\n" in out
    page = page_data((tmp_path / "a.html").read_text("utf-8"))
    assert "This is backward pass 1, from model.py, line 3." in str(page)


@pytest.mark.parametrize("engine", [OURS, ENGINE], ids=["ours", "theirs"])
@pytest.mark.parametrize("which, steps", [("last", 99), ("101", 99), ("40", 38)])
def test_a_pass_has_the_numbers_that_it_had_then(run_script, engine, which, steps):
    text = engine + TRAINING + "w.data = 1000.0"
    status, out, _ = run_script(text, "--backward", which, "--digits", "6")
    error = 2 * 0.98**steps  # each step takes 2% off w - 1
    assert status == 0 and f"backward pass {steps + 2}," in out
    assert re.search(rf"\(given\) +w +{1 + error:.6g} +{2 * error:.6g} ", out)


def test_a_training_loop_is_not_recorded_far_from_the_pass(run_script):
    text = "w = Value(1)\nfor k in range(1, 101):\n    y = sum([w] * 4000)\n"
    text += "    if y.source:\n        print('recorded', k)\n    y.backward()"
    out = run_script(OURS + text, "--backward", "50")[1]
    recorded = [int(k) for k in re.findall(r"recorded (\d+)", out)]
    assert 50 in recorded and len(recorded) < 10


def test_a_swap(run_script):
    text = "a, b = Value(5.0), Value(1.0)\nc = a * 2\na, b = b, a\n"
    text += "loss = c + a * 7\nloss.backward()"
    assert re.search(
        r"Value\(1.0\) +a +5 +2 .*\n +b +1 +7 ", run_script(OURS + text)[1]
    )
    out = run_script(OURS + text, "--wrt", "a")[1]
    assert "= 7\n\nThis is" in out and "It was first called b." in out


@pytest.mark.parametrize("odd", ["\f", "# \u2028\n", "x = '\x1c\x85'\n"])
def test_only_pythons_own_line_ends_count(run_script, odd):
    out = run_script(f"{OURS}{odd}{TWO_GRAPHS}")[1]
    assert rows(out) == ["w = Value(2.0)", "p = w * w", "q = p * 3"]
