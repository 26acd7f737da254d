"""On random programs with calls, loops, generators, recursion and shared weights."""

import linecache
from contextlib import nullcontext

from cases.random_blocks import nested_blocks
from helpers import check_shares, number
from hypothesis import given, settings
from hypothesis import strategies as st
from pytest import approx

from tinygrad_nn import Value, softmax, track_source
from tinygrad_nn.engine import forward_order
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.tools.viz.player.describe import describe

# Every line of `main` tells the test which Values it set, so that no tracking is needed
# to know.
HELPERS = """
def cell(h, x):
    z = W[0] * h + W[1] * x
    return z.tanh()

def deep(h, n):
    return h if n == 0 else cell(deep(h, n - 1), h)

def states(h, n):
    for _ in range(n):
        h = cell(h, W[2])
        yield h
"""
VARIABLES = st.sampled_from("abc")
EXPRESSIONS = st.sampled_from(
    [
        "({0} * {1}).sin()",
        "{0} + W[2] * {1}",
        "{0} - {0}",
        "cell({0}, {1})",
        "deep({0}, 3) + {1}",
        "sum(states({0}, 2)) * 0.5",
        "sum(w * {0} for w in W).tanh()",
        "[cell(x, x) for x in ({0}, {1})][1]",
        "softmax([{0}, {1}])[0]",
    ]
)
LINES = st.builds(
    lambda to, form, x, y: [f"{to} = {form.format(x, y)}; ran({to})"],
    VARIABLES,
    EXPRESSIONS,
    VARIABLES,
    VARIABLES,
)
HEADINGS = ["for i in range(2):", "for _ in [0, 0]:", "if W[0] > 0:"]
BLOCKS = nested_blocks(LINES, HEADINGS)


def run(blocks, tracking):
    """Give the root, the weights, and each line's result in the order they ran."""
    body = "".join(f"    {line}\n" for block in blocks for line in block)
    text = f"{HELPERS}\ndef main(a, b, c):\n{body}    loss = a + b * c; ran(loss)\n"
    linecache.cache["random.py"] = (
        len(text),
        None,
        text.splitlines(keepends=True),
        "random.py",
    )
    results, W = [], [Value(0.7), Value(-0.4), Value(0.3)]
    scope = {"W": W, "ran": results.append, "softmax": softmax}
    exec(compile(text, "random.py", "exec"), scope)
    leaves = Value(0.5), Value(-1.0), Value(0.25)
    with tracking():
        scope["main"](*leaves)
    return results[-1], W, results


@settings(max_examples=60)
@given(st.lists(BLOCKS, min_size=1, max_size=3))
def test_arcs_shares_and_numbers(blocks):
    (plain, _, _), (root, W, results) = (
        run(blocks, nullcontext),
        run(blocks, track_source),
    )
    plain.backward()
    root.backward()
    nodes = forward_order(root)
    assert [(x.data, x.grad) for x in nodes] == [
        (x.data, x.grad) for x in forward_order(plain)
    ]

    graph = Graph(root, fold=False)
    data = describe(graph, max_nodes=3, as_program=True)
    top = data["program"]["levels"][0]

    def line_of(node):  # the first line to end after it was made
        return next(
            k for k, result in enumerate(results) if result.serial >= node.serial
        )

    lines = sorted({line_of(node) for node in nodes if node.op})
    edges = {
        (line_of(x), line_of(y))
        for y in nodes
        for x in y.inputs
        if getattr(x, "op", None)
    }
    given = len(top["given"])
    arcs = {
        (i - given, k)
        for k, row in enumerate(top["rows"])
        for i in row["uses"]
        if i >= given
    }
    if len(lines) > 1:  # a lone line is stepped into at once
        assert len(top["rows"]) == len(lines)
        assert {(lines[i], lines[k]) for i, k in arcs} == {
            (i, k) for i, k in edges if i != k
        }

        def names(array):
            strips = data["program"]["arrays"][array]["strips"]
            return {
                data["cells"][cell][0]
                for *_, cells in strips
                for cell in cells
                if cell is not None
            }

        for line, row in zip(lines, top["rows"], strict=True):
            own = [y for y in nodes if y.op and line_of(y) == line]
            leaves = {
                graph.name(x)
                for y in own
                for x in y.inputs
                if isinstance(x, Value) and not x.op
            }
            arrays = [
                *map(
                    names,
                    [
                        *row["reads"],
                        *(top["given"][i] for i in row["uses"] if i < given),
                    ],
                )
            ]
            assert leaves <= set().union(*arrays) and all(
                leaves & array for array in arrays
            )

    gradients = {graph.name(node): node.grad for node in nodes}
    for name, _, total, _, shares, *_ in data["cells"]:
        assert number(total) == approx(gradients[name], rel=1e-3)
        if name != graph.name(root):
            check_shares(shares, gradients[name], gradients, data)
    assert {graph.name(w) for w in W if w in set(nodes)} <= {
        cell[0] for cell in data["cells"]
    }
