"""Module: the base of every model. It finds a model's parameters and names them."""

from abc import ABCMeta
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Set
from types import FunctionType, MemberDescriptorType, ModuleType
from typing import Any

from .engine import Value

_SHORT_NAMES = {"layers": "L", "neurons": "n"}


class _PathLabel(str):
    """A label such as "L0.n1.w0", which grows when its module joins a larger one."""

    __slots__ = ("owner",)  # one object for all of a model's labels, to tell two models apart
    owner: object

    def __reduce__(self) -> tuple[Any, ...]:
        return _path_label, (str(self), getattr(self, "owner", _PathLabel))


def _path_label(path: str, owner: object) -> _PathLabel:
    label = _PathLabel(path)
    label.owner = owner
    return label


def owner_of(x: object) -> object:
    """A token for the model that labelled this parameter, or None."""
    label = getattr(x, "label", None)
    return getattr(label, "owner", _PathLabel) if isinstance(label, _PathLabel) else None


class _LabelsParameters(ABCMeta):
    """Labels a model's parameters as soon as its __init__ has run."""

    def __call__(cls, *args: Any, **kwargs: Any) -> Any:
        module = super().__call__(*args, **kwargs)
        label_parameters(module)
        return module


class Module(metaclass=_LabelsParameters):
    """Subclass it, keep Values and other Modules in attributes, and define `forward` or `__call__`.

    >>> class Line(Module):
    ...     def __init__(self):
    ...         self.slope, self.offset = Value(1.0), Value(0.0)
    ...     def forward(self, x):
    ...         return self.slope * x[0] + self.offset
    >>> [p.label for p in Line().parameters()]
    ['slope', 'offset']
    """

    feature_names_in_: list[str] | None = None  # set by fit(), if X has named columns

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.forward(*args, **kwargs)

    def forward(self, x: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define forward or __call__")

    def parameters(self) -> list[Value]:
        """List the leaf Values in attributes, lists, tuples and dicts, once each, in order."""
        found: list[Value] = []
        for _, part in parts(self, whole=lambda part: part is not self and _lists_its_own(part)):
            found += [part] if isinstance(part, Value) else part.parameters()
        return list(dict.fromkeys(found))

    def zero_grad(self) -> None:
        """Clear the parameters' gradients, which otherwise add up from pass to pass."""
        for parameter in self.parameters():
            parameter.grad = 0.0

    def save(self, path: Any) -> None:
        """Only an MLP has a file format, since any other model is code as well as numbers."""
        raise TypeError(f"a file cannot restore a {type(self).__name__}, only an MLP: use pickle")


_HOLDERS = (Value, Module, list, tuple, deque, Mapping, MemberDescriptorType)
_NOT_HELPERS = (Mapping, Set, type, ModuleType, FunctionType)


def label_parameters(module: Module) -> None:
    """Label each parameter that the user has not, after where it lives."""
    owner = object()
    for path, part in parts(module):
        if isinstance(part, Value) and (not part.label or isinstance(part.label, _PathLabel)):
            part.label = _path_label(path, owner)


def parts(
    root: Module, whole: Callable[[object], bool] = lambda part: False, any_object: bool = False
) -> Iterator[tuple[str, Value | Module]]:
    """Yield each leaf inside `root` with its path. Also yield, unopened, what is `whole`.

    It looks inside containers and Modules or, with `any_object`, inside whatever has attributes.
    """
    seen: dict[int, object] = {}  # holds each part, so that no id is used twice
    stack: list[tuple[str, Any]] = [("", root)]
    while stack:
        path, part = stack.pop()
        if id(part) in seen:
            continue
        seen[id(part)] = part
        if (isinstance(part, Value) and part.op is None) or whole(part):
            yield path, part
        elif not isinstance(part, Value):
            stack += reversed(_children(path, part, any_object))


def _lists_its_own(part: object) -> bool:
    return isinstance(part, Module) and type(part).parameters is not Module.parameters


def _may_hold(name: str, thing: object, any_object: bool) -> bool:
    if name.startswith("__"):
        return False
    is_helper = any_object and hasattr(thing, "__dict__") and not hasattr(thing, "__get__")
    return isinstance(thing, _HOLDERS) or hasattr(thing, "dtype") or is_helper


def _children(path: str, part: Any, any_object: bool) -> list[tuple[str, Any]]:
    if getattr(getattr(part, "dtype", None), "kind", "") == "O":  # a NumPy array of Values
        part = part.tolist()
    if isinstance(part, list | tuple | deque):
        stem = f"{path}." if path[-1].isdigit() else path
        return [(f"{stem}{i}", x) for i, x in enumerate(part) if not isinstance(x, float | int)]
    if isinstance(part, Module) or (any_object and not isinstance(part, _NOT_HELPERS)):
        # A class's own attributes hold its slots, and any Values that all its models share.
        classes = [vars(kind) for kind in type(part).__mro__ if kind not in (Module, object)]
        shared = [name for own in classes for name in own if _may_hold(name, own[name], any_object)]
        names = [*getattr(part, "__dict__", ()), *shared]
        part = {name: getattr(part, name, None) for name in names}
    if isinstance(part, Mapping):
        stem = f"{path}." if path else ""
        return [(f"{stem}{_SHORT_NAMES.get(key, key)}", x) for key, x in part.items()]
    if isinstance(part, Set) and any(isinstance(x, Value | Module) for x in part):
        raise TypeError(f"{path} is a set, which has no fixed order: keep parameters in a list")
    return []
