"""Notice code that keeps state or draws random numbers, which one recording cannot show."""

import gc
import pickle
import random
import sys
import types
import zlib
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any

import numpy as np

from ..engine import Value
from ..support.libraries import is_users
from .record import NotCompilable, T

LONGEST_LIST = 10_000  # of a longer list or tuple, only a sample is looked at
ATTEMPTS = 5  # another thread may draw a random number during one call, but hardly during all

# All threads share these, so without_drawing() looks at them.
_SHARED_GENERATORS = vars(random)["_inst"], np.random.mtrand._rand


class Fingerprint:
    """All that a model and a loss can reach, except the numbers of what training changes."""

    def __init__(self, changing: Iterable[object], **roots: object) -> None:
        self._changing = set(map(id, [*changing, *_SHARED_GENERATORS]))
        self._roots = roots
        self._before = self._take()

    def _take(self) -> dict[str, int]:
        pickler = _Pickler(self._changing)
        parts = getattr(self._roots.get("model"), "__dict__", {})
        self.names = pickler.names
        named = {f"model.{key}": x for key, x in parts.items()} | self._roots
        return {name: pickler.checksum(thing) for name, thing in named.items()}

    def change(self) -> str | None:
        """Name the first thing that has changed since the last look, if any has."""
        before, self._before = self._before, self._take()
        return next((name for name, x in self._before.items() if before.get(name) != x), None)

    def require_same(self) -> None:
        if name := self.change():
            raise NotCompilable(f"it keeps state or draws random numbers, by way of {name}")


class _Pickler(pickle.Pickler):
    """Pickles anything, functions' variables too, but only as far as a checksum."""

    def __init__(self, skipped: set[int]) -> None:
        self._skipped, self._sum = skipped, 0
        self.names: set[str] = set()  # the globals and attributes that the user's functions name
        super().__init__(types.SimpleNamespace(write=self._add), protocol=5)

    def _add(self, data: Any) -> None:
        self._sum = zlib.crc32(pickle.PickleBuffer(data).raw(), self._sum)

    def checksum(self, thing: object) -> int:
        with suppress(RuntimeError):  # nested too deeply
            self.dump(thing)
        return self._sum

    def persistent_id(self, thing: Any) -> object:
        if id(thing) in self._skipped:
            return id(thing)
        if type(thing) in (list, tuple) and len(thing) > LONGEST_LIST:
            return len(thing), thing[:: len(thing) // 100], thing[-1]
        return (thing.data, thing.op and id(thing)) if isinstance(thing, Value) else None

    def reducer_override(self, thing: Any) -> Any:
        inside: list[object]
        if thing is list:
            return NotImplemented
        if isinstance(thing, types.FunctionType):
            inside = [thing.__closure__, thing.__defaults__, thing.__kwdefaults__, vars(thing)]
            inside += [id(thing.__code__), *self._named_globals(thing)]
        elif isinstance(thing, type) and is_users(thing):
            own = vars(thing).items()  # pickle itself adds __slotnames__
            inside = [thing.__bases__, *(x for name, x in own if name != "__slotnames__")]
        elif isinstance(thing, type | types.ModuleType | types.CodeType | types.FrameType):
            inside = [id(thing)]
        elif isinstance(thing, types.MethodType):
            inside = [thing.__self__, thing.__func__]
        else:
            with suppress(Exception):
                if not isinstance(recipe := thing.__reduce_ex__(5), str):
                    return recipe
            inside = gc.get_referents(thing)  # pickle has no way into it, as with a generator
        return list, (), inside

    def _named_globals(self, function: types.FunctionType) -> list[object]:
        """The globals that a user's function names, and what it names in its modules."""
        codes = [function.__code__] if is_users(function) else []
        for code in codes:
            codes += [x for x in code.co_consts if isinstance(x, types.CodeType)]
        names = [name for code in codes for name in code.co_names]
        self.names.update(names)
        cells = gc.get_referents(*function.__closure__ or ())
        found = [*cells, *map(function.__globals__.get, names)]
        modules = [vars(x) for x in found if isinstance(x, types.ModuleType)]
        return found + [module.get(name) for module in modules for name in names]


def without_drawing(action: Callable[[], T]) -> T:
    """Run `action`, and refuse if it draws from Python's, NumPy's or PyTorch's own generator."""

    def generators() -> object:
        torch = sys.modules.get("torch")
        states = np.random.get_state(), torch and torch.get_rng_state().numpy()
        return random.getstate(), pickle.dumps(states)

    for _ in range(ATTEMPTS):
        before, result = generators(), action()
        if generators() == before:
            return result
    raise NotCompilable("it draws random numbers")
