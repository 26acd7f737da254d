"""Run or check the learner's code.

Each request gets a new Python, so nothing is cleaned up.
"""

import atexit
import base64
import sys
import traceback
from collections.abc import Callable
from pathlib import Path

from tinygrad_nn import check_engine
from tinygrad_nn.tools.cli.scripts import ScriptRun, users_traceback
from tinygrad_nn.tools.formatting import file_and_line
from tinygrad_nn.tools.live.app import explained
from tinygrad_nn.tools.overlay import Overlay
from tinygrad_nn.tools.recording.code_cells import read_cells
from tinygrad_nn.tools.recording.passes import Place
from tinygrad_nn.tools.recording.script import Script, restoring_process
from tinygrad_nn.tools.viz.player import Player, player
from tinygrad_nn.tools.viz.player.layout import Json
from tinygrad_nn.tools.viz.run_report.run_page import run_page
from tinygrad_nn.tools.viz.run_report.run_report import RunReport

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
    path = _unpack(request)
    in_editor = {cell.name for cell in read_cells(path)}  # as a traceback calls them
    folder = Path.cwd()
    given = {file: file.read_bytes() for file in folder.iterdir()}
    wanted = None if request["backward"] == "last" else request["backward"]

    players: list[Player] = []

    def show(overlay: Overlay) -> None:
        players.append(player(overlay))
        tell(players[0].html)

    run = ScriptRun(Script(path), show, wanted)
    with restoring_process():
        run.run()
        if sys.platform == "emscripten":  # this Python is dropped, and never exits
            atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    report = RunReport(run.record)
    if not report.is_empty and run.passes.count > 0:
        command = f"tinygrad-nn {path.name} --backward N"
        shown = players[0] if players else None
        tell(run_page(report, shown, run.shown_number, command))

    reply: Json = {
        "faults": [_described(error, in_editor) for error in run.errors.values()],
        "places": [_choice(place) for place in run.passes.places.values()],
        "written": _written(folder, given),
    }
    if run.last_word is not None and run.last_word.mistakes():
        reply["note"] = run.last_word.text()
    elif run.show_error is not None:
        reply["note"] = f"The pass cannot be shown: {explained(run.show_error)}."
    elif run.problem():
        reply["note"] = f"{run.problem()}."
        if run.passes.count == 0:
            reply["note"] += " To play a pass, add a line such as loss.backward()."
    return reply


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


def _choice(place: Place) -> Json:
    """Give a line that calls backward(), for the page to offer its passes."""
    return {
        "where": place.where,
        "count": place.count,
        "first": place.first,
        "last": place.last,
    }


def _unpack(request: Json) -> Path:
    """All the learner's files are there, so that one can import another."""
    for name, text in request["files"].items():
        files.write(name, text)
    return Path(request["name"])


def _described(cause: BaseException, in_editor: set[str]) -> Json:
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
        "traceback": ""
        if isinstance(cause, SystemExit)
        else users_traceback(cause).replace(f"{Path.cwd()}/", ""),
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
