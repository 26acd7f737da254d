"""Read the Python in a script or a notebook."""

import ast
import json
import linecache
import re
import warnings
from importlib.util import decode_source
from pathlib import Path
from typing import NamedTuple

ENDINGS = (".py", ".ipynb")
_MAGIC = re.compile(
    r"^([ \t]*)(?:(%time )|[%!](?![ =]).*|\?+[\w.]+$|[\w.]+\?+$)", re.MULTILINE
)


class CodeCell(NamedTuple):
    """A script is one cell."""

    name: str  # for tracebacks
    text: str

    def parse(self) -> ast.Module:
        """Leave out IPython's own commands, such as %matplotlib, !pip and Value?."""
        text = self.text
        if text.lstrip().startswith("%%") and not re.match(
            r"\s*%%(time|capture)\b", text
        ):
            text = ""
        try:
            with warnings.catch_warnings(action="ignore"):
                ast.parse(text)
        except SyntaxError:
            text = _MAGIC.sub(
                lambda found: found[1] + ("" if found[2] else "pass"), text
            )
        linecache.cache[self.name] = (
            len(text),
            None,
            text.splitlines(keepends=True),
            self.name,
        )
        return ast.parse(text, self.name)


def read_cells(path: Path) -> list[CodeCell]:
    try:
        content = path.read_bytes()
        if path.suffix.lower() != ".ipynb":
            return [CodeCell(str(path.resolve()), decode_source(content))]
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}") from None
    except (SyntaxError, UnicodeError):
        raise ValueError(f"Python cannot read {path.name}: save it as UTF-8") from None
    try:
        cells = [x for x in json.loads(content)["cells"] if x["cell_type"] == "code"]
        texts = ["".join(cell["source"]) for cell in cells]
    except (ValueError, LookupError, TypeError):
        raise ValueError(
            f"{path.name} is cut short, or is not a Jupyter notebook"
        ) from None
    return [CodeCell(f"{path.name}, cell {k}", text) for k, text in enumerate(texts, 1)]
