"""The manual's launch.json entry, driven as VS Code would drive it."""

import json
import os
import re
import shutil
import sysconfig

import pytest
from cases.debugged import FOLLOWED, LOOP, MODULE, RECURSION, UNDEFINED
from debug_adapter import started_adapter
from helpers import ROOT


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Give the variables under which the package is a library, as when installed."""
    folder = tmp_path_factory.mktemp("installed")
    shutil.copytree(ROOT / "tinygrad_nn", folder / "tinygrad_nn")
    roots = [str(folder), *sysconfig.get_paths().values()]
    return {"PYTHONPATH": str(folder), "LIBRARY_ROOTS": os.pathsep.join(roots)}


@pytest.fixture
def launch(tmp_path, installed):
    manual = (ROOT / "docs" / "debugger.md").read_text("utf-8")
    entry = json.loads(re.search(r"```json\n(.*?)```", manual, re.DOTALL)[1])
    assert "justMyCode" not in entry
    file = tmp_path / "model.py"

    def launch(text, *options, breakpoints=()):
        file.write_text(text)
        arguments = [x.replace("${file}", str(file)) for x in entry["args"]]
        where = {"args": [*arguments, *options], "cwd": str(tmp_path), "env": installed}
        return adapter, adapter.launch(entry | where, file, breakpoints)

    with started_adapter() as adapter:
        yield launch


def test_a_loop(launch):
    adapter, first = launch(LOOP, breakpoints=[{"line": 3, "condition": "x == 1"}])
    assert first == ("backward of <module>", 9)  # and not line 3, on the way forward
    assert adapter.go("stepIn")[0] == "apply_chain_rule"
    adapter.go("stepOut")
    assert adapter.go("next") == ("backward of <module>", 8)
    assert adapter.go("stepIn") == ("backward of cell", 4)
    assert adapter.go("next") == ("backward of cell", 3)
    pane = adapter.pane()
    assert sorted(pane) == ["h", "x", "z"] and pane["x"] == "2.0"
    assert pane["z"].startswith("Value(data=1.54056, grad=0.138393, ")
    assert adapter.go("stepOut") == ("backward of <module>", 8)
    assert adapter.go("continue") == ("backward of cell", 3)
    assert adapter.pane()["x"] == "1.0"
    assert adapter.go("continue") is None
    assert "the end" in adapter.printed() and "WARNING" not in adapter.printed()


def test_a_recursion(launch):
    adapter, _ = launch(RECURSION, breakpoints=[{"line": 4}])
    adapter.go("continue")
    assert adapter.stack() == [
        *[("backward of power", line) for line in (4, 5, 5)],
        ("backward of <module>", 8),
        ("<module>", 9),
    ]


def test_a_module_and_its_shares(launch):
    adapter, first = launch(MODULE, "--wrt", "model.rate")
    assert first == adapter.go("continue") == ("backward of Decay.forward", 7)
    expected = "Decay(rate: data=0.5, grad=4.5; state: data=4.5, grad=0.5)"
    assert adapter.pane() == {"self": expected, "x": "2"}


def test_a_followed_engine(launch):
    breakpoints = [{"line": 6, "condition": "x == 1"}]
    adapter, _ = launch(FOLLOWED, "--backward", "2", breakpoints=breakpoints)
    assert adapter.go("continue") == ("backward of Line.__call__", 6)
    assert adapter.evaluate("self.w[0]") == "Value(data=1.5, grad=19.875)"
    assert adapter.go("continue") is None and "agrees" in adapter.printed()


def test_a_share_inside_micrograds_own_layers(launch):
    text = "from micrograd.nn import Neuron\nn = Neuron(1, False)\nn([2]).backward()"
    _, (name, _) = launch(text, "--wrt", "n.w[0]")
    assert name == "backward of Neuron.__call__"


def test_a_post_mortem(launch):
    adapter, _ = launch(UNDEFINED, "--backward", "3")
    assert adapter.go("continue") == ("backward of norm", 4)
    assert adapter.pane()["v"].startswith("[Value(data=0.0, grad=0.0")
