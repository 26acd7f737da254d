"""Run a script or notebook as Python would, and catch one of its backward() calls."""

import ast
import os
import sys
import traceback
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.tools import recording
from tinygrad_nn.tools.formatting import counted
from tinygrad_nn.tools.overlay import Overlay
from tinygrad_nn.tools.own_engine import following
from tinygrad_nn.tools.own_engine.following.comparison import (
    Comparison,
    compare,
)
from tinygrad_nn.tools.own_engine.following.follower import running
from tinygrad_nn.tools.own_engine.following.watching import Watch, watching
from tinygrad_nn.tools.recording.code_cells import CodeCell, read_cells
from tinygrad_nn.tools.recording.tracker import Tracker, note_variables, restoring_hooks
from tinygrad_nn.tools.recording.user_code import is_users_file
from tinygrad_nn.tools.viz.graph.description import overlay_of

_LOOK = "__look_for_engines__"
_GRADCHECK, _FIT = (
    "tinygrad_nn.tools.checking.end_to_end",
    "tinygrad_nn.tools.training.trainer",
)
# A user's traceback leaves out the code that only watches the script.
_OBSERVERS = (__file__, *recording.__path__, *following.__path__)
_ONE_ROW = "This pass is for one row of the data, since fit takes a pass for each row."


class ScriptError(ValueError):
    def __init__(self, message: str, users_traceback: str = "") -> None:
        super().__init__(message)
        self.users_traceback = users_traceback


class NoBackward(ScriptError):
    """The script ran to its end with no backward pass."""


class _Reached(BaseException):
    """Ends the script. `except Exception` does not catch it."""


def run_to_backward(
    path: Path, arguments: Sequence[str] = (), number: int = 1
) -> Overlay:
    """Give the script's backward pass of that `number`.

    With its own engine, it is beside ours.
    """
    found: list[Overlay] = []
    if problems := run_script(
        path, lambda x: found.append(overlay_of(x)), arguments, number, False
    ):
        raise problems[0]
    return found[0]


def run_script(
    path: Path,
    show: Callable[[object], None],
    arguments: Sequence[str],
    number: int,
    to_end: bool,
) -> list[ScriptError]:
    """Hand `show` the root of the backward pass of that `number`, from 1.

    Give what went wrong. Lines are tracked only from the pass before it on, so the
    others run at full speed. With `to_end`, the script goes on after `show`, which sees
    the numbers before training moves them, and a notebook goes on after a cell that
    fails.
    """
    cells, backward = read_cells(path), Value.backward
    calls, roots, tracker = 0, list[object](), Tracker(sys._getframe())

    def count_pass(root: object) -> None:
        nonlocal calls
        calls += 1
        if calls == number - 1:
            tracker.start()
            watch.see_ops()
        if calls == number:
            note_variables()
            roots.append(root)
        if roots and not to_end:
            raise _Reached
        if calls == number:
            scope[_LOOK] = lambda: None
            tracking.close()
            show(root)

    def counting_backward(root: Value) -> None:
        if to_end or not roots or running.get() is None:
            backward(root)
        caller = sys._getframe(1).f_globals.get("__name__")
        # A check's passes do not count.
        if running.get() is not None and caller != _GRADCHECK:
            count_pass(Overlay(root, remarks=[_ONE_ROW]) if caller == _FIT else root)

    with _as_main(path, arguments) as scope, ExitStack() as tracking:
        tracking.enter_context(restoring_hooks())
        watch = tracking.enter_context(watching(scope, count_pass))
        scope[_LOOK], watch.sees_ops = watch.look, number == 1
        tracking.callback(setattr, Value, "backward", backward)
        Value.backward = counting_backward  # type: ignore[method-assign, assignment]
        if number == 1:
            tracker.start()
        errors = _run_cells(cells, scope, to_end)
        if errors and not roots and (mistake := _mistake_behind(watch)):
            roots.append(mistake)
            if to_end:
                show(mistake)
        # Show it here, since their code may yet import from the script's folder.
        if roots and not to_end:
            show(roots[0])
            return []
        problems = [_stopped_by(error, path) for error in errors]
    if not calls and not errors:
        engines = "a Value of tinygrad_nn or of an engine that could be followed"
        return [
            NoBackward(
                f"{path.name} ran to its end, and never called backward() on {engines}"
            )
        ]
    if 0 < calls < number:
        problems.append(
            ScriptError(f"{path.name} calls backward() only {counted(calls, 'time')}")
        )
    return problems


def _run_cells(
    cells: list[CodeCell], scope: dict[str, Any], past_errors: bool
) -> list[BaseException]:
    """A notebook's other cells may well do without one that fails, such as a plot."""
    errors: list[BaseException] = []
    for cell in cells:
        try:
            exec(_compiled(cell), scope)
        except _Reached:
            break
        except SystemExit as exit:
            errors += [exit] if exit.code else []
            break
        except Exception as error:
            errors.append(error)
            if not past_errors or cell is cells[-1]:
                break
            if isinstance(error, ImportError):
                _import_what_there_is(cell, scope)
    return errors


def _import_what_there_is(cell: CodeCell, scope: dict[str, Any]) -> None:
    for each in cell.parse().body:
        if isinstance(each, ast.Import | ast.ImportFrom):
            with suppress(Exception):
                exec(ast.unparse(each), scope)


def _mistake_behind(watch: Watch) -> Comparison | None:
    """If a mistake in the script's own engine stopped it, give its first wrong step."""
    for follower in watch.followers.values():
        if stop := follower.failure or follower.stopped_at:
            note_variables()
            if (comparison := compare(stop)).wrong:
                return comparison
    return None


def _stopped_by(error: BaseException, path: Path) -> ScriptError:
    if isinstance(error, SystemExit):
        problem = ScriptError(
            f"{path.name} exited before that backward(): {error.code}"
        )
    else:
        problem = ScriptError(
            f"{path.name} stopped with the error above", _users_traceback(error)
        )
    problem.__cause__ = error
    return problem


def _users_traceback(error: BaseException) -> str:
    report = traceback.TracebackException.from_exception(error)
    while report.stack and not is_users_file(report.stack[0].filename):
        del report.stack[0]
    report.stack[:] = [
        frame for frame in report.stack if not frame.filename.startswith(_OBSERVERS)
    ]
    return "".join(report.format())


@contextmanager
def _as_main(path: Path, arguments: Sequence[str]) -> Iterator[dict[str, Any]]:
    main = ModuleType("__main__")
    main.__file__ = str(path.resolve())
    if path.suffix.lower() == ".ipynb":
        vars(main)["display"] = print  # a notebook has it without an import
    before, folder = (sys.argv, sys.path, sys.modules["__main__"]), os.getcwd()
    sys.argv, sys.path = (
        [str(path), *arguments],
        [str(path.resolve().parent), *sys.path],
    )
    sys.modules["__main__"] = main
    try:
        yield vars(main)
    finally:
        sys.argv, sys.path, sys.modules["__main__"] = before
        os.chdir(folder)


def _compiled(cell: CodeCell) -> CodeType:
    """Look for an engine after each statement that may define, import or change one."""
    tree = cell.parse()
    blocks = [
        (x, getattr(x, field, None))
        for x in ast.walk(tree)
        for field in ("body", "orelse")
    ]
    for owner, block in blocks:
        for i, each in reversed([*enumerate(block if isinstance(block, list) else [])]):
            is_definition = isinstance(each, ast.ClassDef | ast.Import | ast.ImportFrom)
            is_preamble = (
                i == 0 and isinstance(each, ast.Expr) and ast.get_docstring(tree)
            )
            is_preamble = is_preamble or getattr(each, "module", None) == "__future__"
            if (is_definition or owner is tree) and not is_preamble:
                look = ast.Expr(ast.Call(ast.Name(_LOOK, ast.Load()), [], []))
                block.insert(i + 1, ast.copy_location(look, each))  # type: ignore[union-attr]
    return compile(
        ast.fix_missing_locations(tree), cell.name, "exec", dont_inherit=True
    )
