"""Find the other nodes that one of their nodes holds.

Those are its links. An engine may keep them in any attribute, or only in a closure, so
we ask Python's garbage collector what each object refers to.
"""

import gc
from collections.abc import Container, Iterator, Sequence
from contextlib import suppress
from types import FunctionType, ModuleType
from typing import Any

from tinygrad_nn.tools.own_engine.interface import Engine
from tinygrad_nn.tools.own_engine.isolation import unseen

# As from a node to its closure, to a cell, to a list, to a pair, and to an input.
DEEPEST_LINK = 5


def links_of(node: object, cls: type) -> list[Any]:
    """List the other nodes of that class that a node holds, wherever it holds them."""
    links = {}  # by id, since their class may have an __eq__ of its own
    holders = [node]
    for _ in range(DEEPEST_LINK):
        held = [thing for holder in holders for thing in _held_by(holder)]
        holders = []
        for thing in held:
            if isinstance(thing, cls):
                links[id(thing)] = thing
            elif not isinstance(thing, (type, ModuleType, float, str)):
                holders.append(thing)
    links.pop(id(node), None)
    return list(links.values())


def _held_by(thing: object) -> Sequence[object]:
    if isinstance(thing, FunctionType):  # but not its globals
        return (*(thing.__closure__ or ()), *(thing.__defaults__ or ()))
    return gc.get_referents(thing)


def behind(nodes: list[Any], cls: type, stops: Container[int] = ()) -> Iterator[Any]:
    """Yield the links of these nodes, and so on, but none past the ids in `stops`."""
    stack = list(nodes)
    seen = {id(node) for node in nodes}
    while stack:
        for link in links_of(stack.pop(), cls):
            if id(link) in seen:
                continue
            seen.add(id(link))
            yield link
            if id(link) not in stops:
                stack.append(link)


@unseen
def links_are_inputs(engine: Engine) -> bool:
    """Say whether a node holds its inputs, and not its users or a tape of all nodes."""
    with suppress(Exception):
        a = engine.make(1.0, "a")
        b = engine.make(2.0, "b")
        product = a * b
        return bool(links_of(product, engine.cls)) and not links_of(a, engine.cls)
    return False
