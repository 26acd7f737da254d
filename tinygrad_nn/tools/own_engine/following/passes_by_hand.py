"""See the backward passes that a program does by hand, as early in the usual lecture.

There the program sets `y.grad = 1.0`, and calls `node._backward()` for one node after
another. Such a pass begins with the first call that has a gradient to pass on. It ends
when every op behind that node has had its call, or else when the program moves on.

Earlier still, the program calls nothing, and sets each gradient itself.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from types import FrameType
from typing import TYPE_CHECKING, Any

from tinygrad_nn.tools.own_engine.following.backward_calls import (
    PassUnderWay,
    gradients_of,
)
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    FollowedNode,
    TheirPass,
    followed_nodes,
)
from tinygrad_nn.tools.own_engine.following.op_matching import followed_behind
from tinygrad_nn.tools.own_engine.links import links_of
from tinygrad_nn.tools.recording.events import Unheard
from tinygrad_nn.tools.recording.foreign import running_method
from tinygrad_nn.tools.recording.user_code import users_frame

if TYPE_CHECKING:
    from tinygrad_nn.tools.own_engine.following.follower import Follower


class PassesByHand:
    """Is told each time that a node's rule is looked up, and makes passes of that."""

    def __init__(self, follower: Follower) -> None:
        self._follower = follower
        self.has_seen_one = False
        self._pass: PassUnderWay | None = None
        # The nodes of that pass, by id: those whose rules have run, and their inputs.
        self._done: dict[int, object] = {}
        self._waiting: dict[int, object] = {}

    def on_gradient_set(self, node: object) -> None:
        if running_method.get() == "" and id(node) in followed_nodes:
            followed_nodes[id(node)].has_gradient_by_hand = True

    def on_rule_read(self, node: object, rule: Callable[..., Any]) -> Any:
        """Give what the reader is to call in place of a node's rule."""
        outer = running_method.get()
        if outer == "" and callable(rule):
            return partial(self._run_rule, node, rule)
        if outer and self._pass is not None:  # one rule calls another
            self._note_call(node)
        return rule

    def _run_rule(self, node: object, rule: Callable[..., Any], *args: Any) -> Any:
        if running_method.get() != "":  # it was put aside, and is called by a pass
            return rule(*args)
        frame = users_frame(sys._getframe(1))
        if self._begins_a_pass(node):
            self.end_pass()
            self._pass = PassUnderWay(self._follower, node, "rules", frame)
            self._waiting[id(node)] = node
            self.has_seen_one = True
        with Unheard():
            token = running_method.set(self._follower.engine.rule)
            try:
                result = rule(*args)
            except Exception as error:
                self._give_up(error)
                raise
            finally:
                running_method.reset(token)
            self._note_call(node)
        if not self._waiting:
            self.end_pass()
        return result

    def _begins_a_pass(self, node: object) -> bool:
        if id(node) in self._waiting or id(node) in self._done:
            return False
        return bool(self._follower.reader.gradient(node)) and bool(self._inputs(node))

    def _inputs(self, node: object) -> list[object]:
        """List all that a node's rule may reach, whatever its attributes say."""
        follower = self._follower
        return links_of(node, follower.engine.cls) if follower.has_links else []

    def _note_call(self, node: object) -> None:
        if self._waiting.pop(id(node), None) is None:
            return
        self._done[id(node)] = node
        for input in self._inputs(node):
            if id(input) not in self._done and self._inputs(input):
                self._waiting[id(input)] = input

    def note_pass_so_far(self) -> None:
        """Have a view show any pass that is under way, as far as it has come."""
        if self._pass is not None:
            self._pass.note_gradients(is_whole=not self._waiting)

    def end_pass(self) -> None:
        """End any pass that is under way."""
        their_pass = self._pass
        if their_pass is None:
            return
        frame: FrameType | None = users_frame(sys._getframe(1))
        with Unheard():
            self.note_pass_so_far()
            self._forget_pass()
            their_pass.add_to_records(frame)
        their_pass.tell_listeners()

    def _give_up(self, error: Exception) -> None:
        if self._pass is not None:
            self._pass.note_gradients(error=error)
        self._forget_pass()

    def _forget_pass(self) -> None:
        self._pass = None
        self._done = {}
        self._waiting = {}


def graph_on_paper(follower: Follower) -> FollowedNode | None:
    """Give the root of the graph to show, for a program that has run no pass.

    That is the last result that it has given a gradient. With none, it is the last
    result of all, unless the engine has a pass that the program could have run.
    """
    own = (x for x in followed_nodes.values() if x.follower is follower)
    results = [followed for followed in own if followed.call is not None]
    given = [followed for followed in results if followed.has_gradient_by_hand]
    gradients = gradients_of(given, follower)
    seeded = [followed for followed in gradients if gradients[followed]]
    if not seeded:
        has_a_pass = follower.engine.backward and not follower.engine.caller_seeds
        return results[-1] if results and not has_a_pass else None

    root = seeded[-1]
    order = followed_behind(root)
    after = gradients_of([x for x in order if x.has_gradient_by_hand], follower)
    root.last_pass = TheirPass(
        "on paper",
        before=dict.fromkeys(after, 0.0),
        after=after,
        numbers={},
        not_reached=len(order) - len(after),
    )
    return root
