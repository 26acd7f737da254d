"""Notice code that draws random numbers or keeps state, which one recording cannot show."""

import functools
import operator
import os
import random
import sys
import sysconfig
import types
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from ..engine import Value
from ..module import Module
from ..ops import Op
from ..optim import Optimizer
from .symbols import NotCompilable

_LIBRARIES = (
    *(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")),
    os.path.dirname(os.path.dirname(__file__)) + os.sep,
)
_UNPREDICTABLE = {"urandom", "rand", "randn"}  # the system's entropy, and PyTorch
_RANDOM = "it draws random numbers"
_ABSENT = object()


@contextmanager
def no_randomness() -> Iterator[None]:
    """Refuse if the block calls on one of Python's generators, or on the system's entropy."""
    culprits = []

    def watch(frame: types.FrameType, event: str, function: Any) -> None:
        if event == "c_call" and (
            function.__name__ in _UNPREDICTABLE or isinstance(function.__self__, random.Random)
        ):
            culprits.append(function.__name__)

    profiler = sys.getprofile()
    sys.setprofile(watch)
    try:
        yield
    finally:
        sys.setprofile(None)
        # cProfile's profiler is not a function, and must be switched on by itself.
        getattr(profiler, "enable", functools.partial(sys.setprofile, profiler))()
    if culprits:
        raise NotCompilable(f"{_RANDOM} ({culprits[0]})")


@contextmanager
def no_kept_state(**roots: object) -> Iterator[None]:
    """Refuse if the block changes anything that can be reached from `roots`, and undo that."""
    checks = list(_checks([*roots.items(), ("np.random", np.random.mtrand._rand)]))
    try:
        yield
    finally:
        causes = [cause for check in checks if (cause := check())]
        if causes:  # this is the root of any other error, so it takes that one's place
            raise NotCompilable(causes[0])


Check = Callable[[], str | None]  # puts things back, and says what had changed


def _checks(pending: list[tuple[str, Any]]) -> Iterator[Check]:
    seen: dict[int, object] = {}
    while pending:
        name, thing = pending.pop()
        if id(thing) in seen:
            continue
        seen[id(thing)] = thing
        if isinstance(thing, np.random.Generator | np.random.RandomState):
            pending.append((name, thing._bit_generator))  # type: ignore[union-attr]
        elif isinstance(thing, np.random.BitGenerator):
            yield _fingerprint(f"{_RANDOM} ({name})", lambda x: repr(x.state), thing)
        elif isinstance(thing, np.ndarray):
            yield _fingerprint(_keeps(name), np.ndarray.tobytes, thing)
        elif isinstance(thing, Iterator):
            yield _fingerprint(_keeps(name), lambda x: (repr(x), operator.length_hint(x)), thing)
        elif isinstance(thing, list | set | deque):
            yield _collection(name, thing)
        elif isinstance(thing, dict):
            yield _entries(name, thing)
        elif isinstance(thing, types.CellType):
            yield _attributes(name, thing, ["cell_contents"])
        elif isinstance(thing, types.FunctionType) and _is_users(thing):
            yield _entries("a global", thing.__globals__, _names_in(thing.__code__))
        elif isinstance(thing, type) and _is_users(thing):
            yield _attributes(name, thing, list(vars(thing)))
        if hasattr(thing, "__dict__") and _holds_users_state(thing):
            pending += [
                (name, vars(thing)),
                *((kind.__name__, kind) for kind in type(thing).__mro__),
            ]
        pending += [
            (n, x) for n, x in _inside(name, thing) if type(x) not in (Value, float, int, str)
        ]


def _inside(name: str, thing: Any) -> list[tuple[str, Any]]:
    if isinstance(thing, list | tuple | set | deque):
        return [(name, x) for x in thing if type(x) not in (Value, float)]
    if isinstance(thing, dict) or (isinstance(thing, type) and _is_users(thing)):
        entries = thing if isinstance(thing, dict) else vars(thing)
        return [(f"{name}.{key}", x) for key, x in entries.items()]
    if isinstance(thing, types.FunctionType) and _is_users(thing):
        cells = zip(thing.__code__.co_freevars, thing.__closure__ or (), strict=True)
        used = [(key, thing.__globals__.get(key)) for key in _names_in(thing.__code__)]
        return [*cells, *used, (name, thing.__defaults__), (name, thing.__kwdefaults__)]
    if isinstance(thing, types.CellType):
        return [(name, _read(thing, "cell_contents"))]
    if isinstance(thing, types.MethodType):
        return [(name, thing.__self__), (name, thing.__func__)]
    if isinstance(thing, functools.partial):
        return [(name, thing.func), (name, thing.args), (name, thing.keywords)]
    return []


def _is_users(code: types.FunctionType | type) -> bool:
    module = sys.modules.get(code.__module__)
    file = getattr(module, "__file__", None) or ""
    return code.__module__ not in sys.builtin_module_names and not file.startswith(_LIBRARIES)


def _holds_users_state(thing: object) -> bool:
    if isinstance(thing, Module | Op | Optimizer | types.SimpleNamespace):
        return True
    return not isinstance(thing, type) and _is_users(
        thing if isinstance(thing, types.FunctionType) else type(thing)
    )


def _names_in(code: types.CodeType) -> list[str]:
    inner = (x for x in code.co_consts if isinstance(x, types.CodeType))
    return [*code.co_names, *(name for x in inner for name in _names_in(x))]


def _keeps(name: str) -> str:
    return f"it keeps state between calls, in {name}"


def _read(thing: object, name: str) -> object:
    try:
        return vars(thing).get(name, _ABSENT) if isinstance(thing, type) else getattr(thing, name)
    except ValueError:  # an empty cell
        return _ABSENT


def _fingerprint(cause: str, take: Callable[[Any], object], thing: object) -> Check:
    before = take(thing)
    return lambda: cause if take(thing) != before else None


def _collection(name: str, items: Any) -> Check:
    before = list(items)

    def check() -> str | None:
        if len(items) == len(before) and all(map(operator.is_, items, before)):
            return None
        items.clear()
        (items.update if isinstance(items, set) else items.extend)(before)
        return _keeps(name)

    return check


def _entries(name: str, entries: dict[Any, Any], keys: list[str] | None = None) -> Check:
    before = dict(entries)

    def check() -> str | None:
        watched = [*before, *entries] if keys is None else keys
        changed = [k for k in watched if entries.get(k, _ABSENT) is not before.get(k, _ABSENT)]
        for key in changed:
            entries.update({key: before[key]}) if key in before else entries.pop(key, None)
        return _keeps(f"{name}: {changed[0]}") if changed else None

    return check


def _attributes(name: str, thing: object, keys: list[str]) -> Check:
    before = {key: _read(thing, key) for key in keys}

    def check() -> str | None:
        changed = [key for key in keys if _read(thing, key) is not before[key]]
        for key in changed:
            setattr(thing, key, before[key])
        return _keeps(name) if changed else None

    return check
