"""Write the call of gradcheck that repeats one point of a property test."""

import ast
import inspect
import linecache
from contextlib import suppress
from types import FrameType
from typing import Any

from tinygrad_nn.tools.checking.number_blocks import NumberBlock, map_blocks
from tinygrad_nn.tools.checking.properties.domains import Point


class _Code(str):
    """Text that shows without quotes inside a list or a dict."""

    __slots__ = ()
    __repr__ = str.__str__


def call_in(frame: FrameType) -> ast.Call | None:
    """The assert_gradients call that `frame` is running, if its source is readable."""
    where = inspect.getframeinfo(frame, context=0).positions
    source = "".join(linecache.getlines(frame.f_code.co_filename, frame.f_globals))
    # The file may have changed, or be a notebook's cell with magics.
    with suppress(SyntaxError):
        for node in ast.walk(ast.parse(source)):
            if isinstance(node, ast.Call) and where:
                is_here = (node.end_lineno, node.end_col_offset) == where[1::2]
                if is_here and ast.unparse(node.func).endswith("assert_gradients"):
                    return (
                        None
                        if any(isinstance(x, ast.Starred) for x in node.args)
                        else node
                    )
    return None


def pasteable(
    call: ast.Call | None,
    fn: Any,
    point: Point,
    domains: Point,
    options: dict[str, Any],
) -> str:
    """What was not drawn goes by the user's own words for it, or else by its name."""
    written: dict[str | None, ast.expr] = {}
    if call:
        written = dict(zip([None, *point], call.args, strict=False))
        written |= {
            keyword.arg: keyword.value for keyword in call.keywords if keyword.arg
        }

    def function(key: str | None, thing: Any) -> str:
        name = getattr(thing, "__name__", getattr(thing, "name", ""))
        spare = name if name.isidentifier() else key or "fn"
        return ast.unparse(written[key]) if key in written else spare

    def literal(block: NumberBlock) -> Any:
        if not block.is_model:
            return (
                _Code(f"np.array({block.given.tolist()})")
                if block.is_array
                else block.given
            )
        model = written.get(block.name)
        if (
            isinstance(model, ast.Call)
            and ast.unparse(model.func).endswith("like")
            and model.args
        ):
            model = model.args[0]
        words = ast.unparse(model) if model else block.name
        return _Code(f"with_weights({words}, {[p.data for p in block.entries]})")

    def argument(name: str) -> Any:
        is_fixed = name in written and point[name] is domains[name]
        return (
            _Code(ast.unparse(written[name]))
            if is_fixed
            else map_blocks(point[name], literal, (name,))
        )

    terms = [function(None, fn), repr([*map(argument, point)])]
    for key, option in options.items():
        terms.append(
            f"{key}={function(key, option) if callable(option) else repr(option)}"
        )
    return f"gradcheck({', '.join(terms)})"
