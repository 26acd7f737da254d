"""Set a followed graph beside ours.

Show what agrees, what differs, and where it first goes wrong.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, field

from tinygrad_nn import ops
from tinygrad_nn.arguments import as_root
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.checking.report import Report
from tinygrad_nn.tools.formatting import counted, printable
from tinygrad_nn.tools.own_engine.check.snippets import close
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    FollowedNode,
    followed_nodes,
)
from tinygrad_nn.tools.own_engine.following.op_matching import followed_behind
from tinygrad_nn.tools.own_engine.following.wrong_step import (
    PassCheck,
    WrongStep,
    checked,
    wrong_value,
)
from tinygrad_nn.tools.own_engine.isolation import unseen

_NO_PASS = (
    ". The gradients are ours alone, as no backward pass from here was seen to end"
)


@dataclass
class Comparison:
    """What the views show.

    For a followed graph, that includes their numbers where they differ.
    """

    root: Value
    wrong: WrongStep | None = None
    is_checked: bool = False  # by gradcheck, which leaves no .grad behind
    remarks: list[str] = field(default_factory=list)
    values: dict[Value, float] = field(default_factory=dict)
    gradients: dict[Value, float] = field(default_factory=dict)


def compared(thing: object) -> Comparison:
    """Read what a view was given.

    That is a Value, a followed node, a list of one, or a check's report.
    """
    only = thing[0] if isinstance(thing, list | tuple) and len(thing) == 1 else thing
    if isinstance(only, Comparison):
        return only
    if isinstance(only, Report):
        return _of_report(only)
    followed = only if isinstance(only, FollowedNode) else followed_nodes.get(id(only))
    return compare(followed) if followed else Comparison(as_root(thing))


def _of_report(report: Report) -> Comparison:
    if report.root is None:
        raise ValueError(
            "a check with gradient= has no graph to show: print the report"
        )
    found = Comparison(report.root, is_checked=True)
    reason = " ".join(report.reason.split())
    if not (edge := report.wrong_edge):
        found.remarks.append(printable(f"{report.verdict}: {reason}"))
        return found
    did = edge.claimed if math.isfinite(edge.claimed) else "no number"
    found.wrong = WrongStep(
        "slope", edge.node, edge.node.inputs[edge.position], edge.measured, did
    )
    assert report.op and report.culprit
    found.wrong.point_to(f"the derivative of {report.op.name}", report.culprit[0])
    found.wrong.why = "" if math.isfinite(edge.measured) else f"Nearer in, {reason}"
    found.remarks.append(
        "These gradients are what backward() gives with the wrong rule."
    )
    return found


@unseen
def compare(root: FollowedNode) -> Comparison:
    follower, observed = root.follower, root.last_pass
    if observed and observed.failure:
        # Their graph lacks that op, so show ours up to it.
        root, observed = observed.failure, None
    order, name = followed_behind(root), follower.engine.name
    _refuse_what_is_no_number(root, order)
    for followed in order:
        label = getattr(followed.theirs, "label", None) or getattr(
            followed.theirs, "name", None
        )
        followed.ours.label = (
            label if isinstance(label, str) and not label.isdigit() else ""
        )
        followed.ours.grad = 0.0

    found = Comparison(root.ours, next(filter(None, map(wrong_value, order)), None))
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
        found.values = {x.ours: x.number for x in differing}
        found.gradients = check.differences() if check else {}
    else:
        rest = f" and {counted(len(check.theirs), 'gradient')}" if check else _NO_PASS
        reach = (
            ", as far as it was followed" if any(x.is_unfollowed for x in order) else ""
        )
        found.remarks.append(
            f"Your {name} agrees with ours in each value{rest}{reach}."
        )
    found.remarks = [*map(printable, found.remarks + _remarks(order, check))]
    return found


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
