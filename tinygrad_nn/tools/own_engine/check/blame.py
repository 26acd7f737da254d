"""Tell a mistake in one op from a mistake in code that the ops share.

An op that works shows that the shared code works. Where there is no such op, a failing
op is blamed only on the further evidence that these functions look for.
"""

import dis
import inspect
import traceback
from dataclasses import replace
from types import CodeType, FunctionType

from tinygrad_nn.tools.own_engine.check.op_survey import IN_EVERY_DOMAIN, Feature
from tinygrad_nn.tools.own_engine.check.snippets import Outcome, Snippet, close, run
from tinygrad_nn.tools.own_engine.interface import Engine
from tinygrad_nn.tools.own_engine.isolation import noting_calls
from tinygrad_nn.tools.recording.user_code import is_users_file


def sets_gradients_itself(engine: Engine, result: object) -> bool:
    """Say whether an op's result holds a function that assigns to a gradient.

    If it does not, then `+=` and the chain rule are written somewhere else.
    """
    attribute = engine.gradient.removeprefix("{y}.")
    for name in dir(result):
        if hasattr(type(result), name) and name not in getattr(result, "__slots__", ()):
            continue
        held = getattr(result, name, None)
        if isinstance(held, FunctionType) and _assigns_to(attribute, held):
            return True
    return False


def _assigns_to(attribute: str, function: FunctionType) -> bool:
    return any(
        instruction.opname == "STORE_ATTR" and instruction.argval == attribute
        for instruction in dis.get_instructions(function)
    )


def own_rule_is_wrong(engine: Engine, snippet: Snippet, right: Outcome) -> bool:
    """Say whether one op's own rule goes wrong with no pass, on gradients set by hand."""
    if not engine.rule:
        return False
    zeroing = [engine.gradient_line(leaf, 0.0) for leaf in snippet.leaves]
    rule_alone = replace(
        engine, backward=f"{{y}}.{engine.rule}()", caller_seeds=True, caller_loops=False
    )
    got = run(replace(snippet, lines=(*snippet.lines, *zeroing)), rule_alone)
    is_its_own = sets_gradients_itself(engine, got.variables.get("y"))
    return is_its_own and not got.agrees_with(right)


def number_that_a_leaf_spoils(engine: Engine, numbers: list[float]) -> float | None:
    """Give the first of these numbers that a new leaf cannot hold, if there is one."""
    for number in numbers:
        value = run(Snippet({"y": number}, ()), engine.forward_only).value
        if value is None or not close(value, number):
            return number
    return None


def shared_helper(
    engine: Engine, failing: dict[Feature, Outcome], working: list[Feature]
) -> str:
    """Name a function that these ops all fail in or through, and no working op calls.

    Give "" if there is none, or if that could be chance because just one op fails.
    """
    if len({op.method for op in failing}) < 2:
        return ""
    suspects = [_suspects(engine, op, got) for op, got in failing.items()]
    cleared = {code for op in working for code in _calls_of(engine, op)}
    cls = engine.leaf_class or engine.cls
    for op in failing:
        method = inspect.unwrap(getattr(cls, op.method))
        cleared.add(getattr(method, "__code__", None))  # type: ignore[arg-type]
    for code in suspects[0]:
        is_common = all(code in each for each in suspects)
        if is_common and code not in cleared and code.co_name.isidentifier():
            return code.co_name
    return ""


def _suspects(engine: Engine, op: Feature, got: Outcome) -> list[CodeType]:
    """List the functions that may have made an op fail."""
    if got.error and "y" not in got.variables:
        frames = [frame for frame, _ in traceback.walk_tb(got.error.__traceback__)]
        theirs = [x.f_code for x in frames if is_users_file(x.f_code.co_filename)]
        return theirs[-1:]
    for_a_leaf = _calls_in(engine, Snippet({"y": 1.0}, ()))
    return [code for code in _calls_of(engine, op) if code not in for_a_leaf]


def _calls_of(engine: Engine, op: Feature) -> list[CodeType]:
    return _calls_in(engine, Snippet(IN_EVERY_DOMAIN, op.lines))


def _calls_in(engine: Engine, snippet: Snippet) -> list[CodeType]:
    """List their functions that a snippet's forward pass calls."""
    with noting_calls() as calls:
        run(snippet, engine.forward_only)
    return calls
