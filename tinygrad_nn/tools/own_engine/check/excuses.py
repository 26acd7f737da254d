"""Tell which errors come from this computer or from us, and so are no mistake."""

import ast
import linecache
import re
import traceback
from collections.abc import Callable
from contextlib import suppress

from tinygrad_nn.tools.formatting import printable, shorten
from tinygrad_nn.tools.recording.code_cells import texts_of_program

# Gives the reason why an error is no mistake of the engine's, or "" if it is one.
Excuse = Callable[[BaseException | None], str]


def excuse_for(error: BaseException | None) -> str:
    """Excuse a package that is not installed here, and memory that ran out."""
    if isinstance(error, MemoryError):
        return "it needs more memory than the check has"
    failed = ""
    if isinstance(error, ImportError):
        failed = str(error)
    elif isinstance(error, NameError | AttributeError | TypeError):
        failed = _optional_import_behind(error)
    if failed:
        return printable(shorten(f"an import fails on this computer: {failed}", 200))
    return ""


def _optional_import_behind(error: BaseException) -> str:
    """Give the import in a `try` that left a name on the failing line None or unset."""
    steps = list(traceback.walk_tb(error.__traceback__))
    if not steps:
        return ""
    frame, line_number = steps[-1]
    file = frame.f_code.co_filename
    imports = _optional_imports(file)
    for name in re.findall(r"\w+", linecache.getline(file, line_number)):
        if name in imports and frame.f_globals.get(name) is None:
            return imports[name]
    return ""


def _optional_imports(file: str) -> dict[str, str]:
    """Give each import in a `try` at the top of a program, by the name that it sets."""
    statements: list[ast.stmt] = []
    for text in texts_of_program(file):
        with suppress(SyntaxError):  # a notebook may have unfinished cells
            statements += ast.parse(text).body

    imports = {}
    for attempt in statements:
        if isinstance(attempt, ast.Try):
            for statement in attempt.body:
                if isinstance(statement, ast.Import | ast.ImportFrom):
                    for alias in statement.names:
                        name = alias.asname or alias.name.partition(".")[0]
                        imports[name] = ast.unparse(statement)
    return imports
