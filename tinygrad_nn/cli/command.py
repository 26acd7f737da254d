"""The tinygrad-nn command."""

import argparse
import io
import os
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from ..checking.gradients import gradcheck
from ..engine import Value
from ..formatting import printable
from ..ops import NumericError
from ..viz.graph import draw
from ..viz.picture import IMAGE_FORMATS
from ..viz.player import player
from ..viz.text import explain
from .formula import Formula
from .syntax import MAX_LENGTH, FormulaError

EXAMPLE = ["z = w*x + b; y = tanh(z)", "w=-3", "x=2", "b=6.88"]
FORMATS = ("html", *IMAGE_FORMATS, "dot", "gv")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {printable(message)}\n")


def _parser() -> _Parser:
    parser = _Parser(
        prog="tinygrad-nn",
        allow_abbrev=False,
        description="Differentiate a formula, and show how. With no formula, run an example.",
        epilog='example: tinygrad-nn "h = relu(w*x); loss = (h - y)^2" w=2 x=3 y=5 -o graph.svg',
    )
    add = parser.add_argument
    add("formula", nargs="?", help=f"statements separated by ; (at most {MAX_LENGTH} characters)")
    add("settings", nargs="*", metavar="name=number", help="a value for each variable")
    add(
        "-o",
        "--output",
        metavar="FILE",
        help=f"write the player or the picture: .{', .'.join(FORMATS)}",
    )
    add("--step", action="store_true", help="wait for Enter before each line")
    add("--check", action="store_true", help="check the gradients against measured slopes")
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    parser = _parser()
    options = parser.parse_intermixed_args(map(_shield, sys.argv[1:] if argv is None else argv))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(options)
    except BrokenPipeError:  # as in `| head`; Python would complain again when it exits
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except KeyboardInterrupt:
        return 130
    except (FormulaError, NumericError, OSError, RuntimeError) as error:
        parser.error(str(error))


def _shield(argument: str) -> str:
    """Put a space before a formula's leading minus, so that it is not taken for an option."""
    is_option = re.fullmatch(r"-[oh]|--[a-z]{2,}(=.*)?|--", argument)
    return f" {argument}" if argument.startswith("-") and not is_option else argument


def _run(options: argparse.Namespace) -> int:
    text, *settings = EXAMPLE if options.formula is None else [options.formula, *options.settings]
    formula = Formula(text, settings)
    root = formula()
    root.backward()
    if options.output is not None:
        _write(root, Path(options.output).expanduser())

    if options.formula is None:
        print(f'Example: tinygrad-nn "{text}" {" ".join(settings)}\n')
    _explain(root, options.step)
    print(f"\n{root.label} = {root.data:.10g}")
    for variable in formula.variables:
        print(f"{variable.label}.grad = {variable.grad:.10g}")
    failed = False
    if options.check and formula.variables:
        report = gradcheck(formula, formula.variables)
        print(f"\nGradient check\n{report}")
        failed = report.verdict == "fail"
    if options.output is not None:
        print(f"\nWrote {options.output}")
    sys.stdout.flush()
    return int(failed)


def _explain(root: Value, stepping: bool) -> None:
    plain = not (sys.stdout.encoding or "utf-8").lower().startswith("utf")
    if not stepping:
        print(explain(root, ascii=plain))
        return
    print("Press Enter for each line, or q and Enter for all the rest.\n")
    for line in explain(root, max_lines=sys.maxsize, ascii=plain).splitlines():
        if stepping and line.startswith(" "):
            print(line, end="", flush=True)
            answer = sys.stdin.readline()
            stepping = answer != "" and answer.strip().lower() != "q"
            if not (answer and sys.stdin.isatty() and sys.stdout.isatty()):
                print()  # on a terminal, the Enter has ended the line
        else:
            print(line)


def _write(root: Value, path: Path) -> None:
    format = path.suffix[1:].lower()
    if format not in FORMATS:
        raise OSError(f"cannot write {path}: its name must end in .{', .'.join(FORMATS)}")
    if format in IMAGE_FORMATS:
        content = draw(root).pipe(format)
    else:
        content = (player(root).html if format == "html" else draw(root).source).encode()
    try:
        path.write_bytes(content)
    except OSError as error:
        raise OSError(f"cannot write {path}: {error.strerror}") from None
