"""Follow the engines that a program uses, for as long as it runs."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from types import FrameType, FunctionType
from typing import Any

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.overlay import Overlay
from tinygrad_nn.tools.own_engine.discovery import (
    UnknownInterface,
    backward_functions,
    find_engine,
)
from tinygrad_nn.tools.own_engine.following.follower import (
    Audience,
    Follower,
    PassListener,
)
from tinygrad_nn.tools.own_engine.interface import Engine
from tinygrad_nn.tools.recording.foreign import foreign_nodes, running_method
from tinygrad_nn.tools.recording.user_code import is_users, is_users_file
from tinygrad_nn.tools.training.run.node_reader import NodeReader
from tinygrad_nn.tools.training.run.run_record import RunRecord


class Watch:
    """`scope` is the program's."""

    def __init__(self, scope: dict[str, Any]) -> None:
        self._scope = scope
        self._audience: Audience = {}
        self.followers: dict[type, Follower] = {}
        self._op_watchers = 0
        self._is_asked_by_the_program = False
        # Each class, as it was when it was last tried.
        self._seen: dict[type, list[object]] = {}
        self._replaced = set[type]()
        self._modules = set[str]()
        self._classes: dict[type, None] = {}

    @contextmanager
    def telling(self, listener: PassListener, record: RunRecord) -> Iterator[None]:
        """Within the block, tell these two of each pass of a followed engine."""
        self._audience[listener] = record
        try:
            yield
        finally:
            del self._audience[listener]

    def readers(self) -> list[NodeReader]:
        """List a reader for the nodes of each engine that is followed."""
        return [follower.reader for follower in self.followers.values()]

    def follow(self, factory: Callable[..., Any]) -> None:
        """Follow an engine that the program names, as in track_source(MyValue)."""
        self._is_asked_by_the_program = True
        engine = find_engine(factory)
        if not issubclass(engine.cls, Value):
            self._follow(engine)

    def _follow(self, engine: Engine) -> None:
        # A backward function serves only the latest class.
        function = engine.names.get(engine.backward_name)
        for cls, other in list(self.followers.items()):
            if function in other.engine.names.values() and cls is not engine.cls:
                self.followers.pop(cls).stop()
                self._replaced.add(cls)
        if engine.cls not in self.followers:
            self.followers[engine.cls] = Follower(engine, self._scope, self._audience)
        self.followers[engine.cls].start(engine, self._op_watchers > 0)

    def see_ops(self, is_on: bool) -> None:
        """Begin or end seeing each op, and not only each pass. Such calls may nest."""
        self._op_watchers += 1 if is_on else -1
        for follower in self.followers.values():
            follower.start(follower.engine, sees_ops=self._op_watchers > 0)

    def forget_nodes(self) -> None:
        """Let go of what was followed, unless the program has asked for it too.

        To hold it would slow each of Python's collections for the rest of the run.
        """
        if not self._is_asked_by_the_program:
            foreign_nodes.clear()

    def take_wrong_step(self) -> Overlay | None:
        """Give the first wrong step behind an error, if there is one, and forget it."""
        found = None
        for follower in self.followers.values():
            stop = follower.failure or follower.stopped_at
            follower.failure = None
            follower.stopped_at = None
            if stop is not None and found is None:
                with suppress(ValueError):  # its graph cannot be followed
                    comparison = follower.compare(stop)
                    found = comparison if comparison.wrong else None
        return found

    def look(self, frame: FrameType) -> None:
        """Follow each engine that this frame has just defined, imported or changed."""
        new = set(sys.modules) - self._modules
        self._modules |= new
        modules = (getattr(sys.modules[name], "__dict__", {}) for name in sorted(new))
        scopes = [
            x for x in modules if is_users_file(str(x.get("__file__") or "<frozen "))
        ]
        things = (
            x
            for scope in (*scopes, frame.f_globals, frame.f_locals)
            for x in scope.values()
        )
        self._classes |= dict.fromkeys(filter(_may_be_an_engine, things))
        for cls in self._classes:
            if cls not in self._replaced and self._seen.get(cls) != self._state_of(cls):
                with suppress(UnknownInterface):
                    self._try(cls)
                self._seen[cls] = self._state_of(cls)

    def _try(self, cls: type) -> None:
        """Of an engine's classes, keep the one that works best.

        A Constant, for example, has no gradient.
        """
        engine = find_engine(cls)
        known = self.followers.get(engine.cls)
        is_same = known and cls in known.engine.names.values()
        if engine.gradient and (
            not known or is_same or engine.is_proven > known.engine.is_proven
        ):
            self._follow(engine)

    def _state_of(self, cls: type) -> list[object]:
        """Its methods.

        Until it has worked, any new name may be the helper that it was lacking.
        """
        functions = [x for kind in cls.__mro__ for x in vars(kind).values()]
        functions += backward_functions(cls).values()
        state = [
            getattr(x, "__wrapped__", x) for x in functions if type(x) is FunctionType
        ]
        works = any(
            issubclass(cls, x) and f.engine.is_proven for x, f in self.followers.items()
        )
        return state if works else [*state, len(self._scope)]


def _may_be_an_engine(thing: object) -> bool:
    if not isinstance(thing, type) or issubclass(thing, Value) or not is_users(thing):
        return False
    return any(
        type(getattr(thing, name, None)) is FunctionType
        for name in ("__add__", "__mul__")
    )


_watch: ContextVar[Watch | None] = ContextVar("watch", default=None)


@contextmanager
def watching(scope: dict[str, Any]) -> Iterator[Watch]:
    """Give a Watch for the block. Afterwards each class is as it was found.

    Inside another such block, that one's goes on.
    """
    watch = _watch.get()
    if watch is not None:
        yield watch
        return
    watch = Watch(scope)
    watch_token = _watch.set(watch)
    method_token = running_method.set("")
    try:
        yield watch
    finally:
        _watch.reset(watch_token)
        running_method.reset(method_token)
        for follower in reversed(watch.followers.values()):
            follower.stop()
