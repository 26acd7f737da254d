"""How a Value is copied and pickled.

Python does both in two steps: it takes the state of the old object with __getstate__,
and gives it to an empty new one with __setstate__.
"""

from copy import deepcopy
from typing import Any, TypeAlias

from tinygrad_nn.migrations import migrate_value_fields

# Any attributes that a subclass has added, and then the fields in __slots__.
State: TypeAlias = tuple[dict[str, Any] | None, dict[str, Any]]

_MORE_THAN_ANY_SERIAL = 2**62


class Copyable:
    """A base of Value, which makes copy.copy, copy.deepcopy and pickle work on it."""

    __slots__ = ()  # it adds no fields to those in engine.py

    def __getstate__(self) -> State:
        """Give all but .part, which would bring a whole model along with it."""
        state: Any = super().__getstate__()
        attributes, fields = state
        return attributes, fields | {"part": None}

    def __setstate__(self: Any, state: State) -> None:
        """Fill in this empty Value from the state of another."""
        attributes, fields = state
        fields = migrate_value_fields(fields)
        for name, content in ((attributes or {}) | fields).items():
            object.__setattr__(self, name, content)

        # backward() needs each node's serial to be above its inputs'. A pickle may
        # come from a process that had counted further than this one has. So a copy gets
        # a negative serial, which sorts before that of anything that is made from it.
        self.serial -= _MORE_THAN_ANY_SERIAL
        for input in self.inputs:
            if hasattr(input, "serial"):
                self.serial = max(self.serial, input.serial + 1)

    def __deepcopy__(self, copies: dict[int, Any]) -> Any:
        """Give a copy of this Value and its graph. `copies` has those made, by id.

        Python's own deepcopy uses recursion, which would fail on a deep graph.
        """
        stack: list[Any] = [self]
        while stack:
            node = stack[-1]
            inputs = [x for x in node.inputs if isinstance(x, Copyable)]
            uncopied = [x for x in inputs if id(x) not in copies]
            if uncopied:
                stack += uncopied  # come back to this node once those are done
                continue
            stack.pop()
            if id(node) not in copies:
                copy = object.__new__(type(node))
                copies[id(node)] = copy
                copy.__setstate__(deepcopy(node.__getstate__(), copies))
        return copies[id(self)]
