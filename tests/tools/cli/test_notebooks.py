"""tinygrad-nn model.ipynb, beside Jupyter itself."""

import re

import nbformat
import pytest
from nbclient import NotebookClient

PASS = "from tinygrad_nn import Value\nw = Value(3)\ny = w * w\ny.backward()"


def notebook(*sources):
    cells = [nbformat.v4.new_markdown_cell("# Words")]
    cells += map(nbformat.v4.new_code_cell, sources)
    return nbformat.v4.new_notebook(cells=cells)


@pytest.fixture
def run(run_script):
    def run(*sources, arguments=(), name="model.ipynb"):
        return run_script(nbformat.writes(notebook(*sources)), *arguments, name=name)

    return run


CELLS = [
    "from __future__ import annotations",
    "def f(x: NotDefined):\n    return (x\n        % 5)\nprint(f(7))",
    "    indented = 1\n    print(indented)",
    "print(open('data.txt').read())",
    "%%writefile its_module.py\nanswer = 42",
    "import its_module\nprint(its_module.answer)",
    "%env SOME_SETTING=on\nimport os\nprint('is', os.environ['SOME_SETTING'])",
    "print(get_ipython() is not None)",
    "print('before')\n1 / 0\nprint('never')",
    "an unfinished cell (",
    "text = '''\n!not a command\n%nor a magic'''\nprint(text)",
    "if True:\n    !true\n    print(1 !=\n 2)",
    "import asyncio\nawait asyncio.sleep(0)\nprint('awaited')",
    "6 * 7",
    "print('no result')",
    "print(_)",
    "raise SystemExit",
    "print('the end')",
]


def test_it_prints_what_jupyter_does(run, tmp_path):
    for folder in "hw", "reference":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "data.txt").write_text("beside the notebook")
    reference = notebook(*CELLS)
    resources = {"metadata": {"path": tmp_path / "reference"}}
    NotebookClient(reference, allow_errors=True, resources=resources).execute()
    outputs = [x for cell in reference.cells[1:] for x in cell.outputs]
    printed = "".join(x.text for x in outputs if x.get("name") == "stdout")
    ipythons_own = ("Writing its_module.py", "env: ")
    expected = [x for x in printed.splitlines() if not x.startswith(ipythons_own)]

    status, out, error = run(*CELLS, PASS, name="hw/m.ipynb")
    assert out.partition("What each step made")[0].splitlines() == expected
    assert status == 0 and "y = 9" in out
    assert 'File "m.ipynb, cell 9", line 2' in error
    assert "code cells 9, 10 failed" in error


@pytest.mark.parametrize(
    "cell",
    [
        "! pip install x",
        "!touch ran",
        "g = !touch ran",
        "pip install x",
        "%pip install \\\n  x",
        "%matplotlib inline",
        "%%bash\ntouch ran",
        "get_ipython().system('touch ran')",
        "len?",
        "%%time\nx = 1",
        "%time x = 1",
    ],
)
def test_ipythons_syntax_is_read_and_no_shell_command_runs(run, cell, tmp_path):
    status, out, error = run(cell, PASS)
    assert (status, error) == (0, "") and "y = 9" in out
    assert not (tmp_path / "ran").exists()


def test_a_row_has_its_cell_and_line(run):
    first = "from tinygrad_nn import Value\nw = Value(3)"
    out = run(first, "%time y = w * w\ny.backward()")[1]
    assert re.search(r"cell 1\n +1 +2 +w = .*\n +cell 2\n +2 +1 +y = w \* w", out)
    assert "backward pass 1, from model.ipynb, cell 2, line 2." in out


def test_a_failed_cell_does_not_hide_that_there_is_no_pass(run):
    status, _, error = run("1 / 0", "x = 1")
    assert status == 2
    assert "code cell 1 failed" in error and "never called backward()" in error


def test_one_missing_package_leaves_the_cells_other_imports(run):
    status, out, _ = run("import no_such_plots\nimport math", f"math.pi\n{PASS}")
    assert status == 0 and "y = 9" in out
