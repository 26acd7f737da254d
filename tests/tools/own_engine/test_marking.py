"""tinygrad-nn --check-engine, on files as students hand them in."""

import csv
import json
import sys

import pytest
from learners import ENGINE, WRONG_TANH, changed, defined

from tinygrad_nn import check_engine
from tinygrad_nn.tools.cli import main
from tinygrad_nn.tools.own_engine.check import submission

TRAINING = (
    "\nimport no_such_plots\nfor step in range(10**12):\n"
    "    (Value(1) * 2).backward()\n"
)


def notebook(*sources):
    cells = [
        {"cell_type": "code", "source": text.splitlines(keepends=True)}
        for text in sources
    ]
    return json.dumps(
        {"cells": [{"cell_type": "markdown", "source": "# Words"}, *cells]}
    )


LECTURE = notebook(
    "%matplotlib inline\n!pip install nothing\nimport math",
    *[changed(WRONG_TANH) + TRAINING] * 6,
    "SHIFT = 0.0\nanswer = input()\nan unfinished cell (",
    (
        "SHIFT = 0.0\ntry:\n    from math import tanh\nexcept ImportError:\n"
        "    tanh = None"
    ),
    "%%time\n"
    + changed(("math.tanh(self.data)", "tanh(self.data + SHIFT)"))
    + TRAINING,
    (
        "def exp(x):\n    return Value(math.exp(x.data), [(x, math.exp(x.data))])\n"
        "Value.exp = exp"
    ),
    "from tinygrad_nn import Value as Other, Op\nclass Neuron:\n    grad = 1",
)
FILES = {
    "Zoë Müller's engine.py": (
        "\ufeff" + ENGINE.replace("\n", "\r\n") + TRAINING,
        "pass",
        "",
    ),
    "week 2/lecture.ipynb": ("\ufeff" + LECTURE, "pass", ""),
    "=cmd.py": (changed(("x.grad +=", "x.grad =")), "fail", "'= in place of +="),
    "compares.py": (
        changed(WRONG_TANH) + "from tinygrad_nn import Value",
        "fail",
        "Wrong derivative",
    ),
    "typo.py": (changed(("def tanh", "def tahn")), "fail", "Missing: tanh"),
    "unparsed.py": (
        changed(("def tanh(self):", "def tanh(self)")),
        "fail",
        "unparsed.py, line 21",
    ),
    "last cell broken.ipynb": (
        notebook(ENGINE, "class Value\n  pass"),
        "fail",
        "cell 2, line 1",
    ),
    "cut short.ipynb": (LECTURE[:99], "fail", "is cut short"),
    "ends.py": (
        "import os\n" + changed(("self.grad = 1.0", "os._exit(3)")),
        "unsure",
        "with status 3",
    ),
    "empty.ipynb": (notebook(), "unsure", "no class like an engine's"),
    "needs.py": (
        changed(("import math", "import no_such as math")),
        "unsure",
        "No module named",
    ),
}


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(files, *arguments):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(text.encode())
        try:
            status = main(["--check-engine", *arguments])
        except SystemExit as exit:
            status = exit.code
        return status, *capsys.readouterr()

    return run


def test_a_whole_class(run, tmp_path):
    files = {f"class/{name}": text for name, (text, _, _) in FILES.items()}
    files |= {
        "class/.ipynb_checkpoints/a.py": "",
        "class/__MACOSX/b.py": "",
        "class/c.zip": "",
    }
    status, out, _ = run(
        files, "class", "--require", "+", "*", "-", "tanh", "-o", "marks.csv"
    )
    assert (
        status == 1 and "11 files: 2 pass, 6 fail, 3 unsure" in out and "c.zip" in out
    )
    with open("marks.csv", encoding="utf-8-sig", newline="") as file:
        rows = {row["file"].replace("\\", "/")[6:]: row for row in csv.DictReader(file)}
    for name, (_, verdict, why) in FILES.items():
        assert rows[name]["verdict"] == verdict and why in rows[name]["why"], rows[name]
        assert (
            rows[name]["feedback"]
            .lstrip("'")
            .startswith(name.split("/")[-1] + "\n" + verdict)
        )
    assert "cell 10, line 5" in rows["week 2/lecture.ipynb"]["feedback"]
    assert "exp" in rows["week 2/lecture.ipynb"]["feedback"].partition("Not in")[0]
    assert not [
        x for row in rows.values() for x in row.values() if x.startswith(tuple("=+-@"))
    ]
    assert (
        len([*tmp_path.rglob("*.*")]) == len(files) + 2
    )  # nothing is left among their files


def test_one_file_gets_its_whole_report_and_json(run, tmp_path):
    status, out, _ = run(
        {"a.py": changed(("1 - t * t", "math.nan"))}, "a.py", "-o", "a.json"
    )
    assert status == 1 and "y = a.tanh()" in out
    [row] = json.loads((tmp_path / "a.json").read_text(), parse_constant=pytest.fail)
    assert row["findings"][0]["ops"] == ["tanh"] and row["feedback"] in out


def test_a_required_use_may_have_spaces_in_it(run):
    status, out, _ = run({"a.py": ENGINE}, "a.py", "--require", "+,tanh", "5 - a", "-a")
    assert status == 1 and "Missing: __rsub__, __neg__" in out


def test_a_file_that_hangs_outside_python_or_takes_all_memory(tmp_path, monkeypatch):
    (path := tmp_path / "a.py").write_text(
        changed(("t = math", "bytearray(3 << 30); t = math"))
    )
    if sys.platform == "linux":
        report = check_engine(path)
        assert report.verdict == "unsure" and "more memory" in report.reason
        monkeypatch.setattr(submission, "SECONDS", 2)
        path.write_text(changed(("self.grad = 1.0", "sum(range(10**12))")))
        report = check_engine(path)
        assert report.verdict == "unsure" and "2 s of processor time" in report.reason
    monkeypatch.setattr(submission, "PATIENCE", 1 / submission.SECONDS)
    path.write_text("import time\n" + changed(("self.grad = 1.0", "time.sleep(99)")))
    assert check_engine(str(path)).verdict == "unsure"


IN_RELU = ("def relu(self):", "def relu(self):\n        import no_such")
SHIFTED = changed(("math.tanh(self.data)", "math.tanh(self.data + SHIFT)"))
OPTIONAL = "try:\n    import no_such\nexcept ImportError:\n    "
USES_IT = changed(("math.tanh", "no_such.tanh"))
BEYOND_US = {
    "in a method": changed(IN_RELU),
    "in the pass": changed(("self.grad = 1.0", "import no_such")),
    "in __init__": "import no_such\n" + changed(("= data,", "= no_such.f(data),")),
    "a base": "import no_such\n" + changed(("Value:", "Value(no_such.Node):")),
    "a base's base": "from no_such import Node\nclass Base(Node): pass\n"
    + changed(("Value:", "Value(Base):")),
    "a constant": "import no_such\nSHIFT = no_such.zero\n" + SHIFTED,
    "a star": "from no_such import *\n" + SHIFTED,
    "an added method": ENGINE + "import no_such\nValue.exp = no_such.exp",
    "an optional import": OPTIONAL + "no_such = None\n" + USES_IT,
    "one that is left unset": OPTIONAL + "pass\n" + USES_IT,
    "a data file": "SHIFT = float(open('no_such.txt').read())\n" + SHIFTED,
    "a loop that we skip": "for no_such in [0]:\n    SHIFT = no_such\n" + SHIFTED,
}


@pytest.mark.parametrize("case", BEYOND_US)
def test_what_fails_only_here_is_unsure(case, tmp_path):
    (path := tmp_path / "a.py").write_text(BEYOND_US[case])
    report = check_engine(path, require=["exp"] if "added" in case else [])
    assert report.verdict == "unsure" and not report.findings
    assert "no_such" in report.reason or "which we do not run" in report.reason


def test_a_missing_package_hides_no_mistake_in_another_op():
    assert check_engine(defined(IN_RELU)["Value"]).verdict == "unsure"
    report = check_engine(defined(IN_RELU, WRONG_TANH)["Value"])
    assert [finding.ops for finding in report.findings] == [("tanh",)]
    assert "relu could not be checked" in str(report) and "relu" in report.postponed


@pytest.mark.parametrize(
    "start", ["import no_such\n", "SHIFT = 1 / 0\n", OPTIONAL + "pass\n"]
)
def test_a_name_that_its_author_lacks_too_is_a_mistake(start, tmp_path):
    (path := tmp_path / "a.py").write_text(start + SHIFTED)
    assert check_engine(path).findings[0].ops == ("tanh",)


def test_a_package_beside_a_script_comes_before_an_installed_one(tmp_path):
    (tmp_path / "micrograd").mkdir()
    (tmp_path / "micrograd/__init__.py").write_text("SHIFT = 0.0")
    (path := tmp_path / "a.py").write_text("from micrograd import SHIFT\n" + SHIFTED)
    assert check_engine(path)


@pytest.mark.parametrize("package", ["pkg", "micrograd"])
def test_an_engine_in_a_package_is_loaded_as_python_would(package, tmp_path):
    (folder := tmp_path / package).mkdir()
    (folder / "__init__.py").write_text("from .engine import Value")
    (folder / "rules.py").write_text(
        f"import {package}\n"
        "def lift(x):\n"
        f"    return x if isinstance(x, {package}.Value) else {package}.Value(x)"
    )
    (folder / "engine.py").write_text(
        f"from {package}.rules import lift\n"
        "class Value:\n"
        "    def __init__(self, data, links=()):\n"
        "        self.data, self.grad, self.links = float(data), 0.0, links\n"
        "    def __mul__(self, other):\n"
        "        a, b = lift(self), lift(other)\n"
        "        return Value(a.data * b.data, [(a, b.data), (b, a.data)])\n"
        "    def backward(self, upstream=1.0):\n"
        "        self.grad += upstream\n"
        "        for node, slope in self.links:\n"
        "            node.backward(upstream * slope)\n"
    )
    assert check_engine(folder / "engine.py").verdict == "pass"


def test_an_import_may_share_its_cell_with_pip(tmp_path):
    cells = "! pip install graphviz\nimport math", ENGINE.replace("import math", "")
    (path := tmp_path / "a.ipynb").write_text(notebook(*cells))
    assert check_engine(path).verdict == "pass"


@pytest.mark.parametrize("separator", ",;")
def test_no_cell_of_the_marks_is_a_formula(separator, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a;=1+1;.py", "＝A1.py"]
    for name in names:
        (tmp_path / name).write_text("x = (")
    main(["--check-engine", *names, "-o", "marks.csv"])
    with open("marks.csv", encoding="utf-8-sig", newline="") as file:
        cells = [x for row in csv.reader(file, delimiter=separator) for x in row]
    assert any("1+1" in cell for cell in cells)
    assert not any(cell.lstrip().startswith(("=", "＝")) for cell in cells)


@pytest.mark.parametrize(
    "arguments, message",
    [
        (["b.py"], "no such file"),
        (["notes"], "found no .py or .ipynb"),
        (["a.py", "--require", "tahn"], "did you mean tanh"),
        (["a.py", "--require", "+", "a.py", "notes"], "in quotes"),
        (["a.py", "-o", "marks.xlsx"], ".csv or .json"),
        (["a.py", "-o", "nowhere/marks.csv"], "no such folder"),
        (["a.py", "--step"], "add only --require and -o"),
    ],
)
def test_mistakes_in_the_command(run, arguments, message):
    status, _, error = run({"a.py": ENGINE, "notes/a.txt": ""}, *arguments)
    assert status == 2 and message in error
