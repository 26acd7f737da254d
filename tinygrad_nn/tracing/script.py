"""Run a script or a notebook as Python would, up to one of its calls of backward()."""

import json
import linecache
import os
import re
import sys
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from types import CodeType, ModuleType

from ..engine import Value
from ..support.formatting import counted
from ..support.libraries import is_users_file
from .source import Tracker, note_variables, restoring_hooks

ENDINGS = (".py", ".ipynb")
_MAGIC = re.compile(r"^([ \t]*)(?:(%time )|[%!](?![ =]).*)", re.MULTILINE)


class ScriptError(ValueError):
    def __init__(self, message: str, users_traceback: str = "") -> None:
        super().__init__(message)
        self.users_traceback = users_traceback


class _Reached(BaseException):
    """Ends the script. `except Exception` does not catch it."""


def run_to_backward(path: Path, arguments: Sequence[str] = (), number: int = 1) -> Value:
    """Give the root of the script's backward pass of that `number`, counted from 1.

    Lines are tracked only from the pass before it on, so the others run at full speed.
    """
    cells, backward = _cells(path), Value.backward
    calls, roots, tracker = 0, list[Value](), Tracker(sys._getframe())

    def counting_backward(root: Value) -> None:
        nonlocal calls
        if not roots:
            backward(root)
            calls += 1
            if calls == number - 1:
                tracker.start()
            if calls != number:
                return
            note_variables()
            roots.append(root)
        raise _Reached

    try:
        Value.backward = counting_backward  # type: ignore[method-assign, assignment]
        with restoring_hooks(), _as_main(path, arguments) as scope:
            if number == 1:
                tracker.start()
            for cell in cells:
                exec(cell, scope)
    except _Reached:
        pass
    except SystemExit as exit:
        if exit.code and not roots:
            raise ScriptError(f"{path.name} exited before that backward(): {exit.code}") from None
    except Exception as error:
        if not roots:
            raise _failure(path, error) from None
    finally:
        Value.backward = backward  # type: ignore[method-assign]
    if roots:
        return roots[0]
    if calls:
        raise ScriptError(f"{path.name} calls backward() only {counted(calls, 'time')}")
    raise ScriptError(
        f"{path.name} ran to its end, and never called backward() on a Value of tinygrad_nn"
        " (fit does not, with native=True)"
    )


def _failure(path: Path, error: Exception) -> ScriptError:
    report = traceback.TracebackException.from_exception(error)
    while report.stack and not is_users_file(report.stack[0].filename):
        del report.stack[0]
    report.stack[:] = [frame for frame in report.stack if frame.filename != __file__]
    return ScriptError(f"{path.name} stopped with the error above", "".join(report.format()))


@contextmanager
def _as_main(path: Path, arguments: Sequence[str]) -> Iterator[dict[str, object]]:
    main = ModuleType("__main__")
    main.__file__ = str(path.resolve())
    if path.suffix.lower() == ".ipynb":
        vars(main)["display"] = print  # a notebook has it without an import
    before, folder = (sys.argv, sys.path, sys.modules["__main__"]), os.getcwd()
    sys.argv, sys.path = [str(path), *arguments], [str(path.resolve().parent), *sys.path]
    sys.modules["__main__"] = main
    try:
        yield vars(main)
    finally:
        sys.argv, sys.path, sys.modules["__main__"] = before
        os.chdir(folder)


def _cells(path: Path) -> Iterator[CodeType]:
    """Each is compiled when its turn comes, since those after the pass may well be unfinished."""
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ScriptError(f"cannot read {path}: {error.strerror}") from None
    if path.suffix.lower() != ".ipynb":
        return (compile(text, path.resolve(), "exec", dont_inherit=True) for text in [content])
    try:
        cells = [x for x in json.loads(content)["cells"] if x["cell_type"] == "code"]
        texts = ["".join(cell["source"]) for cell in cells]
    except (ValueError, LookupError, TypeError):
        raise ScriptError(f"{path.name} is cut short, or is not a Jupyter notebook") from None
    return (_compiled(text, f"{path.name}, cell {k}") for k, text in enumerate(texts, 1))


def _compiled(text: str, name: str) -> CodeType:
    """Leave out IPython's own commands, such as %matplotlib and !pip."""
    if text.lstrip().startswith("%%") and not re.match(r"\s*%%(time|capture)\b", text):
        text = ""
    try:
        code = compile(text, name, "exec", dont_inherit=True)
    except SyntaxError:
        text = _MAGIC.sub(lambda found: found[1] + ("" if found[2] else "pass"), text)
        code = compile(text, name, "exec", dont_inherit=True)
    linecache.cache[name] = len(text), None, text.splitlines(keepends=True), name
    return code
