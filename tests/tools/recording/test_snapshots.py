"""Each run of a line keeps its frame's variables as they were then."""

import gc
import weakref

from helpers import page_data

from tinygrad_nn import Value, player, track_source
from tinygrad_nn.tools.recording.snapshots import GONE


def variables_at(node):
    return node.part.snapshot.variables()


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
    assert variables_at(y)["unused"] is GONE


def test_a_list_that_holds_itself():
    with track_source():
        loop = []
        loop.append(loop)
        y = Value(1) * 2
    assert variables_at(y)["loop"] == [...]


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
