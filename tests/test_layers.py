"""The package's imports point one way, and an op's one declaration is enough."""

import ast
import graphlib
import shutil
import subprocess
import sys
from importlib.util import resolve_name

from helpers import ROOT

PACKAGE = ROOT / "tinygrad_nn"


def test_imports_point_one_way():
    uses = {}
    for file in PACKAGE.rglob("*.py"):
        *folders, stem = file.relative_to(ROOT).with_suffix("").parts
        layer = [*folders, stem][1]
        for line in ast.walk(ast.parse(file.read_text("utf-8"))):
            if isinstance(line, ast.ImportFrom) and line.level:
                module = resolve_name("." * line.level + (line.module or ""), ".".join(folders))
                used = module.split(".")[1:2] or [alias.name for alias in line.names]
                uses.setdefault(layer, set()).update(set(used) - {layer})
    assert uses["engine"] == {"ops", "number_like", "shortcuts"} and not uses["ops"]
    assert "viz" not in uses["checking"] | uses["training"]
    order = list(graphlib.TopologicalSorter(uses).static_order())  # raises on a cycle
    assert order.index("saving") < order.index("nn") < order.index("viz") < order.index("cli")


MISH = """
def mish_derivative(x):
    return tanh(softplus(x)) + x * sigmoid(x) * sech(softplus(x)) ** 2

mish = Op("mish", lambda x: x * tanh(softplus(x)), mish_derivative, gain=1.5)
"""
USE = """
from hypothesis import find
from tinygrad_nn import *
from tinygrad_nn.cli import main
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
    engine, last = package / "engine.py", "    def leaky_relu"
    source = engine.read_text("utf-8").replace(last, f"    mish = method(ops.mish)\n{last}")
    engine.write_text(source, "utf-8")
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
