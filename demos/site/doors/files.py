"""The editor holds text. In a notebook's, a line such as "# %% cell 3" starts each cell."""

import base64
import json
import re
from pathlib import Path
from tempfile import TemporaryDirectory

from tinygrad_nn.support.scripts import read_cells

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
    if _is_notebook(name):
        cells = [{"cell_type": "code", "source": source} for source in _cells(text).values()]
        text = json.dumps({"cells": cells})
    Path(name).write_text(text, encoding="utf-8")


def lines_above(name: str, text: str) -> dict[str, int]:
    """For each file name that a traceback may give, how far down the editor its code begins."""
    starts = _cells(text) if _is_notebook(name) else [0]
    return {cell.name: start for cell, start in zip(read_cells(Path(name)), starts, strict=True)}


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
