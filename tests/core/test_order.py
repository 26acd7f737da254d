"""backward() visits the nodes in the reverse of the order in which they were made."""

import copy
import os
import pickle
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tinygrad_nn import Op, Value, backward_steps
from tinygrad_nn.engine import forward_order

visits = []


def spy_forward(a, b, number):
    return (a + b) / 2


def spy_derivative(a, b, number):
    visits.append(int(number))
    return 0.5, 0.5, 0.0


spy = Op("spy", spy_forward, spy_derivative)


def visited(root):
    visits.clear()
    root.backward()
    return list(visits)


def tangle(picks):
    """A graph whose nodes are numbered as they are made, and all reach the root."""
    nodes = [Value(1.0)]
    for number, (i, j) in enumerate(picks):
        nodes.append(spy(nodes[i % len(nodes)], nodes[j % len(nodes)], number))
    return sum(nodes[::2] + nodes[1::2])


PICKS = st.lists(
    st.tuples(st.integers(0, 20), st.integers(0, 20)), min_size=1, max_size=12
)


@given(PICKS)
def test_a_graph_its_copies_and_its_steps(picks):
    root, backwards = tangle(picks), list(reversed(range(len(picks))))
    for graph in (
        root,
        copy.copy(root),
        copy.deepcopy(root),
        pickle.loads(pickle.dumps(root)),
    ):
        assert visited(graph) == backwards
        assert visited(spy(graph, 0, 99)) == [99, *backwards]
    spied = [
        step.node.operands[2] for step in backward_steps(root) if step.node.op is spy
    ]
    assert spied[::2] == backwards


def test_a_graph_from_a_process_that_has_made_more_values(tmp_path):
    x = Value(3.0)
    h = x * x
    (tmp_path / "graph").write_bytes(pickle.dumps((x, h * h)))
    program = (
        "import pickle; x, y = pickle.load(open('graph', 'rb')); (y * x).backward()\n"
    )
    program += "print(x.grad)"
    assert subprocess.check_output(
        [sys.executable, "-c", program], cwd=tmp_path
    ).split() == [b"405.0"]


def test_a_copy_that_shares_nodes_with_its_original():
    x = Value(3.0)
    h = x * x
    y = h * h
    (y + copy.deepcopy(y, {id(h): h}) + copy.copy(h)).backward()
    assert x.grad == 2 * 4 * 27 + 6


def test_nodes_made_in_turn_by_several_threads():
    nodes = [Value(1.0)]
    for number in range(8):
        with ThreadPoolExecutor(1) as thread:
            nodes.append(
                thread.submit(spy, nodes[0], nodes[number // 2], number).result()
            )
    root = sum(reversed(nodes))
    assert (
        visited(root) == [7, 6, 5, 4, 3, 2, 1, 0] and forward_order(root)[:9] == nodes
    )


@pytest.mark.parametrize("waiting", [True, False])
def test_passes_in_several_threads_add_up(waiting):
    def slow_derivative(x):
        threading.Event().wait(
            0.002 if waiting else 0
        )  # lets another thread run mid-pass
        return 1.0

    leaves, slow = [Value(1.0) for _ in range(200)], Op("slow", float, slow_derivative)
    losses = [slow(sum(leaves[:100])) + sum(leaves[100:]) for _ in range(16)]
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(Value.backward, losses))
    assert {leaf.grad for leaf in leaves} == {16}


def test_a_rule_may_run_a_pass_of_its_own():
    def derivative(number):
        ((x := Value(number)) ** 3).backward()
        return x.grad

    Op("cube", lambda x: x**3, derivative)(leaf := Value(2)).backward()
    assert leaf.grad == 12


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows has no fork")
def test_a_fork_during_another_threads_pass():
    program = """import os, threading, time
from tinygrad_nn import Op, Value
slow = Op("slow", float, lambda x: started.set() or time.sleep(0.2) or 1)
started = threading.Event()
threading.Thread(target=slow(Value(1)).backward).start()
started.wait()
if os.fork():
    os.wait()
else:
    (-(x := Value(1))).backward()
    print(x.grad)
"""
    command = [sys.executable, "-W", "ignore", "-c", program]
    assert subprocess.check_output(command, timeout=20).split() == [b"-1.0"]
