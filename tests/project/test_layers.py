"""The package's imports point one way, and an op's one declaration is enough."""

import ast
import graphlib
import re
import shutil
import subprocess
import sys
from collections import Counter
from importlib import import_module
from importlib.util import resolve_name

from helpers import ROOT

import tinygrad_nn

PACKAGE, README = ROOT / "tinygrad_nn", ROOT / "README.md"
TOOLS = {
    "training",
    "compiler",
    "tracing",
    "viz",
    "checking",
    "testing",
    "interactive",
    "cli",
}


def test_imports_point_one_way():
    uses = {}
    for file in PACKAGE.rglob("*.py"):
        *folders, stem = file.relative_to(ROOT).with_suffix("").parts
        layer = [*folders, stem][1]
        tree = ast.parse(file.read_text("utf-8").replace("if TYPE_CHECKING:", "if 0:"))
        tree.body = [x for x in tree.body if not ast.unparse(x).startswith("if 0:")]
        for line in ast.walk(tree):
            if isinstance(line, ast.ImportFrom) and line.level:
                module = resolve_name(
                    "." * line.level + (line.module or ""), ".".join(folders)
                )
                used = module.split(".")[1:2] or [alias.name for alias in line.names]
                uses.setdefault(layer, set()).update(set(used) - {layer})
    assert (
        uses["engine"] == {"ops", "methods", "number_like", "parts"} and not uses["ops"]
    )
    assert (
        "viz" not in uses["checking"] | uses["training"]
        and "training" not in uses["compiler"]
    )
    order = list(graphlib.TopologicalSorter(uses).static_order())  # raises on a cycle
    assert (
        order.index("saving")
        < order.index("nn")
        < order.index("viz")
        < order.index("cli")
    )


def test_no_two_classes_share_a_name():
    texts = [file.read_text("utf-8") for file in PACKAGE.rglob("*.py")]
    names = Counter(
        name for text in texts for name in re.findall(r"^class (\w+)", text, re.M)
    )
    assert names["Value"] == 1 and max(names.values()) == 1, names.most_common(3)


def test_importing_the_package_loads_the_engine_and_the_networks_alone():
    program = "import sys, tinygrad_nn; print(*sys.modules)"
    command = [
        sys.executable,
        "-S",
        "-c",
        program,
    ]  # -S: with the standard library alone
    loaded = subprocess.check_output(command, text=True, cwd=ROOT).split()
    ours = {name.split(".")[1] for name in loaded if name.startswith("tinygrad_nn.")}
    assert {"engine", "nn", "losses", "optim"} <= ours and ours.isdisjoint(TOOLS)


def test_each_tool_is_there_for_python_and_for_editors():
    source = (PACKAGE / "__init__.py").read_text("utf-8")
    imports = [
        x
        for x in ast.walk(ast.parse(source))
        if isinstance(x, ast.ImportFrom) and x.level
    ]
    declared = {alias.name: line.module for line in imports for alias in line.names}
    assert set(declared) == set(tinygrad_nn.__all__) <= set(dir(tinygrad_nn))
    for name, module in declared.items():
        expected = import_module(f"tinygrad_nn.{module or name}")
        assert getattr(tinygrad_nn, name) is (
            getattr(expected, name) if module else expected
        )
    assert not hasattr(tinygrad_nn, "drawing")


def test_the_readmes_map_has_true_sizes():
    """Each size is rounded to the nearest hundred lines, and each file is in one row."""
    rows = re.findall(
        r"^\|[^|]+\|(.*`.*)\| ([\d,]+) \|$", README.read_text("utf-8"), re.M
    )
    listed = []
    for names, size in rows:
        paths = [PACKAGE / name for name in re.findall(r"`([\w./]+(?:\.py|/))`", names)]
        files = [
            f
            for path in paths
            for f in ([path] if path.is_file() else path.rglob("*.py"))
        ]
        files = [file for file in files if file not in listed]
        lines = sum(len(file.read_text("utf-8").splitlines()) for file in files)
        assert abs(lines - int(size.replace(",", ""))) <= max(50, lines / 20), (
            names,
            lines,
        )
        listed += files
    assert set(PACKAGE.rglob("*.py")) - set(listed) == set(PACKAGE.glob("__*.py"))


MISH = """
def mish_derivative(x):
    return tanh(softplus(x)) + x * sigmoid(x) * sech(softplus(x)) ** 2

mish = Op("mish", lambda x: x * tanh(softplus(x)), mish_derivative, gain=1.5)
"""
USE = """
from hypothesis import find
from tinygrad_nn import *
from tinygrad_nn.tools.cli import main
from tinygrad_nn.testing import expressions

main(["mish(x)", "x=1"])
model = nn.MLP(1, [2, 1], "mish", seed=0)
fit(model, [1, 2], [1, 2], epochs=2, native=True)
model.save("model.json")
print(nn.MLP.load("model.json"), find(expressions(), lambda e: "mish" in repr(e)))
"""


def test_a_new_activation_is_one_declaration_and_one_method(tmp_path):
    package = shutil.copytree(PACKAGE, tmp_path / "tinygrad_nn")
    with (package / "ops" / "activations.py").open("a", encoding="utf-8") as file:
        file.write("from .basic import sech, tanh\n" + MISH)
    with (package / "value" / "methods.py").open("a", encoding="utf-8") as file:
        file.write("    def mish(self): return self.apply(ops.mish, (self,))")
    out = subprocess.check_output([sys.executable, "-c", USE], cwd=tmp_path).decode(
        errors="replace"
    )
    for expected in (
        "x.grad = 1.049036",
        "tanh(softplus(x)) + x",
        "Layer(1, 2, mish)",
        "ops.mish(",
    ):
        assert expected in out
