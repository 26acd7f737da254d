"""The editor holds text. A line such as "# %% cell 3" starts a notebook's cell."""

import base64
import json
import re
from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

from tinygrad_nn.tools.recording.code_cells import read_cells

_MARK = re.compile(r"# %% cell\b")


def read(name: str, content: str) -> str:
    """The editor's text for a script or a notebook, which arrives in base 64."""
    with TemporaryDirectory() as folder:
        path = Path(folder, name)
        path.write_bytes(base64.b64decode(content))
        cells = read_cells(path)
    if not _is_notebook(name):
        return cells[0].text
    if not cells:
        raise ValueError(f"{name} has no code cells")
    return "\n".join(f"# %% cell {k}\n{cell.text}\n" for k, cell in enumerate(cells, 1))


def write(name: str, text: str) -> None:
    """A notebook's cells begin with empty lines, to keep the editor's line numbers."""
    if _is_notebook(name):
        text = _notebook(
            "\n" * above + source for above, source in _cells(text).items()
        )
    Path(name).write_text(text, encoding="utf-8")


def exported(text: str) -> str:
    """As a notebook that Jupyter opens."""
    return _notebook(source.rstrip() for source in _cells(text).values())


def _notebook(sources: Iterable[str]) -> str:
    unrun: dict[str, object] = {
        "cell_type": "code",
        "metadata": {},
        "execution_count": None,
        "outputs": [],
    }
    cells = [{"source": source} | unrun for source in sources]
    return json.dumps(
        {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    )


def _cells(text: str) -> dict[int, str]:
    """Each cell's source, by the number of lines above it."""
    cells, start = {0: ""}, 0
    for number, line in enumerate(text.split("\n"), 1):
        if _MARK.match(line):
            cells[start := number] = ""
        else:
            cells[start] += f"{line}\n"
    return {start: source for start, source in cells.items() if start or source.strip()}


def _is_notebook(name: str) -> bool:
    return name.lower().endswith(".ipynb")
