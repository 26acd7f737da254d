"""Find the first wrong step of their pass.

Each gradient is held to the chain rule on their own numbers: it must be the sum, over
its uses, of our slope times their gradient there. So a mistake shows where it starts,
and nowhere after it.
"""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from tinygrad_nn import ops
from tinygrad_nn.engine import Value
from tinygrad_nn.tools.overlay import name_with_place, source_of
from tinygrad_nn.tools.own_engine.check.examination import HIDDEN_AT_THE_ROOT
from tinygrad_nn.tools.own_engine.check.findings import Finding, Kind
from tinygrad_nn.tools.own_engine.check.snippets import complaint_about
from tinygrad_nn.tools.own_engine.following.followed_nodes import FollowedNode, Pass
from tinygrad_nn.tools.own_engine.following.measuring import (
    ROUNDING,
    TOLERANCE,
    is_cut,
    measured_op,
    passed_back,
    works_in_its_gradient,
)
from tinygrad_nn.tools.own_engine.following.op_matching import measure, our_op
from tinygrad_nn.tools.own_engine.links import behind

# The slopes of other ops may be a difference from 1.
_EXACT = (ops.add, ops.sub, ops.mul, ops.div, ops.neg)
_CUT = "Its result must keep all its inputs, or the pass does not go on to them."
UNDERFLOW = 1e-30  # near float32's
Blame = tuple[str, Finding | None]  # a method, and what check_engine has found in it


@dataclass
class WrongStep:
    """`node` gave a wrong value or a wrong share, or `short` got a wrong total."""

    kind: Literal["value", "share", "total"]
    node: Value
    input: Value | None
    should: float
    did: float | str
    short: Value | None = None
    method: str = ""  # the one to look at, and where it is
    code: str = ""  # that method's
    cause: Finding | None = None
    why: str = ""  # for want of a cause


def wrong_value(followed: FollowedNode) -> WrongStep | None:
    if followed.wrong_result is None:
        return None
    step = WrongStep(
        "value", followed.ours, None, followed.ours.data, followed.wrong_result
    )
    return _blamed(step, followed)


def _blamed(
    step: WrongStep, followed: FollowedNode, found: Blame | None = None
) -> WrongStep:
    """Add the cause that check_engine found in the op, or else the given one."""
    assert followed.call
    engine = followed.follower.engine
    name, step.cause = (
        found
        or followed.follower.finding_in(followed.call.name)
        or (followed.call.name, None)
    )
    functions = [
        getattr(type(followed.theirs), name, None),
        getattr(engine.cls, name, None),
    ]
    functions = [*functions, engine.names.get(name), followed.call.function]
    owner = f"{engine.name}." if any(functions[:2]) else ""
    function = next(filter(None, functions))
    step.method = name_with_place(owner + name, function)
    step.code = source_of(function)
    return step


def checked(order: list[FollowedNode], observed: Pass) -> "PassCheck":
    """Only some engines pass on again what an earlier pass left on an inner node."""
    check = PassCheck(order, observed, passes_on_leftovers=True)
    if check.wrong and any(observed.before.get(x) for x in order[:-1] if x.call):
        other = PassCheck(order, observed, passes_on_leftovers=False)
        return check if other.wrong else other
    return check


class PassCheck:
    def __init__(
        self, order: list[FollowedNode], observed: Pass, passes_on_leftovers: bool
    ) -> None:
        self._order, self._root, self._follower = order, order[-1], order[-1].follower
        self._observed, self._passes_on_leftovers = observed, passes_on_leftovers
        self._after = dict(observed.after)
        engine = self._follower.engine
        with suppress(TypeError, AttributeError):
            self._blank = 0.0  # a gradient that starts at 1 is no leftover
            self._blank = engine.gradient_of(engine.make(1.0))
        self._uses: dict[FollowedNode, list[FollowedNode]] = defaultdict(list)
        for followed in reversed(order):
            for x in followed.inputs:
                self._uses[x].append(followed)
        self._slopes = {
            followed: self._slopes_of(followed) for followed in order if followed.call
        }
        self._hidden = _reached_by_unfollowed(order)
        self._seed = (
            observed.is_seeded_by_hand and observed.after.get(self._root)
        ) or 1.0
        # Their gradients from this pass alone.
        self.theirs: dict[FollowedNode, float] = {}
        self._upstream: dict[FollowedNode, float] = {}
        # The slack of gradients that they did not keep.
        self._slack: dict[FollowedNode, float] = defaultdict(float)
        self.has_leftovers = False
        short = {
            followed for followed in reversed(order) if not self._is_whole(followed)
        }
        has_right_values = all(followed.wrong_result is None for followed in order)
        self.wrong = self._first_wrong_step(short) if has_right_values else None

    def _slopes_of(self, followed: FollowedNode) -> dict[FollowedNode, list[float]]:
        """At their numbers, by input.

        Where our rule has none, as for sqrt(0), theirs will do.
        """
        assert followed.call
        slopes: dict[FollowedNode, list[float]] = defaultdict(list)
        if followed.ours.op in ops.BUILT_IN and (known := our_op(followed.call)):
            for position, slope in known.slopes(followed.call).items():
                slopes[known.arguments[position]].append(slope)  # type: ignore[index]
            if slopes:
                return slopes
            measure(followed)
        assert followed.ours.op
        measured = followed.ours.op.rules[0](*followed.ours.operands)
        return {x: [slope] for x, slope in zip(followed.inputs, measured, strict=True)}

    def _share(self, user: FollowedNode, x: FollowedNode) -> tuple[float, float]:
        """What `user` should pass back to `x`, and how far from that is still right."""
        slopes, upstream = self._slopes[user][x], self._upstream[user]
        size, rounding = (
            sum(map(abs, slopes)),
            0.0 if user.ours.op in _EXACT else ROUNDING,
        )
        slack = (TOLERANCE * size + rounding) * abs(upstream) + size * self._slack[user]
        return sum(slopes) * upstream, slack + UNDERFLOW

    def _total(self, followed: FollowedNode) -> tuple[float, float]:
        shares = [self._share(user, followed) for user in self._uses[followed]] or [
            (1.0, TOLERANCE)
        ]
        return sum(share for share, _ in shares), sum(slack for _, slack in shares)

    def _is_whole(self, followed: FollowedNode) -> bool:
        """Whether its gradient is the sum of its shares.

        All its users must have been asked.
        """
        (total, slack), after = self._total(followed), self._after.get(followed)
        if after is None or (followed is self._root and not after):
            self._upstream[followed], self._slack[followed] = total, slack
            return True
        before = self._observed.before[followed]
        before, after = (
            (0.0 if before == self._blank else before / self._seed),
            after / self._seed,
        )
        # Their pass may zero the gradients first.
        added = min(after, after - before, key=lambda x: abs(x - total))
        self._upstream[followed] = after if self._passes_on_leftovers else added
        self.has_leftovers |= added != after
        if followed not in self._hidden:
            self.theirs[followed] = added
        return followed in self._hidden or abs(added - total) <= slack + ROUNDING * abs(
            before
        )

    def _first_wrong_step(self, short: set[FollowedNode]) -> WrongStep | None:
        if self._observed.error:  # it stopped halfway, so most gradients are short
            order, finding_in = reversed(self._order), self._follower.finding_in
            raising = (x for x in order if x.call and finding_in(x.call.name, "raises"))
            if step := next(filter(None, map(self._wrong_share, raising)), None):
                return step
        keeps_all = self._follower.engine.keeps_inner_gradients
        for followed in reversed(self._order) if short else ():
            is_inner = (
                followed in short and followed.call and not self._fault_of_the_pass
            )
            if is_inner and works_in_its_gradient(followed):
                del self._after[followed], self.theirs[followed]
            if not self._is_whole(followed):
                return self._wrong_total(followed)
            is_suspect = followed.call and not (
                keeps_all and short.isdisjoint(followed.inputs)
            )
            if is_suspect and (step := self._wrong_share(followed)):
                return step
        return None

    def _wrong_share(self, followed: FollowedNode) -> WrongStep | None:
        """Run the op alone, to see what it passes back."""
        assert followed.call
        upstream, inputs = self._upstream[followed], followed.inputs
        try:
            shares = [share * upstream for share in passed_back(followed)]
            if self._differing(followed, shares) and self._is_their_choice(
                followed, shares
            ):
                return None
            if not self._differing(followed, shares) and self._can_scale:
                shares = passed_back(followed, upstream)
        except Exception as error:
            did: float | str = f"it {complaint_about(error)}"
            x = inputs[0]
        else:
            if not (differing := self._differing(followed, shares)):
                return None
            x, did = differing[0]
        if self._fault_of_the_pass and not self._follower.finding_in(
            followed.call.name
        ):
            return None  # that would spoil any op
        should = self._share(followed, x)[0]
        why = "What it passes back does not fit the slope of its own forward rule."
        return _blamed(
            WrongStep("share", followed.ours, x.ours, should, did, why=why), followed
        )

    def _differing(
        self, followed: FollowedNode, shares: list[float]
    ) -> list[tuple[FollowedNode, float]]:
        rows = (
            (x, got, *self._share(followed, x))
            for x, got in zip(followed.inputs, shares, strict=True)
        )
        return [
            (x, got) for x, got, should, slack in rows if not abs(got - should) <= slack
        ]

    def _is_their_choice(self, followed: FollowedNode, shares: list[float]) -> bool:
        """A kink, or a guard such as an epsilon: the slope fits their forward rule."""
        ours, slopes = self._slopes[followed], measured_op(followed).rules[0]()
        self._slopes[followed] = {
            x: [slope] for x, slope in zip(followed.inputs, slopes, strict=True)
        }
        if is_fair := not self._differing(followed, shares):
            measure(followed)
        else:
            self._slopes[followed] = ours
        return is_fair

    @property
    def _can_scale(self) -> bool:
        """A product at the root gives an op a gradient other than 1.

        That serves only if the product is right.
        """
        found = [x for x in self._follower.findings if "__mul__" in x.ops]
        is_sound = all(x.kind in HIDDEN_AT_THE_ROOT for x in found)
        return is_sound and hasattr(self._follower.engine.cls, "__mul__")

    @property
    def _fault_of_the_pass(self) -> tuple[str, Finding] | None:
        name = self._follower.engine.backward_name
        found = (x for x in self._follower.findings if name in x.ops)
        is_excused = self._observed.is_seeded_by_hand
        return next(
            ((name, x) for x in found if x.kind != "seed" or not is_excused), None
        )

    def _wrong_total(self, short: FollowedNode) -> WrongStep:
        """Each use is right alone.

        So one is lost, the graph is cut, or the order is wrong.
        """
        # The last user to pass it a gradient comes first.
        users, fault = self._uses[short][::-1], self._fault_of_the_pass
        direct = [(user, short) for user in users]
        above = [(x, user) for user in users for x in self._uses[user]]
        losing: list[Kind] = ["overwrite", "lost"] if users[1:] or not fault else []
        suspects = [*_faulted(direct, "upstream", "gradient", *losing)]
        first = users[0] if users else short
        suspects += (
            [(first, short, fault)] if fault else _faulted([*direct, *above], "cut")
        )
        cut = next(((x, user) for x, user in above if not suspects and is_cut(x)), None)
        suspects += [(*cut, (cut[0].call.name, None))] if cut and cut[0].call else []
        suspects += [(first, short, (self._follower.engine.backward_name, None))]
        user, x, found = suspects[0]
        step = WrongStep(
            "total", user.ours, x.ours, self._total(short)[0], self.theirs[short]
        )
        step.short = short.ours
        step.why = _CUT if cut else "Each op is right when it runs alone."
        if not users:  # the root's own gradient is wrong
            step.input = None
        elif x is short and len(users) == 1:
            step.kind = "share"
        return _blamed(step, user, found) if user.call else step

    def differences(self) -> dict[Value, float]:
        def differs(followed: FollowedNode, got: float) -> bool:
            return not abs(got - followed.ours.grad) <= self._total(followed)[1]

        return {
            followed.ours: got
            for followed, got in self.theirs.items()
            if differs(followed, got)
        }


def _faulted(
    edges: list[tuple[FollowedNode, FollowedNode]], *kinds: Kind
) -> Iterator[tuple[FollowedNode, FollowedNode, Blame]]:
    for user, x in edges:
        if user.call and (found := user.follower.finding_in(user.call.name, *kinds)):
            yield user, x, found


def _reached_by_unfollowed(order: list[FollowedNode]) -> set[FollowedNode]:
    """Those that may get a share by a way that our graph lacks."""
    inside = {id(followed.theirs): followed for followed in order}
    starts = [followed.theirs for followed in order if followed.is_unfollowed]
    reached = behind(starts, order[-1].follower.engine.cls, stops=inside)
    return {inside[id(node)] for node in reached if id(node) in inside}
