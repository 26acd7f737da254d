"""Run or check the learner's code.

Each request gets a new Python, so nothing is cleaned up.
"""

import base64
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from tinygrad_nn import check_engine, player
from tinygrad_nn.tools.cli.scripts import NoBackward, run_script
from tinygrad_nn.tools.formatting import file_and_line
from tinygrad_nn.tools.live.app import explained
from tinygrad_nn.tools.recording.code_cells import read_cells
from tinygrad_nn.tools.viz.player.layout import Json

from . import files

_ADVICE = {
    ModuleNotFoundError: (
        "This site has only Python's standard library, tinygrad_nn and your own files. "
        "Take out what needs anything else, or run it on your computer."
    ),
    MemoryError: (
        "Python ran out of memory. Look for a list or a graph that keeps growing."
    ),
    EOFError: "A script cannot ask for input here, so write the answer in the code.",
}
_FOR_MICROGRAD = (
    "This site has no micrograd. For its Value, write: from tinygrad_nn import Value"
)


def run(request: Json, tell: Callable[[str], None]) -> Json:
    path, faults, reply = _unpack(request), [], Json()
    in_editor = {cell.name for cell in read_cells(path)}  # as a traceback calls them
    folder = Path.cwd()
    given = {file: file.read_bytes() for file in folder.iterdir()}

    def show(root: object) -> None:
        try:
            tell(player(root).html)
        except Exception as error:  # the script is not to blame, so it goes on
            reply["note"] = f"The pass cannot be shown: {explained(error)}."

    for problem in run_script(path, show, (), request["backward"], to_end=True):
        if cause := problem.__cause__:
            faults.append(_described(cause, problem.users_traceback, in_editor))
        elif isinstance(problem, NoBackward):
            reply["note"] = (
                f"{problem}. To play a pass, add a line such as loss.backward()."
            )
        else:
            reply["note"] = f"{problem}."
    sys.stdout.flush()
    sys.stderr.flush()
    return reply | {"faults": faults, "written": _written(folder, given)}


def check(request: Json) -> Json:
    report = check_engine(_unpack(request), require=request["require"])
    findings = [
        {"title": x.title, "program": x.program, "result": x.result, "why": x.why}
        for x in report.findings
    ]
    words = {
        "verdict": report.verdict,
        "reason": report.reason,
        "advice": report.advice,
    }
    return words | {"findings": findings, "notes": report.notes}


def _unpack(request: Json) -> Path:
    """All the learner's files are there, so that one can import another."""
    for name, text in request["files"].items():
        files.write(name, text)
    return Path(request["name"])


def _described(cause: BaseException, users_traceback: str, in_editor: set[str]) -> Json:
    """The error, at the last line in the editor that led to it."""
    places = [(x.filename, x.lineno) for x in traceback.extract_tb(cause.__traceback__)]
    if isinstance(cause, SyntaxError):
        places.append((cause.filename or "", cause.lineno))
    lines = [line for file, line in places if file in in_editor and line]
    words = cause.msg if isinstance(cause, SyntaxError) else str(cause)
    own = [
        place
        for place in places
        if place[0] in in_editor or Path(place[0]).parent == Path.cwd()
    ]
    if own and own[-1][0] not in in_editor:  # in a file that it imports
        words += f" (in {file_and_line(*own[-1])})"
    lacks_micrograd = (
        isinstance(cause, ModuleNotFoundError) and cause.name == "micrograd"
    )
    return {
        "message": ": ".join(filter(None, [type(cause).__name__, words])),
        "line": lines[-1] if lines else None,
        "traceback": users_traceback.replace(f"{Path.cwd()}/", ""),
        "advice": _FOR_MICROGRAD if lacks_micrograd else _ADVICE.get(type(cause), ""),
    }


def _written(folder: Path, given: dict[Path, bytes]) -> list[Json]:
    """Such as a picture that the script has saved."""
    found = (x for x in sorted(folder.rglob("*")) if x.is_file() and x.suffix != ".pyc")
    new = (x for x in found if x.read_bytes() != given.get(x))
    return [
        {"name": x.name, "base64": base64.b64encode(x.read_bytes()).decode()}
        for x in new
    ]
