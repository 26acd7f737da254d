"""Set a followed graph beside ours.

Show what agrees, what differs, and where it first goes wrong.
"""

import math
from contextlib import suppress
from dataclasses import dataclass

from tinygrad_nn import ops
from tinygrad_nn.derivatives import backward_steps
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import counted, printable
from tinygrad_nn.tools.overlay import Mark, OtherNumbers, Overlay
from tinygrad_nn.tools.own_engine.check.snippets import close
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    FollowedNode,
)
from tinygrad_nn.tools.own_engine.following.op_matching import followed_behind
from tinygrad_nn.tools.own_engine.following.wrong_step import (
    PassCheck,
    WrongStep,
    checked,
    wrong_value,
)
from tinygrad_nn.tools.own_engine.isolation import unseen


@dataclass
class Comparison(Overlay):
    """An overlay that marks the first wrong step, and has their numbers beside ours."""

    wrong: WrongStep | None = None


@unseen
def ready_for_a_pass(root: FollowedNode) -> list[FollowedNode]:
    """Give followed_behind(root), each with their label and a gradient of 0."""
    order = followed_behind(root)
    _refuse_what_is_no_number(root, order)
    for followed in order:
        theirs = followed.theirs
        label = getattr(theirs, "label", None) or getattr(theirs, "name", None)
        is_a_name = isinstance(label, str) and not label.isdigit()
        followed.ours.label = str(label) if is_a_name else ""
        followed.ours.grad = 0.0
    return order


@unseen
def compare(root: FollowedNode) -> Comparison:
    follower, observed = root.follower, root.last_pass
    if observed and observed.failure:
        # Their graph lacks that op, so show ours up to it.
        root, observed = observed.failure, None
    name = follower.engine.name
    order = ready_for_a_pass(root)

    found = Comparison(
        root.ours, wrong=next(filter(None, map(wrong_value, order)), None)
    )
    if (
        observed
        and observed.error
        and not any(x.kind == "raises" for x in follower.findings)
    ):
        observed = None  # a graph too deep for their recursion, say
    check = checked(order, observed) if observed else None
    found.wrong = found.wrong or (check.wrong if check else None)
    if check:
        with suppress(ops.NumericError):  # each view says so in its own way
            root.ours.backward()
    if found.wrong:
        differing = (x for x in order if x.call and not close(x.number, x.ours.data))
        found.others = OtherNumbers(
            name="yours",
            prefix="your",
            data={x.ours: x.number for x in differing},
            grads=check.differences() if check else {},
        )
        found.mark = _as_mark(found.wrong, root.ours)
    else:
        found.remarks.append(_agreement(name, order, check))
    found.remarks = [*map(printable, found.remarks + _remarks(order, check))]
    return found


def _agreement(name: str, order: list[FollowedNode], check: PassCheck | None) -> str:
    """Say what was compared, where nothing differs. To agree takes gradients too."""
    is_whole = not any(followed.is_unfollowed for followed in order)
    reach = "" if is_whole else ", as far as it was followed"
    if check and check.theirs:
        gradients = counted(len(check.theirs), "gradient")
        return f"Your {name} agrees with ours in each value and {gradients}{reach}."
    why = "it kept none" if check else "no backward pass from here was seen to end"
    return (
        f"Your {name} has the same values as ours{reach}. The gradients are ours "
        f"alone, as {why}."
    )


def _as_mark(step: WrongStep, root: Value) -> Mark:
    mark = Mark(
        "First wrong step",
        step.node,
        step.input,
        _sentence(step),
        step.should,
        step.did,
    )
    if step.input is not None:
        mark.terms["input"] = step.input
        mark.terms["short"] = step.input if step.short is None else step.short
        if step.kind == "total":
            mark.terms["share"] = _share_of(step, root)
    mark.advice = _advice(step)
    mark.code = step.code
    if step.cause:
        mark.example = f"{step.cause.program}\n# {step.cause.result}"
    return mark


def _sentence(step: WrongStep) -> str:
    """Give what it should have done and what it did, for a view to fill in."""
    is_number = not isinstance(step.did, str)  # or else such words as "it raises ..."
    if step.kind == "value":
        did = "it gave {found}" if is_number else "{found}"
        return "It should give {expected}, but " + did + "."
    if step.input is None:
        return "Its own gradient should be {expected}, but it is {found}."
    if step.kind == "share":
        did = "it passed {found}" if is_number else "{found}"
        return "It should pass {expected} back to {input}, but " + did + "."
    if step.short is step.input:
        return (
            "It should pass {share} back to {input}. With its other uses that makes "
            "{input}.grad {expected}, but yours is {found}."
        )
    return (
        "It passed {share} back to {input}, but that went no further: {short}.grad "
        "should be {expected}, and yours is {found}."
    )


def _share_of(step: WrongStep, root: Value) -> float:
    """Give what our pass sends along the step's edge."""
    share = 0.0
    with suppress(ops.NumericError):  # each view says so in its own way
        for ours in backward_steps(root):
            if ours.node is step.node and ours.input is step.input:
                share += ours.contribution
    return share


def _advice(step: WrongStep) -> str:
    sentences = [f"Look at {step.method}."] if step.method else []
    cause = step.cause
    if cause is None:
        sentences.append(step.why)
    else:
        sentences.append(f"Cause: {cause.title[0].lower()}{cause.title[1:]}.")
        if cause.kind not in ("derivative", "value", "raises"):
            sentences.append(cause.why)
    return " ".join(sentences).strip()


def _refuse_what_is_no_number(root: FollowedNode, order: list[FollowedNode]) -> None:
    used = (
        x
        for followed in order
        if followed.call
        for x, n in followed.call.numbers.items()
        if math.isnan(n)
    )
    first = next(used, None) if math.isfinite(root.number) else root
    while (
        first
        and first.call
        and (earlier := set(first.call.numbers) - set(first.inputs))
    ):
        first = min(earlier, key=lambda followed: followed.ours.serial)
    if first:
        what = (
            "is infinite"
            if math.isinf(first.number)
            else "is NaN, or is no single real number"
        )
        where = f", made at {first.ours.source}" if first.ours.source else ""
        raise ValueError(
            f"cannot follow a {root.follower.engine.name} that {what}{where}"
        )


def _remarks(order: list[FollowedNode], check: PassCheck | None) -> list[str]:
    remarks = []
    if measured := [
        x.ours.op.name for x in order if x.ours.op and x.ours.op not in ops.BUILT_IN
    ]:
        names = ", ".join(dict.fromkeys(measured))
        remarks.append(f"Slopes were measured from your own code for: {names}.")
    if unfollowed := [x.ours for x in order if x.is_unfollowed]:
        where = f", as at {unfollowed[0].source}" if unfollowed[0].source else ""
        remarks.append(
            "Shown as leaves, and not followed further back: "
            f"{counted(len(unfollowed), 'node')} made before this pass, "
            f"or by code that could not be measured alone{where}."
        )
    if check and check.has_leftovers:
        remarks.append(
            "Some of your gradients were not set to 0 after the last pass, "
            "so this one adds to them. Only this pass's share is shown."
        )
    return remarks
