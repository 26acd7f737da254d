"""Each run of a line keeps its frame's variables as they were then."""

import gc
import weakref
from collections import Counter, deque
from dataclasses import dataclass
from types import SimpleNamespace

import numpy as np
import pytest
from helpers import page_data

from tinygrad_nn import Value, player, track_source
from tinygrad_nn.tools.recording.restoring import CHANGED, SET_LATER, Restorer


def variables_at(node):
    snapshot = node.part.snapshot
    return Restorer().variables(snapshot.used_globals | snapshot.own, snapshot.serial)


def test_numbers_text_and_lists_are_as_they_were():
    with track_source():
        h = Value(1)
        short = []
        long = list(range(100))
        table = []
        states = []
        for t, letter in enumerate("abc"):  # noqa: B007
            h = h * 2
            states.append(h)
            short.append(t)
            long.append(t)
            table.append([h])
    short.clear()
    table[0].clear()
    then = variables_at(states[1])
    assert (then["t"], then["letter"], then["h"]) == (1, "b", states[1])
    assert then["short"] == [0]
    assert then["long"] == [*range(100), 0]
    assert then["table"] == [[states[0]]]


def test_nothing_is_kept_alive_that_the_program_dropped(tmp_path):
    class Thing:
        pass

    def step(x):
        thing = Thing()
        file = open(tmp_path / "log", "w")  # noqa: SIM115
        file.write("written")
        unused = x * 3  # noqa: F841
        return x * 2, weakref.ref(thing)

    gc.disable()
    try:
        with track_source():
            y, thing = step(Value(1))
            assert thing() is None
            assert (tmp_path / "log").read_text() == "written"
    finally:
        gc.enable()
    unused = variables_at(y)["unused"]
    assert (unused.data, unused.grad, unused.op) == (3, 0, None)


def test_a_value_gets_one_weak_reference_since_many_can_crash_python_3_11():
    with track_source():
        w = Value(2)
        ws = [w, w]
        h = w
        for _ in range(5):
            h = h * ws[0]
    assert weakref.getweakrefcount(w) == 1


class Cell:
    def __init__(self):
        self.w = [Value(0.5), Value(2)]
        self.h = Value(1)
        self.count = 0

    def step(self):
        self.count += 1
        self.h = self.h * self.w[0]
        return self.h


def test_an_objects_attributes_are_as_they_were():
    cell = Cell()
    with track_source():
        states = [cell.step() for _ in range(3)]
    selves = [variables_at(h)["self"] for h in states]
    assert [(each.count, each.h) for each in selves] == [*enumerate(states, 1)]
    assert all(type(each) is Cell and each.w == cell.w for each in selves)
    assert selves[-1] is cell and cell.count == 3


def test_an_object_that_is_gone_or_has_slots():
    @dataclass(slots=True, frozen=True)
    class Pair:
        a: Value
        scale: float

    def product(pair):
        return pair.a * pair.scale

    with track_source():
        a = Value(2)
        y = product(Pair(a, 3.0))
    assert variables_at(y)["pair"] == Pair(a, 3.0)


def test_an_object_with_a_finaliser_is_not_copied():
    ended = []

    class Log:
        def __del__(self):
            ended.append(self.lines)

    with track_source():
        log = Log()
        log.lines = 1
        y = Value(1) * 2
    log.lines = 2
    assert variables_at(y)["log"] is log and ended == []


def test_a_table_does_not_show_what_a_later_line_put_in_it():
    with track_source():
        table = [[Value(1)] * 2, *([None] * 2 for _ in range(20))]
        model = SimpleNamespace(cells=[Cell()])
        for j in range(2):
            table[1][j] = table[0][j] * 2
        model.cells[0].step()
    then = variables_at(table[1][0])
    assert then["table"][:2] == [table[0], [table[1][0], SET_LATER]]
    assert then["model"].cells[0].h is SET_LATER
    assert model.cells[0].h.data == 0.5


def test_a_call_sees_what_its_line_names_as_it_was_within_the_call(tmp_path):
    scope = {"Value": Value, "Cell": Cell, "track_source": track_source}
    text = """
def twice(cell):
    y = cell.h * 2
    cell.count += 1
    return y
with track_source():
    model = Cell()
    h = Value(1)
    first = h
    h = twice(model) * h
"""
    (tmp_path / "a.py").write_text(text)
    exec(compile(text, tmp_path / "a.py", "exec"), scope)
    then = variables_at(scope["h"].inputs[0])
    assert then["cell"] is then["model"] and then["model"].count == 0
    assert then["h"] is scope["first"]


def test_a_counter_and_an_array_of_values():
    with track_source():
        counts = Counter()
        pair = np.array([Value(1), Value(2)])
        first = pair[0]
        y = first * 10
        counts["late"] += 1
        pair[:] = pair[::-1]
    assert variables_at(y)["counts"] == {} and variables_at(y)["pair"][0] is first


def test_a_chain_of_containers_is_let_go_with_the_program():
    with track_source():
        first = None
        for _ in range(5):
            chain = ()
            for _ in range(100):
                chain = (Value(1) * 2, chain)
                first = first or weakref.ref(chain[0])
        assert first() is None


def test_long_containers_that_grow_have_their_length():
    with track_source():
        hs = [Value(1)]
        by_time = {}
        for t in range(100):
            by_time[t] = hs[-1]
            hs.append(hs[-1] * 2)
    restorer = Restorer()
    for t in 99, 98, 70, 80, 3:
        snapshot = hs[t + 1].part.snapshot
        then = restorer.variables(snapshot.own, snapshot.serial)
        assert then["hs"] == hs[: t + 2]
        assert then["by_time"] == dict(enumerate(hs[: t + 1]))


def test_a_cache_that_grows_and_slides():
    with track_source():
        keys = [[], []]
        window = deque(maxlen=2)
        long = list(range(100))
        counts = np.zeros(2)
        xs = [Value(t) for t in range(4)]
        outputs = []
        for x in xs:
            keys[0].append([x])
            if len(keys[0]) > 2:
                keys[0].pop(0)
            window.append(x)
            long.pop(0)
            counts[1] += 1
            y = x * 2
            outputs.append(y)
    for t, then in enumerate(map(variables_at, outputs)):
        recent = xs[max(t - 1, 0) : t + 1]
        assert then["keys"] == [[[x] for x in recent], []]
        assert list(then["window"]) == recent and list(then["counts"]) == [0, t + 1]
        assert then["long"] == (long if t == 3 else CHANGED)


@pytest.mark.parametrize("slots", [False, True])
def test_an_object_in_an_attribute(slots):
    @dataclass(slots=slots)
    class State:
        h: Value

    with track_source():
        model = SimpleNamespace(state=State(Value(1)))
        states = []
        for _ in range(3):
            model.state = State(model.state.h * 2)
            states.append(model.state.h)
    assert [variables_at(h)["model"].state.h for h in states] == states


def test_a_list_that_an_operator_changes_between_two_plain_lines():
    class Counting:
        def __mul__(self, other):
            calls.append(other)
            return 2

    with track_source():
        calls = []
        counting = Counting()
        a = Value(1) * 2
        b = a * (counting * 5)
    assert (variables_at(a)["calls"], variables_at(b)["calls"]) == ([], [5])


def test_a_function_has_the_globals_that_it_uses_as_they_were():
    scope = {"h": Value(1), "unused": 1}
    exec("def scaled():\n    return [h * k for k in [2]][0]", scope)
    first = scope["h"]
    with track_source():
        scope["h"] = scope["scaled"]()
    assert variables_at(scope["h"]) == {"h": first}


def test_a_list_that_holds_itself():
    with track_source():
        loop = []
        loop.append(loop)
        y = Value(1) * 2
    [inner] = variables_at(y)["loop"]
    assert len(inner) == 1


def test_a_page_holds_no_other_variable_and_no_line_that_did_not_run():
    with track_source():
        password = "hun" + "ter2"
        u = Value(1)
        if (v := u * 1) > 100: key = "secret"  # fmt: skip # noqa: E701, F841
        y = v * 2
    assert variables_at(y)["password"] == password
    page = str(page_data(player(y)))
    assert "(v := u * 1) > 100" in page
    assert password not in page and "secret" not in page
