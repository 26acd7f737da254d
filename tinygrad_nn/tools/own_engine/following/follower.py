"""Make a followed node at each outermost call of someone's engine.

Note each backward pass too.
"""

import math
import sys
from collections import defaultdict
from collections.abc import Callable, Sequence
from contextvars import Context
from functools import cached_property
from itertools import count, product
from types import FrameType, FunctionType
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.ops import is_real
from tinygrad_nn.tools.formatting import shorten, source_line
from tinygrad_nn.tools.own_engine.check.examination import examine
from tinygrad_nn.tools.own_engine.check.findings import Finding, Kind
from tinygrad_nn.tools.own_engine.check.snippets import complaint_about
from tinygrad_nn.tools.own_engine.following.callers import Callers
from tinygrad_nn.tools.own_engine.following.comparison import (
    Comparison,
    compare,
    ready_for_a_pass,
)
from tinygrad_nn.tools.own_engine.following.followed_nodes import (
    FollowedNode,
    Pass,
    TheirCall,
    followed_nodes,
    found_in,
    keep_only,
    replace_each,
)
from tinygrad_nn.tools.own_engine.following.node_readers import reader_of
from tinygrad_nn.tools.own_engine.following.number_reads import NumberReads
from tinygrad_nn.tools.own_engine.following.op_matching import followed_behind, our_op
from tinygrad_nn.tools.own_engine.wrapping import OPERATORS, Role, Wrapping
from tinygrad_nn.tools.own_engine.interface import Engine
from tinygrad_nn.tools.own_engine.links import links_are_inputs
from tinygrad_nn.tools.recording.events import Unheard
from tinygrad_nn.tools.recording.foreign import running_method
from tinygrad_nn.tools.recording.user_code import users_frame
from tinygrad_nn.tools.training.run.node_reader import NodeReader
from tinygrad_nn.tools.training.run.run_record import RunRecord

_past = count(-(2**61))  # serials for leaves that were made before the following began


class PassListener:
    """Is told of the backward passes of followed engines."""

    def before_their_pass(self, root: FollowedNode) -> None:
        """This comes only while the ops are being seen."""

    def after_their_pass(
        self, root: FollowedNode | None, frame: FrameType | None
    ) -> None:
        """The root is None unless they are. The user's `frame` called backward()."""


Audience = dict[PassListener, RunRecord]  # all of which are told of each pass


class Follower:
    """A backward function is also looked for in `scope`."""

    def __init__(
        self, engine: Engine, scope: dict[str, Any], audience: Audience
    ) -> None:
        self.engine = engine
        self._scope = scope
        self._audience = audience
        self._last_result: object = None  # of their backward
        # The first op since the last pass that gave no node.
        self.failure: FollowedNode | None = None
        # The root of the last pass, if that raised.
        self.stopped_at: FollowedNode | None = None
        # The methods that each method calls.
        self._uses: dict[str, dict[str, None]] = defaultdict(dict)
        self._callers, self.wrapping = Callers(), Wrapping(engine, scope, {})
        self._number_reads: NumberReads | None = None

    def start(self, engine: Engine, sees_ops: bool) -> None:
        """Or start again, if the class has changed.

        Without its ops it runs at full speed.
        """
        self.stop()
        if engine is not self.engine:
            vars(self).pop("reader", None)
        self.engine, self._sees_ops = engine, sees_ops
        for known in ("findings", "has_links"):
            vars(self).pop(known, None)
        makers: dict[Role, Callable[..., Any]] = {"backward": self._as_backward}
        if sees_ops:
            makers |= {"op": self._as_op, "constructor": self._as_constructor}
        self.wrapping = Wrapping(engine, self._scope, makers)
        self.wrapping.put_on()
        if sees_ops:
            self._number_reads = NumberReads.put_on(engine, self.followed_node_for)

    def stop(self) -> None:
        """Leave the class as it was found."""
        self.wrapping.take_off()
        if self._number_reads is not None:
            self._number_reads.take_off()
            self._number_reads = None

    # The forward pass

    def _as_op(self, name: str, method: FunctionType) -> Callable[..., Any]:
        self._uses[name] |= {name: None, method.__name__: None}

        def op(*args: Any, **kwargs: Any) -> Any:
            if (outer := running_method.get()) == name:
                with self.wrapping.taken_off():
                    return method(*args, **kwargs)
            if outer != "":
                self._uses[outer or ""] |= self._uses[name]
                return method(*args, **kwargs)
            with Unheard():
                call = self.call_of(name, method, args, kwargs)
                token = running_method.set(name)
                try:
                    result = method(*args, **kwargs)
                except Exception as error:
                    self._note_failure(call, error)
                    raise
                finally:
                    running_method.reset(token)
                if name not in OPERATORS:
                    self._note_taken(args[:1], result, sys._getframe(1))
                for followed in self._note_result(call, result):
                    if name not in OPERATORS:
                        # It may be only a helper, which was handed the number.
                        caller = sys._getframe(1)
                        followed.callers = self._callers.of(followed.number, caller)
            return result

        return op

    def _note_taken(self, nodes: Sequence[Any], result: Any, caller: FrameType) -> None:
        """A method such as item() or detach() takes the number out of its node."""
        if isinstance(result, self.engine.cls):
            if self.reader.inputs(result):
                return
        elif not is_real(result):
            return
        source = source_line(caller.f_code.co_filename, caller.f_lineno)
        for record, node in product(self._audience.values(), nodes):
            record.note_taken(node, source)

    def _as_constructor(self, name: str, method: FunctionType) -> Callable[..., Any]:
        def construct(node: Any, /, *args: Any, **kwargs: Any) -> None:
            if running_method.get() != "":
                method(node, *args, **kwargs)
                return
            with Unheard():
                token = running_method.set(name)
                try:
                    method(node, *args, **kwargs)
                finally:
                    running_method.reset(token)
                if isinstance(node, self.engine.cls):  # or it only shares a base class
                    followed = self._add_constructed(node, args, kwargs)
                    caller = sys._getframe(1)
                    followed.callers = self._callers.of(followed.number, caller)

        return construct

    def _add_constructed(
        self, node: object, args: Any, kwargs: dict[str, Any]
    ) -> FollowedNode:
        call = None
        if found_in(args[:1], self.engine.cls):  # an op may be a class, as in Tanh(x)
            call = self.call_of(type(node).__name__, type(node), args, kwargs)
        return self._add(node, call)

    def call_of(
        self, name: str, function: Any, args: Any, kwargs: dict[str, Any]
    ) -> TheirCall:
        numbers: dict[FollowedNode, float] = {}

        def used(node: object) -> FollowedNode:
            followed = self.followed_node_for(node)
            number = numbers[followed] = self._number_of(node)
            if not followed.call and math.isfinite(number):
                followed.ours._data = number  # training has moved it
            return followed

        args, kwargs = (
            replace_each(x, self.engine.cls, used) if x else x for x in (args, kwargs)
        )
        return TheirCall(name, function, args, kwargs, numbers)

    def followed_node_for(self, node: object) -> FollowedNode:
        if followed := followed_nodes.get(id(node)):
            return followed
        followed = Context().run(self._add, node, None)  # so that it belongs to no line
        followed.ours.serial = next(_past)
        return followed

    def _add(
        self, node: object, call: TheirCall | None, place: int = 0
    ) -> FollowedNode:
        number = self._number_of(node)
        ours = Value(number if math.isfinite(number) else 0.0)
        followed = followed_nodes[id(node)] = FollowedNode(
            self, node, number, ours, call, place
        )
        return followed

    def _number_of(self, node: object) -> float:
        try:
            return self.engine.value_of(node)
        except (TypeError, AttributeError, ArithmeticError):
            # It is refused if a view needs it.
            return math.nan

    def _note_result(self, call: TheirCall, result: object) -> list[FollowedNode]:
        nodes = found_in(result, self.engine.cls)
        if not nodes and result is not NotImplemented:
            self._note_failure(call, result)
        return [
            self._add(x, call, i) for i, x in enumerate(nodes) if self._is_new(x, call)
        ]

    def _is_new(self, node: object, call: TheirCall) -> bool:
        """An op may give back its input: as it was, like relu, or changed in place."""
        if not (known := followed_nodes.get(id(node))):
            return True
        return known in call.numbers and call.numbers[known] != self._number_of(node)

    def _note_failure(self, call: TheirCall, result: object) -> None:
        """It is no mistake to refuse an operand, or give a plain 0 for a slope of 0."""
        if self.failure or not (known := our_op(call)):
            return
        if isinstance(result, Exception):
            is_wrong = bool(self.finding_in(call.name, "raises"))
            got = f"it {complaint_about(result)}"
        else:
            is_wrong = not is_real(result) or any(known.slopes(call).values())
            got = f"it gave {shorten(repr(result), 30)}, which is no {self.engine.name}"
        if is_wrong:
            self.failure = FollowedNode(
                self, None, known.number, Value(known.number), call
            )
            self.failure.wrong_result = got

    # The backward pass

    def _as_backward(self, name: str, function: FunctionType) -> Callable[..., Any]:
        def backward(*args: Any, **kwargs: Any) -> Any:
            outer = running_method.get()
            if outer == name:  # it calls itself
                with self.wrapping.taken_off():
                    return function(*args, **kwargs)
            cls = self.engine.cls
            is_method = args and isinstance(args[0], cls)
            roots = args if is_method else found_in((args, kwargs), cls)
            if outer is None or not roots:
                return function(*args, **kwargs)
            frame = users_frame(sys._getframe(1))
            if not self._sees_ops:
                grads = recorded(roots[0], frame, args, kwargs)
                self._tell_of_pass(None, frame)
                return grads

            root = self.followed_node_for(roots[0])
            for listener in self._audience:
                listener.before_their_pass(root)
            with Unheard():
                order = followed_behind(root)
                grads = observed(root, order, frame, args, kwargs)
            self._tell_of_pass(root, frame)
            keep_only(order)  # only now, as a view may name what lies behind a cut
            return grads

        def recorded(
            root: object, frame: FrameType | None, args: Any, kwargs: Any
        ) -> Any:
            """Run their pass, and note it in the record of the run."""
            records = self._audience.values()
            self._last_result = None
            for record in records:
                record.before_pass()
            token = running_method.set(name)
            try:
                self._last_result = function(*args, **kwargs)
                for record in records:
                    record.after_pass(self.reader, root, frame)
            finally:
                running_method.reset(token)
            return self._last_result

        def observed(
            root: FollowedNode,
            order: list[FollowedNode],
            frame: FrameType | None,
            args: Any,
            kwargs: Any,
        ) -> Any:
            """Do that, and also note each node's gradient before and after."""
            before = self._gradients(order, None)
            grads = None
            error = None
            try:
                with self.wrapping.taken_off():
                    grads = recorded(root.theirs, frame, args, kwargs)
            except Exception as raised:
                error = raised
                raise
            finally:
                is_seeded = bool(before.get(root)) or len(args) + len(kwargs) > 1
                after = _those_meant(self._gradients(order, grads))
                root.last_pass = Pass(before, after, is_seeded, error, self.failure)
                self.failure = None
                self.stopped_at = root if error else None
            return grads

        return backward

    def _tell_of_pass(self, root: FollowedNode | None, frame: FrameType | None) -> None:
        for listener in self._audience:
            listener.after_their_pass(root, frame)

    def _gradients(
        self, order: list[FollowedNode], grads: object
    ) -> dict[FollowedNode, float]:
        found = {}
        for followed in order:
            if self.engine.keeps_inner_gradients or not followed.call:
                try:
                    found[followed] = self.engine.gradient_of(followed.theirs, grads)
                except (TypeError, AttributeError, ArithmeticError):
                    found[followed] = 0.0
        return found

    def connect(self, root: FollowedNode) -> None:
        """Give each Value behind one of this engine's nodes its op and its inputs."""
        followed_behind(root)

    def ready_for_our_pass(self, root: FollowedNode) -> Value:
        """Give our Value for `root`, for a pass in which any variable may be read."""
        in_graph = set(ready_for_a_pass(root))
        for followed in followed_nodes.values():
            is_unused = followed.follower is self and followed not in in_graph
            if is_unused and not followed.call:  # training may have moved it
                followed.ours._data = self._number_of(followed.theirs)
        return root.ours

    def compare(self, root: FollowedNode) -> Comparison:
        """Give the graph behind one of this engine's nodes, set beside ours."""
        return compare(root)

    @cached_property
    def reader(self) -> NodeReader:
        return reader_of(self.engine, lambda: self._last_result)

    # What check_engine knows

    @cached_property
    def has_links(self) -> bool:
        return links_are_inputs(self.engine)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        return examine(self.engine).findings

    def finding_in(self, name: str, *kinds: Kind) -> tuple[str, Finding] | None:
        """A mistake in that method or one that it calls, and the method that has it."""
        methods = self._uses.get(name) or [name]
        found = (
            (x, finding)
            for x in methods
            for finding in self.findings
            if x in finding.ops
        )
        return next(
            (pair for pair in found if not kinds or pair[1].kind in kinds), None
        )


def _those_meant(gradients: dict[FollowedNode, float]) -> dict[FollowedNode, float]:
    """Leave out nodes that ask for no gradient, unless they have got one anyway."""
    return {
        followed: gradient
        for followed, gradient in gradients.items()
        if gradient or getattr(followed.theirs, "requires_grad", True)
    }
