"""Compile a stand-in: code of ours that claims to be lines of the user's file.

A stand-in is a loop. Each turn asks the Runner for the next stop, and does that stop's
actions in a statement that has the user's line number. All its other statements have
no line number at all, so a debugger passes over them.
"""

import inspect
import keyword
from functools import lru_cache
from types import CodeType

RUNNER = "__backward__"  # the global by which a stand-in knows the Runner

# Statements of a stand-in, each with the number of the line that it claims.
Statements = list[tuple[str, int | None]]


def is_top_level(code: CodeType) -> bool:
    """Say whether this is a file's or a cell's own code, whose variables are global."""
    return code.co_name == "<module>"


@lru_cache(256)
def variable_names(code: CodeType) -> tuple[str, ...]:
    """Give the local variables of some code, its arguments first."""
    if is_top_level(code):
        return ()
    names = [*code.co_varnames, *code.co_cellvars, *code.co_freevars]
    if not code.co_flags & inspect.CO_OPTIMIZED:  # the body of a class
        names += code.co_names
    return tuple(filter(_is_shown, dict.fromkeys(names)))


def argument_names(code: CodeType) -> list[str]:
    count = code.co_argcount + code.co_kwonlyargcount
    return list(filter(_is_shown, code.co_varnames[:count]))


def _is_shown(name: str) -> bool:
    is_python = name.isidentifier() and not keyword.iskeyword(name)
    return is_python and not name.startswith("__")


@lru_cache(256)
def stand_in_code(
    code: CodeType, file: str, name: str, lines: frozenset[int]
) -> CodeType:
    """Give the stand-in for `code`, which can stop at these lines of its file.

    The file is an argument since the same code from two files counts as equal.
    """
    statements = _loop(variable_names(code), lines)
    if not is_top_level(code):
        heading = f"def stand_in({', '.join(argument_names(code))}):"
        body = [(f"    {text}", line) for text, line in statements]
        statements = [(heading, code.co_firstlineno), *body]

    source = "\n".join(text for text, _ in statements)
    stand_in = compile(source, file, "exec")
    if not is_top_level(code):
        [stand_in] = [x for x in stand_in.co_consts if isinstance(x, CodeType)]

    # A file's first instruction has the line 0, so it gets the first entry here.
    claims = [code.co_firstlineno, *(line for _, line in statements)]
    claimed = [
        None if own_line is None else claims[own_line]
        for own_line, *_ in stand_in.co_positions()
    ]
    return stand_in.replace(
        co_name=name,
        co_qualname=name,
        co_firstlineno=code.co_firstlineno,
        co_linetable=_line_table(claimed, code.co_firstlineno),
    )


def _loop(variables: tuple[str, ...], lines: frozenset[int]) -> Statements:
    """Write a stand-in's loop. All that it calls is hidden, or else is an action."""
    unseen = [
        "while True:",
        f"    {RUNNER}.hide()",
        f"    [{', '.join(variables)}] = {RUNNER}.advance()",
        *(f"    if {x} is {RUNNER}.UNSET: del {x}" for x in variables),
        f"    {RUNNER}.show()",
        f"    if {RUNNER}.starts_debugger:",
        f"        {RUNNER}.start_debugger()",
        f"        {RUNNER}.hide()",
        f"        {RUNNER}.note_debugger()",
        f"        {RUNNER}.show()",
    ]
    statements: Statements = [(text, None) for text in unseen]
    for line in sorted(lines):
        statements += [
            (f"    if {RUNNER}.line == {line}:", None),
            (f"        if {RUNNER}.is_last_stop:", None),
            (f"            [*{RUNNER}.actions]; break", line),
            (f"        [*{RUNNER}.actions]; continue", line),
        ]
    return statements


def _line_table(lines: list[int | None], first_line: int) -> bytes:
    """Give the co_linetable for code whose instructions have these lines.

    The format is in CPython's InternalDocs/code_objects.md. Of its kinds of entry we
    need two: one for no line, and one for a line with no columns, which is followed by
    its distance from the line before.
    """
    no_line = 0b1_1111_000
    line_without_columns = 0b1_1101_000
    table = []
    previous = first_line
    for line in lines:
        if line is None:
            table.append(no_line)
        else:
            table += [line_without_columns, *_signed_varint(line - previous)]
            previous = line
    return bytes(table)


def _signed_varint(number: int) -> list[int]:
    """Give a number in pieces of six bits, the lowest first. Its sign is one bit."""
    rest = abs(number) * 2 + (number < 0)
    pieces = []
    while rest >= 64:
        pieces.append(64 + rest % 64)  # the 64 says that another piece follows
        rest //= 64
    return [*pieces, rest]
