import re
import subprocess
import sys

import nbformat
import pytest
from helpers import ROOT
from nbclient import NotebookClient

DEMOS = [
    path.stem for path in sorted((ROOT / "demos").glob("*.py")) if path.stem != "common"
]


def run_demo(name, folder):
    command = [
        sys.executable,
        ROOT / "demos" / f"{name}.py",
        "--quick",
        "--out",
        folder,
    ]
    done = subprocess.run(command, capture_output=True, text=True, encoding="utf-8")
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize("name", DEMOS)
def test_each_demo_prints_a_finding_and_saves_a_figure(name, tmp_path):
    assert re.search(r"\d", run_demo(name, tmp_path).split("wrote")[0])
    assert (tmp_path / f"{name}.png").read_bytes().startswith(b"\x89PNG")


def test_iris_is_learned(tmp_path):
    assert (
        float(re.search(r"held-out accuracy: ([\d.]+)%", run_demo("iris", tmp_path))[1])
        >= 93
    )


def test_the_tutorial_runs_in_a_real_kernel():
    notebook = nbformat.read(ROOT / "demos" / "tutorial.ipynb", as_version=4)
    saved = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    assert [[*output.data] for output in saved if "data" in output] == [
        ["image/png"]
    ] * 3
    NotebookClient(notebook, timeout=120).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    shown = [kind for output in outputs for kind in output.get("data", {})]
    assert (shown.count("image/svg+xml"), shown.count("text/html")) == (1, 2)
    printed = "".join(output.get("text", "") for output in outputs)
    assert printed == "".join(output.get("text", "") for output in saved), (
        "run make_tutorial.py"
    )
    assert "measured 1.0019, w.grad 1.0019" in printed
    assert "both paths: 22.0\nh goes too early: 12.0" in printed
    before, after = map(float, re.search(r"went from (\S+) to (\S+)", printed).groups())
    assert after < before
