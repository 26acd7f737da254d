"""Say what a comparison has found, and claim no more than was compared."""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING

from tinygrad_nn import ops
from tinygrad_nn.derivatives import backward_steps
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.formatting import counted, printable
from tinygrad_nn.tools.overlay import Mark, Sentence
from tinygrad_nn.tools.own_engine.check.findings import Finding
from tinygrad_nn.tools.own_engine.following.chain_rule import ChainRule
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    FollowedNode,
    TheirPass,
)
from tinygrad_nn.tools.own_engine.following.measuring import TOLERANCE
from tinygrad_nn.tools.own_engine.following.pass_check import ChangedNumber, PassCheck
from tinygrad_nn.tools.own_engine.following.wrong_step import WrongStep

if TYPE_CHECKING:
    from tinygrad_nn.tools.own_engine.following.follower import Follower

# The verdict on a pass


def remarks(
    order: list[FollowedNode], check: PassCheck | None, wrong: WrongStep | None
) -> list[str | Sentence]:
    """Give the verdict, if no step is wrong, and all else that a reader should know."""
    said: list[str | Sentence] = []
    if wrong is None:
        said.append(printable(_verdict(order, check)))
        if check is not None:
            said += reservations(check)
    elif check is not None and check.chain_rule.leftovers:
        said.append(
            "Some of your gradients were not 0 before this pass. "
            "Only what it added to them is shown."
        )
    if check is not None and check.chain_rule.seed != 1:
        said.append(
            f"Your pass began with a gradient of {check.chain_rule.seed:.6g}, and ours "
            "with 1, so each of yours is divided by that here."
        )
    return said + [printable(remark) for remark in _on_the_following(order)]


def _verdict(order: list[FollowedNode], check: PassCheck | None) -> str:
    """To agree, a pass must be followed whole, and leave the right gradients."""
    name = order[-1].follower.engine.name
    is_followed_whole = not any(followed.is_unfollowed for followed in order)
    reach = "" if is_followed_whole else ", as far as it was followed"
    same_values = f"Your {name} has the same values as ours{reach}"
    if check is None:
        why = "no backward pass from here was seen to end"
        return f"{same_values}. The gradients are ours alone, as {why}."
    if not check.chain_rule.added:
        return f"{same_values}. The gradients are ours alone, as it kept none."

    gradients = counted(len(check.chain_rule.added), "gradient")
    not_reached = check.their_pass.not_reached
    if reservations(check):
        return f"No step of your {name} is wrong{reach}, but some gradients differ."
    if not_reached:
        rest = counted(not_reached, "node")
        return (
            f"{same_values}, and {gradients} too. Your program gives none to {rest}, "
            "so there the gradients are ours alone."
        )
    if not is_followed_whole:
        return f"{same_values}, and the same {gradients} there."
    if check.their_pass.way == "on paper":
        return f"{same_values}, and the {gradients} that you set by hand are right."
    return f"Your {name} agrees with ours in each value and {gradients}."


def reservations(check: PassCheck) -> list[Sentence]:
    """Say why gradients differ from ours, where that is no fault of the engine."""
    sentences = []
    if check.chain_rule.leftovers:
        sentences.append(_on_leftovers(check.chain_rule))
    if check.changed_numbers:
        sentences.append(_on_a_changed_number(check.changed_numbers[0]))
    if check.guarded:
        sentences.append(_on_a_guard(check.guarded[0]))
    return sentences


def _on_leftovers(chain_rule: ChainRule) -> Sentence:
    leftovers = chain_rule.leftovers
    inner = [followed for followed in leftovers if followed.call is not None]
    spoiled = [
        followed
        for followed, added in chain_rule.added.items()
        if followed.call is None
        and not math.isclose(added, followed.ours.grad, rel_tol=TOLERANCE, abs_tol=1e-9)
    ]
    start = "{old}.grad was already {before}, from an earlier pass or set by hand. "
    if inner and spoiled:
        old = inner[0]
        leaf = spoiled[-1]
        rest = (
            "Your pass sent that on to its inputs as well. So {leaf}.grad is {found}, "
            "where {right} is right. Set each result's gradient to 0 before a pass, or "
            "build the graph anew."
        )
    else:
        old = leaf = next(reversed(leftovers))
        rest = (
            "This pass added {added}, so yours is {found}. Unless you mean to add them "
            "up, set the gradients to 0 first."
        )
    kept = leftovers.get(leaf, 0.0)
    terms: dict[str, Value | float] = {
        "old": old.ours,
        "before": leftovers[old],
        "leaf": leaf.ours,
        "added": chain_rule.added[leaf],
        "found": kept + chain_rule.added[leaf],
        "right": kept + leaf.ours.grad,
    }
    return Sentence(start + rest, terms)


def _on_a_changed_number(change: ChangedNumber) -> Sentence:
    return Sentence(
        "The number in {node} was changed from {was} to {now} between the forward and "
        "the backward pass. Your rules read the new one, so {spoiled}.grad does not "
        "belong to this forward pass. That is no fault of the class: change a number "
        "only before the forward pass, or after the backward one.",
        {
            "node": change.node.ours,
            "was": change.was,
            "now": change.now,
            "spoiled": change.spoiled.ours,
        },
    )


def _on_a_guard(followed: FollowedNode) -> Sentence:
    return Sentence(
        "A guard, such as a clamp, acts in the op that made {node}, at an input of "
        "{operand}. Ours is the measured slope of the guarded op, and yours is what "
        "its rule gives. That is no fault of the class, but the input may be extreme.",
        {"node": followed.ours, "operand": followed.operands[0]},
    )


def _on_the_following(order: list[FollowedNode]) -> list[str]:
    """Say which ops were measured, and which nodes were not followed."""
    said = []
    used_ops = dict.fromkeys(followed.ours.op for followed in order)
    measured = dict.fromkeys(
        op.name for op in used_ops if op and op not in ops.BUILT_IN
    )
    if measured:
        said.append(
            f"Slopes were measured from your own code for: {', '.join(measured)}."
        )
    unfollowed = [followed.ours for followed in order if followed.is_unfollowed]
    if unfollowed:
        where = f", as at {unfollowed[0].source}" if unfollowed[0].source else ""
        said.append(
            "Shown as leaves, and not followed further back: "
            f"{counted(len(unfollowed), 'node')} made before this pass, "
            f"or by code that could not be measured alone{where}."
        )
    return said


# A wrong step


def mark_on(step: WrongStep, root: Value) -> Mark:
    mark = Mark(
        "First wrong step",
        step.node,
        step.input,
        _should_and_did(step),
        step.should,
        step.did,
        advice=_advice(step),
        code=step.code,
    )
    if step.input is not None:
        mark.terms["input"] = step.input
        mark.terms["short"] = step.input if step.short is None else step.short
        if step.kind == "total":
            mark.terms["share"] = _our_share(step, root)
    if step.cause is not None:
        mark.example = f"{step.cause.program}\n# {step.cause.result}"
    return mark


def _should_and_did(step: WrongStep) -> str:
    """Give what it should have done and what it did, for a view to fill in."""
    is_number = not isinstance(step.did, str)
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


def _our_share(step: WrongStep, root: Value) -> float:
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
        sentences.append(f"Cause: {_in_lower_case(cause.title)}.")
        if cause.shared_by or cause.kind not in ("derivative", "value", "raises"):
            sentences.append(cause.why)
    return " ".join(sentences).strip()


def _in_lower_case(title: str) -> str:
    return title[0].lower() + title[1:]


# The check of every op


class LastWord:
    """What the check of every op adds to a pass, which may be right only by luck.

    Ask for it once the program has ended, when the class has all its methods.
    """

    def __init__(
        self, follower: Follower, their_pass: TheirPass | None, wrong: WrongStep | None
    ) -> None:
        self._follower = follower
        self._named_cause = None if wrong is None else wrong.cause
        self._has_a_wrong_step = wrong is not None
        self._is_seeded_by_hand = (
            their_pass is not None and their_pass.is_seeded_by_hand
        )

    def mistakes(self) -> list[Finding]:
        """List those that the pass has not shown, and that the program has not met."""
        return [
            finding
            for finding in self._follower.report.findings
            if not self._is_named(finding)
            and not (finding.kind == "seed" and self._is_seeded_by_hand)
        ]

    def _is_named(self, finding: Finding) -> bool:
        return (
            self._named_cause is not None and finding.title == self._named_cause.title
        )

    def text(self) -> str:
        """Give a paragraph, or "" if there is nothing to add to a wrong step."""
        report = self._follower.report
        name = self._follower.engine.name
        mistakes = self.mistakes()
        if mistakes:
            count = counted(len(mistakes), "other mistake")
            if not self._has_a_wrong_step:
                count = counted(len(mistakes), "mistake")
                count += ", which this pass does not show"
            titles = "; ".join(_in_lower_case(finding.title) for finding in mistakes)
            return printable(
                f"The check of every op in {name} finds {count}: {titles}."
            )
        if self._has_a_wrong_step:
            return ""
        if report.verdict == "unsure":
            return printable(f"The check of every op is unsure: {report.reason}.")
        return f"The check of every op finds no mistake in {name}."
