"""What parts record: always, and inside track_source()."""

import gc
import pickle
import re
import subprocess
import sys
from types import SimpleNamespace

import nbformat
import numpy as np
import pytest
from helpers import page_data
from nbclient import NotebookClient

from tinygrad_nn import Value, explain, group, nn, player, track_source
from tinygrad_nn.tools.recording.program_parts import Line, Turn
from tinygrad_nn.tools.viz.graph.description import Graph
from tinygrad_nn.value.parts import outwards


def way_to(node):
    def title(part):
        if isinstance(part, Line):
            return part.statement.text
        return f"turn {part.number}" if isinstance(part, Turn) else part.name

    return [*map(title, outwards(node.part))][::-1]


def names_of(root, *nodes):
    graph = Graph(root)
    return [graph.name(node) for node in nodes]


def test_lines_calls_groups_and_turns():
    def square(x):
        return x * x

    with track_source():
        x, seen = Value(2), []
        for _ in range(2):
            with group("outer"), group("inner"):
                for k in 1, 2:
                    seen.append(square(x + k))
        y = sum(
            v.tanh()
            for v in seen  # a comprehension belongs to its statement
        )
    line = "seen.append(square(x + k))"
    assert way_to(seen[2]) == [
        "turn 2",
        "outer",
        "inner",
        "turn 1",
        line,
        "square",
        "return x * x",
    ]
    assert [way_to(v)[0][-1] + way_to(v)[3][-1] for v in seen] == [
        "11",
        "12",
        "21",
        "22",
    ]
    assert len(way_to(y)) == 1 and y.inputs[1].part is y.part


def test_turns_of_loops_that_give_little_away():
    def states(h):
        while True:
            yield (h := h * 2)

    with track_source():
        a, same, summed, again, yielded = Value(1), [], [], [], []
        for x in [a, a, a]:
            same.append(x * 2)
        for _ in [0, 0, 0]:
            summed += [sum([a, a, a])]
        for x in [a, a, a]:
            x = x * 2
            again.append(x + 1)
        h = a
        while h < 8:
            h = h + h
        for state, _ in zip(states(a), range(3), strict=False):
            yielded.append(state + 1)
    for nodes in same, summed, again, yielded, [h.inputs[0].inputs[0], h.inputs[0], h]:
        assert [way_to(node)[0] for node in nodes] == ["turn 1", "turn 2", "turn 3"]
    assert way_to(yielded[2].inputs[0])[1] == "states"


def test_the_variables_that_lines_set():
    class Net:
        @property
        def trap(self):
            raise AssertionError("a property was run")

    with track_source():
        W = {"key": [[Value(1), Value(2)]], 7: np.array([Value(3)])}
        net, state, grid = Net(), SimpleNamespace(), [[0, 0], [0, 0]]
        net.w, (a, *rest) = Value(4), (W["key"][0][1] * 2, W[7][0] * 2)
        state.h = net.w * a
        for i in range(2):
            grid[i][1 - i] = state.h + rest[0]
        h = grid[0][1] * grid[1][0]
        first = h
        h = h.tanh()
        inside = names_of(h, first, h)
    assert inside == names_of(h, first, h) == ["h#1", "h#2"]
    nodes = W["key"][0][1], W[7][0], net.w, a, rest[0], state.h, grid[0][1], grid[1][0]
    expected = 'W["key"][0][1] W[7][0] net.w a rest[0] state.h grid[0][1] grid[1][0]'
    assert names_of(h, *nodes) == expected.split()


def test_a_tracked_graph_is_freed_at_once_and_can_be_pickled():
    def run():
        with track_source():
            model = nn.MLP(1, [2, 1], lambda z: z.tanh())
            return [model([x]) for x in (1, 2)][1]

    def count():
        return sum(type(x) is Value for x in gc.get_objects())

    gc.collect()
    before, y = count(), run()
    assert pickle.loads(pickle.dumps(y)).source == y.source
    gc.disable()
    try:
        del y
        assert count() == before
    finally:
        gc.enable()


def test_a_page_holds_no_folder_and_no_other_variable(tmp_path):
    (script := tmp_path / "model.py").write_text(
        "from tinygrad_nn import Value\n"
        "token = 'hunter2'\n"
        "data = {'other': token, 'w': [Value(2), token, 1e6 / 7]}\n"
        "for name in ['al' + 'ice', 'b' + 'ob']:\n"
        "    y = data['w'][0] * len(name)  # a remark\n"
        "if not token:\n"
        "    y = y * 31337\n"
        "y.backward()\n"
    )
    command = [
        sys.executable,
        "-m",
        "tinygrad_nn",
        script,
        "-o",
        tmp_path / "page.html",
    ]
    subprocess.run(command, check=True, capture_output=True)
    page = (tmp_path / "page.html").read_text("utf-8")
    assert "model.py" in page and "len(name)" in page
    assert [
        x for x in ("hunter2", "142857", "alice", "31337", tmp_path.name) if x in page
    ] == []


PROGRAM = """from tinygrad_nn import Value, explain, track_source
def step(h):
    return (h * 0.5).tanh()
with track_source():
    h = Value(1)
    for t in range(3):
        h = step(h)
print(explain(h, open="", ascii=True))
"""


@pytest.mark.parametrize(
    "tool, typed",
    [
        (
            ["-m", "pdb"],
            "break step\ncontinue\np h * 2\nnext\nstep\nclear 1\ncontinue\nquit\n",
        ),
        (["-m", "coverage", "run"], ""),
        (["-Xfrozen_modules=off", "-m", "debugpy", "--listen", "127.0.0.1:0"], ""),
    ],
    ids=["pdb", "coverage", "debugpy"],
)
def test_beside_the_tools_that_trace(tool, typed, tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)

    def run(*arguments):
        command = [sys.executable, *arguments]
        return subprocess.check_output(command, cwd=tmp_path, input=typed, text=True)

    alone = run("program.py")
    beside = run(*tool, "program.py")
    assert "line 6, turn 3" in alone
    assert alone in beside
    if "pdb" in tool:  # which has stopped where it should
        assert beside.count("-> return (h * 0.5).tanh()") == 2
        assert "-> for t in range(3):" in beside
    if "coverage" in tool:
        assert (
            run("-m", "coverage", "report", "--include=program.py").split()[-1]
            == "100%"
        )


def test_a_program_with_a_tracer_of_its_own_gets_no_wrong_turn():
    before = sys.gettrace()
    with track_source():
        h = Value(1)
        for t in range(5):
            sys.settrace(None if t >= 2 else sys.gettrace())
            h = h * 2
    sys.settrace(before)
    is_exact = sys.version_info >= (3, 12)
    turns = re.findall(r"turn (\d)", explain(h, open=""))
    assert turns == list("12345" if is_exact else "12")


def test_a_part_says_where_it_is():
    def double(x):
        return x * 2

    with track_source():
        for _ in range(2):
            y = double(Value(1))
    inner, call, outer, turn = map(repr, outwards(y.part))
    assert re.fullmatch(r"<test_source.py, line \d+, in double: return x \* 2>", inner)
    assert call == "<call of double>" and ", in turn 2 of line " in outer
    assert re.fullmatch(r"<turn 2 of line \d+: for _ in range\(2\):>", turn)


def test_in_a_notebook():
    cells = [
        PROGRAM.partition("with")[0],
        "%env A=1\nwith" + PROGRAM.partition("with")[2],
    ]
    cells.append('print(explain(h, open="step, call 2"))')
    notebook = nbformat.v4.new_notebook(cells=[*map(nbformat.v4.new_code_cell, cells)])
    NotebookClient(notebook).execute()
    printed = "".join(output.text for cell in notebook.cells for output in cell.outputs)
    assert (
        "turn 3: for t in range(3):" in printed and "return (h * 0.5).tanh()" in printed
    )


def test_code_with_no_source_has_its_line_numbers():
    scope = {"Value": Value, "track_source": track_source}
    exec("with track_source():\n    x = Value(2)\n    y = x * x", scope)
    rows = page_data(player(scope["y"]))["program"]["levels"][0]["rows"]
    assert [row["title"] for row in rows] == ["line 2", "line 3"]


def test_a_turn_that_makes_no_value_still_counts():
    with track_source():
        w = Value(1)
        made = []
        for x in [1, 0, 0, 5]:
            if x:
                made.append(w * x)
    assert [way_to(node)[0] for node in made] == ["turn 1", "turn 4"]


def test_an_object_that_is_called_goes_by_its_class():
    class Doubler:
        def __call__(self, x):
            return 2 * x

    with track_source():
        y = Doubler()(Value(1))
    assert way_to(y)[1] == "Doubler"


def test_models_that_one_line_makes_are_listed_in_its_order():
    with track_source():
        a, b, c, d, e, f = (nn.Neuron(1, seed=0) for _ in range(6))
        y = sum(neuron([1]) for neuron in (a, b, c, d, e, f))
    program = page_data(player(y))["program"]
    made = program["levels"][0]["rows"][0]["made"]
    assert [program["arrays"][i]["name"] for i in made] == list("abcdef")
