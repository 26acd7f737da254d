"""Check the forward pass: each op must give a node, with the right number in it."""

from numbers import Number

from tinygrad_nn.tools.formatting import shorten
from tinygrad_nn.tools.own_engine.check.engine_evidence import EngineEvidence
from tinygrad_nn.tools.own_engine.check.findings import Kind
from tinygrad_nn.tools.own_engine.check.op_survey import FoundOp
from tinygrad_nn.tools.own_engine.check.snippets import (
    ComparedRun,
    Outcome,
    Snippet,
    close,
    run,
)
from tinygrad_nn.tools.own_engine.interface import OURS


def check_value(evidence: EngineEvidence, op: FoundOp) -> Outcome | None:
    """Check an op's number at each point. If that blames it, give the wrong run."""
    comparisons = evidence.alone(op)
    wrong = [each for each in comparisons if not each.has_right_value]
    if not wrong:
        return None
    first = wrong[0]
    if _blame_the_constructor(evidence, first):
        return None
    is_swapped = all(_is_swapped(op, each) for each in comparisons)
    note_wrong_value(evidence, op.method, first, "swapped" if is_swapped else "value")
    return first.got


def note_wrong_value(
    evidence: EngineEvidence, method: str, comparison: ComparedRun, kind: Kind = "value"
) -> None:
    """Note what came in place of the right y: another number, no node, or an error."""
    snippet, got, right = comparison
    engine = evidence.engine
    if got.value is not None:
        evidence.note_value(kind, method, snippet, got.value, right.value)
    elif "y" in got.variables and not isinstance(got.variables["y"], engine.cls):
        y = got.variables["y"]
        words = f"y is {shorten(repr(y), 30)}, not a {engine.name}"
        if y is None:
            words += " (is a return missing?)"
        kind = "cut" if isinstance(y, Number) else "value"
        evidence.note_value(kind, method, snippet, words, right.value)
    else:
        words = got.complaint
        evidence.note_value("raises", method, snippet, words, right.value, got.where)


def _blame_the_constructor(evidence: EngineEvidence, comparison: ComparedRun) -> bool:
    """Blame __init__ if a leaf cannot hold a number of this snippet, and say if so."""
    assert comparison.right.value is not None
    for number in [*comparison.snippet.leaves.values(), comparison.right.value]:
        snippet = Snippet({"y": number}, lines=())
        got = evidence.run_forward(snippet)
        leaf_alone = ComparedRun(snippet, got, right=Outcome({}, value=number))
        if not leaf_alone.has_right_value:
            note_wrong_value(evidence, "__init__", leaf_alone)
            return True
    return False


def _is_swapped(op: FoundOp, comparison: ComparedRun) -> bool:
    """Say whether a reflected op, such as `5 - a`, gave the number of `a - 5`."""
    got = comparison.got.value
    if not op.method.startswith("__r") or got is None:
        return False
    left, sign, right = op.write().split()
    swapped = Snippet(comparison.snippet.leaves, (f"y = {right} {sign} {left}",))
    value = run(swapped, OURS).value
    return value is not None and close(got, value)
