"""The nodes of other engines, for which a Value of ours stands.

Whoever follows such an engine fills these tables. The recording and the views only
read them, so that a variable may hold a foreign node wherever it may hold a Value.
"""

from contextvars import ContextVar
from weakref import WeakSet

from tinygrad_nn.engine import Value
from tinygrad_nn.tools.overlay import Viewable


class ForeignNode(Viewable):
    """What is known of one node of another engine."""

    __slots__ = ()
    ours: Value
    theirs: object

    def connect(self) -> None:
        """Give `ours`, and each Value behind it, its op and its inputs."""
        raise NotImplementedError

    def ready_for_our_pass(self) -> Value:
        """Give `ours`, connected, once each Value of ours is as its node is now."""
        raise NotImplementedError

    def run_backward(self) -> None:
        """Have the other engine do its own backward pass from this node."""
        raise NotImplementedError


foreign_nodes: dict[int, ForeignNode] = {}  # by the id of the other engine's node
foreign_classes = WeakSet[type]()

# The outermost method of another engine that is running, or "". Its lines are not the
# program's. It is None wherever nothing is followed.
running_method: ContextVar[str | None] = ContextVar("running_method", default=None)


def as_ours(thing: object) -> object:
    """Give a foreign node's Value, or None if it has none. Give all else as it is."""
    foreign = foreign_nodes.get(id(thing))
    if foreign is not None:
        return foreign.ours
    return None if type(thing) in foreign_classes else thing


def value_of(node: Value | ForeignNode) -> Value:
    """Give a Value as it is, or a foreign node's Value."""
    return node.ours if isinstance(node, ForeignNode) else node


def original_of(node: object) -> object:
    """Give the node as the program has it: a Value, or the other engine's own."""
    return node.theirs if isinstance(node, ForeignNode) else node


def with_its_graph(node: Value | ForeignNode) -> Value:
    """Give value_of(node), with all that is behind it."""
    if isinstance(node, ForeignNode):
        node.connect()
    return value_of(node)


def refuse_another_engine(*things: object) -> None:
    """Raise for a node of another engine, and say what can be done with one."""
    for thing in things:
        cls = type(thing)
        has_a_pass = hasattr(cls, "backward") or hasattr(thing, "_backward")
        if has_a_pass and not issubclass(cls, Value):
            name = cls.__name__
            raise TypeError(
                f"this {name} is not tinygrad_nn's Value. To see its graph, build that "
                f"and call backward() inside `with track_source({name}):`. To check "
                f"its class, run check_engine({name})"
            )
