"""Check the engine in a file, in a process of its own.

That is no sandbox. Pyodide has no such processes.
"""

import os
import pickle
import platform
import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from importlib import import_module
from itertools import takewhile
from pathlib import Path
from tempfile import TemporaryDirectory
from types import ModuleType
from typing import Any

from tinygrad_nn.tools.formatting import printable, shorten
from tinygrad_nn.tools.own_engine.check.engine_file import (
    Definition,
    EngineFile,
    Unreadable,
)
from tinygrad_nn.tools.own_engine.check.examination import examine
from tinygrad_nn.tools.own_engine.check.excuses import excuse_for
from tinygrad_nn.tools.own_engine.check.findings import EngineReport, Finding
from tinygrad_nn.tools.own_engine.check.op_forms import Form
from tinygrad_nn.tools.own_engine.check.required_ops import required_forms
from tinygrad_nn.tools.own_engine.interface import short_name

SECONDS = 15  # of the processor's time, which does not depend on how busy it is
PATIENCE = 8  # times as long by the clock, after which we give no verdict
GIGABYTES = 2


def check_file(path: Path, required: Sequence[Form]) -> EngineReport:
    if not path.is_file():
        kind = "is a folder: give one file" if path.is_dir() else "does not exist"
        raise FileNotFoundError(f"{path} {kind}")
    check = _check_here if platform.system() == "Emscripten" else _check_in_a_process
    return replace(check(path, required), file=str(path))


def _check_in_a_process(path: Path, required: Sequence[Form]) -> EngineReport:
    environment = {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))}
    environment |= {
        "PYTHONBREAKPOINT": "0",
        "MPLBACKEND": "Agg",
        "OPENBLAS_NUM_THREADS": "1",
    }
    with TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        result = Path(folder, "report")
        command = [
            sys.executable,
            "-B",
            "-m",
            __name__,
            str(path.resolve()),
            str(result),
            str(SECONDS),
        ]
        try:
            status = subprocess.call(
                [*command, *(form.write() for form in required)],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd=folder,
                env=os.environ | environment,
                timeout=SECONDS * PATIENCE,
            )
        except subprocess.TimeoutExpired:
            reason = (
                f"nothing was checked: after {SECONDS * PATIENCE} s it was still "
                "waiting for something, or this computer is too busy"
            )
            return EngineReport("unsure", reason)
        if hasattr(signal, "SIGXCPU") and status == -signal.SIGXCPU:
            return _unchecked(
                f"it was still running after {SECONDS} s of processor time"
            )
        if not result.exists():
            # The system, a library or our limit on memory may as well have ended it.
            return _unchecked(f"Python ended, with status {status}")
        report: EngineReport = pickle.loads(result.read_bytes())
        return report


def _unchecked(cause: str) -> EngineReport:
    return EngineReport("unsure", f"nothing was checked: {printable(cause)}")


def _fault(cause: str) -> EngineReport:
    finding = Finding("file", (), "", "", printable(shorten(cause, 300)))
    return EngineReport("fail", "no engine could be run from it", (finding,))


def _check_here(path: Path, required: Sequence[Form]) -> EngineReport:
    try:
        file = EngineFile(path)
    except Unreadable as error:
        return _fault(str(error))
    except OSError as error:
        return _unchecked(str(error))
    scope, errors = _defined(file, path)
    excuse = partial(_excuse, file, errors)

    reports = []
    for name in sorted(file.classes, key=lambda name: name != "Value"):
        definition = file.classes[name]
        # The class itself, or a line that adds to it.
        parts = [x for x in errors if name in x.sets | x.changes or x.adds_to(name)]
        excuses = [_excuse_for_failing(file, errors, part) for part in parts]
        if definition in errors and not excuses[parts.index(definition)]:
            cause = f"at {definition.where}, raises {errors[definition]!r}"
            report = _fault(f"Defining {short_name(name)}, {cause}")
        elif any(excuses):
            report = _unchecked(max(excuses, key=bool))
        else:
            report = examine(scope[name], required, excuse)
            report = replace(report, reason=f"{report.reason} ({definition.where})")
        reports.append((scope.get(name), report))
    if not reports:
        return EngineReport(
            "unsure", "nothing was checked: it has no class like an engine's"
        )
    cls, first = next(
        (pair for pair in reports if pair[1].verdict != "unsure"), reports[0]
    )
    # Of an engine's classes, such as Constant and Variable, only some are leaves with a
    # gradient.
    kin = (report for other, report in reports if report and _are_siblings(cls, other))
    return first or next(kin, first)


def _defined(
    file: EngineFile, path: Path
) -> tuple[dict[str, Any], dict[Definition, BaseException]]:
    """Give the file's variables once its engine is defined, and what failed in that."""
    module = _imported_from_its_package(file, path)
    if module is not None:
        return vars(module), {}
    scope = vars(_module_for(path))
    errors: dict[Definition, BaseException] = {}
    for definition in file.needed():
        try:
            definition.run(scope)
        except (Exception, SystemExit) as error:
            # It may be of no account, as a plotting import is.
            errors[definition] = error
    return scope, errors


def _imported_from_its_package(file: EngineFile, path: Path) -> ModuleType | None:
    """Import a file as its author would, if its engine needs the rest of its package.

    That may import the file in turn, which would else define a second class.
    """
    packages = list(takewhile(lambda x: (x / "__init__.py").exists(), path.parents))
    if not packages or not file.imports_from(packages[-1].name):
        return None
    root = packages[-1].parent
    parts = path.relative_to(root).with_suffix("").parts
    sys.path.insert(0, str(root))  # before any installed package of that name
    try:
        module = import_module(".".join(parts).removesuffix(".__init__"))
    except (Exception, SystemExit):  # run piece by piece, it says which piece fails
        return None
    return module if vars(module).keys() >= file.classes.keys() else None


def _are_siblings(a: object, b: object) -> bool:
    is_class = isinstance(a, type) and isinstance(b, type)
    return is_class and getattr(a, "__bases__") == getattr(b, "__bases__") != (object,)  # noqa: B009


def _excuse(
    file: EngineFile,
    errors: dict[Definition, BaseException],
    error: BaseException | None,
) -> str:
    """Also excuse a name that Python would have bound on the author's computer."""
    found = re.match(r"name '(\w+)' is not defined", str(error))
    if not isinstance(error, NameError) or not found:
        return excuse_for(error)
    for definition in errors:
        if found[1] in definition.sets or definition.imports_all:
            others = {x: errors[x] for x in errors if x is not definition}
            if reason := _excuse_for_failing(
                file, others, definition, errors[definition]
            ):
                return reason
    for definition in file.left_out():
        if found[1] in definition.binds:
            return f"it needs {found[1]} from {definition.where}, which we do not run"
    return ""


def _excuse_for_failing(
    file: EngineFile,
    errors: dict[Definition, BaseException],
    definition: Definition,
    error: BaseException | None = None,
) -> str:
    """A statement runs here without its author's packages, files and keyboard."""
    error = error or errors[definition]
    if isinstance(error, ImportError | OSError | EOFError):
        cause = f"{definition.where} fails on this computer: {error}"
        return printable(shorten(cause, 300))
    return _excuse(file, errors, error)


def _module_for(path: Path) -> ModuleType:
    """Its neighbours come before installed packages, as they do for its author.

    They come after Python's own, so that one student's random.py is not another's.
    """
    installed = [i for i, x in enumerate(sys.path) if x.endswith("-packages")]
    sys.path.insert(min(installed, default=len(sys.path)), str(path.parent))
    sys.path.append(str(path.parent.parent))
    module = sys.modules["submission"] = ModuleType("submission")
    module.__file__, module.__package__ = str(path), path.parent.name
    return module


if __name__ == "__main__":
    _, submitted, destination, seconds, *ops = sys.argv
    with suppress(ImportError, ValueError):  # only Linux keeps to all these limits
        import resource

        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_CPU, (int(seconds), int(seconds) + 1))
        resource.setrlimit(resource.RLIMIT_DATA, (GIGABYTES << 30,) * 2)
    found = _check_here(Path(submitted), required_forms(ops))
    Path(destination).write_bytes(pickle.dumps(found))
    os._exit(0)  # without waiting for any thread that the file has started
