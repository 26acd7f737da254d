"""Find the statement that a frame is running.

It is read from the source that Python keeps for tracebacks.
"""

import ast
import linecache
import os
import textwrap
import warnings
from collections import defaultdict
from dataclasses import dataclass
from itertools import islice
from types import CodeType, FrameType
from typing import Literal

_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)


@dataclass(eq=False, frozen=True)
class Statement:
    """Of a statement with a body, only its heading."""

    file: str  # without its folder, since pictures and pages get shared
    start: tuple[int, int]  # line and column
    text: str = ""
    kind: Literal["loop", "with", "other"] = "other"
    around: tuple["Statement", ...] = ()  # the loops and `with` blocks that it is in
    sets: tuple[ast.expr, ...] = ()
    # How it adds to a list, as append() and extend() do.
    adds: Literal["at once", "bit by bit", ""] = ""
    # A loop's variables, if nothing else in it sets them.
    counters: tuple[str, ...] = ()
    index: str = ""  # the one of them that counts the turns from 0, if one does
    may_skip: bool = False  # whether a turn may make nothing, and so go unseen


class Sources:
    """Each file is read once."""

    def __init__(self) -> None:
        self._by_line: dict[str, dict[int, list[Statement]]] = {}
        self._found: dict[tuple[CodeType, str, int], Statement] = {}

    def statement(self, frame: FrameType) -> Statement:
        key = frame.f_code, frame.f_code.co_filename, frame.f_lasti
        if key not in self._found:
            self._found[key] = self._find(frame)
        return self._found[key]

    def _find(self, frame: FrameType) -> Statement:
        code, line, file = frame.f_code, frame.f_lineno, frame.f_code.co_filename
        if file not in self._by_line:
            self._by_line[file] = _read(file, linecache.getlines(file, frame.f_globals))
        candidates = self._by_line[file][line]
        if not candidates:  # there is no source, as at the >>> prompt
            candidates.append(Statement(os.path.basename(file), (line, 0)))
        _, _, column, _ = next(islice(code.co_positions(), frame.f_lasti // 2, None))
        begun = [each for each in candidates if each.start <= (line, column or 0)]
        found = max(begun, key=lambda each: each.start, default=candidates[0])
        if code.co_name == "<lambda>":
            # A lambda stands in that statement, and does not run it.
            return self._found.setdefault(
                (code, file, -1), Statement(found.file, found.start, found.text)
            )
        return found


def _read(file: str, lines: list[str]) -> dict[int, list[Statement]]:
    by_line: dict[int, list[Statement]] = defaultdict(list)
    try:
        with warnings.catch_warnings(action="ignore"):  # Python has given them already
            tree = ast.parse("".join(lines))
    except SyntaxError:  # the file has been changed since it began to run
        return by_line
    stack: list[tuple[ast.AST, tuple[Statement, ...]]] = [(tree, ())]
    while stack:
        node, around = stack.pop()
        looped: tuple[Statement, ...] = ()
        if isinstance(node, ast.stmt):
            statement, last = _describe(node, os.path.basename(file), lines, around)
            for line in range(node.lineno, last + 1):
                by_line[line].append(statement)
            looped = () if statement.kind == "other" else (statement,)
        around = () if isinstance(node, _DEFINITIONS) else around
        body = set(map(id, node.body)) if looped and hasattr(node, "body") else set()
        for child in ast.iter_child_nodes(node):
            if not isinstance(child, ast.expr):
                stack.append((child, around + looped if id(child) in body else around))
    return by_line


def _describe(
    node: ast.stmt, file: str, lines: list[str], around: tuple[Statement, ...]
) -> tuple[Statement, int]:
    """The statement, and the last line of its text."""
    last, end = node.end_lineno or node.lineno, node.end_col_offset
    if hasattr(node, "body") or isinstance(node, ast.Match):
        heading = [
            x
            for x in ast.iter_child_nodes(node)
            if isinstance(x, ast.expr | ast.withitem)
        ]
        ends = [
            x for each in heading for x in ast.walk(each) if isinstance(x, ast.expr)
        ]
        last, end = max([node.lineno, *(x.end_lineno or 0 for x in ends)]), None
    cut = [line.rstrip("\r\n").encode() for line in lines[node.lineno - 1 : last]]
    cut[-1] = cut[-1][:end]  # columns count bytes
    cut[0] = b" " * node.col_offset + cut[0][node.col_offset :]
    text = textwrap.dedent(b"\n".join(cut).decode()).strip()

    def statement(**facts: object) -> tuple[Statement, int]:
        start = node.lineno, node.col_offset
        return Statement(file, start, text, around=around, **facts), last  # type: ignore[arg-type]

    match node:
        case ast.For(target, items, body):
            set_again = {name for each in body for name in _stored(each)}
            counters = tuple(set(_stored(target)) - set_again)
            index = name if (name := _index(target, items)) in counters else ""
            may_skip = not index and _may_skip(body)
            return statement(
                kind="loop", counters=counters, index=index, may_skip=may_skip
            )
        case ast.While(_, body):
            return statement(kind="loop", may_skip=_may_skip(body))
        case ast.With():
            return statement(kind="with")
        case ast.Assign(targets):
            return statement(sets=_unpacked(targets))
        case ast.AnnAssign(target):
            return statement(sets=(target,))
        case ast.AugAssign(target) | ast.Expr(
            ast.Call(ast.Attribute(target, "append"))
        ):
            return statement(sets=(target,), adds="at once")
        case ast.Expr(ast.Call(ast.Attribute(target, "extend"))):
            return statement(sets=(target,), adds="bit by bit")
    return statement()


def _index(target: ast.expr, items: ast.expr) -> str:
    match target, items:
        case ast.Name(name), ast.Call(ast.Name("range"), [_]):
            return name
        case ast.Tuple([ast.Name(name), _]), ast.Call(ast.Name("enumerate"), [_], []):
            return name
    return ""


def _may_skip(body: list[ast.stmt]) -> bool:
    goes_on = any(isinstance(x, ast.Continue) for each in body for x in ast.walk(each))
    return goes_on or all(isinstance(each, ast.If) for each in body)


def _stored(tree: ast.AST) -> list[str]:
    names = (x for x in ast.walk(tree) if isinstance(x, ast.Name))
    return [name.id for name in names if isinstance(name.ctx, ast.Store)]


def _unpacked(targets: list[ast.expr]) -> tuple[ast.expr, ...]:
    found, stack = [], targets[::-1]
    while stack:
        match stack.pop():
            case ast.Tuple(items) | ast.List(items):
                stack += reversed(items)
            case ast.Starred(target) | target:
                found.append(target)
    return tuple(found)
