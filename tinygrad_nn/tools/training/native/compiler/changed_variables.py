"""Name the variables that a call changes.

Recording again shows state once it changes the graph. A counter may not do that until
the thousandth row, and rare chance not at all, but each moves a variable in every call.
"""

import gc
import operator
import pickle
import random
import sys
from argparse import Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from types import FunctionType, MethodType, SimpleNamespace
from typing import Any

import numpy as np

from tinygrad_nn.nn.containers import Children, Path, attributes, items, walk
from tinygrad_nn.tools.recording.user_code import is_users, is_users_file

_OF_NUMBERS = (random.Random, np.random.Generator, np.random.RandomState, np.ndarray)
_CONTAINERS = (list, tuple, dict, set, deque)
DEPTH = 2  # below a variable's own contents, as in self.config.noise.rng
# What has more items is data: it is not followed, or not looked into.
FEW_ITEMS, MOST_ITEMS = 50, 1000


def changed_by(action: Callable[[], object], owners: Iterable[object]) -> set[str]:
    """`owners` are the objects and functions whose variables `action` can see."""

    def look() -> dict[str, list[object]]:
        found: dict[str, list[object]] = {}
        for name, thing in [*_shared_generators(), *_variables(owners)]:
            snapshot = found.setdefault(name, [])
            snapshot.append(thing)
            for _, inner in walk(thing, _children_with_state):
                snapshot += _contents(inner)
        return found

    before = look()
    action()
    return {
        name for name, now in look().items() if not _same(now, before.get(name, []))
    }


def _shared_generators() -> Iterator[tuple[str, object]]:
    yield "the module random", vars(random)["_inst"]
    yield "np.random", np.random.mtrand._rand
    if torch := sys.modules.get("torch"):
        yield "PyTorch's generator", torch.get_rng_state().numpy().tobytes()


def _variables(owners: Iterable[object]) -> Iterator[tuple[str, object]]:
    """Attributes, closures and the user's globals.

    A function among the first two is an owner.
    """
    stack: list[Any] = list(owners)
    seen, namespaces = set(map(id, stack)), {}
    while stack:
        if isinstance(owner := stack.pop(), FunctionType):
            cells = zip(
                owner.__code__.co_freevars, owner.__closure__ or (), strict=True
            )
            own = [(name, x) for name, cell in cells for x in gc.get_referents(cell)]
            own += [
                (f"{owner.__name__}'s default", x) for x in owner.__defaults__ or ()
            ]
            if is_users_file(owner.__code__.co_filename):
                namespaces[id(owner.__globals__)] = owner.__globals__
        else:
            kinds = [kind for kind in type(owner).__mro__ if is_users(kind)]
            attributes = [getattr(owner, "__dict__", {}), *map(vars, kinds)]
            kind = type(owner).__name__
            own = [
                (f"{kind}.{name}", x) for each in attributes for name, x in each.items()
            ]
            if isinstance(owner, MethodType | partial):
                own += [(kind, x) for x in gc.get_referents(owner)]
        yield from own
        for _, x in own:
            if callable(x) and not isinstance(x, type) and id(x) not in seen:
                seen.add(id(x))
                stack.append(x)
    for namespace in namespaces.values():
        yield from list(namespace.items())


def _children_with_state(path: Path, thing: Any) -> Children:
    """Give what is inside a thing and may hold state, if it is near and small."""
    if len(path) == DEPTH or isinstance(thing, _OF_NUMBERS) or not _holds_state(thing):
        return []
    if isinstance(thing, _CONTAINERS) and len(thing) > FEW_ITEMS:
        return []
    children = list(attributes(thing))
    if isinstance(thing, Iterator | set):  # only the garbage collector sees into these
        children += enumerate(gc.get_referents(thing))
    elif isinstance(thing, _CONTAINERS):
        children += items(thing)
    if len(children) > FEW_ITEMS:
        return []
    return [(entry, child) for entry, child in children if _holds_state(child)]


def _contents(thing: Any) -> list[object]:
    """What can change in a thing while its variable stays.

    That is its items, its attributes or its position.
    """
    if isinstance(thing, random.Random) and not isinstance(thing, random.SystemRandom):
        return [hash(thing.getstate())]
    if isinstance(thing, np.random.Generator | np.random.RandomState):
        return [pickle.dumps(thing)]
    if isinstance(thing, np.ndarray):
        return [thing.tobytes()] if thing.size <= MOST_ITEMS else []
    if isinstance(thing, _CONTAINERS) and len(thing) > MOST_ITEMS:
        return [len(thing)]
    found = [*getattr(thing, "__dict__", {}).values(), *gc.get_referents(thing)]
    if is_users(type(thing)):
        found += vars(type(thing)).values()
    if isinstance(thing, Iterator):
        found += [repr(thing), operator.length_hint(thing)]
    return found


def _holds_state(thing: object) -> bool:
    """Whether it is a kind of thing that users keep state in.

    A library's own is left alone.
    """
    if type(thing) in (float, int, str) or isinstance(thing, type):
        return False
    kinds = (*_OF_NUMBERS, *_CONTAINERS, Iterator, Namespace, SimpleNamespace)
    return isinstance(thing, kinds) or is_users(type(thing))


def _same(a: list[object], b: list[object]) -> bool:
    if len(a) != len(b):
        return False
    return all(map(operator.is_, a, b)) or all(
        x is y
        or (type(x) is type(y) and isinstance(x, int | float | str | bytes) and x == y)
        for x, y in zip(a, b, strict=True)
    )
